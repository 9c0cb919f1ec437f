add_library(edgeloam_query STATIC
  device.cc
  executor.cc
  gather/gather.cc
  gather/row_stream.cc
  gpu/plan/choice.cc
  gpu/plan/pinning_cache.cc
  gpu/plan/sharding.cc
  gpu/plan/tile_layout.cc
  pagerank/core_tiles.cc
  pagerank/cpu_pagerank.cc
  pagerank/edge_sweep.cc
  pagerank/out_weights.cc
  pagerank/rank_job.cc
  pagerank/update_ranks.cc
  read/edge_window.cc
  read/list_scanner.cc
  read/row_cache.cc
  sample/array_relabeler.cc
  sample/attachments.cc
  sample/batch_builder.cc
  sample/batch_limit.cc
  sample/batch_seeds.cc
  sample/candidates.cc
  sample/chooser.cc
  sample/closure.cc
  sample/drawer.cc
  sample/hash_relabeler.cc
  sample/heap_trimmer.cc
  sample/lane_draws.cc
  sample/memory_sampler.cc
  sample/negatives.cc
  sample/one_hop.cc
  sample/sample_job.cc
  sample/sample_plan.cc
  sample/sample_rule.cc
  sample/sweeping_source.cc
  sample/threaded_source.cc
  sample/weighted_list.cc
  sample/window_ring.cc
  sampler.cc
  walk/walks.cc)
# Highway includes each of these again for every instruction set.
set_source_files_properties(pagerank/update_ranks.cc sample/lane_draws.cc
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(edgeloam_query PUBLIC include)
target_link_libraries(edgeloam_query PUBLIC edgeloam_storage PRIVATE PkgConfig::highway)

if(EDGELOAM_HAS_CUDA)
  set(kernels
    gpu/cache/gpu_table.cu
    gpu/cache/hot_rows.cu
    gpu/cuda/cub_calls.cu
    gpu/cuda/primitives.cu
    gpu/rank/list_sweep.cu
    gpu/rank/rank_inputs.cu
    gpu/rank/scores.cu
    gpu/rank/shard_ranker.cu
    gpu/rank/tile_builder.cu
    gpu/rank/tile_sweep.cu
    gpu/sample/assembly.cu
    gpu/sample/device_edits.cu
    gpu/sample/gpu_hop.cu
    gpu/sample/hop_drawer.cu
    gpu/sample/sharded_drawer.cu
    gpu/sample/wave.cu
    gpu/sample/wave_rows.cu)
  if(CMAKE_UNITY_BUILD)  # CMake itself batches CUDA only from 3.31 on
    list(TRANSFORM kernels REPLACE "(.+)" "#include \"query/\\1\"\n")
    string(CONCAT includes ${kernels})
    set(kernels ${CMAKE_CURRENT_BINARY_DIR}/kernels.cu)
    file(CONFIGURE OUTPUT ${kernels} CONTENT "${includes}")
  endif()
  target_sources(edgeloam_query PRIVATE
    ${kernels}
    gpu/cache/partition_cache.cc
    gpu/cache/placed_lists.cc
    gpu/cache/turn.cc
    gpu/cache/uploader.cc
    gpu/cuda/context.cc
    gpu/cuda/other_stream.cc
    gpu/cuda_gpus.cc
    gpu/rank/gpu_pagerank.cc
    gpu/sample/gpu_source.cc)
  target_compile_options(edgeloam_query PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda;--expt-relaxed-constexpr>")
  target_link_libraries(edgeloam_query PRIVATE CUDA::cudart_static)
else()
  message(STATUS "No GPU path: CUDA 12 or later is missing, or EDGELOAM_CUDA is off")
  target_sources(edgeloam_query PRIVATE gpu/no_cuda.cc)
endif()

add_subdirectory(smartssd)

install(DIRECTORY include/ DESTINATION include)
