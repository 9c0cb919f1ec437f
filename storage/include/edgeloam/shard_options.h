#pragma once

#include <edgeloam/types.h>

#include <cstdint>
#include <vector>

namespace edgeloam {

struct ShardOptions {
  int shards = 0;  ///< How many the graph is dealt among: from 1 to 1,024.
  /// Writes only these, by their numbers from 0, so that each machine can write its own.
  std::vector<int> only{};
  Resources resources{};
  ProgressHandler on_progress{};
};
EDGELOAM_FIELDS(ShardOptions, shards, only, resources, on_progress)

/// What write_shards() wrote.
struct ShardSummary {
  std::int64_t commit = 0;
  std::vector<std::int64_t> bytes{};  ///< Of each shard that was written.
};
EDGELOAM_FIELDS(ShardSummary, commit, bytes)

}  // namespace edgeloam
