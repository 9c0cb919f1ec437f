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
};

struct LogEntry {
  /// Of its commit, or where it has none of the last one before it.
  std::uint64_t number = 0;
  /// Null for a request that changed nothing, and must not once the graph is another.
  std::shared_ptr<const Commit> commit{};
  Request request{};
  /// The writer's, in History. It is 0 where the manifest's history already has this step.
  std::int64_t term = 0;
};

using Log = std::vector<LogEntry>;

Commits commits_of(std::span<const LogEntry> log);

void append_encoded(const LogEntry& entry, std::string& bytes);
/// `origin` is what the error names where the bytes are no entry.
LogEntry decode_entry(std::string_view bytes, const Location& origin);

}  // namespace edgeloam::storage
