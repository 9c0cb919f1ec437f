add_library(edgeloam_query STATIC
  device.cc
  executor.cc
  gpu/tile_layout.cc
  pagerank/cpu_pagerank.cc
  pagerank/rank_job.cc
  pagerank/update_ranks.cc
  sample/batch_builder.cc
  sample/chunk_plan.cc
  sample/lane_draws.cc
  sample/memory_fetcher.cc
  sample/memory_sampler.cc
  sample/relabeler.cc
  sample/sample_job.cc
  sample/streaming_source.cc
  sample/threaded_source.cc)
target_include_directories(edgeloam_query PUBLIC include)
target_link_libraries(edgeloam_query PUBLIC edgeloam_storage PRIVATE PkgConfig::highway)

if(EDGELOAM_HAS_CUDA)
  target_sources(edgeloam_query PRIVATE
    gpu/cuda_gpu.cc
    gpu/cuda_support.cc
    gpu/gpu_ranker.cc
    gpu/partition_cache.cc
    gpu/rank_kernels.cu
    gpu/tile_builder.cu)
  target_link_libraries(edgeloam_query PRIVATE CUDA::cudart_static)
else()
  message(STATUS "No GPU path: CUDA 12 or later is missing, or EDGELOAM_CUDA is off")
  target_sources(edgeloam_query PRIVATE gpu/no_cuda.cc)
endif()

add_subdirectory(smartssd)

install(DIRECTORY include/ DESTINATION include)
