find_package(CLI11 REQUIRED)

# One file a command. They are compiled as one, since CLI11's header takes far longer than they do.
set(commands
  cli/apply.cc
  cli/backup.cc
  cli/compact.cc
  cli/devices.cc
  cli/export.cc
  cli/flags.cc
  cli/gather.cc
  cli/generate.cc
  cli/import.cc
  cli/import_column.cc
  cli/info.cc
  cli/main.cc
  cli/neighbors.cc
  cli/pagerank.cc
  cli/repair.cc
  cli/restore.cc
  cli/sample.cc
  cli/serve.cc
  cli/status.cc
  cli/verify.cc
  cli/walk.cc)
set_source_files_properties(${commands} PROPERTIES UNITY_GROUP commands)

set(helpers
  cli/batch_output.cc
  cli/card_check.cc
  cli/edge_export.cc
  cli/kronecker.cc
  cli/output.cc
  cli/server_report.cc
  cli/table_output.cc
  cli/terminal.cc
  ../storage/text/load_module.cc
  ../storage/io/module_folder.cc)
set_source_files_properties(${helpers} PROPERTIES UNITY_GROUP helpers)

add_executable(edgeloam_cli ${commands} ${helpers})
set_target_properties(edgeloam_cli PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_compile_options(edgeloam_cli PRIVATE $<$<CONFIG:Release>:-O2>)
target_include_directories(edgeloam_cli PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(edgeloam_cli PRIVATE
  edgeloam::edgeloam CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
  ${CMAKE_DL_LIBS})
set_target_properties(edgeloam_cli PROPERTIES OUTPUT_NAME edgeloam)
install(TARGETS edgeloam_cli DESTINATION bin)

add_executable(edgeloam_example examples/sample_and_rank.cc)
target_link_libraries(edgeloam_example PRIVATE edgeloam::edgeloam)
set_target_properties(edgeloam_example PROPERTIES OUTPUT_NAME sample_and_rank)

if(EDGELOAM_BENCH)
  add_subdirectory(bench)
endif()
