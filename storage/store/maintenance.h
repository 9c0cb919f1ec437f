#pragma once

#include <edgeloam/types.h>

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>
#include <thread>

#include "storage/store/writer.h"

namespace edgeloam::storage {

struct MaintenanceOptions {
  std::uint64_t memory_bytes;
  /// 0 chooses it from the budget and the graph's size.
  std::uint64_t max_pending_edits;
  bool background_compaction;
  NoticeHandler on_notice;
};

/// Keeps a writer's store in shape: it publishes about once a second, compacts once the log is half
/// full, and holds back a commit that finds it full.
class Maintenance {
 public:
  /// The writer must outlive this. Destruction cancels a compaction that is under way.
  Maintenance(Writer& writer, MaintenanceOptions options);

  void before_commit();
  void after_commit();

 private:
  std::uint64_t edit_limit() const;
  std::uint64_t entry_limit() const;
  bool is_half_full() const;
  void publish_loop(const std::stop_token& stop);
  void compaction_loop(const std::stop_token& stop);
  void report(std::string_view work, const std::exception& error);

  Writer& writer_;
  const MaintenanceOptions options_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::mutex report_mutex_;
  std::string last_report_;
  std::jthread publisher_;
  std::jthread compactor_;
};

}  // namespace edgeloam::storage
