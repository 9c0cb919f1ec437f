#pragma once

#include <edgeloam/types.h>

#include <memory>
#include <mutex>

#include "storage/catalog/store_state.h"
#include "storage/graph/graph.h"
#include "storage/runtime/runtime.h"

namespace edgeloam::storage {

/// Follows one store and its history. It never changes a file. Safe from many threads.
class Reader {
 public:
  Reader(const Location& store, const Runtime& runtime, const NoticeHandler& on_notice);

  const StoreFolder& folder() const { return folder_; }
  const HistoryMark& seen() const { return seen_; }
  bool has_passed(const History::Point& point);
  int format_version();
  std::vector<Path> drives();
  /// As of the last refresh.
  records::Settings settings();
  records::Manifest manifest();

  /// Pinned, and with every commit that has been acknowledged. It loads only what has changed since
  /// the last call. If the pending edits do not fit, it waits for a running writer to compact them.
  std::shared_ptr<const Graph> latest();
  /// For counters, which must outlast a store's troubles: the last graph that it could read.
  std::shared_ptr<const Graph> last_readable();

 private:
  std::shared_ptr<const Graph> refresh();

  StoreFolder folder_;
  Runtime runtime_;
  HistoryMark seen_;
  std::timed_mutex mutex_;
  StoreState state_;
  std::shared_ptr<const Graph> graph_;
};

/// The start of the error where pending edits do not fit.
inline constexpr std::string_view kFolding =
    "reading the pending edits, which a compaction would seal,";

/// The graph after those commits, within the budget.
std::shared_ptr<const Graph> folded(const Graph& base,
                                    std::span<const std::shared_ptr<const Commit>> commits,
                                    const Runtime& runtime);

}  // namespace edgeloam::storage
