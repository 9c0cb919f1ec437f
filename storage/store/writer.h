// The one writer of a store.
//
// A commit resolves its ids, checks that the store will open with it, and appends one synced frame
// to the live log. Edits are folded into the overlay only when a snapshot or a compaction needs
// them. Publishing copies the new frames to the snapshot's own log. A compaction writes segments
// beside the commits, and then installs the next snapshot with the commits that came meanwhile.
//
// Whenever the logs are open, the files say what state_ says. After a failed installation they are
// closed, and the next call reads the store again as if it had crashed. So there is one way to
// recover, and every opening tests it.
#pragma once

#include <edgeloam/types.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "storage/catalog/drive_owner.h"
#include "storage/catalog/store_state.h"
#include "storage/catalog/writer_lock.h"
#include "storage/compaction/compactor.h"
#include "storage/delta/edit_request.h"
#include "storage/graph/graph.h"
#include "storage/log/log_writer.h"
#include "storage/runtime/runtime.h"

namespace edgeloam::storage {

struct CompactionResult {
  std::uint64_t edits = 0;
  std::int64_t partitions_written = 0;
};

/// Safe from many threads. Unless publish() comes last, it leaves the store as a crash would.
class Writer {
 public:
  /// Throws kBusy if the store has a writer. It migrates an older format, and mends a damaged copy
  /// of the catalog or the log from the other, each with a notice. With `expected`, it first throws
  /// unless the store's history includes that.
  Writer(const Location& store, const Runtime& runtime, NoticeHandler on_notice = {},
         const std::optional<History::Point>& expected = {});
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer();

  const StoreFolder& folder() const { return folder_; }
  const HistoryMark& seen() const { return seen_; }
  bool has_passed(const History::Point& point);
  std::vector<Path> drives();

  /// Pinned, and with every commit that has returned.
  std::shared_ptr<const Graph> latest();

  /// Returns the commit's number, or the last one's where the request changes nothing. An id
  /// is as in CommitOptions.
  std::uint64_t commit(const EditRequest& request, std::string_view request_id = {});
  /// Commits what `make_request` makes of the latest graph, with no other commit in between.
  std::uint64_t commit(const std::function<EditRequest(const Graph&)>& make_request);

  /// Does nothing where all is published. It also frees what readers have let go of.
  void publish();
  /// Does nothing if, once it is its turn, the log is empty or `is_due` says no, and there is no
  /// extension.
  CompactionResult compact(const ProgressHandler& on_progress,
                           const std::function<bool()>& is_due = {}, const Extension& extend = {});

  void offer_compaction(bool offered) const { lock_.offer_compaction(offered); }
  const Runtime& runtime() const { return runtime_; }

  /// The overlay_cost() of the commits in the log.
  std::uint64_t pending_edits() const { return pending_edits_; }
  std::uint64_t log_entries() const { return log_entries_; }
  std::uint64_t sealed_edges() const { return sealed_edges_; }

 private:
  using Lock = std::unique_lock<std::timed_mutex>;

  // Each of these takes the held write_mutex_.
  void ensure_open(const Lock& held);
  void mend_copies(const Lock& held, StoreState& found);
  void open_logs(const Lock& held);
  void adopt(const Lock& held);
  std::uint64_t append(const Lock& held, const EditRequest& request, const Request& name = {});
  void publish(const Lock& held);
  void install_compacted(const Lock& held, CatalogContents catalog);
  void collect(const Lock& held, const StoreState& state);

  void check_not_overwritten();
  void update_charge(const Lock& view);
  std::shared_ptr<const Graph> fold(std::shared_ptr<const SnapshotPin>* pin);

  const StoreFolder folder_;
  WriterLock lock_;
  std::optional<DriveClaim> drives_;  // from the first opening on; released before the lock
  const Runtime runtime_;
  const NoticeHandler on_notice_;
  const std::int64_t term_;
  HistoryMark seen_;

  // They are taken in this order.
  std::timed_mutex compaction_mutex_;

  std::timed_mutex write_mutex_;
  StoreState state_;
  std::optional<LogWriter> live_log_;
  std::optional<LogWriter> published_log_;
  std::size_t entries_published_ = 0;
  std::int64_t first_unfinished_ = INT64_MAX;  // of the segments that a compaction is writing
  bool may_have_garbage_ = true;

  std::timed_mutex fold_mutex_;

  // Changed under write_mutex_ too, but for a fold's update of graph_.
  std::timed_mutex view_mutex_;
  std::shared_ptr<const Graph> graph_;
  Commits commits_;   // since graph_'s generation was sealed
  LogName log_name_;  // its snapshot names the segments of that generation

  Charge charge_{runtime_.memory()};
  std::atomic<std::uint64_t> partition_bytes_ = 0;
  std::atomic<std::uint64_t> pending_edits_ = 0;
  std::atomic<std::uint64_t> log_entries_ = 0;
  std::atomic<std::uint64_t> sealed_edges_ = 0;
};

}  // namespace edgeloam::storage
