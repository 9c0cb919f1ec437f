// Reads a store's log on from a commit, across compactions, beside a writer in any process.
//
// It pins the snapshot that it is in and all later ones. Each old snapshot has its whole log, and
// the next one starts at or before that log's end, so nothing is missed. It moves on only after it
// has seen a later snapshot and then read its own to the end.
#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "storage/catalog/store_state.h"
#include "storage/runtime/runtime.h"

namespace edgeloam::storage {

class LogFeed {
 public:
  /// For whoever follows the state that the entries apply to.
  struct Listener {
    std::function<void(const CatalogContents&)> on_catalog{};
    /// For a commit of that catalog's log which is not given out, since it came before.
    std::function<void(const Commit&)> on_passed{};
  };

  /// With no commit, it starts at the latest snapshot's first entry, though that be sealed.
  LogFeed(const Location& store, std::optional<std::uint64_t> after, const Runtime& runtime,
          Listener listener);

  /// Empty if there is none yet, or at a gap.
  std::optional<LogEntry> next();
  /// Whether next() has an entry with no further read.
  bool has_unread() const { return !unread_.empty(); }
  /// Whether the commits that come next are no longer there.
  bool has_gap() const { return has_gap_; }

  const StoreFolder& store() const { return store_; }
  /// The snapshot that it is in, with no log.
  StoreState& snapshot() { return state_; }
  /// That of the last commit that it has given out, or started after. Empty where the store lacks
  /// that commit or has forgotten its author.
  const std::optional<Position>& position() const { return position_; }
  std::uint64_t commit() const { return commit_; }

 private:
  void enter(std::uint64_t snapshot, File pin, bool gives_all);
  void take(Log entries, bool gives_all);
  bool read_part(bool gives_all, std::optional<std::uint64_t>& later_snapshot);
  Position position_of(const LogEntry& entry) const;
  bool read_more();

  StoreFolder store_;
  Runtime runtime_;
  Listener listener_;
  std::optional<File> pin_;
  StoreState state_;
  std::deque<LogEntry> unread_;  // a small part of the log, since a server may have many feeds
  Charge charge_{runtime_.memory()};
  std::uint64_t commit_ = 0;
  std::optional<Position> position_;
  bool has_gap_ = false;
};

}  // namespace edgeloam::storage
