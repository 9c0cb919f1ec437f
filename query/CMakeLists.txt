add_library(edgeloam_query STATIC
  device.cc
  executor.cc
  gather/gather.cc
  gather/row_stream.cc
  gpu/tile_layout.cc
  pagerank/core_tiles.cc
  pagerank/cpu_pagerank.cc
  pagerank/edge_sweep.cc
  pagerank/rank_job.cc
  pagerank/update_ranks.cc
  read/edge_window.cc
  read/list_scanner.cc
  read/row_cache.cc
  sample/array_relabeler.cc
  sample/attachments.cc
  sample/batch_builder.cc
  sample/batch_seeds.cc
  sample/candidates.cc
  sample/chooser.cc
  sample/chunk_plan.cc
  sample/closure.cc
  sample/drawer.cc
  sample/hash_relabeler.cc
  sample/lane_draws.cc
  sample/memory_sampler.cc
  sample/sample_job.cc
  sample/sample_plan.cc
  sample/sample_rule.cc
  sample/sampler.cc
  sample/streaming_source.cc
  sample/sweeping_source.cc
  sample/threaded_source.cc
  sample/weighted_list.cc
  sample/window_ring.cc
  walk/walks.cc)
# Highway includes each of these again for every instruction set.
set_source_files_properties(pagerank/update_ranks.cc sample/lane_draws.cc
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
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
