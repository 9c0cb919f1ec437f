// A store's folder as one handle has it. The handle holds the folder and its marker open, so it
// stays with the store that it opened, whatever then happens to the path.
//
// All of a store's locks are on bytes of the marker, past its text: one for the writer, one for
// each snapshot, and some by which a reader asks for a compaction. The marker is there in every
// format, and nobody removes it as a stale lock.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include "storage/io/file_system.h"

namespace edgeloam::storage {

inline constexpr ByteRange kWriterByte{.start = 4096, .count = 1};
/// Held by a writer that will compact when a reader asks.
inline constexpr ByteRange kCompactorByte{.start = 4095, .count = 1};
/// A reader that has room for fewer than 2^n pending edits waits with a lock on the n-th of these.
inline constexpr ByteRange kRequestBytes{.start = 4000, .count = 64};
/// Snapshots are numbered from 1.
constexpr ByteRange snapshot_byte(std::uint64_t number) {
  return {.start = kWriterByte.start + number, .count = 1};
}

/// A shared lock that tells the writer to keep a snapshot and its segments. A forked child shares
/// it, and the system lets go of it when the last process that has it ends.
struct SnapshotPin {
  std::uint64_t number;
  File lock;
};

/// Safe from many threads.
class StoreFolder {
 public:
  /// Throws kNotFound unless it is a folder with a marker.
  explicit StoreFolder(const Location& store);

  const Location& location() const { return location_; }
  const File& marker() const { return marker_; }

  /// Throws kNotFound, with the cause, if the store has been removed or another has taken its path.
  /// One that was only moved goes on.
  void check_not_replaced() const;

  /// All who hold one snapshot share a pin. Null if the snapshot is gone.
  std::shared_ptr<const SnapshotPin> pin(std::uint64_t number) const;
  /// Keeps the later ones too, for whoever reads the log on from there.
  std::optional<File> pin_from(std::uint64_t number) const;
  /// Whether anyone holds it, in any process.
  bool is_pinned(std::uint64_t number) const;

  bool has_compactor() const;
  /// Asks the writer to keep no more than about that many edits pending, until the file is closed.
  File request_compaction(std::uint64_t edits) const;
  /// What one of the waiting readers asks for.
  std::optional<std::uint64_t> requested_limit() const;

 private:
  std::optional<File> lock_snapshots(std::uint64_t first, std::uint64_t count) const;

  Location location_;
  Location marker_in_folder_;
  Location marker_by_path_;
  File marker_;
  struct stat marker_status_;
  mutable std::mutex mutex_;
  mutable std::map<std::uint64_t, std::weak_ptr<const SnapshotPin>> pins_;
};

/// Throws kNotFound, saying that a handle's store is no longer the one that it opened.
[[noreturn]] void fail_replaced(const Location& store);

}  // namespace edgeloam::storage
