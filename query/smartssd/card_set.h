#pragma once

#include <edgeloam/sample.h>

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "query/smartssd/chunk_plan.h"

namespace edgeloam::query {

/// Tries a partition on each drive.
std::optional<storage::Path> file_without_direct_reads(const storage::Graph& graph);

/// The cards that share an epoch. Each samples the partitions on its own drive, or its share of
/// them where the store has one folder.
class CardSet {
 public:
  CardSet(Device device, std::vector<std::unique_ptr<Card>> cards);

  const Device& device() const { return device_; }
  /// The smallest of any card.
  CardBuffers buffers() const { return buffers_; }
  unsigned size() const { return static_cast<unsigned>(cards_.size()); }
  bool peer_to_peer() const;

  void count_wave();
  /// Fills the draws of each batch's expansion, for which it has made room.
  void fetch(std::span<WaveBatch> batches, Workers workers);

  /// Safe from any thread.
  void report(SampleStats& stats) const;

 private:
  Device device_;
  std::vector<std::unique_ptr<Card>> cards_;
  CardBuffers buffers_{CardBuffers::kMostChunkBytes};
  mutable std::mutex mutex_;
  std::uint64_t bytes_read_ = 0;
  CardStats stats_;
};

}  // namespace edgeloam::query
