#include "query/sample/draw/subgraph_edges.h"

#include <algorithm>
#include <vector>

#include "query/sample/draw/candidates.h"

namespace edgeloam::query {
namespace {

struct Edge {
  std::uint32_t expanded;
  std::uint32_t neighbor;
  EdgeId id;
};

// By type, in the order of their expanded vertices.
using TypedEdges = std::vector<std::vector<Edge>>;

// Of two edges with the same ends, the one that was drawn stays, or else the one drawn first.
TypedEdges bidirectional_edges(const BatchBuilder& batch, const Subgraph& subgraph) {
  const Schema& schema = batch.job().graph().schema();
  batch.limit().check({.rows = batch.size().rows, .edges = 2 * batch.size().edges});
  TypedEdges edges(schema.edge_types.size());
  for (const bool reversed : {false, true}) {
    for (int type = 0; type < std::ssize(edges); ++type) {
      const std::int64_t first = subgraph.edge_type_starts[type];
      const std::int64_t end = subgraph.edge_type_starts[type + 1];
      if (first == end) continue;
      std::vector<Edge>& own =
          edges[reversed ? batch.job().rule().routes[type].reverse_type : type];
      for (std::int64_t i = first; i < end; ++i) {
        Edge& edge =
            own.emplace_back(Edge{.expanded = static_cast<std::uint32_t>(subgraph.expanded[i]),
                                  .neighbor = static_cast<std::uint32_t>(subgraph.neighbors[i]),
                                  .id = subgraph.edge_ids.empty() ? 0 : subgraph.edge_ids[i]});
        if (reversed) std::swap(edge.expanded, edge.neighbor);
      }
    }
  }
  const auto ends = [](const Edge& edge) { return std::pair(edge.expanded, edge.neighbor); };
  for (std::vector<Edge>& own : edges) {
    std::ranges::stable_sort(own, {}, ends);
    own.erase(std::ranges::unique(own, {}, ends).begin(), own.end());
  }
  return edges;
}

class Inducer {
 public:
  Inducer(const BatchBuilder& batch, const Subgraph& subgraph, Relabeler& relabeler)
      : batch_(batch), subgraph_(subgraph), rule_(batch.job().rule()), relabeler_(relabeler) {
    for (std::size_t type = 0; type + 1 < rule_.type_starts.size(); ++type) {
      for (auto row = subgraph.vertex_type_starts[type];
           row < subgraph.vertex_type_starts[type + 1]; ++row)
        rows_.vertices.push_back(rule_.type_starts[type] +
                                 static_cast<Vertex>(subgraph.vertices[row]));
    }
    rows_.seeds.assign(subgraph.seed_of.begin(), subgraph.seed_of.end());
    relabeler.load(rows_, 0);
  }

  std::vector<Edge> edges_of(const Route& route, storage::ListScanner& scanner,
                             const EdgesAmong& elsewhere) {
    const auto first_row = static_cast<std::uint32_t>(subgraph_.vertex_type_starts[route.own_type]);
    const std::vector<Vertex> vertices = vertices_of(route.own_type);
    std::vector<Edge> edges;
    if (elsewhere) {
      std::vector<ListKey> lists(vertices.size());
      for (std::uint32_t i = 0; i < lists.size(); ++i) lists[i] = key_of(first_row + i);
      std::vector<Vertex> neighbors = vertices_of(route.neighbor_type);
      std::ranges::sort(neighbors);
      elsewhere(route, lists, neighbors, [&](std::size_t i, Vertex neighbor, EdgeId id) {
        add_edge(route, static_cast<std::uint32_t>(first_row + i), neighbor, id, edges);
      });
      check_size(edges);
    } else {
      scanner.scan(route.lists, route.arrays, vertices,
                   [&](std::size_t i, const storage::LiveList& list) {
                     add_edges(route, static_cast<std::uint32_t>(first_row + i), list, edges);
                   });
    }
    std::ranges::stable_sort(edges, {}, &Edge::expanded);
    edge_count_ += edges.size();
    return edges;
  }

 private:
  std::vector<Vertex> vertices_of(int type) const {
    return {subgraph_.vertices.begin() + subgraph_.vertex_type_starts[type],
            subgraph_.vertices.begin() + subgraph_.vertex_type_starts[type + 1]};
  }
  std::uint32_t seed_of(std::uint32_t row) const {
    return rows_.seeds.empty() ? 0 : rows_.seeds[row];
  }
  ListKey key_of(std::uint32_t row) const {
    const bool is_first = relabeler_.find(rows_, rows_.vertices[row], seed_of(row)) == row;
    return {is_first ? static_cast<Vertex>(subgraph_.vertices[row]) : storage::kNoVertex,
            rows_.seeds.empty() ? 0 : seed_number(seed_of(row))};
  }

  // Unless the neighbor is not in the row's subgraph.
  bool add_edge(const Route& route, std::uint32_t row, Vertex neighbor, EdgeId id,
                std::vector<Edge>& edges) const {
    const std::uint32_t its_row =
        relabeler_.find(rows_, rule_.type_starts[route.neighbor_type] + neighbor, seed_of(row));
    if (its_row != Relabeler::kNoRow)
      edges.push_back({.expanded = row, .neighbor = its_row, .id = id});
    return its_row != Relabeler::kNoRow;
  }

  void add_edges(const Route& route, std::uint32_t row, const storage::LiveList& live,
                 std::vector<Edge>& edges) {
    if (live.degree == 0) return;
    const auto [vertex, seed] = key_of(row);
    if (vertex == storage::kNoVertex) return;
    const FrontierList list{.live = live, .vertex = vertex, .seed = seed, .first_draw = 0};
    const Candidates& candidates =
        finder_.find(batch_.admitted(route), route, {&list, 1}, Selection::kAll)[0];
    auto hole = candidates.holes.begin();
    live.for_each([&](std::uint32_t position, storage::Place place) {
      if (position < candidates.first || position >= candidates.end) return;
      if (hole != candidates.holes.end() && *hole == position) return (void)++hole;
      if (add_edge(route, row, live.neighbor(place), 0, edges) && rule_.options.edge_ids)
        edges.back().id = static_cast<EdgeId>(live.id(place));
    });
    check_size(edges);
  }

  void check_size(const std::vector<Edge>& edges) const {
    batch_.limit().check(
        {.rows = batch_.size().rows, .edges = static_cast<double>(edge_count_ + edges.size())});
  }

  // The batch has the seeds of one type, and then, for links, those of another.
  std::uint32_t seed_number(std::uint32_t place) const {
    const auto& starts = subgraph_.vertex_type_starts;
    const int first_type = batch_.job().seed_type();
    const std::int64_t type = std::ranges::upper_bound(starts, place) - starts.begin() - 1;
    const std::int64_t before =
        type == first_type ? 0 : subgraph_.vertices_per_hop[first_type * (rule_.hops + 1)];
    return static_cast<std::uint32_t>(before + place - starts[type]);
  }

  const BatchBuilder& batch_;
  const Subgraph& subgraph_;
  const SampleRule& rule_;
  Relabeler& relabeler_;
  BatchRows rows_;
  CandidateFinder finder_;
  std::size_t edge_count_ = 0;
};

void replace_edges(const SampleRule& rule, const TypedEdges& edges, Subgraph& subgraph) {
  const std::size_t levels = rule.hops + 1;
  for (auto* column : {&subgraph.neighbors, &subgraph.expanded, &subgraph.edge_ids})
    column->clear();
  subgraph.edges_per_hop.assign(edges.size() * levels, 0);
  for (const Route& route : rule.routes) {
    const std::int64_t* rows_per_level = &subgraph.vertices_per_hop[route.own_type * levels];
    std::int64_t level_end = subgraph.vertex_type_starts[route.own_type] + rows_per_level[0];
    std::size_t level = 0;
    for (const Edge& edge : edges[route.edge_type]) {
      while (edge.expanded >= level_end) level_end += rows_per_level[++level];
      ++subgraph.edges_per_hop[route.edge_type * levels + level];
      subgraph.expanded.push_back(edge.expanded);
      subgraph.neighbors.push_back(edge.neighbor);
      if (rule.options.edge_ids) subgraph.edge_ids.push_back(edge.id);
    }
    subgraph.edge_type_starts[route.edge_type + 1] = std::ssize(subgraph.expanded);
  }
}

}  // namespace

void finish_subgraph(const BatchBuilder& batch, storage::ListScanner& scanner, Relabeler& relabeler,
                     Batch& subgraph, const EdgesAmong& elsewhere) {
  batch.finish(subgraph);
  const SampleRule& rule = batch.job().rule();
  if (rule.options.subgraph == SubgraphKind::kDirected) return;
  if (rule.options.subgraph == SubgraphKind::kBidirectional)
    return replace_edges(rule, bidirectional_edges(batch, subgraph), subgraph);
  Inducer inducer(batch, subgraph, relabeler);
  TypedEdges edges;
  for (const Route& route : rule.routes)
    edges.push_back(inducer.edges_of(route, scanner, elsewhere));
  replace_edges(rule, edges, subgraph);
}

}  // namespace edgeloam::query
