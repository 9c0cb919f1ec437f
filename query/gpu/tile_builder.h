#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "query/gpu/cuda_support.h"
#include "storage/graph/partition.h"

namespace edgeloam::query {

/// What a kernel needs of one tile.
struct TileView {
  const std::uint32_t* edges;
  const std::uint16_t* windows;
  std::uint32_t pieces;
  std::uint32_t first_target;
  std::uint32_t slots;
};

/// A partition of in-edges in the layout of tile_layout.h.
struct TiledPartition {
  DeviceArray<std::uint32_t> edges;
  DeviceArray<std::uint16_t> windows;
  std::vector<TileView> tiles;
};

/// Uploads partitions as they are stored, and lays them out with one sort on the device.
class TileBuilder {
 public:
  /// `source_places` is the source order. Both references must outlive the builder.
  TileBuilder(const DeviceArray<std::uint32_t>& source_places, std::uint32_t max_slots,
              const CudaStream& stream)
      : source_places_(source_places), max_slots_(max_slots), stream_(stream) {}

  TiledPartition build(const storage::Partition& partition);

  std::uint64_t bytes_uploaded() const { return bytes_uploaded_; }

 private:
  const std::uint64_t* sort_keys(std::uint32_t runs);

  const DeviceArray<std::uint32_t>& source_places_;
  std::uint32_t max_slots_;
  const CudaStream& stream_;
  std::uint64_t bytes_uploaded_ = 0;

  DeviceArray<std::uint32_t> offsets_;
  DeviceArray<std::uint32_t> neighbors_;
  DeviceArray<std::uint64_t> keys_;
  DeviceArray<std::uint64_t> spare_keys_;
  DeviceArray<std::byte> sort_space_;
  DeviceArray<std::uint32_t> run_starts_;
  DeviceArray<std::uint32_t> first_groups_;
};

}  // namespace edgeloam::query
