#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "query/sample/draw/searches.h"
#include "query/sample/relabel/batch_builder.h"

namespace edgeloam::query {

/// The positions of a live list that may be drawn: a range, less some holes.
struct Candidates {
  std::uint32_t count() const { return end - first - static_cast<std::uint32_t>(holes.size()); }
  /// Requires index < count().
  std::uint32_t position(std::uint32_t index) const {
    std::size_t passed = 0;
    for (std::size_t high = holes.size(); passed < high;) {
      const std::size_t middle = (passed + high) / 2;
      holes[middle] - middle <= first + index ? passed = middle + 1 : high = middle;
    }
    return first + index + static_cast<std::uint32_t>(passed);
  }

  std::uint32_t first = 0;
  std::uint32_t end = 0;
  std::vector<std::uint32_t> holes;  ///< Rising.
};

/// Applies a sample's times and exclusions to lists.
class CandidateFinder {
 public:
  /// One for each list, valid until the next call. Of each, it leaves only the `latest`.
  std::span<const Candidates> find(const Admitted& admitted, const Route& route,
                                   std::span<const FrontierList> lists, std::uint32_t latest);

 private:
  void cut_at_times(const Admitted& admitted, std::span<const FrontierList> lists);
  void exclude(const Route& route, std::span<const Exclusion> all, const FrontierList& list,
               Candidates& candidates);
  void filter_by_neighbor_time(const Route& route, const storage::LiveList& list, TimeWindow window,
                               std::uint32_t latest, Candidates& candidates);

  std::vector<Candidates> candidates_;
  std::size_t used_ = 0;
  Searches<Time> searches_;
  std::vector<std::pair<Time, std::uint32_t>> admitted_;
};

}  // namespace edgeloam::query
