#include "tools/cli/server_report.h"

#include <fmt/core.h>

namespace edgeloam::cli {

std::string server_report(const ServerStats& stats) {
  std::string text = fmt::format(
      "Up for {:.0f} s. Connections: {}. Leases: {}. Connections refused or dropped: {}\n\n",
      stats.uptime_seconds, stats.connections, stats.leases, stats.refused_connections);
  text += fmt::format("{:<12}{:>12}{:>12}{:>12}{:>12}{:>12}\n", "call", "requests", "failures",
                      "median ms", "p99 ms", "max ms");
  for (const CallStats& call : stats.calls) {
    text += fmt::format("{:<12}{:>12}{:>12}{:>12.3f}{:>12.3f}{:>12.3f}\n", call.name, call.requests,
                        call.failures, call.median_seconds * 1e3, call.p99_seconds * 1e3,
                        call.max_seconds * 1e3);
  }
  text += fmt::format("\n{:<12}{:>12}{:>12}\n", "cache", "hits", "misses");
  for (const CacheStats& cache : stats.caches)
    text += fmt::format("{:<12}{:>12}{:>12}\n", cache.name, cache.hits, cache.misses);
  return text;
}

}  // namespace edgeloam::cli
