#include "query/gpu/plan/tile_layout.h"

#include <algorithm>
#include <functional>

#include "storage/base/arithmetic.h"

namespace edgeloam::query {
namespace {

// In units of an edge's time.
constexpr std::uint64_t kUpdateWork = 8;
constexpr std::uint64_t kUpdateWorkAmongSparse = 3;
// Below this much for a block, taking a second part costs more than uneven ones do.
constexpr std::uint64_t kLittleWork = 1 << 16;
// A sparse tile's edges take several times as long as a dense one's, so a large part may run late.
constexpr std::uint64_t kMostOwnWork = 1 << 21;

// Of the pieces that are left for each block.
std::uint64_t pieces_to_take(std::uint64_t left) {
  return std::clamp<std::uint64_t>(std::min(left * 7 / 10, left / 4 + 800), 96, 6000);
}

std::uint64_t work_of(const Tile& tile, std::uint64_t update_work = kUpdateWork) {
  return tile.edges + update_work * tile.slots;
}

std::vector<Tile> cut_by_work(std::span<const std::uint64_t> edges_before, std::uint32_t first,
                              std::uint32_t end, std::uint32_t most_slots, std::uint64_t own_work,
                              std::uint64_t shared_slots, std::uint64_t update_work) {
  std::vector<Tile> tiles;
  std::size_t shared = 0;
  for (std::size_t granule = 0; granule + 1 < edges_before.size();) {
    Tile tile{.first_place = first,
              .slots = 0,
              .first_edge = edges_before[granule],
              .edges = 0,
              .shared = false};
    do {
      tile.slots += std::min(kGranulePlaces, end - first - tile.slots);
      tile.edges = edges_before[++granule] - tile.first_edge;
    } while (granule + 1 < edges_before.size() && tile.slots < most_slots &&
             edges_before[granule + 1] - tile.first_edge <= kRoundEdges &&
             (work_of(tile, update_work) < own_work || tile.slots < shared_slots));
    first += tile.slots;
    tiles.push_back(tile);
    if (work_of(tile, update_work) > own_work + std::max(own_work, kLittleWork) / 4)
      shared = tiles.size();
  }
  for (std::size_t i = 0; i < shared; ++i) tiles[i].shared = true;
  return tiles;
}

}  // namespace

std::vector<Tile> cut_tiles(std::span<const std::uint64_t> edges_before, std::uint32_t first,
                            std::uint32_t end, TileLimits limits) {
  const std::uint64_t per_block = divide_up(
      edges_before.back() - edges_before.front() + kUpdateWork * (end - first), limits.blocks);
  const std::uint64_t own_work =
      per_block < kLittleWork ? per_block : std::min(per_block / 5 * 3, kMostOwnWork);

  // Where no vertices are much busier than others, every block gets equally many tiles, as large
  // as can be. The larger a tile, the more of its edges share a line of the cache.
  const std::size_t densest =
      std::min<std::size_t>(limits.slots / 4 / kGranulePlaces, edges_before.size() - 1);
  const std::uint64_t fewest = divide_up<std::uint64_t>(end - first, limits.slots * limits.blocks);
  for (std::uint64_t each = fewest; per_block >= kLittleWork && each <= fewest + 1; ++each) {
    const std::uint64_t even =
        (edges_before.back() - edges_before.front() + kUpdateWorkAmongSparse * (end - first)) /
            (each * limits.blocks) +
        1;
    if (edges_before[densest] - edges_before[0] > even) break;
    for (std::uint64_t work = even; work <= even + even / 10; work += even / 100 + 1) {
      std::vector<Tile> tiles =
          cut_by_work(edges_before, first, end, limits.slots, work, 0, kUpdateWorkAmongSparse);
      if (tiles.size() <= each * limits.blocks) return tiles;
    }
  }
  // Each block that shares a tile adds all its slots to the sums.
  return cut_by_work(edges_before, first, end, limits.slots, own_work, per_block / 64, kUpdateWork);
}

std::vector<std::uint32_t> place_runs(std::span<const std::uint32_t> records,
                                      std::uint32_t windows) {
  std::vector<std::uint32_t> starts{0};
  starts.reserve(records.size() + 1);
  for (std::size_t first = 0; first < records.size(); first += windows) {
    const std::uint32_t quarters = 4 >> (first / windows % kRecordKinds);
    for (const std::uint32_t count : records.subspan(first, windows))
      starts.push_back(starts.back() + divide_up(count, kWarpLanes) * quarters);
    starts.back() = round_up(starts.back(), 4);
  }
  return starts;
}

std::vector<TilePart> schedule_parts(std::span<const Tile> tiles, std::uint32_t blocks) {
  std::vector<TilePart> parts;
  std::uint64_t pieces_left = 0;
  for (std::uint32_t tile = 0; tile < tiles.size(); ++tile) {
    if (tiles[tile].shared) {
      pieces_left += tiles[tile].pieces;
    } else {
      parts.push_back({.tile = tile, .first_piece = 0, .end_piece = tiles[tile].pieces});
    }
  }
  std::ranges::stable_sort(parts, std::greater(),
                           [&](TilePart part) { return work_of(tiles[part.tile]); });

  for (auto tile = static_cast<std::uint32_t>(tiles.size()); tile-- > 0;) {
    for (std::uint32_t end = tiles[tile].shared ? tiles[tile].pieces : 0; end > 0;) {
      const std::uint64_t due = pieces_to_take(pieces_left / blocks);
      const auto pieces = static_cast<std::uint32_t>(
          divide_up<std::uint64_t>(end, divide_up<std::uint64_t>(end, due)));
      parts.push_back({.tile = tile, .first_piece = end - pieces, .end_piece = end});
      end -= pieces;
      pieces_left -= pieces;
    }
  }
  return parts;
}

}  // namespace edgeloam::query
