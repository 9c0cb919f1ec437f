// For .cu files.
#pragma once

#include "query/gpu/cache/placed_lists.h"
#include "query/gpu/cuda/primitives.h"

namespace edgeloam::query {

struct SealedList {
  const PartitionView* partition = nullptr;
  std::uint32_t begin = 0;
  std::uint32_t degree = 0;
};

/// Empty for a vertex, within its type, that the view has no partition for.
inline __device__ SealedList sealed_list(const ListsView& lists, Vertex vertex) {
  const std::uint32_t number = first_not(0U, lists.partition_count, [&](std::uint32_t i) {
    return lists.partitions[i].end_vertex <= vertex;
  });
  const PartitionView* partition = lists.partitions + number;
  if (number == lists.partition_count || vertex < partition->first_vertex) return {};
  const std::uint32_t* bounds = partition->offsets + (vertex - partition->first_vertex);
  return {.partition = partition, .begin = bounds[0], .degree = bounds[1] - bounds[0]};
}

}  // namespace edgeloam::query
