#pragma once

#include <atomic>
#include <cstdint>

namespace edgeloam::query {

/// glibc keeps what is freed for the thread that allocated it, so threads that take turns at one
/// allowance can hold far more than that. This gives it back whenever the process reaches a new
/// peak, and at no other time, since pages that come back must be cleared. Safe from many threads.
class HeapTrimmer {
 public:
  explicit HeapTrimmer(std::uint64_t allowance_bytes) : step_bytes_(allowance_bytes / 32) {}

  void allocated(std::uint64_t bytes);

 private:
  const std::uint64_t step_bytes_;
  std::atomic<std::uint64_t> unchecked_bytes_ = 0;
  std::atomic<std::uint64_t> needed_bytes_ = 0;  // the most that was resident after a trim
};

}  // namespace edgeloam::query
