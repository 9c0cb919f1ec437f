#pragma once

#include <edgeloam/types.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "storage/base/budget.h"
#include "storage/catalog/drive_owner.h"
#include "storage/catalog/live_catalog.h"
#include "storage/compaction/compactor.h"
#include "storage/delta/edit_request.h"
#include "storage/graph/graph.h"
#include "storage/store/writer_lock.h"

namespace edgeloam::storage {

struct CompactionResult {
  std::uint64_t edits = 0;
  std::int64_t partitions_written = 0;
};

/// The one writer of a store. A commit only resolves ids and appends to the log; edits are folded
/// into the overlay when a snapshot or a compaction needs them. Safe from many threads.
///
/// After any failed write it drops the catalog, and opens it again as if it had crashed, less the
/// commit that failed. So there is one way to recover, and every opening tests it.
class Writer {
 public:
  /// Recovers the store if need be. Throws kBusy if it has a writer.
  static std::unique_ptr<Writer> open(const Path& store, const Budget& budget);
  /// Recovers and closes it, with the lock's gate shut all the while.
  static void recover(const Path& store, WriterLock lock, const Budget& budget);

  /// Publishes and seals the catalog. Without this the store is left as a crash would leave it.
  void close();

  /// Pinned, and with every commit that has returned.
  std::shared_ptr<const Graph> latest();

  /// Returns the commit's number, or the last one's where the request changes nothing. An id
  /// is as in CommitOptions.
  std::uint64_t commit(const EditRequest& request, std::string_view request_id = {});
  /// Commits what `make_request` makes of the latest graph, with no other commit in between.
  std::uint64_t commit(const std::function<EditRequest(const Graph&)>& make_request);

  /// Does nothing where all is published. It also frees what readers have let go of.
  void publish();
  /// Does nothing if, once it is its turn, fewer than `at_least` edits are pending, and there is no
  /// extension.
  CompactionResult compact(const ProgressHandler& on_progress, std::uint64_t at_least = 0,
                           const Extension& extend = {});

  /// With the sealed edges of removed vertices, since each becomes an edit of the overlay, and
  /// one more for each kBytesPerEdit of values.
  std::uint64_t pending_edits() const { return pending_edits_; }
  std::uint64_t published_commit() const { return published_commit_; }
  std::uint64_t sealed_edges() const { return sealed_edges_; }

 private:
  using Lock = std::unique_lock<std::mutex>;

  Writer(Path store, WriterLock lock, const Budget& budget);

  // Each of these takes the held write_mutex_.
  void ensure_open(const Lock& held);
  void open_catalog(const Lock& held);
  template <class Write>
  void write_or_drop(const Lock& held, Write write);
  std::uint64_t append(const Lock& held, const EditRequest& request, const Request& name = {});
  void publish(const Lock& held);
  void adopt(const Lock& held, Path published);
  void collect(const Lock& held);
  std::int64_t first_unfinished(const Lock& held, const CatalogContents& live) const;

  const Path store_;
  WriterLock lock_;
  std::optional<DriveClaim> drives_;  // from the first opening on; released before the lock
  const Budget budget_;

  // They are taken in this order.
  std::mutex compaction_mutex_;

  std::mutex write_mutex_;
  std::unique_ptr<LiveCatalog> catalog_;  // null after a failure
  CatalogContents sealed_;                // the catalog, less its commits
  std::uint64_t last_commit_ = 0;

  bool compacting_ = false;
  bool may_have_garbage_ = true;

  std::mutex fold_mutex_;

  // Changed under write_mutex_ too, but for a fold's update of graph_.
  std::mutex view_mutex_;
  std::shared_ptr<const Graph> graph_;
  Commits log_;     // since graph_'s generation was sealed
  Path published_;  // names the segments of that generation

  std::atomic<std::uint64_t> pending_edits_ = 0;
  std::atomic<std::uint64_t> published_commit_ = 0;
  std::atomic<std::uint64_t> sealed_edges_ = 0;
};

}  // namespace edgeloam::storage
