// Which commit a set of shards is at. Whoever opens them asks each for its standing, and all come
// to the same answer.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "storage/base/shard.h"

namespace edgeloam::storage {

struct Standing {
  std::string folder;
  Shard shard;
  std::string key;         ///< Of its latest graph.
  std::string key_before;  ///< Of the graph before a commit that is undecided, or empty.

  bool operator==(const Standing&) const = default;
};

inline std::filesystem::path shard_folder(const std::filesystem::path& all, std::uint32_t index) {
  return all / std::to_string(index);
}

/// Unless it is there. Throws kAlreadyExists if it is a store or a file.
void make_shards_folder(const std::filesystem::path& all);

/// The key of the latest graph that all have. Throws kInvalidArgument unless they are all the
/// shards of one graph in order, and kConflict if they are at different commits, but for an
/// undecided one.
std::string agreed_key(std::span<const Standing> all);

}  // namespace edgeloam::storage
