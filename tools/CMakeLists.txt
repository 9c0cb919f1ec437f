file(GLOB sources CONFIGURE_DEPENDS cli/*.cc)
add_executable(edgeloam_cli ${sources} ../storage/text/load_module.cc ../storage/io/module_folder.cc)
# One file a command. They are compiled as one, since CLI11's header takes far longer than they do.
set_target_properties(edgeloam_cli PROPERTIES OUTPUT_NAME edgeloam UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(edgeloam_cli PRIVATE $<$<CONFIG:Release>:-O2>)
target_include_directories(edgeloam_cli PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(edgeloam_cli SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})
target_link_libraries(edgeloam_cli PRIVATE
  edgeloam::edgeloam CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
  ${CMAKE_DL_LIBS})
install(TARGETS edgeloam_cli DESTINATION bin)

if(NOT SKBUILD AND NOT CMAKE_CROSSCOMPILING)
  add_custom_command(TARGET edgeloam_cli POST_BUILD
    COMMAND edgeloam_cli manual > edgeloam.1
    COMMAND edgeloam_cli completion bash > edgeloam.bash
    COMMAND edgeloam_cli completion fish > edgeloam.fish)
  set(made ${CMAKE_CURRENT_BINARY_DIR}/edgeloam)
  install(FILES ${made}.1 DESTINATION share/man/man1)
  install(FILES ${made}.bash DESTINATION share/bash-completion/completions RENAME edgeloam)
  install(FILES ${made}.fish DESTINATION share/fish/vendor_completions.d)
endif()

foreach(example k_core sample_and_rank)
  add_executable(${example} examples/${example}.cc)
  target_link_libraries(${example} PRIVATE edgeloam::edgeloam)
endforeach()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_CXX_FOUND)
  add_executable(rank_with_mpi examples/rank_with_mpi.cc)
  target_link_libraries(rank_with_mpi PRIVATE edgeloam::edgeloam MPI::MPI_CXX)
endif()

if(EDGELOAM_BENCH)
  add_subdirectory(bench)
endif()
