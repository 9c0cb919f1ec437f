# A project of its own, which builds against an installed Edgeloam.
cmake_minimum_required(VERSION 3.22)
project(sample_and_rank LANGUAGES CXX)

find_package(edgeloam REQUIRED)
add_executable(sample_and_rank sample_and_rank.cc)
target_link_libraries(sample_and_rank PRIVATE edgeloam::edgeloam)
