#pragma once

#include <edgeloam/sample.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <algorithm>
#include "query/common/draw.h"
#include "storage/graph/graph.h"
#include "storage/graph/values.h"

namespace edgeloam::query {

using storage::Vertex;

/// A vertex, and a neighbor that it may not draw.
using Exclusion = std::pair<Vertex, Vertex>;

/// The times that a sample admits, both included.
struct TimeWindow {
  constexpr TimeWindow within(TimeWindow other) const {
    return {.first = std::max(first, other.first), .last = std::min(last, other.last)};
  }

  Time first = INT64_MIN;
  Time last = INT64_MAX;
};

/// Throws kInvalidArgument for one that ends before it starts.
void check_window(TimeWindow window);

/// Turns a Time into the unit of a column of vertex times.
struct VertexClock {
  VertexClock() = default;
  VertexClock(const Schema& schema, const Column& column);

  /// The latest value that is not after the time.
  constexpr Time limit_for(Time time) const {
    if (time == INT64_MAX) return time;
    for (int digits = time_digits; digits > column_digits; --digits)
      time = time / 10 - (time % 10 < 0 ? 1 : 0);
    for (int digits = time_digits; digits < column_digits; ++digits)
      time = time > INT64_MAX / 10 ? INT64_MAX : time < INT64_MIN / 10 ? INT64_MIN : time * 10;
    return time;
  }
  /// The earliest value that is not before it.
  constexpr Time start_for(Time time) const {
    return time == INT64_MIN ? time : -std::max(limit_for(-time), -INT64_MAX);
  }

  int time_digits = 0;
  int column_digits = 0;
};

/// Which vertices of one type a window admits. One that has been given no time may be of any, so it
/// is never admitted.
struct VertexBounds {
  storage::Number time_of(Vertex vertex) const {
    return storage::load_value(value_type, times->row(vertex));
  }
  bool admits(Vertex vertex, storage::Number time) const {
    return earliest <= time && latest >= time && (time > 0 || times->is_set(vertex));
  }

  const storage::Table* times = nullptr;
  ValueType value_type = ValueType::kInt64;
  Time earliest = 0;
  Time latest = 0;
};

/// How a sample follows one edge type. In a batch, the indices of all types share one range.
struct Route {
  bool draws() const;
  void take_neighbor_times(const storage::Graph& graph, int column);
  /// Where an edge's time counts, its neighbor may be older than the window.
  VertexBounds neighbor_bounds(TimeWindow window) const {
    return {.times = neighbor_times,
            .value_type = neighbor_time_type,
            .earliest = by_edge_time ? INT64_MIN : clock.start_for(window.first),
            .latest = clock.limit_for(window.last)};
  }

  int edge_type;
  storage::LiveAdjacency lists;
  storage::EdgeColumns columns;
  int own_type;
  int neighbor_type;
  int reverse_type = 0;  ///< The edge type that takes its reverses, in a bidirectional subgraph.
  std::vector<Selection> selections{};  ///< By hop.
  bool weighted = false;
  bool by_edge_time = false;
  const storage::Table* neighbor_times = nullptr;
  ValueType neighbor_time_type = ValueType::kInt64;
  VertexClock clock{};
  std::vector<Exclusion> excluded{};  ///< Sorted.
  /// The EdgeArrays that drawing reads.
  unsigned arrays = storage::EdgeArrays::kNeighbors;
};

/// A column whose rows come with each batch.
struct Attachment {
  int column;
  bool seeds_only;
};

/// Checked options, with their names looked up. The graph must outlive it.
struct SampleRule {
  /// Throws kInvalidArgument for a bad option, and kNotFound for an unknown name or vertex.
  SampleRule(const storage::Graph& graph, SampleOptions its_options, bool seeds_have_times);

  TimeWindow window() const {
    return {.first = options.since.value_or(INT64_MIN), .last = options.before.value_or(INT64_MAX)};
  }
  StreamKey stream_key(Purpose purpose, std::int64_t batch, std::size_t hop = 0,
                       int edge_type = 0) const;

  /// A device lists the options that it implements, so it refuses a new one until it is built. Each
  /// of these looks for one that is not at its default, and is not listed.
  std::optional<Diagnostic> option_beyond(std::span<const std::string_view> supported) const;
  void require_only(std::span<const std::string_view> supported, const Device& device) const;
  /// Throws kInvalidArgument for a limit that cannot be in the unit of the times that it is for.
  void check_time(const storage::Graph& graph, Time time) const;

  SampleOptions options;
  std::uint64_t options_given = 0;  ///< A bit for each field, as the caller set them.
  std::size_t hops = 0;
  std::vector<Vertex> type_starts;
  std::vector<Route> routes;  ///< By edge type.
  std::vector<Attachment> attachments;
  std::vector<std::optional<int>> time_columns;  ///< By vertex type.
  std::optional<Time> odd_vertex_time;           ///< Where a column's integers are in another unit.
  bool compares_stored_times = false;  ///< And not the numbers of a column, whose unit is unknown.
};

/// Another type that stores the reverses of this one: by its name, or the only one between two
/// vertex types that could.
std::optional<int> mirror_type(const Schema& schema, int type);

}  // namespace edgeloam::query
