// PageRank's layout on the GPU, and the host's part in making and scheduling it.
//
// Pulling along lists makes each edge a random read. Instead, vertices get places by falling
// in-degree and then out-degree, and are cut into tiles whose sums fit a block's shared memory. A
// tile's edges are sorted by source, so only the additions are random. Busy targets share tiles, so
// most sources have several edges in one, and a record names its source once: 16 bits for the
// source within a window of places, then 16 for each of 7, 3 or 1 slots. A group is 32 records of
// one size and window, and is padded where those change. A piece is 1, 2 or 4 interleaved groups,
// which a warp reads with one 16-byte load a lane. Weights lie beside the pieces.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace edgeloam::query {

inline constexpr std::uint32_t kWarpLanes = 32;
/// The one 16-bit source that is left marks padding.
inline constexpr std::uint32_t kWindowSources = 0xFFFF;
/// A record of kind k has 4 >> k words of 32 bits, so a piece has 1 << k groups.
inline constexpr std::uint32_t kRecordKinds = 3;
constexpr std::uint32_t slots_in_record(std::uint32_t kind) { return (8U >> kind) - 1; }

/// Tiles are made of granules of this many places.
inline constexpr std::uint32_t kGranulePlaces = 32;
/// The edges that are sorted at once, unless one granule has more.
inline constexpr std::uint64_t kRoundEdges = 1 << 26;

struct TileLimits {
  std::uint32_t blocks;
  std::uint32_t slots;  ///< A multiple of kGranulePlaces, up to 2^16.
};

struct Tile {
  std::uint32_t first_place;
  std::uint32_t slots;
  std::uint64_t first_edge;
  std::uint64_t edges;
  /// Whether several blocks may add to it. These tiles come first.
  bool shared;
  std::uint32_t pieces = 0;  ///< Once it is laid out.
};

/// Given how many edges come before each granule of the places from `first` on, and before `end`.
std::vector<Tile> cut_tiles(std::span<const std::uint64_t> edges_before, std::uint32_t first,
                            std::uint32_t end, TileLimits limits);

/// A run is the records of one tile, kind and window, in that order. Given how many each has,
/// returns where each starts in the layout, and the end, in quarters of a piece.
std::vector<std::uint32_t> place_runs(std::span<const std::uint32_t> records,
                                      std::uint32_t windows);

/// What a block takes at a time: a tile of its own, or some pieces of a shared one.
struct TilePart {
  std::uint32_t tile;
  std::uint32_t first_piece;
  std::uint32_t end_piece;
};

/// The queue from which blocks take parts. Parts shrink toward its end, so that all blocks finish
/// together, and the last are of the densest tile, whose sums a block keeps from part to part.
std::vector<TilePart> schedule_parts(std::span<const Tile> tiles, std::uint32_t blocks);

}  // namespace edgeloam::query
