#pragma once

#include <edgeloam/types.h>

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "storage/format/edge_data.h"
#include "storage/graph/time_text.h"
#include "storage/graph/time_unit.h"

namespace edgeloam::storage {

/// Holds id keys after parsing, and vertex indices after numbering.
struct InputEdge {
  std::uint32_t source;
  std::uint32_t target;
};

struct TimeUnits {
  TimeUnit of_store = TimeUnit::kUnknown;
  TimeUnit of_numbers = TimeUnit::kUnknown;  ///< In the input, where that is another.
};

/// What the times of some edges were given as.
struct TimesSeen {
  void add(const TimesSeen& more);
  bool has_numbers() const { return least <= most; }
  bool has_dates() const { return earliest_date != INFINITY; }

  double least = INFINITY;  ///< Of those that were numbers.
  double most = -INFINITY;
  double earliest_date = INFINITY;  ///< In seconds.
  int digits = 0;                   ///< The most that one needs.
};

/// Consecutive input rows of one edge type.
struct EdgeBlock {
  EdgeData data(std::size_t row) const {
    return {.time = times.empty() ? 0 : times[row],
            .id = ids.empty() ? first_id + row : ids[row],
            .weight = weights.empty() ? 1 : weights[row]};
  }
  std::uint64_t memory_bytes() const {
    return edges.size() * sizeof(InputEdge) + weights.size() * sizeof(float) +
           times.size() * sizeof(Time) + ids.size() * sizeof(std::uint64_t);
  }
  /// Each is false, and changes nothing, if a time would overflow.
  bool add_time(DecimalTime time, TimeUnits units);
  bool set_time_digits(int digits);
  void drop_rows();
  /// With the same settings, and those rows.
  EdgeBlock select(std::span<const std::size_t> rows) const;

  std::vector<InputEdge> edges{};
  std::vector<float> weights{};  ///< Parallel or empty, as are the next two.
  std::vector<Time> times{};
  std::vector<std::uint64_t> ids{};
  int time_digits = 0;
  TimesSeen times_seen{};
  int type = 0;
  std::uint64_t first_id = 0;
  std::size_t generation = 0;  ///< Of its id keys.
  /// Whether each edge but a self loop also stands for its reverse.
  bool mirrored = false;
};

/// Calls visit(vertex, neighbor, row) for each edge that the block stands for.
template <class Visit>
void for_each_edge(const EdgeBlock& block, Direction direction, Visit visit) {
  const bool out = direction == Direction::kOut;
  std::size_t row = 0;
  for (const InputEdge edge : block.edges) {
    const std::uint32_t vertex = out ? edge.source : edge.target;
    const std::uint32_t neighbor = out ? edge.target : edge.source;
    visit(vertex, neighbor, row);
    if (block.mirrored && vertex != neighbor) visit(neighbor, vertex, row);
    ++row;
  }
}

}  // namespace edgeloam::storage
