#include "query/sample/job/one_hop.h"

#include <numeric>
#include <unordered_map>

#include "query/sample/job/batch_limit.h"
#include "storage/base/fail.h"

namespace edgeloam::query {
namespace {

SampleOptions for_one_type(SampleOptions options, const Schema& schema, int type) {
  if (options.fanouts.size() != 1 || !options.fanouts_by_type.empty())
    fail(ErrorCode::kInvalidArgument, "one hop takes one fan-out, in {}",
         option(&SampleOptions::fanouts));
  if (options.subgraph != SubgraphKind::kDirected || options.vertex_ids ||
      !options.columns.empty() || !options.seed_columns.empty())
    fail(ErrorCode::kInvalidArgument,
         "one hop has no subgraph, so it takes no subgraph kind, vertex ids or columns");
  options.fanouts_by_type[edge_type_name(schema, type)] = std::exchange(options.fanouts, {});
  return options;
}

}  // namespace

HopJob::HopJob(const storage::Graph& graph, const SampleOptions& given, std::string_view type,
               std::int64_t its_batch)
    : edge_type(find_edge_type(graph.schema(), type)),
      batch(its_batch),
      options(for_one_type(given, graph.schema(), edge_type)),
      rule(graph, options, /*seeds_have_times=*/false) {
  if (batch < 0) fail(ErrorCode::kInvalidArgument, "batches count from 0, not {}", batch);
}

Hop hop_of(const Subgraph& sample, int key_type, std::span<const Index> keys,
           const SampleOptions& options) {
  std::vector<std::int64_t> starts(keys.size() + 1);
  for (const std::int64_t row : sample.expanded)
    ++starts[row - sample.vertex_type_starts[key_type] + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  Hop hop;
  std::unordered_map<Index, std::size_t> first_places;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const std::size_t place = options.disjoint ? i : first_places.emplace(keys[i], i).first->second;
    hop.counts.push_back(starts[place + 1] - starts[place]);
    // A key that recurs counts only once in the sample.
    if (options.max_edges != 0)
      check_batch_size(
          {.edges = static_cast<double>(std::ssize(hop.neighbors) + hop.counts.back())},
          options.max_edges);
    for (std::int64_t edge = starts[place]; edge < starts[place + 1]; ++edge) {
      hop.neighbors.push_back(sample.vertices[sample.neighbors[edge]]);
      if (!sample.edge_ids.empty()) hop.edge_ids.push_back(sample.edge_ids[edge]);
    }
  }
  return hop;
}

}  // namespace edgeloam::query
