#include "query/gpu/rank/tile_sweep.h"

#include <algorithm>

#include "query/gpu/rank/edge_units.h"
#include "query/gpu/rank/part_adder.h"
#include "query/gpu/rank/updater.h"

namespace edgeloam::query {
namespace {

constexpr unsigned kMostThreads = 1024;

template <class Word>
struct Sweep {
  RankState<Word> state;
  Burst burst;
  const PartView* parts;
  std::uint32_t part_count;
  std::uint32_t shared_end;
  std::uint32_t tiles_end;  // Vertices that are newer than the tiles follow.
  std::uint32_t slots;
  bool warm;
};

template <class Word>
constexpr std::uint32_t kWordsInSlot = std::is_same_v<Word, ExactWord> ? 2 : 1;

// A block's shared memory starts with this, and goes on with a tile's sums.
struct alignas(128) BlockScratch {
  WarpTotals totals;
  std::uint32_t next_part;
};

__device__ std::uint32_t grid_thread() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ std::uint32_t grid_threads() { return gridDim.x * blockDim.x; }

template <class Word>
__device__ void add_deltas(const RankState<Word>& state, const Word* shares) {
  for (std::size_t i = grid_thread(); i < state.delta_count; i += grid_threads()) {
    const EdgeDelta delta = state.deltas[i];
    if (delta.target - state.own.first < state.own.end - state.own.first)
      add_to(state.sums + delta.target,
             delta.copies * edge_units(state, shares[delta.source], state.delta_weights[i]));
  }
}

// A tile of the block's own is updated at once, so that its sums never leave shared memory.
template <bool kWeighted, class Word, bool kPlain>
__device__ void take_parts(const Sweep<Word>& sweep, const Word* shares, std::uint32_t* parts_taken,
                           Updater<Word, kPlain>& updater) {
  BlockScratch& scratch = shared_memory<BlockScratch>();
  auto* low = reinterpret_cast<std::uint32_t*>(&scratch + 1);
  std::uint32_t* high = kWordsInSlot<Word> == 2 ? low + sweep.slots : nullptr;
  for (std::uint32_t number = blockIdx.x; number < sweep.part_count;) {
    const PartView part = sweep.parts[number];
    TileSums sums{.low = low,
                  .high = high,

                  .all = sweep.state.sums,
                  .first_place = part.first_place};
    add_part<kWeighted>(part, shares, sums);
    if (threadIdx.x == 0)
      scratch.next_part =
          gridDim.x + (sweep.part_count > gridDim.x ? atomicAdd(parts_taken, 1) : 0);
    const bool has_high = __syncthreads_or(sums.spilled) != 0 || sweep.state.delta_count != 0;
    number = scratch.next_part;

    if (part.first_place >= sweep.shared_end) {
      updater.update(part.first_place, part.slots, threadIdx.x, blockDim.x, low, high, has_high);
    } else if (number >= sweep.part_count || sweep.parts[number].first_place != part.first_place) {
      for (std::uint32_t slot = threadIdx.x; slot < part.slots; slot += blockDim.x) {
        const std::uint64_t sum =
            halves(high != nullptr ? std::exchange(high[slot], 0) : 0, std::exchange(low[slot], 0));
        if (sum != 0) add_to(sweep.state.sums + part.first_place + slot, sum);
      }
    }
    __syncthreads();
  }
}

template <class Word, bool kPlain, bool kWeighted = false>
__global__ __launch_bounds__(kMostThreads,
                             1) void iterate(const __grid_constant__ Sweep<Word> sweep) {
  const RankState<Word>& state = sweep.state;
  auto* low = reinterpret_cast<std::uint32_t*>(&shared_memory<BlockScratch>() + 1);
  for (std::uint32_t slot = threadIdx.x; slot < sweep.slots * kWordsInSlot<Word>;
       slot += blockDim.x)
    low[slot] = 0;
  __syncthreads();
  for (int i = 0; i < sweep.burst.count; ++i) {
    RankStep* step = sweep.burst.steps + i;
    if (i > 0) sync_grid();
    if (sweep.burst.stop_below != 0 &&
        sweep.burst.stops_at(i, __ldcg(cuda_word(&step->totals.change))))
      return;
    const Word* shares = state.shares_before(sweep.burst.first + i);
    if (state.delta_count != 0) {
      add_deltas(state, shares);
      sync_grid();
    }
    Updater<Word, kPlain> updater(state, sweep.burst.first + i, sweep.warm,
                                  __ldcg(cuda_word(&step->totals.dangling)));
    take_parts<kWeighted>(sweep, shares, &step->parts_taken, updater);
    updater.update(sweep.tiles_end, state.own.end - sweep.tiles_end, grid_thread(), grid_threads(),
                   nullptr, nullptr, true);
    if (sweep.shared_end > state.own.first) {
      if (sweep.part_count != 0) sync_grid();
      updater.update(state.own.first, sweep.shared_end - state.own.first, grid_thread(),
                     grid_threads(), nullptr, nullptr, true);
    }
    updater.add_totals_to(step[1].totals, shared_memory<BlockScratch>().totals);
  }
}

template <class Word>
void launch(const GpuContext& gpu, BlockShape shape, const Sweep<Word>& sweep) {
  auto* kernel = iterate<Word, false>;
  if constexpr (std::is_same_v<Word, CompactWord>) {
    if (sweep.burst.first >= 0 && sweep.state.jumps == nullptr) kernel = iterate<Word, true>;
  } else if (sweep.state.out_weights != nullptr) {
    kernel = iterate<Word, false, true>;
  }
  launch_together(gpu, kernel, shape.blocks, shape.threads,
                  sizeof(BlockScratch) + sweep.slots * sizeof(Word), sweep);
}

}  // namespace

// The first-level cache gets what tiles leave of shared memory, and the reads of shares need it.
BlockShape block_shape(const GpuContext& gpu, std::uint64_t work) {
  constexpr std::uint32_t kMostSlots = 40'000;
  constexpr std::uint64_t kLittleForABlock = 4096;
  const std::uint32_t fitting =
      (gpu.shared_bytes_per_block() - sizeof(BlockScratch)) / sizeof(std::uint32_t);
  return {
      .blocks = gpu.multiprocessors(),
      .threads = work / gpu.multiprocessors() < kLittleForABlock ? kMostThreads / 4 : kMostThreads,
      .slots = std::min(fitting / 4 * 3, kMostSlots) / kGranulePlaces * kGranulePlaces};
}

template <class Word>
void launch_first_ranks(const GpuContext& gpu, RankState<Word> state, Vertex indices, bool warm,
                        RankStep* steps) {
  state.own = {.first = 0, .end = indices};
  state.delta_count = 0;
  launch<Word>(gpu, block_shape(gpu, indices),
               {.state = state,
                .burst = {.first = -1, .count = 1, .steps = steps, .stop_below = 0},
                .parts = nullptr,
                .part_count = 0,
                .shared_end = indices,
                .tiles_end = indices,
                .slots = 0,
                .warm = warm});
}

template <class Word>
void launch_iterations(const GpuContext& gpu, const GpuTiles* tiles, const RankState<Word>& state,
                       Burst burst) {
  Sweep<Word> sweep{.state = state,
                    .burst = burst,
                    .parts = nullptr,
                    .part_count = 0,
                    .shared_end = state.own.end,
                    .tiles_end = state.own.end,
                    .slots = 0,
                    .warm = false};
  if (tiles == nullptr) return launch(gpu, block_shape(gpu, state.own.size()), sweep);
  sweep.parts = tiles->parts.data();
  sweep.part_count = static_cast<std::uint32_t>(tiles->parts.size());
  sweep.shared_end = tiles->shared_end;
  sweep.tiles_end = tiles->end;
  sweep.slots = tiles->shape.slots;
  launch(gpu, tiles->shape, sweep);
}

template void launch_first_ranks(const GpuContext&, RankState<CompactWord>, Vertex, bool,
                                 RankStep*);
template void launch_first_ranks(const GpuContext&, RankState<ExactWord>, Vertex, bool, RankStep*);
template void launch_iterations(const GpuContext&, const GpuTiles*, const RankState<CompactWord>&,
                                Burst);
template void launch_iterations(const GpuContext&, const GpuTiles*, const RankState<ExactWord>&,
                                Burst);

}  // namespace edgeloam::query
