# A project of its own, which builds against an installed Edgeloam.
cmake_minimum_required(VERSION 3.22)
project(edgeloam_examples LANGUAGES CXX)

find_package(edgeloam REQUIRED)
foreach(example k_core sample_and_rank)
  add_executable(${example} ${example}.cc)
  target_link_libraries(${example} PRIVATE edgeloam::edgeloam)
endforeach()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_CXX_FOUND)
  add_executable(rank_with_mpi rank_with_mpi.cc)
  target_link_libraries(rank_with_mpi PRIVATE edgeloam::edgeloam MPI::MPI_CXX)
endif()
