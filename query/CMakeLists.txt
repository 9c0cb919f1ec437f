file(GLOB sources CONFIGURE_DEPENDS *.cc gather/*.cc gpu/plan/*.cc pagerank/*.cc point/*.cc sample/*/*.cc
     shard/*.cc traverse/*.cc walk/*.cc)
add_library(edgeloam_query STATIC ${sources})
# Highway includes each of these again for every instruction set.
set_source_files_properties(pagerank/update_ranks.cc sample/draw/lane_draws.cc
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(edgeloam_query PUBLIC include)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)  # hot copies are found by counting bits
  target_compile_options(edgeloam_query PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-mpopcnt>)
endif()
target_link_libraries(edgeloam_query PUBLIC edgeloam_storage PRIVATE PkgConfig::highway)

if(EDGELOAM_HAS_CUDA)
  file(GLOB kernels CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} gpu/*/*.cu)
  if(CMAKE_UNITY_BUILD)  # CMake itself batches CUDA only from 3.31 on
    list(TRANSFORM kernels REPLACE "(.+)" "#include \"query/\\1\"\n")
    string(CONCAT includes ${kernels})
    set(kernels ${CMAKE_CURRENT_BINARY_DIR}/kernels.cu)
    file(CONFIGURE OUTPUT ${kernels} CONTENT "${includes}")
  endif()
  file(GLOB sources CONFIGURE_DEPENDS gpu/cache/*.cc gpu/cuda/*.cc gpu/rank/*.cc gpu/sample/*.cc)
  target_sources(edgeloam_query PRIVATE ${kernels} ${sources} gpu/cuda_gpus.cc)
  target_compile_options(edgeloam_query PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda;--expt-relaxed-constexpr>")
  target_link_libraries(edgeloam_query PRIVATE CUDA::cudart_static)
else()
  message(STATUS "No GPU path: CUDA 12 or later is missing, or EDGELOAM_CUDA is off")
  target_sources(edgeloam_query PRIVATE gpu/no_cuda.cc)
endif()

add_subdirectory(smartssd)

install(DIRECTORY include/ DESTINATION include)
