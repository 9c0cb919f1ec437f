// The plain sampler for Python's tests. It reads a graph and its requests as JSON, and prints their
// samples.
#include <algorithm>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <tuple>

#include "tests/reference/plain_sampler.h"

namespace edgeloam::test {
namespace {

using nlohmann::json;
using Lists = std::map<std::tuple<int, Index, Direction>, std::vector<Neighbor>>;

// An edge is [source, target, weight, time, id], and they come in the order of arrival.
void add_edge_type(const json& given, Schema& schema, Lists& lists) {
  const auto type = static_cast<int>(schema.edge_types.size());
  schema.edge_types.push_back({.relation = given.at("relation"),
                               .source_type = given.at("source_type"),
                               .target_type = given.at("target_type"),
                               .has_weights = true,
                               .has_times = true,
                               .has_ids = true});
  for (const json& edge : given.at("edges")) {
    lists[{type, edge[0], Direction::kOut}].push_back(
        {.vertex = edge[1], .weight = edge[2], .time = edge[3], .id = edge[4]});
    lists[{type, edge[1], Direction::kIn}].push_back(
        {.vertex = edge[0], .weight = edge[2], .time = edge[3], .id = edge[4]});
  }
}

json sample_of(const PlainLists& graph, const json& request) {
  const std::map<std::string, SubgraphKind> kinds{{"directed", SubgraphKind::kDirected},
                                                  {"induced", SubgraphKind::kInduced}};
  const json& given = request.at("options");
  SampleOptions options{
      .fanouts = request.at("fanouts"),
      .direction = given.at("direction") == "in" ? Direction::kIn : Direction::kOut,
      .replace = given.at("replace"),
      .weighted = given.at("weighted"),
      .latest = given.at("latest"),
      .disjoint = given.at("disjoint"),
      .subgraph = kinds.at(given.at("subgraph")),
      .edge_ids = true,
      .random_seed = given.at("random_seed")};
  if (!given.at("before").is_null()) options.before = given.at("before").get<Time>();
  std::vector<PlainSeed> seeds;
  for (const json& vertex : request.at("seeds")) {
    PlainSeed seed{.type = request.at("type"), .vertex = vertex};
    if (!request.at("times").is_null())
      seed.time = request.at("times").at(seeds.size()).get<Time>();
    seeds.push_back(seed);
  }
  const Subgraph sample = plain_sample(graph, seeds, options, request.at("batch"));
  return {{"vertices", sample.vertices},
          {"neighbors", sample.neighbors},
          {"expanded", sample.expanded},
          {"edge_ids", sample.edge_ids}};
}

json samples_of(const json& given) {
  Lists lists;
  PlainLists graph{.schema = {.vertex_types = given.at("vertex_types"), .edge_types = {}},
                   .list = [&](int type, Index vertex, Direction direction) {
                     return lists[{type, vertex, direction}];
                   }};
  for (const json& type : given.at("edge_types")) add_edge_type(type, graph.schema, lists);
  for (auto& [owner, list] : lists)
    std::ranges::stable_sort(
        list, {}, [](const Neighbor& edge) { return std::pair(edge.time, edge.vertex); });
  json samples = json::array();
  for (const json& request : given.at("requests")) samples.push_back(sample_of(graph, request));
  return samples;
}

}  // namespace
}  // namespace edgeloam::test

int main() {  // NOLINT(bugprone-exception-escape): the test shows it
  std::ios::sync_with_stdio(false);
  std::cout << edgeloam::test::samples_of(nlohmann::json::parse(std::cin)) << '\n';
}
