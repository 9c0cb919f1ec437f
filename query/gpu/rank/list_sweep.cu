#include "query/gpu/rank/list_sweep.h"

#include <algorithm>
#include <array>

#include "query/gpu/cuda/primitives.h"
#include "query/gpu/rank/edge_units.h"

namespace edgeloam::query {
namespace {

constexpr std::size_t kBuffers = 3;
constexpr std::uint64_t kAlignment = 256;
constexpr std::uint32_t kEdgesPerThread = 16;

template <class Word>
void add_partition(const GpuContext& gpu, PartitionView partition, ListsView type,
                   RankState<Word> state, Burst burst) {
  const Vertex start = type.own_start + partition.first_vertex;
  const Vertex low = std::max(state.own.first, start) - start;
  const Vertex high = std::min(state.own.end, type.own_start + partition.end_vertex) - start;
  for_each(gpu, divide_up(partition.edges, kEdgesPerThread), [=] __device__(std::size_t thread) {
    if (burst.stops_at(0, burst.steps->totals.change)) return;
    const Word* shares = state.shares_before(burst.first) + type.neighbor_start;
    const std::uint32_t* offsets = partition.offsets;
    const auto end = static_cast<std::uint32_t>(
        std::min<std::size_t>((thread + 1) * kEdgesPerThread, offsets[high]));
    std::uint32_t edge = std::max<std::uint32_t>(thread * kEdgesPerThread, offsets[low]);
    for (Vertex list = low; edge < end; ++list) {
      if (offsets[list + 1] <= edge) list += range_with(offsets + list, high - list, edge);
      std::uint64_t sum = 0;
      for (const std::uint32_t stop = std::min(offsets[list + 1], end); edge < stop; ++edge)
        sum += edge_units(state, shares[partition.neighbors[edge]],
                          partition.weights != nullptr ? partition.weights[edge] : 1);
      add_to(state.sums + start + list, sum);
    }
  });
}

}  // namespace

ListSweep::ListSweep(PartitionCache& cache, const storage::Graph& graph, VertexRange range,
                     bool weighted)
    : cache_(cache) {
  const unsigned arrays = in_lists(graph, 0, range, weighted).arrays;
  const std::vector<Vertex> starts = graph.type_starts();
  std::uint64_t all = 0;
  std::uint64_t largest = 0;
  for (const storage::EdgeSet& edges : graph.edge_sets()) {
    for (const auto& partition : partitions_in(*edges.in, starts[edges.target_type], range)) {
      std::uint64_t bytes = partition->offsets().bytes();
      partition->edges().for_each(
          arrays,
          [&](unsigned /*number*/, const storage::CheckedBytes& array) { bytes += array.bytes(); });
      all += bytes;
      largest = std::max(largest, bytes);
    }
  }
  const std::uint64_t spare = all <= cache.usable_room() ? 0 : kBuffers * largest;
  types_.reserve(graph.edge_sets().size());
  std::uint64_t buffer_bytes = 0;
  for (int type = 0; type < std::ssize(graph.edge_sets()); ++type) {
    const PlacedLists& lists = types_.emplace_back(cache, in_lists(graph, type, range, weighted),
                                                   Overflow::kStream, spare);
    for (std::size_t partition = 0; partition < lists.partitions().size(); ++partition) {
      std::uint64_t missing = 0;
      for (const PlacedArray& array : lists.arrays_of(partition))
        missing +=
            array.where != PlacedArray::kDevice ? round_up(array.sealed->bytes(), kAlignment) : 0;
      (missing == 0 ? resident_ : streamed_).push_back({.lists = &lists, .partition = partition});
      buffer_bytes = std::max(buffer_bytes, missing);
    }
  }
  while (buffers_.size() < std::min(kBuffers, streamed_.size()))
    buffers_.push_back({.memory = {cache.gpu, buffer_bytes, Lifetime::kCached},
                        .filled = make_event(),
                        .drained = make_event()});
}

ListSweep::~ListSweep() {
  cudaStreamSynchronize(cache_.uploader.stream());
  cudaStreamSynchronize(cache_.gpu.stream());
}

PartitionView ListSweep::stage(Item item, const Buffer& buffer) {
  std::array<PlacedArray, PlacedLists::kArrays> arrays;
  std::ranges::copy(item.lists->arrays_of(item.partition), arrays.begin());
  std::vector<Uploader::Transfer> from_files;
  check_cuda(cudaEventSynchronize(buffer.drained.get()), "finish its work");
  std::byte* next = buffer.memory.data();
  for (PlacedArray& array : arrays) {
    if (array.where == PlacedArray::kDevice) continue;
    const std::uint64_t bytes = array.sealed->bytes();
    if (array.where == PlacedArray::kFile) {
      from_files.push_back({.from = array.sealed, .to = next, .to_host = false});
    } else {
      check_cuda(cudaMemcpyAsync(next, array.data, bytes, cudaMemcpyHostToDevice,
                                 cache_.uploader.stream()),
                 "take data");
    }
    array.data = next;
    next += round_up(bytes, kAlignment);
    cache_.stats.bytes_streamed += bytes;
  }
  cache_.uploader.copy(from_files);
  check_cuda(cudaEventRecord(buffer.filled.get(), cache_.uploader.stream()), "take data");
  PartitionView view = item.lists->partitions()[item.partition];
  point_at(arrays, view);
  return view;
}

// Resident partitions are dealt between the streamed ones, so that the link never waits for them.
template <class Word>
void ListSweep::add(const RankState<Word>& state, Burst burst) {
  const GpuContext& gpu = cache_.gpu;
  gpu.stream();  // this thread may be new
  std::size_t done = 0;
  const auto add_resident = [&](std::size_t end) {
    for (; done < end; ++done) {
      const auto [lists, partition] = resident_[done];
      add_partition(gpu, lists->partitions()[partition], lists->view(), state, burst);
    }
  };
  for (std::size_t i = 0; i < streamed_.size(); ++i) {
    const Buffer& buffer = buffers_[i % buffers_.size()];
    const PartitionView view = stage(streamed_[i], buffer);
    add_resident(resident_.size() * (i + 1) / streamed_.size());
    check_cuda(cudaStreamWaitEvent(gpu.stream(), buffer.filled.get()), "take data");
    add_partition(gpu, view, streamed_[i].lists->view(), state, burst);
    check_cuda(cudaEventRecord(buffer.drained.get(), gpu.stream()), "take data");
  }
  add_resident(resident_.size());
}

template void ListSweep::add(const RankState<CompactWord>&, Burst);
template void ListSweep::add(const RankState<ExactWord>&, Burst);

}  // namespace edgeloam::query
