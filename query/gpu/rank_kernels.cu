#include <algorithm>
#include <cub/block/block_reduce.cuh>

#include "query/gpu/rank_kernels.h"
#include "storage/base/arithmetic.h"

namespace edgeloam::query {
namespace {

constexpr unsigned kSweepThreads = kSweepWarps * kGroupEdges;
constexpr unsigned kUpdateThreads = 256;
constexpr unsigned kEdgesPerLane = kPiecesPerWarp * kPieceGroups;

__device__ void add_to(std::uint64_t* sum, std::uint64_t units) {
  atomicAdd(reinterpret_cast<unsigned long long*>(sum), units);
}

// One lane's part of a step.
struct LaneEdges {
  uint4 edges[kPiecesPerWarp];
  uint2 windows[kPiecesPerWarp];
};

__device__ LaneEdges load_step(const TileView& tile, std::uint32_t first_piece) {
  LaneEdges lane;
#pragma unroll
  for (unsigned i = 0; i < kPiecesPerWarp; ++i) {
    const std::size_t piece = first_piece + threadIdx.x / kGroupEdges * kPiecesPerWarp + i;
    lane.edges[i] = {~0U, ~0U, ~0U, ~0U};
    lane.windows[i] = {0, 0};
    if (piece < tile.pieces) {
      // Edges are read once an iteration, and must not push the shares out of the cache.
      lane.edges[i] = __ldcs(reinterpret_cast<const uint4*>(tile.edges) + piece * kGroupEdges +
                             threadIdx.x % kGroupEdges);
      lane.windows[i] = __ldcs(reinterpret_cast<const uint2*>(tile.windows) + piece);
    }
  }
  return lane;
}

// Shared memory keeps the low 32 bits of each sum. The rest, seldom any, goes to global memory.
template <class Word>
__device__ void add_step(const LaneEdges& lane, const Word* shares, std::uint32_t* low_sums,
                         std::uint64_t* sums) {
  std::uint32_t slots[kEdgesPerLane];
  Word words[kEdgesPerLane];
#pragma unroll
  for (unsigned i = 0; i < kEdgesPerLane; ++i) {
    const uint4 four = lane.edges[i / 4];
    const std::uint32_t edge = i % 4 == 0   ? four.x
                               : i % 4 == 1 ? four.y
                               : i % 4 == 2 ? four.z
                                            : four.w;
    const std::uint32_t two = i % 4 < 2 ? lane.windows[i / 4].x : lane.windows[i / 4].y;
    slots[i] = edge & 0xFFFF;
    // The high half of the edge, below one half of `two`.
    words[i] = __ldg(shares + __byte_perm(edge, two, i % 2 == 0 ? 0x5432 : 0x7632));
  }
  // All the additions start before any is waited for. Padding adds 0 to a slot of its lane's own.
  std::uint32_t before[kEdgesPerLane];
#pragma unroll
  for (unsigned i = 0; i < kEdgesPerLane; ++i) {
    if (slots[i] == kPaddingSlot) {
      slots[i] = threadIdx.x % kGroupEdges;
      words[i] = 0;
    }
    before[i] = atomicAdd(low_sums + slots[i], static_cast<std::uint32_t>(unpack(words[i])));
  }
#pragma unroll
  for (unsigned i = 0; i < kEdgesPerLane; ++i) {
    const std::uint64_t high = (unpack(words[i]) + before[i]) >> 32;
    if (high != 0) add_to(sums + slots[i], high << 32);
  }
}

template <class Word>
__global__ __launch_bounds__(kSweepThreads, 1) void sweep(DeviceGraph graph, RankState<Word> state,
                                                          const RankTotals* before,
                                                          std::uint64_t stop_below) {
  extern __shared__ std::uint32_t low_sums[];
  if (before->change < stop_below) return;
  for (std::uint32_t i = graph.first_share[blockIdx.x]; i < graph.first_share[blockIdx.x + 1];
       ++i) {
    const TileShare share = graph.shares[i];
    const TileView tile = graph.tiles[share.tile];
    std::uint64_t* sums = state.sums + tile.first_target;

    LaneEdges next = load_step(tile, graph.steps[share.first_step]);
    for (std::uint32_t slot = threadIdx.x; slot < tile.slots; slot += kSweepThreads)
      low_sums[slot] = 0;
    __syncthreads();
    for (std::uint32_t step = share.first_step + 1; step <= share.end_step; ++step) {
      const LaneEdges current = next;
      if (step < share.end_step) next = load_step(tile, graph.steps[step]);
      add_step(current, state.shares, low_sums, sums);
    }
    __syncthreads();
    for (std::uint32_t slot = threadIdx.x; slot < tile.slots; slot += kSweepThreads) {
      if (low_sums[slot] != 0) add_to(sums + slot, low_sums[slot]);
    }
  }
}

template <class Word>
__global__ void add_deltas(DeviceGraph graph, RankState<Word> state, const RankTotals* before,
                           std::uint64_t stop_below) {
  const std::size_t i = std::size_t{blockIdx.x} * kUpdateThreads + threadIdx.x;
  if (i >= graph.delta_count || before->change < stop_below) return;
  const EdgeDelta delta = graph.deltas[i];
  add_to(state.sums + delta.target,
         delta.copies * unpack(state.shares[graph.source_places[delta.source]]));
}

// With no `before`, it sets the initial ranks.
template <class Word>
__global__ __launch_bounds__(kUpdateThreads) void update(DeviceGraph graph, RankState<Word> state,
                                                         const RankTotals* before,
                                                         RankTotals* after,
                                                         std::uint64_t stop_below) {
  if (before != nullptr && before->change < stop_below) return;
  const RankRule rule = state.rule;
  const std::uint64_t base =
      before != nullptr ? rule.base_rank(before->dangling) : rule.initial_rank();
  RankTotals totals;
  for (std::size_t vertex = blockIdx.x * kUpdateThreads + threadIdx.x; vertex < graph.indices;
       vertex += std::size_t{gridDim.x} * kUpdateThreads) {
    const std::uint64_t incoming = state.sums[vertex];
    const std::uint32_t degree = __ldcs(graph.out_degrees + vertex);
    const std::uint32_t place = __ldcs(graph.source_places + vertex);
    Word rank = state.ranks[vertex];
    state.shares[place] = rule.update(base, incoming, degree, rank, totals);
    state.ranks[vertex] = rank;
    state.sums[vertex] = 0;
  }

  using Reduce = cub::BlockReduce<std::uint64_t, kUpdateThreads>;
  __shared__ typename Reduce::TempStorage space[2];
  const std::uint64_t change = Reduce(space[0]).Sum(totals.change);
  const std::uint64_t dangling = Reduce(space[1]).Sum(totals.dangling);
  if (threadIdx.x == 0) {
    add_to(&after->change, change);
    add_to(&after->dangling, dangling);
  }
}

template <class Word>
void launch_update(const DeviceGraph& graph, const RankState<Word>& state, const RankTotals* before,
                   RankTotals* after, std::uint64_t stop_below, const CudaStream& stream) {
  const unsigned blocks =
      std::clamp(divide_up(graph.indices, kUpdateThreads), 1U, graph.multiprocessors * 8);
  update<<<blocks, kUpdateThreads, 0, stream.get()>>>(graph, state, before, after, stop_below);
  check_cuda(cudaGetLastError(), "start a PageRank iteration");
}

}  // namespace

void configure_rank_kernels(std::uint32_t shared_bytes_per_block) {
  for (const void* kernel : {reinterpret_cast<const void*>(sweep<CompactWord>),
                             reinterpret_cast<const void*>(sweep<ExactWord>)}) {
    check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    static_cast<int>(shared_bytes_per_block)),
               "load the PageRank kernels");
  }
}

template <class Word>
void launch_first_ranks(const DeviceGraph& graph, const RankState<Word>& state, RankTotals* totals,
                        const CudaStream& stream) {
  launch_update(graph, state, nullptr, totals, 0, stream);
}

template <class Word>
void launch_iteration(const DeviceGraph& graph, const RankState<Word>& state, RankTotals* totals,
                      std::uint64_t stop_below, const CudaStream& stream) {
  if (graph.sweep_blocks > 0) {
    sweep<<<graph.sweep_blocks, kSweepThreads, graph.max_slots * sizeof(std::uint32_t),
            stream.get()>>>(graph, state, totals, stop_below);
  }
  if (graph.delta_count > 0) {
    const auto blocks = static_cast<unsigned>(divide_up(graph.delta_count, kUpdateThreads));
    add_deltas<<<blocks, kUpdateThreads, 0, stream.get()>>>(graph, state, totals, stop_below);
  }
  launch_update(graph, state, totals, totals + 1, stop_below, stream);
}

template void launch_first_ranks(const DeviceGraph&, const RankState<CompactWord>&, RankTotals*,
                                 const CudaStream&);
template void launch_first_ranks(const DeviceGraph&, const RankState<ExactWord>&, RankTotals*,
                                 const CudaStream&);
template void launch_iteration(const DeviceGraph&, const RankState<CompactWord>&, RankTotals*,
                               std::uint64_t, const CudaStream&);
template void launch_iteration(const DeviceGraph&, const RankState<ExactWord>&, RankTotals*,
                               std::uint64_t, const CudaStream&);

}  // namespace edgeloam::query
