# The C++ workers that bench.py starts. A peer's is built only where its library is installed.
function(edgeloam_bench_worker name source)
  add_executable(edgeloam-bench-${name} workers/${source})
  target_link_libraries(edgeloam-bench-${name} PRIVATE fmt::fmt nlohmann_json::nlohmann_json
    Threads::Threads ${ARGN})
endfunction()

edgeloam_bench_worker(sample edgeloam_sample.cc edgeloam::edgeloam)
edgeloam_bench_worker(clients edgeloam_clients.cc edgeloam::edgeloam)
edgeloam_bench_worker(pagerank edgeloam_pagerank.cc edgeloam::edgeloam)
edgeloam_bench_worker(algorithms edgeloam_algorithms.cc edgeloam::edgeloam)
edgeloam_bench_worker(projection edgeloam_projection.cc edgeloam_query)

edgeloam_bench_worker(writes edgeloam_writes.cc edgeloam::edgeloam)
edgeloam_bench_worker(history edgeloam_history.cc edgeloam::edgeloam)
edgeloam_bench_worker(direct direct_reads.cc uring)
edgeloam_bench_worker(rocksdb rocksdb_writes.cc ${ROCKSDB_LIBRARY})

find_path(GRAPHBLAS_INCLUDE_DIR GraphBLAS.h PATH_SUFFIXES suitesparse)
find_library(GRAPHBLAS_LIBRARY graphblas)
if(GRAPHBLAS_INCLUDE_DIR AND GRAPHBLAS_LIBRARY)
  edgeloam_bench_worker(graphblas graphblas_pagerank.cc ${GRAPHBLAS_LIBRARY})
  target_include_directories(edgeloam-bench-graphblas SYSTEM PRIVATE ${GRAPHBLAS_INCLUDE_DIR})
endif()

if(EDGELOAM_HAS_CUDA)
  edgeloam_bench_worker(gpu edgeloam_gpu.cc edgeloam::edgeloam CUDA::cudart_static)
endif()
# cusparseSpMV_preprocess came with CUDA 12.4.
if(TARGET CUDA::cusparse AND NOT CUDAToolkit_VERSION VERSION_LESS 12.4)
  edgeloam_bench_worker(cusparse cusparse_spmv.cc CUDA::cusparse CUDA::cudart_static)
endif()
