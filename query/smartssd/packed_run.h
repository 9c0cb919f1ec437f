#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "query/sample/draw/position_set.h"
#include "query/smartssd/chunk_plan.h"

namespace edgeloam::query {

/// One run of the kernel over a read: its requests, packed, and the way back for its results. Each
/// slice takes for a field only the bits that its own requests need, a list that several batches
/// draw from is described once, and edges that several want whole come back once.
class PackedRun {
 public:
  /// Takes as many of `shares`, from the first on, as the card's buffers hold.
  PackedRun(const ChunkRead& read, std::span<const ListShare> shares, std::span<WaveBatch> batches,
            CardBuffers buffers);

  std::size_t share_count() const { return share_count_; }
  std::uint32_t slice_count() const { return static_cast<std::uint32_t>(slices_.size()); }
  std::uint32_t request_lines() const { return request_lines_; }
  std::uint32_t result_lines() const { return result_lines_; }
  std::uint32_t result_count() const { return result_count_; }

  void write_requests(std::span<std::byte> buffer) const;
  /// Puts a slice's neighbors, and their edge ids, in their batches. Slices may go side by side.
  void place_results(std::size_t slice, std::span<const std::byte> buffer) const;

 private:
  struct PlannedSlice {
    kernel::Slice layout;
    std::span<const ListShare> shares;
    std::uint32_t result_count;
  };

  PlannedSlice plan_slice(std::span<const ListShare> shares) const;
  void place_share(const ListShare& share, const kernel::Slice& layout, const std::byte* results,
                   std::uint64_t first_bit, PositionSet& taken) const;

  const ChunkRead& read_;
  std::span<WaveBatch> batches_;
  bool edge_ids_;
  unsigned neighbor_bits_;
  std::vector<PlannedSlice> slices_;
  std::size_t share_count_ = 0;
  std::uint32_t request_lines_ = 0;
  std::uint32_t result_lines_ = 1;
  std::uint32_t result_count_ = 0;
};

}  // namespace edgeloam::query
