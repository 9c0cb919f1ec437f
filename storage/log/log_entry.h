// What the log holds, and its bytes. Every length has 64 bits, so a commit may be of any size.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/format/commit.h"
#include "storage/io/location.h"

namespace edgeloam::storage {

/// What makes a commit that is sent twice apply once.
struct Request {
  std::string id{};  ///< Empty for none.
  std::uint64_t digest = 0;
  /// For its answer, so that it gets the same one again: pairs of a first edge id and a count.
  std::vector<std::int64_t> edge_ids{};
};

struct LogEntry {
  /// Of its commit, or where it has none of the last one before it.
  std::uint64_t number = 0;
  /// Null for a request that changed nothing, and must not once the graph is another.
  std::shared_ptr<const Commit> commit{};
  Request request{};
  /// The writer's, in History. It is 0 where the manifest's history already has this step.
  std::int64_t term = 0;
  /// Whether it was synced with the entry before it, which a power cut may thus have torn.
  bool shares_sync = false;
};

using Log = std::vector<LogEntry>;

/// Those that a graph must fold, and so no sealing one.
Commits commits_of(std::span<const LogEntry> log);

void append_encoded(const LogEntry& entry, std::string& bytes);
/// `origin` is what the error names where the bytes are no entry.
LogEntry decode_entry(std::string_view bytes, const Location& origin);

}  // namespace edgeloam::storage
