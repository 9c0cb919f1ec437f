#include "tools/cli/server_report.h"

#include <fmt/format.h>

namespace edgeloam::cli {
namespace {

std::string call_table(std::string_view heading, const std::vector<CallStats>& calls) {
  std::string text = fmt::format("{:<18}{:>12}{:>12}{:>12}{:>12}{:>12}\n", heading, "requests",
                                 "failures", "median ms", "p99 ms", "max ms");
  for (const CallStats& call : calls) {
    text += fmt::format("{:<18}{:>12}{:>12}{:>12.3f}{:>12.3f}{:>12.3f}\n", call.name, call.requests,
                        call.failures, call.median_seconds * 1e3, call.p99_seconds * 1e3,
                        call.max_seconds * 1e3);
  }
  return text;
}

}  // namespace

std::string server_report(const ServerStats& stats) {
  std::string text = fmt::format(
      "Up for {:.0f} s. Connections: {}. Leases: {}. Connections refused or dropped: {}\n\n",
      stats.uptime_seconds, stats.connections, stats.leases, stats.refused_connections);
  text += call_table("call", stats.calls);
  const StoreStats& store = stats.store;
  if (!store.calls.empty()) text += "\n" + call_table("in the store", store.calls);
  text += fmt::format("\n{:<18}{:>12}{:>12}\n", "cache", "hits", "misses");
  for (const CacheStats& cache : stats.caches)
    text += fmt::format("{:<18}{:>12}{:>12}\n", cache.name, cache.hits, cache.misses);
  text += fmt::format("\nAt commit {}, with {} edits pending. Followers: {}\n", store.commit,
                      store.pending_edits, stats.followers);
  if (store.seconds_behind != 0)
    text += fmt::format("It is {:.1f} s behind its primary\n", store.seconds_behind);
  return text + fmt::format("Memory in MiB: {} working, {} cached and {} pending, of {}\n",
                            store.working_bytes >> 20, store.cached_bytes >> 20,
                            store.pending_bytes >> 20, store.budget_bytes >> 20);
}

}  // namespace edgeloam::cli
