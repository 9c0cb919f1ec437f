#include "storage/catalog/store_state.h"

#include <algorithm>
#include <array>
#include <utility>

#include "storage/catalog/format1.h"
#include "storage/catalog/seal.h"
#include "storage/format/record_codec.h"
#include "storage/format/store_layout.h"

namespace edgeloam::storage {
namespace {

std::array<Location, 2> copies_of(const Location& store, std::uint64_t snapshot) {
  return {snapshot_folder(store, snapshot), store / kCatalogFolder};
}

std::string read_from_any(std::span<const Location> copies, const records::SealedFile& file) {
  return read_any_copy(copies, [&](const Location& copy) { return read_sealed_file(copy, file); });
}

void take_tail(LogTail&& tail, StoreState& state) {
  for (LogEntry& entry : tail.entries) state.add(std::move(entry));
  state.log_end = tail.end;
  state.loss = std::move(tail.loss);
}

// The catalog's folder may be of an older snapshot, where a crash came between their two renames. A
// restore is such a pair of renames too.
void check_live_store(const Location& store, const StoreState& state, const LogTail& tail) {
  if (!tail.live_head) return;
  const LogName live = tail.live_head->log;
  const bool is_foreign =
      live.snapshot == state.snapshot
          ? live != state.log_name()
          : live.store_id != state.log_name().store_id &&
                (state.catalog.manifest.steps != 0 || live.snapshot > state.snapshot);
  if (is_foreign && is_latest(store, state.snapshot)) {
    fail_damaged(store / kCatalogFolder,
                 "it is of another store than the snapshots are, as when one store is copied over "
                 "another, which repair cannot undo: restore the store from a backup");
  }
}

LogTail whole_log(const Location& store, const StoreState& state, const BeforeLog& before = {}) {
  if (!state.is_format1()) return *read_log(store, state.log_name(), state.log_end, before);
  return {.end = state.log_end, .loss = state.loss, .live_head = read_head(store / kCatalogFolder)};
}

bool has_seal(const Location& folder, const records::Seal& seal) {
  records::Seal found;
  return !damage_in([&] { found = read_seal(folder); }) && found == seal;
}

// False where a compaction has come in between.
bool catch_up_with(const Location& store, std::uint64_t snapshot, StoreState& state,
                   const BeforeLog& before) {
  std::optional<LogTail> tail;
  if (snapshot == state.snapshot && has_seal(snapshot_folder(store, snapshot), state.seal)) {
    if (state.is_format1() && !has_later_format1_commit(store, state)) return true;
    if (!state.is_format1()) tail = read_log(store, state.log_name(), state.log_end, before);
  }
  std::optional<StoreState> fresh;
  if (!tail) {
    fresh = read_catalog(store, snapshot);
    tail = whole_log(store, *fresh, before);
  }
  if (!tail->has_live_copy && !is_latest(store, snapshot)) return false;
  check_live_store(store, fresh ? *fresh : state, *tail);
  if (tail->live_head && tail->live_head->log.snapshot > snapshot)
    fail_damaged(snapshot_folder(store, tail->live_head->log.snapshot), "the folder is missing");
  if (tail->loss) throw Error(ErrorCode::kCorruption, tail->loss->cause);
  take_tail(std::move(*tail), fresh ? *fresh : state);
  if (!fresh) return true;
  if (state.snapshot != 0 &&
      (!fresh->history.includes(state.history.end()) || fresh->last_commit() < state.last_commit()))
    fail_replaced(store);
  state = std::move(*fresh);
  return true;
}

// Pins it, and tries again if `read` returns false.
std::shared_ptr<const SnapshotPin> with_latest_snapshot(
    const StoreFolder& store, const std::function<bool(std::uint64_t)>& read) {
  // A listing can miss both a snapshot that goes and the one that replaces it.
  constexpr int kAttempts = 1000;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const std::vector<std::uint64_t> snapshots = list_snapshots(store.location());
    auto pin = snapshots.empty() ? nullptr : store.pin(snapshots.back());
    try {
      if (pin && read(pin->number)) return pin;
    } catch (const Error& error) {
      store.check_not_replaced();
      if (!is_damage(error) || is_latest(store.location(), pin->number)) throw;
    }
  }
  store.check_not_replaced();
  fail_damaged(store.location() / kSnapshotsFolder, "it holds no snapshot");
}

}  // namespace

bool is_latest(const Location& store, std::uint64_t snapshot) {
  const std::vector<std::uint64_t> all = list_snapshots(store);
  return all.empty() || all.back() <= snapshot;
}

StoreState read_catalog(const Location& store, std::uint64_t number) {
  const auto copies = copies_of(store, number);
  StoreState state{.snapshot = number};
  read_any_copy(copies, [&](const Location& sealed) {
    state.seal = read_seal(sealed);
    FileImages files;
    for (const records::SealedFile& file : state.seal.files) {
      if (file.name != kRequestsFile) files[file.name] = read_from_any(copies, file);
    }
    const KeyValues entries = read_rocksdb(files, sealed, /*is_sealed=*/true);
    state.catalog = decode_catalog(entries, sealed);
    if (state.is_format1()) return read_format1_log(store, entries, sealed, state);
    if (std::cmp_not_equal(state.catalog.manifest.snapshot, number))
      fail_damaged(sealed, "it is of another snapshot");
    state.log_end.commit = state.catalog.manifest.sealed_commit;
  });
  state.history = History(state.catalog.manifest);
  return state;
}

std::optional<Position> StoreState::position_at(std::uint64_t commit) const {
  const records::Lineage& lineage = catalog.manifest.lineage;
  std::optional<std::int64_t> author;
  if (std::cmp_less_equal(commit, catalog.manifest.sealed_commit))
    author = author_of(lineage, commit);
  const auto entry = std::ranges::lower_bound(log, commit, {}, &LogEntry::number);
  if (entry != log.end() && entry->number == commit && entry->commit)
    author = entry->commit->author;
  if (!author) return std::nullopt;
  return Position{.lineage = lineage.id, .commit = commit, .author = *author};
}

void StoreState::add(LogEntry entry) {
  if (entry.term != 0) history.add_step(entry.term);
  if (receipts) receipts->add(entry);
  log.push_back(std::move(entry));
}

StoreState read_snapshot(const Location& store, std::uint64_t number, const BeforeLog& before) {
  StoreState state = read_catalog(store, number);
  LogTail tail = whole_log(store, state, before);
  check_live_store(store, state, tail);
  take_tail(std::move(tail), state);
  return state;
}

std::shared_ptr<const SnapshotPin> catch_up(const StoreFolder& store, StoreState& state,
                                            const BeforeLog& before) {
  // As a rule there has been no compaction, and the live log alone says so.
  store.check_not_replaced();
  if (auto pin = state.snapshot != 0 ? store.pin(state.snapshot) : nullptr) {
    if (auto tail = read_live_log(store.location(), state.log_name(), state.log_end, before)) {
      take_tail(std::move(*tail), state);
      return pin;
    }
  }
  return with_latest_snapshot(store, [&](std::uint64_t snapshot) {
    return catch_up_with(store.location(), snapshot, state, before);
  });
}

PinnedState read_latest_catalog(const StoreFolder& store) {
  PinnedState latest;
  latest.pin = with_latest_snapshot(store, [&](std::uint64_t snapshot) {
    latest.state = read_catalog(store.location(), snapshot);
    return true;
  });
  return latest;
}

Receipts& receipts_of(const Location& store, StoreState& state) {
  if (state.receipts) return *state.receipts;
  const auto copies = copies_of(store, state.snapshot);
  const auto file = std::ranges::find(state.seal.files, kRequestsFile, &records::SealedFile::name);
  if (file == state.seal.files.end()) fail_damaged(copies[0] / kSealFile, "it lists no requests");
  state.receipts.emplace(
      decode<records::Receipts>(read_from_any(copies, *file), copies[0] / kRequestsFile));
  for (const LogEntry& entry : state.log) state.receipts->add(entry);
  return *state.receipts;
}

std::vector<std::string> check_copies(const Location& store, const StoreState& state) {
  std::vector<std::string> lines;
  const auto attempt = [&](auto check) {
    if (const auto damage = damage_in(check)) lines.push_back(*damage);
  };
  const auto [published, live] = copies_of(store, state.snapshot);
  // The second look is for a swap that ended after the first.
  if (!path_exists(live) && !path_exists(store / kNextCatalogFolder) && !path_exists(live))
    attempt([&] { fail_damaged(store / kCatalogFolder, "the folder is missing"); });
  for (const Location* copy : {&published, &live}) {
    if (copy == &live && is_outdated_catalog(store, state)) continue;
    records::Seal seal = state.seal;
    attempt([&] {
      const records::Seal own = read_seal(*copy);
      if (state.is_format1()) seal = own;
      if (own != seal) fail_damaged(*copy / kSealFile, "it is of another snapshot");
    });
    for (const records::SealedFile& file : seal.files)
      attempt([&] { read_sealed_file(*copy, file); });
    if (state.is_format1()) continue;
    attempt([&] {
      const LogCursor end =
          check_log_copy(*copy, state.log_name(), state.catalog.manifest.sealed_commit);
      // After a power cut its own HEAD may be too far behind to show that.
      if (copy == &live && end.offset < state.log_end.offset)
        fail_damaged(live / kLogFile, "it lacks frames that the snapshot's copy has");
    });
  }
  return lines;
}

Receipts receipts_up_to(const Location& store, StoreState& state, std::uint64_t highest) {
  Receipts receipts;
  for (records::Receipt receipt : receipts_of(store, state).record().receipts) {
    if (std::cmp_greater(receipt.commit, state.last_commit())) break;
    receipt.commit = std::min(receipt.commit, static_cast<std::int64_t>(highest));
    receipts.add(receipt);
  }
  return receipts;
}

std::optional<std::uint64_t> published_commit(const Location& store) {
  const std::vector<std::uint64_t> all = list_snapshots(store);
  const auto head = all.empty() ? std::nullopt : read_head(snapshot_folder(store, all.back()));
  return head ? std::optional(head->commit) : std::nullopt;
}

bool is_outdated_catalog(const Location& store, const StoreState& state) {
  const Location live = store / kCatalogFolder;
  if (!path_exists(live)) return true;
  if (state.is_format1()) return !path_exists(live / kSealFile);
  const std::optional<LogHead> head = read_head(live);
  return head ? head->log.snapshot < state.snapshot : is_format1_catalog(live);
}

}  // namespace edgeloam::storage
