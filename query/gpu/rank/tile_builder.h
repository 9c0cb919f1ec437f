#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "query/gpu/cache/placed_lists.h"
#include "query/gpu/plan/tile_layout.h"

namespace edgeloam::query {

/// A TilePart, with all that a kernel needs of its tile.
struct PartView {
  const uint4* pieces;   ///< kWarpLanes for each.
  const uint2* windows;  ///< For each piece, 16 bits for each of its groups.
  /// Null, or twice kWarpLanes for each piece: every lane's first four edges', then its others'.
  const float4* weights;
  std::uint32_t first_piece;
  std::uint32_t end_piece;
  std::uint32_t first_of_kind_1;
  std::uint32_t first_of_kind_2;
  std::uint32_t first_place;
  std::uint32_t slots;
};

struct TileKind {
  bool is_wide;  ///< Whether shares have 64 bits, so that a slot takes two words.
  bool is_weighted;
};

struct BlockShape {
  std::uint32_t blocks;
  std::uint32_t threads;
  std::uint32_t slots;
};

/// One shard's in-edges in the layout of plan/tile_layout.h. Its vertices keep their range of
/// places, and every shard gives all vertices the same ones.
struct GpuTiles {
  std::uint64_t bytes() const;

  DeviceArray<std::uint32_t> places;
  std::vector<DeviceArray<uint4>> pieces;  ///< By round, as are the next.
  std::vector<DeviceArray<uint2>> windows;
  std::vector<DeviceArray<float4>> weights;
  DeviceArray<PartView> parts;
  std::uint32_t shared_end = 0;  ///< The place after the shared tiles.
  std::uint32_t end = 0;         ///< The place after all tiles.
  std::vector<PlacedLists>
      lists;  ///< What they were made from, by edge type. It is not in bytes().
  TileKind kind{};
  BlockShape shape{};
};

/// About what a shard's tiles take, with the partitions that they are made from.
std::uint64_t bytes_to_build_tiles(const storage::Graph& graph, VertexRange range, TileKind kind);

/// Sorts the cached partitions' edges, and uploads those that are missing. Throws kOutOfMemory.
GpuTiles build_tiles(PartitionCache& cache, const storage::Graph& graph,
                     std::span<const VertexRange> ranges, std::size_t shard, TileKind kind);

}  // namespace edgeloam::query
