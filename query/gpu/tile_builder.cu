#include <algorithm>
#include <bit>
#include <cub/device/device_radix_sort.cuh>

#include "query/gpu/tile_builder.h"
#include "query/gpu/tile_layout.h"
#include "storage/base/arithmetic.h"

namespace edgeloam::query {
namespace {

constexpr unsigned kThreads = 256;

unsigned blocks_for(std::size_t items) { return static_cast<unsigned>(divide_up(items, kThreads)); }

__device__ std::size_t thread_index() { return std::size_t{blockIdx.x} * kThreads + threadIdx.x; }

// How many of the sorted values are below `limit`.
template <class T>
__device__ std::uint32_t count_below(const T* values, std::uint32_t size, std::uint64_t limit) {
  std::uint32_t below = 0;
  while (size > 0) {
    const std::uint32_t half = size / 2;
    const bool is_below = values[below + half] < limit;
    below += is_below ? half + 1 : 0;
    size = is_below ? size - half - 1 : half;
  }
  return below;
}

struct Shape {
  std::uint32_t targets;
  std::uint32_t edges;
  std::uint32_t slots;
  std::uint32_t windows;
};

// A key is the edge's run, then the edge as the layout holds it.
__global__ void make_keys(Shape shape, const std::uint32_t* offsets, const std::uint32_t* neighbors,
                          const std::uint32_t* source_places, std::uint64_t* keys) {
  const std::size_t edge = thread_index();
  if (edge >= shape.edges) return;
  const std::uint32_t target = count_below(offsets + 1, shape.targets, edge + 1);
  const std::uint32_t place = source_places[neighbors[edge]];
  const std::uint64_t run = target / shape.slots * shape.windows + place / kWindowSources;
  keys[edge] = run << 32 | place % kWindowSources << 16 | target % shape.slots;
}

__global__ void find_runs(const std::uint64_t* keys, std::uint32_t edges, std::uint32_t runs,
                          std::uint32_t* run_starts) {
  const std::size_t run = thread_index();
  if (run <= runs) run_starts[run] = count_below(keys, edges, run << 32);
}

__global__ void place_edges(Shape shape, const std::uint64_t* keys, const std::uint32_t* run_starts,
                            const std::uint32_t* first_groups, std::uint32_t* edges,
                            std::uint16_t* windows) {
  const std::size_t edge = thread_index();
  if (edge >= shape.edges) return;
  const std::uint64_t key = keys[edge];
  const auto run = static_cast<std::uint32_t>(key >> 32);
  const std::size_t within_run = edge - run_starts[run];
  const std::size_t group = first_groups[run] + within_run / kGroupEdges;
  const std::size_t lane = within_run % kGroupEdges;
  edges[group / kPieceGroups * kPieceEdges + lane * kPieceGroups + group % kPieceGroups] =
      static_cast<std::uint32_t>(key);
  if (lane == 0) windows[group] = static_cast<std::uint16_t>(run % shape.windows);
}

}  // namespace

const std::uint64_t* TileBuilder::sort_keys(std::uint32_t runs) {
  spare_keys_.resize(keys_.size());
  cub::DoubleBuffer<std::uint64_t> keys(keys_.data(), spare_keys_.data());
  std::size_t space = 0;
  const auto sort = [&](void* scratch) {
    check_cuda(
        cub::DeviceRadixSort::SortKeys(scratch, space, keys, keys_.size(), /*begin_bit=*/16,
                                       32 + static_cast<int>(std::bit_width(runs)), stream_.get()),
        "sort a partition");
  };
  sort(nullptr);  // only asks for the size
  sort_space_.resize(space);
  sort(sort_space_.data());
  return keys.Current();
}

TiledPartition TileBuilder::build(const storage::Partition& partition) {
  TiledPartition tiled;
  if (partition.edge_count() == 0) return tiled;
  const std::uint32_t targets = partition.vertex_count();
  const std::uint32_t slots = divide_up(targets, divide_up(targets, max_slots_));
  const std::uint32_t tile_count = divide_up(targets, slots);
  const Shape shape{
      .targets = targets,
      .edges = partition.edge_count(),
      .slots = slots,
      .windows = static_cast<std::uint32_t>(divide_up(source_places_.size(), kWindowSources))};
  const std::uint32_t runs = tile_count * shape.windows;

  offsets_.assign(partition.offsets().all(), stream_);
  neighbors_.assign(partition.neighbors().all(), stream_);
  bytes_uploaded_ += (offsets_.size() + neighbors_.size()) * sizeof(std::uint32_t);
  keys_.resize(shape.edges);
  make_keys<<<blocks_for(shape.edges), kThreads, 0, stream_.get()>>>(
      shape, offsets_.data(), neighbors_.data(), source_places_.data(), keys_.data());
  check_cuda(cudaGetLastError(), "start laying out a partition");
  const std::uint64_t* keys = sort_keys(runs);

  std::vector<std::uint32_t> run_starts(std::size_t{runs} + 1);
  run_starts_.resize(run_starts.size());
  find_runs<<<blocks_for(run_starts.size()), kThreads, 0, stream_.get()>>>(keys, shape.edges, runs,
                                                                           run_starts_.data());
  run_starts_.copy_to(run_starts, stream_);
  const std::vector<std::uint32_t> first_groups = place_runs(run_starts, shape.windows);
  first_groups_.assign(first_groups, stream_);

  tiled.edges.assign_bytes(std::size_t{first_groups.back()} * kGroupEdges, 0xFF, stream_);
  tiled.windows.assign_bytes(first_groups.back(), 0, stream_);
  place_edges<<<blocks_for(shape.edges), kThreads, 0, stream_.get()>>>(
      shape, keys, run_starts_.data(), first_groups_.data(), tiled.edges.data(),
      tiled.windows.data());
  check_cuda(cudaGetLastError(), "lay out a partition");

  for (std::uint32_t tile = 0; tile < tile_count; ++tile) {
    const std::uint32_t first = first_groups[std::size_t{tile} * shape.windows];
    const std::uint32_t end = first_groups[std::size_t{tile + 1} * shape.windows];
    tiled.tiles.push_back({.edges = tiled.edges.data() + std::size_t{first} * kGroupEdges,
                           .windows = tiled.windows.data() + first,
                           .pieces = (end - first) / kPieceGroups,
                           .first_target = partition.first_vertex() + tile * slots,
                           .slots = std::min(slots, targets - tile * slots)});
  }
  return tiled;
}

}  // namespace edgeloam::query
