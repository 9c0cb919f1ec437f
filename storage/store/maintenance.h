// Keeps a writer's store in shape. It publishes about once a second, compacts once the log is half
// full, and holds back a commit that finds it full.
//
// Every reader keeps the pending edits in its own memory. So by default the log is also sealed down
// to what a small reader holds: when a reader asks, and when the writer closes. A writer that
// is idle seals as few edits as slow sampling down.
#pragma once

#include <edgeloam/types.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

#include "storage/store/writer.h"

namespace edgeloam::storage {

struct MaintenanceOptions {
  /// 0 chooses it from the budget and the graph's size.
  std::uint64_t max_pending_edits;
  bool background_compaction;
  NoticeHandler on_notice;
};

class Maintenance {
 public:
  /// The writer must outlive this.
  Maintenance(Writer& writer, MaintenanceOptions options);
  /// Cancels a compaction that is under way, and leaves the store published and fit for readers.
  ~Maintenance();

  void before_commit(std::uint64_t edits);
  void after_commit();
  /// Has the background compact once this commit is there, as a follower does after its primary.
  void seal_up_to(std::uint64_t commit);

 private:
  std::uint64_t edit_limit() const;
  std::uint64_t entry_limit() const;
  bool burdens_readers() const;
  bool is_due() const;
  void publish_loop(const std::stop_token& stop);
  void compaction_loop(const std::stop_token& stop);
  bool attempt(std::string_view failure, const std::function<void()>& work);

  Writer& writer_;
  const MaintenanceOptions options_;
  std::atomic<std::uint64_t> requested_limit_ = UINT64_MAX;
  std::atomic<std::uint64_t> to_be_sealed_ = 0;
  std::atomic<int> idle_seconds_ = 0;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::mutex report_mutex_;
  std::string last_report_;
  // They sleep nearly always, and a compaction's work goes to the scheduler.
  std::jthread publisher_;
  std::jthread compactor_;
};

}  // namespace edgeloam::storage
