#include "storage/runtime/call_meter.h"

#include <algorithm>
#include <cmath>

namespace edgeloam {

void CallMeter::record(std::string_view call, std::chrono::duration<double> time, bool failed) {
  const auto bucket = static_cast<std::size_t>(
      std::ceil(std::log2(std::max(time.count() * 1e6, 1.0)) * kBucketsADoubling));
  const std::scoped_lock lock(mutex_);
  Tally& tally = tallies_[call];
  ++tally.stats.requests;
  tally.stats.failures += failed ? 1 : 0;
  tally.stats.total_seconds += time.count();
  tally.stats.max_seconds = std::max(tally.stats.max_seconds, time.count());
  ++tally.buckets[std::min(bucket, tally.buckets.size() - 1)];
}

double CallMeter::Tally::quantile(double fraction) const {
  std::size_t bucket = 0;
  for (std::uint64_t seen = buckets[0];
       static_cast<double>(seen) < fraction * static_cast<double>(stats.requests);)
    seen += buckets[++bucket];
  return std::min(std::exp2(static_cast<double>(bucket) / kBucketsADoubling) / 1e6,
                  stats.max_seconds);
}

std::vector<CallStats> CallMeter::stats() const {
  const std::scoped_lock lock(mutex_);
  std::vector<CallStats> all;
  for (const auto& [call, tally] : tallies_) {
    CallStats& one = all.emplace_back(tally.stats);
    one.name = call;
    one.median_seconds = tally.quantile(0.5);
    one.p99_seconds = tally.quantile(0.99);
  }
  return all;
}

}  // namespace edgeloam
