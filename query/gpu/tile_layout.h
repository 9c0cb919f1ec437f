// PageRank's layout of a partition on the GPU, and the host's part in making and scheduling it.
//
// Pulling along lists makes each edge a random read. Instead, a partition's targets are cut into
// tiles whose sums fit a block's shared memory, and a tile's edges are sorted by source, so that
// reading shares is nearly sequential and only the additions are random. An edge is 32 bits: the
// low 16 of its source's place in the source order, then its target's slot in the tile. The high
// 16 bits, the window, are shared by a group of 32 edges; a group is padded where the window
// changes. Four groups interleave into a piece, which a warp reads with one 16-byte load a lane.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace edgeloam::query {

inline constexpr std::uint32_t kWindowSources = 1 << 16;
inline constexpr std::uint32_t kGroupEdges = 32;
inline constexpr std::uint32_t kPieceGroups = 4;
inline constexpr std::uint32_t kPieceEdges = kGroupEdges * kPieceGroups;
/// Padding has every bit set, so a tile has at most this many slots.
inline constexpr std::uint32_t kPaddingSlot = 0xFFFF;

inline constexpr std::uint32_t kSweepWarps = 32;
inline constexpr std::uint32_t kPiecesPerWarp = 2;
/// What a block reads at a time.
inline constexpr std::uint32_t kStepPieces = kSweepWarps * kPiecesPerWarp;

/// A run is the edges of one tile and one window. Given where each run starts in the sorted edges,
/// tile by tile and with the end last, returns the group at which each starts in the layout.
std::vector<std::uint32_t> place_runs(std::span<const std::uint32_t> run_starts,
                                      std::uint32_t windows);

struct TileSize {
  std::uint32_t pieces;
  std::uint32_t slots;
};

/// A block's share of a tile: steps[first_step, end_step) of the schedule.
struct TileShare {
  std::uint32_t tile;
  std::uint32_t first_step;
  std::uint32_t end_step;
};

struct SweepSchedule {
  std::vector<std::uint32_t> first_share;  ///< For each block, and the end.
  std::vector<TileShare> shares;
  std::vector<std::uint32_t> steps;  ///< Each step's first piece within its tile.
};

/// Deals the tiles' steps to at most `blocks` blocks so that all take about as long. A tile's size
/// then need not depend on the number of multiprocessors.
SweepSchedule schedule_sweep(std::span<const TileSize> tiles, std::uint32_t blocks);

}  // namespace edgeloam::query
