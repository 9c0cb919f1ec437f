#include "storage/log/log_reader.h"

#include <algorithm>
#include <utility>

#include "storage/base/fail.h"
#include "storage/format/store_layout.h"
#include "storage/io/lock_file.h"

namespace edgeloam::storage {
namespace {

// The order matters: HEAD is never ahead of a lock or a size that is read after it.
class LogCopy {
 public:
  LogCopy(const Location& folder, const LogName& log)
      : location_(folder / kLogFile),
        head_(read_head(folder)),
        is_foreign_(head_ && head_->log != log),
        file_(is_foreign_ ? std::nullopt : File::open_if_present(location_)) {
    if (!file_) return;
    locked_from_ = writers_end();
    size_ = file_->size();
    frames_.emplace(log, *file_, locked_from_.value_or(size_));
  }

  const Location& location() const { return location_; }
  const std::optional<LogHead>& head() const { return head_; }
  bool is_present() const { return file_.has_value(); }
  bool leads_to(const LogCursor& at) const {
    return file_ && size_ >= at.offset && has_frame_before(*file_, at);
  }
  void announce(const LogCursor& from, const BeforeLog& before) const {
    if (before && acknowledged_bytes() > from.offset) before(acknowledged_bytes() - from.offset);
  }
  std::optional<LogEntry> read(LogCursor& at) { return frames_ ? frames_->read(at) : std::nullopt; }
  Log read_beyond(const LogCursor& at) { return frames_ ? frames_->read_beyond(at) : Log(); }

  std::uint64_t acknowledged_bytes() const {
    return std::max(head_ && !is_foreign_ ? head_->bytes : 0, locked_from_.value_or(0));
  }
  std::uint64_t acknowledged_commit() const { return head_ && !is_foreign_ ? head_->commit : 0; }

  bool is_final() const { return head_ && !is_foreign_ && head_->is_final != 0; }
  /// Whether anything is left of it to show that the log ends here.
  bool vouches_for(const LogCursor& end) const {
    return (head_ && !is_foreign_) || locked_from_ || (size_ != 0 && size_ >= end.offset);
  }

  /// Whether a writer has opened it since, so that what lay past HEAD may be in flight or cut off.
  bool got_a_writer() const {
    return file_ && !locked_from_ && size_ > acknowledged_bytes() &&
           (writers_end() || file_->size() != size_);
  }

 private:
  std::optional<std::uint64_t> writers_end() const {
    return FileSystem::current().find_lock(*file_, LockKind::kShared,
                                           {.start = 0, .count = kWholeFile});
  }

  Location location_;
  std::optional<LogHead> head_;
  bool is_foreign_;
  std::optional<File> file_;
  std::optional<std::uint64_t> locked_from_;
  std::uint64_t size_ = 0;
  std::optional<FrameReader> frames_;
};

// The live copy gets one sync at a time, so a frame that has one of a later sync after it was not
// torn.
std::optional<LogLoss> find_loss(LogCopy& live, LogCopy& published, const LogCursor& end) {
  Log beyond = live.read_beyond(end);
  const bool live_lost = !std::ranges::all_of(beyond, &LogEntry::shares_sync) ||
                         live.acknowledged_bytes() > end.offset;
  const bool published_lost = published.acknowledged_bytes() > end.offset;
  const bool has_unknown_end = !published.is_final() && !live.vouches_for(end);
  if (!live_lost && !published_lost) {
    if (!has_unknown_end) return std::nullopt;
    return LogLoss{
        .cause = fmt::format("{} is damaged: it is missing or cut short, and its writer did not "
                             "close the store, so there may have been commits after commit {}",
                             live.location().string(), end.commit),
        .last_commit = end.commit,
        .has_unknown_end = true};
  }
  if (Log others = published.read_beyond(end); others.size() > beyond.size())
    beyond = std::move(others);
  const std::uint64_t last =
      std::max({end.commit, live.acknowledged_commit(), published.acknowledged_commit(),
                beyond.empty() ? 0 : beyond.back().number});
  return LogLoss{.cause = fmt::format(
                     "{}{} is damaged: it can be read up to commit {}, and there were {}",
                     (live_lost ? live : published).location().string(),
                     live_lost && published_lost ? ", like " + published.location().string() + ","
                                                 : std::string(),
                     end.commit, last),
                 .last_commit = last,
                 .readable = std::move(beyond),
                 .has_unknown_end = has_unknown_end};
}

// A compaction swaps the folder, and its two files must be of one and the same.
Location held_catalog_folder(const Location& store) {
  try {
    return (store / kCatalogFolder).held();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNotFound) throw;
    return store / kCatalogFolder;
  }
}

}  // namespace

std::optional<LogTail> read_log(const Location& store, const LogName& log, const LogCursor& from,
                                const BeforeLog& before, std::uint64_t enough_bytes) {
  // Where a writer's lock does not show, a frame may come while a later part is being read. So a
  // loss counts only if a second look finds it in the same place.
  for (std::optional<std::uint64_t> last_loss;;) {
    LogCopy live(held_catalog_folder(store), log);
    LogCopy published(snapshot_folder(store, log.snapshot), log);
    if (from.offset != 0 && !live.leads_to(from) && !published.leads_to(from)) return std::nullopt;
    (live.is_present() ? live : published).announce(from, before);
    LogTail tail{.end = from,
                 .live_head = live.head(),
                 .has_live_copy = live.is_present() && live.head().has_value()};
    const auto has_enough = [&] { return tail.end.offset - from.offset > enough_bytes; };
    while (!has_enough()) {
      std::optional<LogEntry> entry = live.read(tail.end);
      if (!entry) entry = published.read(tail.end);
      if (!entry) break;
      tail.entries.push_back(std::move(*entry));
    }
    if (!has_enough()) tail.loss = find_loss(live, published, tail.end);
    if (tail.loss && std::exchange(last_loss, tail.end.offset) != tail.end.offset) continue;
    if (!live.got_a_writer()) return tail;
  }
}

std::optional<LogTail> read_live_log(const Location& store, const LogName& log,
                                     const LogCursor& from, const BeforeLog& before,
                                     std::uint64_t enough_bytes) {
  LogCopy live(store / kCatalogFolder, log);
  if (!live.head() || !live.leads_to(from)) return std::nullopt;
  live.announce(from, before);
  LogTail tail{.end = from, .live_head = live.head(), .has_live_copy = true};
  while (std::optional<LogEntry> entry = live.read(tail.end)) {
    tail.entries.push_back(std::move(*entry));
    if (tail.end.offset - from.offset > enough_bytes && tail.end.offset < live.acknowledged_bytes())
      return tail;
  }
  if (tail.end.offset != live.acknowledged_bytes()) return std::nullopt;
  return tail;
}

LogCursor check_log_copy(const Location& folder, const LogName& log, std::uint64_t sealed_commit) {
  constexpr int kLooksAtHead = 3;  // a read of it may overlap the writer's write
  for (int look = 1;; ++look) {
    LogCopy copy(folder, log);
    if (!copy.head() && look < kLooksAtHead) continue;
    if (!copy.head()) fail_damaged(folder / kHeadFile, "it is missing, or fails its checksum");
    if (copy.head()->log != log) fail_damaged(folder / kHeadFile, "it is of another snapshot");
    if (!copy.is_present()) fail_damaged(copy.location(), "the file is missing");
    LogCursor end{.commit = sealed_commit};
    while (copy.read(end)) {
    }
    if (end.offset >= copy.acknowledged_bytes()) return end;
    fail_damaged(copy.location(), fmt::format("it can be read up to byte {}, and had {}",
                                              end.offset, copy.acknowledged_bytes()));
  }
}

}  // namespace edgeloam::storage
