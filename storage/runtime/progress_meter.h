#pragma once

#include <edgeloam/types.h>

#include <cstdint>
#include <mutex>
#include <string_view>

#include "storage/runtime/call_context.h"

namespace edgeloam {

/// Adds up one stage's progress from many threads, and calls the user's handler one at a time.
class ProgressMeter {
 public:
  ProgressMeter(const ProgressHandler& handler, std::string_view stage, std::uint64_t total)
      : handler_(handler), progress_{.stage = stage, .done = 0, .total = total} {
    advance(0);
  }

  void advance(std::uint64_t amount) {
    check_cancelled();
    const std::scoped_lock lock(mutex_);
    progress_.done += amount;
    if (handler_) handler_(progress_);
  }

  /// 0 where the total is unknown.
  double share_done() {
    const std::scoped_lock lock(mutex_);
    return progress_.total == 0
               ? 0
               : static_cast<double>(progress_.done) / static_cast<double>(progress_.total);
  }

 private:
  const ProgressHandler& handler_;
  std::mutex mutex_;
  Progress progress_;
};

}  // namespace edgeloam
