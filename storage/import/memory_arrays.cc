#include <algorithm>
#include <cmath>
#include <map>

#include "storage/base/fail.h"
#include "storage/graph/schema.h"
#include "storage/graph/values.h"
#include "storage/import/columns/column_import.h"
#include "storage/import/columns/feature_plan.h"
#include "storage/import/parse/reading.h"
#include "storage/import/steps.h"
#include "storage/runtime/progress_meter.h"

namespace edgeloam::storage {
namespace {

using DeclaredCounts = std::map<std::string, std::int64_t>;

std::string type_name_of(const ArrayEdges& edges) {
  return edges.source_type.empty()
             ? edges.relation
             : fmt::format("{}:{}:{}", edges.source_type, edges.relation, edges.target_type);
}

std::string described(const ArrayEdges& edges) {
  return edges.relation.empty() ? "the graph" : quote(type_name_of(edges));
}

void check_ends(const ArrayEdges& edges, const DeclaredCounts& declared) {
  const auto check = [&](std::span<const std::int64_t> ids, const std::string& type,
                         std::string_view role) {
    const auto count = declared.find(type);
    if (count == declared.end()) return;
    const auto bad =
        std::ranges::find_if(ids, [&](auto id) { return id < 0 || id >= count->second; });
    if (bad == ids.end()) return;
    fail(ErrorCode::kBadInput, "edge {} of {} has the {} {}, and the {} vertices count from 0",
         bad - ids.begin(), described(edges), role, *bad, count->second);
  };
  check(edges.sources, edges.source_type, "source");
  check(edges.targets, edges.target_type, "target");
}

void check_values(const ArrayEdges& edges) {
  const auto check_size = [&](std::size_t size, std::string_view what) {
    if (size == edges.sources.size()) return;
    fail(ErrorCode::kBadInput, "{} has {} sources and {} {}", described(edges),
         edges.sources.size(), size, what);
  };
  check_size(edges.targets.size(), "targets");
  if (!edges.weights.empty()) check_size(edges.weights.size(), "weights");
  if (!edges.times.empty()) check_size(edges.times.size(), "times");
  for (std::size_t row = 0; row < edges.weights.size(); ++row) {
    if (const std::string_view fault = weight_fault(edges.weights[row]); !fault.empty()) {
      fail(ErrorCode::kBadInput, "the weight {} of edge {} of {} {}", edges.weights[row], row,
           described(edges), fault);
    }
  }
}

void plan_columns(std::span<const ArrayColumn> columns, const ColumnOptions& whose,
                  ParsedInput& input) {
  for (const ArrayColumn& rows : columns) {
    input.column_bytes += rows.bytes.size();
    input.column_jobs.emplace_back(
        [&rows, whose](const ColumnTarget& target) { add_array_column(target, rows, whose); });
  }
}

void read_array_edges(const ArrayEdges& edges, const ImportOptions& options,
                      ProgressMeter& progress, ParsedInput& input) {
  constexpr std::size_t kRowsInBlock = 1 << 17;
  const EdgeType type{.relation = edges.relation,
                      .source_type = input.vertex_type(edges.source_type),
                      .target_type = input.vertex_type(edges.target_type),
                      .has_weights = !edges.weights.empty(),
                      .has_times = !edges.times.empty(),
                      .has_ids = options.edge_ids || !edges.columns.empty(),
                      .undirected = options.undirected};
  if (options.undirected) check_undirected(type, described(edges));
  const std::size_t known_types = input.schema.edge_types.size();
  const int number = input.edge_type(type);
  if (input.schema.edge_types.size() == known_types)
    fail(ErrorCode::kInvalidArgument, "the edges of {} are given twice", described(edges));

  for (std::size_t first = 0; first < edges.sources.size(); first += kRowsInBlock) {
    const auto slice = [&](auto values) {
      return values.empty() ? values
                            : values.subspan(first, std::min(kRowsInBlock, values.size() - first));
    };
    EdgeBlock block{.type = number, .mirrored = options.undirected};
    for (const float weight : slice(edges.weights))
      block.weights.push_back(std::abs(weight));  // -0 is 0
    for (const Time time : slice(edges.times)) {
      const DecimalTime given =
          edges.instant_digits ? as_decimal({time, *edges.instant_digits}) : DecimalTime{time};
      if (!block.add_time(given, input.time_units))
        fail(ErrorCode::kBadInput, "the time {} of {} {}", time, described(edges), kTimeForms);
    }
    input.add_rows(std::move(block), slice(edges.sources), slice(edges.targets));
    progress.advance(slice(edges.sources).size());
  }
  plan_columns(edges.columns, {.of_edges = true, .type = type_name_of(edges)}, input);
}

}  // namespace

void read_array_graph(const ArrayGraph& graph, const ImportOptions& options, ParsedInput& input) {
  if (!options.vertex_files.empty())
    fail(ErrorCode::kInvalidArgument, "vertex files go with files of edges, and not with arrays");
  input.time_units.of_store = options.time_unit;
  DeclaredCounts declared;
  for (const ArrayVertices& vertices : graph.vertices) {
    if (vertices.count < 1 || vertices.count > kMostDeclared) {
      fail(ErrorCode::kBadInput, "a type has from 1 to {} declared vertices, and {} has {}",
           kMostDeclared, vertices.type.empty() ? "the graph" : quote(vertices.type),
           vertices.count);
    }
    if (!declared.emplace(vertices.type, vertices.count).second)
      fail(ErrorCode::kInvalidArgument, "the vertices of {} are given twice", quote(vertices.type));
    input.declare_range(input.vertex_type(vertices.type), 0, vertices.count);
    plan_columns(vertices.columns, {.type = vertices.type}, input);
  }
  std::uint64_t count = 0;
  for (const ArrayEdges& edges : graph.edges) {
    check_values(edges);
    check_ends(edges, declared);
    count += edges.sources.size();
  }
  input.expect_edges(count);
  ProgressMeter progress(options.on_progress, "reading", count);
  for (const ArrayEdges& edges : graph.edges) read_array_edges(edges, options, progress, input);
}

}  // namespace edgeloam::storage
