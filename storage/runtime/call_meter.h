#pragma once

#include <edgeloam/stats.h>

#include <array>
#include <chrono>
#include <exception>
#include <map>
#include <mutex>
#include <string_view>

namespace edgeloam {

/// Counts calls and their times, in memory that does not grow. Safe from many threads.
class CallMeter {
 public:
  /// Records the call at the end of its scope, as failed if an exception ends that.
  class Scope {
   public:
    Scope(CallMeter& meter, std::string_view call) : meter_(meter), call_(call) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      meter_.record(call_, std::chrono::steady_clock::now() - start_,
                    std::uncaught_exceptions() > exceptions_);
    }

   private:
    CallMeter& meter_;
    std::string_view call_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    int exceptions_ = std::uncaught_exceptions();
  };

  /// The name must outlive it.
  void record(std::string_view call, std::chrono::duration<double> time, bool failed);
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

}  // namespace edgeloam
