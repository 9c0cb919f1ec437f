// The earlier snapshots that a store keeps on purpose: for its tags, and within its retention.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "storage/base/fail.h"
#include "storage/log/lineage.h"

namespace edgeloam::storage {

inline std::int64_t expiry_of(const records::PastSnapshot& past,
                              const records::Settings& settings) {
  return past.replaced_time + settings.retention_microseconds;
}

/// Those that have not expired, oldest first.
inline std::vector<records::PastSnapshot> retained_now(const records::Settings& settings) {
  std::vector<records::PastSnapshot> retained = settings.retained;
  std::erase_if(retained, [&, now = microseconds_now()](const records::PastSnapshot& past) {
    return settings.retention_microseconds == 0 || expiry_of(past, settings) <= now;
  });
  return retained;
}

/// By number, each with what a message calls it.
inline std::map<std::uint64_t, std::string> kept_snapshots(const records::Settings& settings) {
  std::map<std::uint64_t, std::string> kept;
  for (const records::Tag& tag : settings.tags) {
    std::string& name = kept[tag.snapshot];
    name += fmt::format("{}the tag {}", name.empty() ? "" : " and ", quote(tag.name));
  }
  for (const records::PastSnapshot& past : retained_now(settings))
    kept.try_emplace(past.snapshot, fmt::format("the history from commit {}", past.sealed_commit));
  return kept;
}

}  // namespace edgeloam::storage
