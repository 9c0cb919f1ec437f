// The one writer of a store.
//
// A commit resolves its ids against the tip, checks that the store will open with it, and is
// staged. All that are staged go into the live log with one sync. Edits are folded into the overlay
// only when a snapshot, a compaction or a commit needs them. Publishing copies the new frames to
// the snapshot's own log. That is in writer.cc and writer_commits.cc.
//
// A compaction writes a draft beside the commits, and then installs the next snapshot with the
// commits that came meanwhile. A sealing commit, which changes the schema or replaces segments, is
// a compaction that ends with the commits held back, and is made by that same installation. That is
// in writer_sealing.cc.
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
#include "storage/compaction/draft.h"
#include "storage/delta/resolver.h"
#include "storage/log/log_writer.h"
#include "storage/runtime/call_meter.h"
#include "storage/runtime/runtime.h"
#include "storage/store/commit_queue.h"

namespace edgeloam::storage {

struct CompactionResult {
  std::uint64_t edits = 0;
  std::int64_t partitions_written = 0;
};

/// Adds to a draft that has sealed the graph, and returns a note of what it did.
using Extension = std::function<std::string(Draft&, const Graph&)>;
/// Changes a draft that has no pending edit, and returns at least one note of what it did.
using DraftChange = std::function<std::vector<std::string>(Draft&)>;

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

  records::Settings settings();
  records::Manifest manifest();
  Position position();

  /// Pinned, and with every commit that has returned.
  std::shared_ptr<const Graph> latest();
  /// The same up to that commit. Null unless that has come, and no later one has been folded.
  std::shared_ptr<const Graph> at(std::uint64_t commit);

  /// Returns the commit's number, or the last one's where the request changes nothing. An id
  /// is as in CommitOptions, and the edge ids as in Resolved.
  std::uint64_t commit(const EditRequest& request, std::string_view request_id = {},
                       std::vector<EdgeId>* edge_ids = nullptr);
  /// Commits what `make_request` makes of the latest graph, with no other commit in between.
  std::uint64_t commit(const std::function<EditRequest(const Graph&)>& make_request,
                       const Request& name);
  /// Commits what `change` does, while other commits wait, and with it the edits that `then` has by
  /// that time.
  std::uint64_t commit_sealing(const DraftChange& change, const EditRequest& then,
                               const Request& name, const ProgressHandler& on_progress);
  /// Commits what `extend` adds. Commits go on meanwhile, and apply on top of that.
  std::uint64_t commit_extension(const Extension& extend, const ProgressHandler& on_progress);
  /// Commits a return to an earlier graph of this store, which was read from that state. Its
  /// receipts come back too, so a request that is sent again applies just if the graph lacks it.
  std::uint64_t commit_return(const Graph& earlier, StoreState its_state,
                              const ProgressHandler& on_progress);

  /// For a follower: logs its primary's next entries, with one sync.
  void replicate(Log entries);
  /// For a follower: takes a later state of its primary, whose catalog `copy` puts into the draft.
  void replace(const std::function<void(Draft&)>& copy, Receipts receipts, const Log& log);
  /// For a shard: its commits are made with these ranks, and refused while they are null.
  void commit_with(Collective* ranks) { ranks_ = ranks; }
  Collective* ranks() const { return ranks_; }
  /// For a shard: forgets the commits after that state, which not all shards have.
  void roll_back(StoreState earlier);
  std::string key();
  /// Durable on return, and no commit.
  void change_settings(const std::function<void(records::Settings&)>& change);

  /// Does nothing where all is published. It also frees what readers have let go of.
  void publish();
  /// Does nothing if, once it is its turn, there is nothing to seal or `is_due` says no.
  CompactionResult compact(const ProgressHandler& on_progress,
                           const std::function<bool()>& is_due = {});

  void offer_compaction(bool offered) const { lock_.offer_compaction(offered); }
  const Runtime& runtime() const { return runtime_; }
  CallMeter& meter() { return meter_; }

  /// The overlay_cost() of the commits in the log.
  std::uint64_t pending_edits() const { return pending_edits_; }
  std::uint64_t log_entries() const { return log_entries_; }
  std::uint64_t sealed_edges() const { return sealed_edges_; }
  std::uint64_t sealed_commit() const { return sealed_commit_; }
  std::uint64_t last_commit() const { return last_commit_; }

 private:
  using Lock = std::unique_lock<std::timed_mutex>;

  // Each of these takes the held write_mutex_.
  void ensure_open(const Lock& held);
  void mend_copies(const Lock& held, StoreState& found);
  void open_logs(const Lock& held);
  void adopt(const Lock& held);
  void publish(const Lock& held);
  void collect(const Lock& held, const StoreState& state);

  void begin_commits(const Lock& held);
  void require_own_commits(const Lock& held) const;
  void make(const Lock& held, std::span<Ticket* const> tickets);
  bool is_made_already(const Lock& held, Ticket& ticket);
  void stage(const Lock& held, Ticket& ticket);
  void stage(const Lock& held, LogEntry entry);
  void sync_staged(const Lock& held);
  Commit stamped(const Lock& held, Commit commit) const;

  void seal_meanwhile(const Lock& held, Draft& draft);
  std::uint64_t install_sealing(const Lock& held, Draft& draft, std::vector<std::string> notes,
                                Ticket* with_edits = nullptr,
                                std::optional<Receipts> receipts = {});
  void install_draft(const Lock& held, Draft& draft, const Log& more = {},
                     std::optional<Receipts> receipts = {}, bool keeps_log = true);
  void reinstall(const Lock& held);

  /// Calls work(held, draft) with the compaction's lock, unless is_wanted(held) says no. It gets
  /// the write lock released, and leaves it held.
  void with_draft(const ProgressHandler& on_progress,
                  const std::function<bool(const Lock&)>& is_wanted,
                  const std::function<void(Lock&, Draft&)>& work);
  void commit_sealing(Ticket& ticket, const DraftChange& change,
                      const ProgressHandler& on_progress);
  std::uint64_t commit_named(const EditRequest& request, const Request& name,
                             std::vector<EdgeId>* edge_ids);
  void check_not_overwritten();
  void update_charge(const Lock& view);
  std::shared_ptr<const Graph> fold(std::shared_ptr<const SnapshotPin>* pin,
                                    std::uint64_t up_to = UINT64_MAX);

  const StoreFolder folder_;
  WriterLock lock_;
  std::optional<DriveClaim> drives_;  // from the first opening on; released before the lock
  const Runtime runtime_;
  const NoticeHandler on_notice_;
  const std::int64_t term_;
  HistoryMark seen_;

  std::atomic<Collective*> ranks_ = nullptr;
  CommitQueue queue_;
  CallMeter meter_;
  records::Settings settings_;  // changed under write_mutex_ and view_mutex_

  // They are taken in this order.
  std::timed_mutex compaction_mutex_;

  std::timed_mutex write_mutex_;
  StoreState state_;
  std::optional<LogWriter> live_log_;
  std::optional<LogWriter> published_log_;
  std::size_t entries_published_ = 0;
  std::int64_t first_unfinished_ = INT64_MAX;  // of the segments that a compaction is writing
  bool may_have_garbage_ = true;
  std::int64_t next_expiry_ = INT64_MAX;  // of a retained snapshot
  std::optional<Tip> tip_;                // with the staged commits
  std::vector<RecentCommit> recent_;      // up to the tip: the pending ones, and a few before
  EdgeFinder finder_{runtime_.memory()};
  struct Staged {
    std::optional<Tip> tip_before;
    Log entries;
    std::vector<Ticket*> tickets;
    std::uint64_t cost = 0;
    std::exception_ptr error;
  } staged_;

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
  std::atomic<std::uint64_t> sealed_commit_ = 0;
  std::atomic<std::uint64_t> last_commit_ = 0;
};

/// Throws kInvalidArgument for an id that is too long. `digest` is called only where there is one.
Request request_named(std::string_view id, const std::function<std::uint64_t()>& digest);

}  // namespace edgeloam::storage
