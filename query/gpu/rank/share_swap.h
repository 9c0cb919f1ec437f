#pragma once

#include <vector>

#include "query/gpu/cuda/device_array.h"
#include "query/shard/shard_pagerank.h"

namespace edgeloam::query {

/// Gives each rank's GPU the shares of the other ranks' vertices. The run must outlive it.
template <class Word>
class ShareSwap {
 public:
  /// `places` are those of the GPU's arrays, by index, or null. All ranks make one together.
  ShareSwap(const GpuContext& gpu, const ShardRun& run, const std::uint32_t* places);

  /// Returns the totals of all ranks.
  RankTotals exchange(Word* shares, const RankTotals& own) const;
  /// This rank's values, by their places on its shard.
  std::vector<Word> own_part(const Word* values) const;

 private:
  void pack(const Word* values) const;

  const GpuContext& gpu_;
  const ShardRun& run_;
  const std::size_t count_;  // of a rank's places
  const std::size_t own_first_;
  bool is_direct_;                    // else they pass through the host
  DeviceArray<std::uint32_t> where_;  // for each rank's places in turn, in the GPU's arrays
  DeviceArray<Word> parts_;           // parallel
};

}  // namespace edgeloam::query
