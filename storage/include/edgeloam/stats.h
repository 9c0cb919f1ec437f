#pragma once

#include <edgeloam/fields.h>

#include <cstdint>
#include <string>
#include <vector>

namespace edgeloam {

/// The calls of one kind, and their latencies.
struct CallStats {
  std::string name{};
  std::uint64_t requests = 0;
  std::uint64_t failures = 0;
  /// On a server, from a request's first byte to its answer's last. This and the next are up to a
  /// tenth too high.
  double median_seconds = 0;
  double p99_seconds = 0;
  double max_seconds = 0;
  double total_seconds = 0;
};
EDGELOAM_FIELDS(CallStats, name, requests, failures, median_seconds, p99_seconds, max_seconds,
                total_seconds)

/// What an open store has done, and the memory that it uses now.
struct StoreStats {
  std::int64_t commit = 0;
  std::int64_t pending_edits = 0;
  /// A writer's "commit", "append", "import_columns" and "compact", and a follower's "replicate",
  /// as far as any was made. Compactions in the background count too.
  std::vector<CallStats> calls{};
  std::uint64_t budget_bytes = 0;   ///< The next three are parts of it.
  std::uint64_t working_bytes = 0;  ///< What the calls that are running have reserved.
  std::uint64_t cached_bytes = 0;   ///< Mapped files and other caches.
  std::uint64_t pending_bytes = 0;  ///< The pending edits.
  /// For a follower: how long ago it last had all of its primary's commits. It asks four times a
  /// second. Any other store has 0.
  double seconds_behind = 0;
};
EDGELOAM_FIELDS(StoreStats, commit, pending_edits, calls, budget_bytes, working_bytes, cached_bytes,
                pending_bytes, seconds_behind)

}  // namespace edgeloam
