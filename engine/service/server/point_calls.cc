// The calls of the point queries.
#include "engine/service/server/calls.h"
#include "engine/service/wire/codec.h"
#include "engine/service/wire/result_limit.h"

namespace edgeloam::service {
namespace {

Index only_vertex(const std::string& packed_vertices) {
  const std::vector<Index> vertices = unpacked_indices(packed_vertices);
  if (vertices.size() != 1) fail_malformed("one vertex is expected");
  return vertices[0];
}

QueryOptions options_of(const wire::PointRequest& request) {
  return from_wire<QueryOptions>(request.options);
}

// What it takes here, which is more than it does on the wire.
template <class T>
double bytes_in(const T& value) {
  double bytes = 0;
  if constexpr (detail::Listed<T>) {
    detail::for_each_field<T>([&](auto field) { bytes += bytes_in(value.*field.kMember); });
  } else if constexpr (std::is_same_v<T, std::vector<Rows>>) {
    for (const Rows& rows : value) bytes += bytes_in(rows.bytes);
  } else if constexpr (std::is_same_v<T, std::vector<LocalRanks>>) {
    for (const LocalRanks& ranks : value) bytes += bytes_in(ranks);
  } else if constexpr (requires { value.data(); }) {
    bytes = static_cast<double>(std::span(value).size_bytes());
  }
  return bytes;
}

}  // namespace

template <class Theirs>
Theirs Calls::within_limit(const auto& found) {
  require_result(bytes_in(found), 1);
  return to_wire<Theirs>(found);
}

wire::Numbers Calls::has_edges(const wire::PointRequest& request) {
  require_result(static_cast<double>(request.sources.size()), 2);
  const std::vector<bool> found =
      host_.leases.use(request.lease)
          .has_edges(unpacked_indices(request.sources), unpacked_indices(request.targets),
                     options_of(request));
  wire::Numbers numbers;
  pack<std::int64_t>(std::vector<std::int64_t>(found.begin(), found.end()), numbers.values);
  return numbers;
}

wire::EdgeList Calls::edges_between(const wire::PointRequest& request) {
  return within_limit<wire::EdgeList>(host_.leases.use(request.lease)
                                          .edges_between(only_vertex(request.sources),
                                                         only_vertex(request.targets),
                                                         options_of(request)));
}

wire::EdgePage Calls::edge_page(const wire::PointRequest& request) {
  const Snapshot graph = host_.leases.use(request.lease);
  const Index vertex = only_vertex(request.sources);
  const auto page = from_wire<PageOptions>(request.page);
  if (!page.columns.empty()) {  // so that rows that cannot be sent are not gathered first
    const EdgePage head =
        graph.edge_page(vertex, {.limit = 0, .columns = page.columns}, options_of(request));
    const auto rows = static_cast<double>(std::min(page.limit, head.total));
    double bytes = 0;
    for (const Rows& one : head.columns)
      bytes += rows * static_cast<double>(one.column.row_bytes());
    require_result_within(host_.options.max_result_bytes, bytes);
  }
  return within_limit<wire::EdgePage>(graph.edge_page(vertex, page, options_of(request)));
}

// A shorter run is as good, so it never outgrows the limit.
wire::EdgeRun Calls::scan_edges(const wire::PointRequest& request) {
  const auto most = static_cast<std::int64_t>(host_.options.max_result_bytes / 64 + 1);
  return within_limit<wire::EdgeRun>(
      host_.leases.use(request.lease)
          .scan_edges(request.cursor, std::min(request.page.limit, most), options_of(request)));
}

wire::VertexList Calls::common_neighbors(const wire::PointRequest& request) {
  return within_limit<wire::VertexList>(host_.leases.use(request.lease)
                                            .common_neighbors(only_vertex(request.sources),
                                                              only_vertex(request.targets),
                                                              options_of(request)));
}

wire::Neighborhood Calls::within_hops(const wire::PointRequest& request) {
  return within_limit<wire::Neighborhood>(
      host_.leases.use(request.lease)
          .within_hops(unpacked_indices(request.sources), request.hops, options_of(request)));
}

wire::EdgeList Calls::subgraph(const wire::PointRequest& request) {
  const VertexList vertices{.indices = unpacked_indices(request.sources),
                            .types = unpacked<std::int32_t, std::int64_t>(request.types)};
  return within_limit<wire::EdgeList>(
      host_.leases.use(request.lease).subgraph(vertices, options_of(request)));
}

wire::ShortestPath Calls::shortest_path(const wire::PointRequest& request) {
  return within_limit<wire::ShortestPath>(
      host_.leases.use(request.lease)
          .shortest_path(only_vertex(request.sources), only_vertex(request.targets),
                         from_wire<PathOptions>(request.path), options_of(request))
          .value_or(ShortestPath()));
}

wire::LocalRankList Calls::local_pagerank(const wire::PointRequest& request) {
  constexpr std::size_t kLongestList = 1 << 16;
  const std::vector<Index> sources = unpacked_indices(request.sources);
  if (sources.size() > kLongestList)
    fail(ErrorCode::kTooLarge, "a request ranks at most {} sources", kLongestList);
  wire::LocalRankList list;
  list.ranks = within_limit<decltype(list.ranks)>(
      host_.leases.use(request.lease)
          .local_pagerank(sources, from_wire<LocalRankOptions>(request.ranking),
                          options_of(request)));
  return list;
}

}  // namespace edgeloam::service
