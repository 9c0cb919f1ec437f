// While the shards make a commit, each has a file with the key of the graph before it. Until all
// have the commit, that graph stays, and they go back to it after a crash. Without the file a shard
// never goes back, so one that is behind for another reason cannot make the others lose a commit.
#pragma once

#include <string>

#include "storage/format/store_layout.h"
#include "storage/io/file_system.h"

namespace edgeloam::storage {

/// Empty where no commit is undecided.
inline std::string key_before_undecided(const Location& store) {
  const std::optional<File> file = File::open_if_present(store / kUndecidedFile);
  return file ? file->read_all() : "";
}

inline void mark_decided(const Location& store) {
  if (!path_exists(store / kUndecidedFile)) return;
  FileSystem::current().remove(store / kUndecidedFile);
  FileSystem::current().sync_folder(store);
}

inline void mark_undecided(const Location& store, std::string_view key_before) {
  mark_decided(store);
  FileSystem::current().write_synced(store / kUndecidedFile, key_before);
  FileSystem::current().sync_folder(store);
}

}  // namespace edgeloam::storage
