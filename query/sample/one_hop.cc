#include "query/sample/one_hop.h"

#include <numeric>
#include <unordered_map>

#include "storage/base/fail.h"

namespace edgeloam::query {
namespace {

SampleOptions for_one_type(SampleOptions options, const Schema& schema, int type) {
  if (options.fanouts.size() != 1 || !options.fanouts_by_type.empty())
    fail(ErrorCode::kInvalidArgument, "one hop takes one fan-out, in `fanouts`");
  if (options.kind != SubgraphKind::kDirected || options.vertex_ids || !options.columns.empty() ||
      !options.seed_columns.empty())
    fail(ErrorCode::kInvalidArgument,
         "one hop has no subgraph, so it takes no kind, vertex ids or columns");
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

Hop hop_of(const Subgraph& sample, int key_type, std::span<const Index> keys, bool disjoint) {
  std::vector<std::int64_t> starts(keys.size() + 1);
  for (const std::int64_t row : sample.expanded)
    ++starts[row - sample.vertex_type_starts[key_type] + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  Hop hop;
  std::unordered_map<Index, std::size_t> first_places;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const std::size_t place = disjoint ? i : first_places.emplace(keys[i], i).first->second;
    hop.counts.push_back(starts[place + 1] - starts[place]);
    for (std::int64_t edge = starts[place]; edge < starts[place + 1]; ++edge) {
      hop.neighbors.push_back(sample.vertices[sample.neighbors[edge]]);
      if (!sample.edge_ids.empty()) hop.edge_ids.push_back(sample.edge_ids[edge]);
    }
  }
  return hop;
}

}  // namespace edgeloam::query
