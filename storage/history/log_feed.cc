#include "storage/history/log_feed.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "storage/format/store_layout.h"
#include "storage/history/past.h"

namespace edgeloam::storage {
namespace {

constexpr std::string_view kReadingTheLog = "reading the log";

}  // namespace

LogFeed::LogFeed(const Location& store, std::optional<std::uint64_t> after, const Runtime& runtime,
                 Listener listener)
    : store_(store), runtime_(runtime), listener_(std::move(listener)) {
  // The writer locks a snapshot for a moment to remove it, which makes a pin over it fail.
  for (; !pin_; std::this_thread::yield()) {
    check_cancelled();
    const PinnedState latest = read_latest_catalog(store_);
    const std::vector<records::PastSnapshot> reach = snapshots_in_reach(latest.state);
    commit_ = after.value_or(reach.back().sealed_commit);
    const auto later = std::ranges::partition_point(
        reach, [&](const auto& past) { return std::cmp_less_equal(past.sealed_commit, commit_); });
    const std::uint64_t snapshot = (later == reach.begin() ? *later : later[-1]).snapshot;
    if (std::optional<File> pin = store_.pin_from(snapshot)) {
      enter(snapshot, std::move(*pin), /*gives_all=*/!after);
    } else if (!path_exists(snapshot_folder(store_.location(), snapshot)) &&
               is_latest(store_.location(), latest.state.snapshot)) {
      fail_damaged(snapshot_folder(store_.location(), snapshot), "the folder is missing");
    }
  }
}

void LogFeed::enter(std::uint64_t snapshot, File pin, bool gives_all) {
  StoreState state = read_catalog(store_.location(), snapshot);
  if (pin_ && state.catalog.manifest.store_id != state_.catalog.manifest.store_id)
    fail_replaced(store_.location());
  const bool has_position = position_ && !state_.is_format1();
  const Position expected = position_.value_or(Position());
  position_ = state.position_at(commit_);
  pin_.emplace(std::move(pin));
  state_ = std::move(state);
  has_gap_ = std::cmp_greater(state_.catalog.manifest.sealed_commit, commit_);
  if (listener_.on_catalog) listener_.on_catalog(state_.catalog);

  take(std::exchange(state_.log, {}), gives_all);
  for (std::optional<std::uint64_t> later; unread_.empty() && read_part(gives_all, later);) {
  }
  if (has_position && position_ != expected) {
    has_gap_ = true;
    fail_replaced(store_.location());
  }
  if (!unread_.empty() && unread_[0].commit && unread_[0].commit->is_sealing() &&
      unread_[0].number == commit_ + 1)
    has_gap_ = false;
}

void LogFeed::take(Log entries, bool gives_all) {
  for (LogEntry& entry : entries) {
    if (entry.commit && entry.number == commit_) position_ = position_of(entry);
    if (gives_all || entry.number + (entry.commit ? 0 : 1) > commit_) {
      unread_.push_back(std::move(entry));
    } else if (entry.commit && listener_.on_passed) {
      listener_.on_passed(*entry.commit);
    }
  }
}

Position LogFeed::position_of(const LogEntry& entry) const {
  return {.lineage = state_.catalog.manifest.lineage.id,
          .commit = entry.number,
          .author = entry.commit->author};
}

// False at the end of the snapshot's log. A later snapshot is then one that was there before that.
bool LogFeed::read_part(bool gives_all, std::optional<std::uint64_t>& later_snapshot) {
  constexpr std::uint64_t kPartBytes = 256 << 10;
  const Location& folder = store_.location();
  MemoryPool& memory = runtime_.memory();
  const BeforeLog before = [&](std::uint64_t bytes) { memory.require(kReadingTheLog, 2 * bytes); };
  std::optional<LogTail> tail =
      read_live_log(folder, state_.log_name(), state_.log_end, before, kPartBytes);
  if (!tail) {
    const std::vector<std::uint64_t> all = list_snapshots(folder);
    if (const auto found = std::ranges::upper_bound(all, state_.snapshot); found != all.end())
      later_snapshot = *found;
    tail = state_.is_format1()
               ? LogTail{.end = state_.log_end}
               : read_log(folder, state_.log_name(), state_.log_end, before, kPartBytes);
    if (!tail) fail_replaced(folder);
    if (tail->loss && tail->entries.empty() && is_latest(folder, state_.snapshot))
      throw Error(ErrorCode::kCorruption, tail->loss->cause);
  }
  charge_.set(0);
  if (tail->entries.empty()) return false;
  const std::uint64_t bytes = 2 * (tail->end.offset - state_.log_end.offset);
  const Reservation room = memory.reserve(kReadingTheLog, {.least = bytes});
  charge_.set(bytes);
  state_.log_end = tail->end;
  take(std::move(tail->entries), gives_all);
  return true;
}

// False if there is nothing more for now.
bool LogFeed::read_more() {
  store_.check_not_replaced();
  std::optional<std::uint64_t> later;
  if (read_part(/*gives_all=*/false, later)) return true;
  std::optional<File> pin = later ? store_.pin_from(*later) : std::nullopt;
  if (pin) enter(*later, std::move(*pin), /*gives_all=*/false);
  return pin.has_value();
}

std::optional<LogEntry> LogFeed::next() {
  while (!has_gap_ && unread_.empty() && read_more()) {
  }
  if (has_gap_ || unread_.empty()) return std::nullopt;
  LogEntry entry = std::move(unread_.front());
  unread_.pop_front();
  commit_ = entry.number;
  if (entry.commit) position_ = position_of(entry);
  return entry;
}

}  // namespace edgeloam::storage
