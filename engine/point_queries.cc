#include <edgeloam/snapshot.h>

#include "engine/backend/graph_backend.h"
#include "query/traverse/routes.h"

namespace edgeloam {
namespace {

// One of a page's columns, with the array of the edges that has its rows' numbers.
struct PageColumn {
  std::string owner;
  std::vector<Index> EdgeList::* rows;
};

PageColumn page_column(const Schema& schema, const std::string& name, const QueryOptions& options) {
  const std::vector<int> types = query::followed_edge_types(schema, options.edge_types);
  if (types.size() != 1) {
    fail(ErrorCode::kInvalidArgument, "a page with columns is of one edge type: choose it with {}",
         option(&QueryOptions::edge_types));
  }
  const EdgeType& ends = schema.edge_types[types[0]];
  for (const Column& column : schema.columns) {
    if (column.name == name && column.of_edges &&
        (column.type == types[0] || column.type == ends.reverse_of))
      return {edge_type_name(schema, column.type), &EdgeList::ids};
  }
  if (options.direction == Follow::kBoth && !ends.undirected) {
    fail(ErrorCode::kInvalidArgument,
         "the edges have no column {}, and one of the neighbors goes with one direction",
         quote(name));
  }
  const bool is_in = options.direction == Follow::kIn;
  return {schema.vertex_types[is_in ? ends.source_type : ends.target_type],
          is_in ? &EdgeList::sources : &EdgeList::targets};
}

}  // namespace

bool Snapshot::has_edge(Index source, Index target, const QueryOptions& options) const {
  return graph().points().has_edges({&source, 1}, {&target, 1}, options)[0];
}

std::vector<bool> Snapshot::has_edges(std::span<const Index> sources,
                                      std::span<const Index> targets,
                                      const QueryOptions& options) const {
  if (sources.size() != targets.size()) {
    fail(ErrorCode::kInvalidArgument, "there are {} sources and {} targets", sources.size(),
         targets.size());
  }
  return graph().points().has_edges(sources, targets, options);
}

EdgeList Snapshot::edges_between(Index source, Index target, const QueryOptions& options) const {
  return graph().points().edges_between(source, target, options);
}

EdgePage Snapshot::edge_page(Index vertex, const PageOptions& page,
                             const QueryOptions& options) const {
  EdgePage found = graph().points().edge_page(vertex, page, options);
  for (const std::string& name : page.columns) {
    const auto [owner, rows] = page_column(schema(), name, options);
    found.columns.push_back(gather(name, found.edges.*rows, owner));
  }
  return found;
}

EdgeRun Snapshot::scan_edges(std::int64_t cursor, std::int64_t limit,
                             const QueryOptions& options) const {
  return graph().scan_edges(cursor, limit, options);
}

VertexList Snapshot::common_neighbors(Index one, Index other, const QueryOptions& options) const {
  return graph().points().common_neighbors(one, other, options);
}

Neighborhood Snapshot::within_hops(std::span<const Index> sources, int hops,
                                   const QueryOptions& options) const {
  return graph().points().within_hops(sources, hops, options);
}

EdgeList Snapshot::subgraph(const VertexList& vertices, const QueryOptions& options) const {
  return graph().points().subgraph(vertices, options);
}

std::optional<ShortestPath> Snapshot::shortest_path(Index source, Index target,
                                                    const PathOptions& path,
                                                    const QueryOptions& options) const {
  return graph().points().shortest_path(source, target, path, options);
}

LocalRanks Snapshot::local_pagerank(Index source, const LocalRankOptions& ranking,
                                    const QueryOptions& options) const {
  return std::move(graph().points().local_pagerank({&source, 1}, ranking, options)[0]);
}

std::vector<LocalRanks> Snapshot::local_pagerank(std::span<const Index> sources,
                                                 const LocalRankOptions& ranking,
                                                 const QueryOptions& options) const {
  return graph().points().local_pagerank(sources, ranking, options);
}

}  // namespace edgeloam
