#include "query/gpu/tile_layout.h"

#include <algorithm>
#include <numeric>

#include "storage/base/arithmetic.h"

namespace edgeloam::query {
namespace {

std::uint32_t step_count(TileSize tile) { return divide_up(tile.pieces, kStepPieces); }

// Fills block after block up to `limit`, in units of a step. Taking up a tile costs extra, for
// clearing its slots and adding them to the sums. Shares count steps, and do not yet say which.
SweepSchedule fill_blocks(std::span<const TileSize> tiles, std::uint64_t limit) {
  constexpr std::uint32_t kSlotsPerStep = kStepPieces * kPieceEdges;
  SweepSchedule schedule;
  std::uint64_t room = 0;
  std::uint32_t next_step = 0;
  for (std::uint32_t tile = 0; tile < tiles.size(); ++tile) {
    const std::uint64_t overhead = divide_up(tiles[tile].slots, kSlotsPerStep);
    for (std::uint32_t left = step_count(tiles[tile]); left > 0;) {
      if (room <= overhead) {
        schedule.first_share.push_back(static_cast<std::uint32_t>(schedule.shares.size()));
        room = std::max(limit, overhead + 1);
      }
      const auto steps = static_cast<std::uint32_t>(std::min<std::uint64_t>(left, room - overhead));
      schedule.shares.push_back(
          {.tile = tile, .first_step = next_step, .end_step = next_step + steps});
      next_step += steps;
      left -= steps;
      room -= overhead + steps;
    }
  }
  schedule.first_share.push_back(static_cast<std::uint32_t>(schedule.shares.size()));
  return schedule;
}

}  // namespace

std::vector<std::uint32_t> place_runs(std::span<const std::uint32_t> run_starts,
                                      std::uint32_t windows) {
  std::vector<std::uint32_t> first_groups{0};
  for (std::size_t run = 1; run < run_starts.size(); ++run) {
    const std::uint32_t end =
        first_groups.back() + divide_up(run_starts[run] - run_starts[run - 1], kGroupEdges);
    first_groups.push_back(run % windows == 0 ? round_up(end, kPieceGroups) : end);
  }
  return first_groups;
}

SweepSchedule schedule_sweep(std::span<const TileSize> tiles, std::uint32_t blocks) {
  std::uint64_t too_low = 0;
  std::uint64_t enough = UINT32_MAX;
  while (too_low + 1 < enough) {
    const std::uint64_t limit = std::midpoint(too_low, enough);
    (fill_blocks(tiles, limit).first_share.size() <= blocks + 1 ? enough : too_low) = limit;
  }
  SweepSchedule schedule = fill_blocks(tiles, enough);

  // A tile's later steps have sparser sources and take longer. Ordering steps by multiples of the
  // golden ratio gives each share an even spread of them.
  for (const TileSize tile : tiles) {
    std::vector<std::uint32_t> steps(step_count(tile));
    std::iota(steps.begin(), steps.end(), 0);
    std::ranges::sort(steps, {}, [](std::uint32_t step) { return step * 0x9E3779B9U; });
    for (const std::uint32_t step : steps) schedule.steps.push_back(step * kStepPieces);
  }
  for (const TileShare& share : schedule.shares) {
    std::sort(schedule.steps.begin() + share.first_step, schedule.steps.begin() + share.end_step);
  }
  return schedule;
}

}  // namespace edgeloam::query
