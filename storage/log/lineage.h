// Tells whether one copy of a store is an earlier state of another, so that it may be brought up to
// date. Two copies whose commit N has the same author agree up to N, since an author is one opening
// of one writer.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <ranges>

#include "storage/format/records_types.h"

namespace edgeloam::storage {

/// Where a copy stands.
struct Position {
  std::int64_t lineage = 0;
  std::uint64_t commit = 0;
  std::int64_t author = 0;  ///< Of that commit.

  bool operator==(const Position&) const = default;
};

inline constexpr std::size_t kAuthorsKept = 4096;

inline void add_author(records::Lineage& lineage, std::uint64_t commit, std::int64_t author) {
  auto& authors = lineage.authors;
  if (author == (authors.empty() ? 0 : authors.back().id)) return;
  if (authors.size() == kAuthorsKept) authors.erase(authors.begin());
  authors.emplace_back().first_step = static_cast<std::int64_t>(commit);
  authors.back().id = author;
}

/// Empty if it is forgotten. An import and the commits of format 1 have the author 0.
inline std::optional<std::int64_t> author_of(const records::Lineage& lineage,
                                             std::uint64_t commit) {
  const auto later = std::ranges::upper_bound(lineage.authors, static_cast<std::int64_t>(commit),
                                              {}, &records::Term::first_step);
  if (later != lineage.authors.begin()) return later[-1].id;
  return lineage.authors.size() < kAuthorsKept || commit == 0 ? std::optional<std::int64_t>(0)
                                                              : std::nullopt;
}

/// The clock of commits and of the retention.
inline std::int64_t microseconds_now() {
  using namespace std::chrono;
  return duration_cast<microseconds>(system_clock::now().time_since_epoch()).count();
}

}  // namespace edgeloam::storage
