#pragma once

#include <edgeloam/service.h>

#include <array>
#include <map>
#include <mutex>
#include <string_view>

#include "engine/service/wire/socket.h"

namespace edgeloam::service {

/// Counts requests and their times, in memory that does not grow. Safe from many threads.
class CallMeter {
 public:
  /// The name must outlive it.
  void record(std::string_view call, Seconds time, bool failed);
  std::vector<CallStats> stats() const;

 private:
  // From a microsecond to an hour.
  static constexpr int kBucketsADoubling = 8;
  struct Tally {
    double quantile(double fraction) const;

    CallStats stats;
    std::array<std::uint64_t, std::size_t{32} * kBucketsADoubling> buckets{};
  };

  mutable std::mutex mutex_;
  std::map<std::string_view, Tally> tallies_;
};

}  // namespace edgeloam::service
