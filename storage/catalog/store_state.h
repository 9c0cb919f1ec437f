// All that a store says of itself: a catalog, and the log of what came after it.
//
// Both are kept twice, in the latest folder of snapshots/ and in catalog/, which has the live copy
// of the log. Reading takes each part from whichever copy has it sound, changes no file, and needs
// no recovery after a crash.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "storage/catalog/catalog.h"
#include "storage/catalog/store_folder.h"
#include "storage/log/history.h"
#include "storage/log/lineage.h"
#include "storage/log/log_reader.h"
#include "storage/log/receipts.h"

namespace edgeloam::storage {

struct StoreState {
  LogName log_name() const {
    const records::Manifest& manifest = catalog.manifest;
    return {.store_id = manifest.store_id, .snapshot = snapshot, .log_id = manifest.log_id};
  }
  std::uint64_t last_commit() const { return log_end.commit; }
  bool is_format1() const { return catalog.manifest.format_version == 1; }
  /// Of any commit up to the last, unless its author is forgotten. Requires the whole log.
  std::optional<Position> position_at(std::uint64_t commit) const;
  /// The caller moves log_end.
  void add(LogEntry entry);

  std::uint64_t snapshot = 0;  ///< 0 until one has been read.
  records::Seal seal{};
  CatalogContents catalog{};
  History history{};  ///< Up to the log's end.
  /// What comes after the catalog, up to log_end. A reader takes the entries out as it folds them.
  Log log{};
  LogCursor log_end{};
  std::optional<LogLoss> loss{};
  /// Up to the log's end. Only writers and backups need them, so receipts_of() loads them.
  std::optional<Receipts> receipts{};
};

/// A state whose files stay while this lasts.
struct PinnedState {
  StoreState state;
  std::shared_ptr<const SnapshotPin> pin;
};

/// One snapshot with its log unread, but for format 1.
StoreState read_catalog(const Location& store, std::uint64_t number);
/// The same of the latest.
PinnedState read_latest_catalog(const StoreFolder& store);
bool is_latest(const Location& store, std::uint64_t snapshot);

/// One snapshot, with as much of its log as can be read. Throws kCorruption if its catalog is lost.
StoreState read_snapshot(const Location& store, std::uint64_t number, const BeforeLog& before = {});

/// Brings the state up to every commit that was acknowledged before the call, and pins its
/// snapshot. While that is the same one it reads only the new entries. If it throws, as it does for
/// a lost commit and for a store that no longer has the state's history, the state is as before.
std::shared_ptr<const SnapshotPin> catch_up(const StoreFolder& store, StoreState& state,
                                            const BeforeLog& before = {});

Receipts& receipts_of(const Location& store, StoreState& state);
/// Those of a state whose log was cut, with no commit's number above `highest`.
Receipts receipts_up_to(const Location& store, StoreState& state, std::uint64_t highest);

/// The last commit in the latest snapshot's own log. Empty where that has no HEAD.
std::optional<std::uint64_t> published_commit(const Location& store);

/// Whether catalog/ is missing or is no copy of the state's snapshot, as a crash may leave it.
bool is_outdated_catalog(const Location& store, const StoreState& state);
/// A line for each damaged file in the two copies, leaving out what a crash may have left.
std::vector<std::string> check_copies(const Location& store, const StoreState& state);

}  // namespace edgeloam::storage
