#include "engine/service/client/remote_points.h"

#include <iterator>

#include "engine/service/wire/codec.h"

namespace edgeloam::service {
namespace {

wire::PointRequest point_request(const QueryOptions& options, std::span<const Index> sources,
                                 std::span<const Index> targets = {}) {
  wire::PointRequest request;
  to_wire(options, request.options);
  pack<std::uint32_t>(sources, request.sources);
  pack<std::uint32_t>(targets, request.targets);
  return request;
}

class RemotePoints final : public query::PointQueries {
 public:
  explicit RemotePoints(const Pinned& pinned) : pinned_(pinned) {}

  std::vector<bool> has_edges(std::span<const Index> sources, std::span<const Index> targets,
                              const QueryOptions& options) const override {
    std::vector<bool> found;
    in_parts(sources.size(), 2 * sizeof(Index), [&](std::size_t first, std::size_t count) {
      auto request =
          point_request(options, sources.subspan(first, count), targets.subspan(first, count));
      const auto flags =
          unpacked<std::int64_t>(pinned_.call<wire::Numbers>("has_edges", request).values);
      found.insert(found.end(), flags.begin(), flags.end());
      return found.size();
    });
    return found;
  }

  EdgeList edges_between(Index source, Index target, const QueryOptions& options) const override {
    return ask<EdgeList, wire::EdgeList>("edges_between",
                                         point_request(options, {&source, 1}, {&target, 1}));
  }

  EdgePage edge_page(Index vertex, const PageOptions& page,
                     const QueryOptions& options) const override {
    auto request = point_request(options, {&vertex, 1});
    to_wire(page, request.page);
    request.page.columns.clear();
    return ask<EdgePage, wire::EdgePage>("edge_page", std::move(request));
  }

  EdgeRun scan_edges(std::int64_t cursor, std::int64_t limit,
                     const QueryOptions& options) const override {
    auto request = point_request(options, {});
    request.cursor = cursor;
    request.page.limit = limit;
    return ask<EdgeRun, wire::EdgeRun>("scan_edges", std::move(request));
  }

  VertexList common_neighbors(Index one, Index other, const QueryOptions& options) const override {
    return ask<VertexList, wire::VertexList>("common_neighbors",
                                             point_request(options, {&one, 1}, {&other, 1}));
  }

  Neighborhood within_hops(std::span<const Index> sources, int hops,
                           const QueryOptions& options) const override {
    auto request = point_request(options, sources);
    request.hops = hops;
    return ask<Neighborhood, wire::Neighborhood>("within_hops", std::move(request));
  }

  EdgeList subgraph(const VertexList& vertices, const QueryOptions& options) const override {
    auto request = point_request(options, vertices.indices);
    std::vector<std::int64_t> types = vertices.types;
    for (std::int64_t& type : types) type = std::clamp<std::int64_t>(type, INT32_MIN, INT32_MAX);
    pack<std::int32_t>(types, request.types);
    return ask<EdgeList, wire::EdgeList>("subgraph", std::move(request));
  }

  std::optional<ShortestPath> shortest_path(Index source, Index target, const PathOptions& path,
                                            const QueryOptions& options) const override {
    auto request = point_request(options, {&source, 1}, {&target, 1});
    to_wire(path, request.path);
    auto found = ask<ShortestPath, wire::ShortestPath>("shortest_path", std::move(request));
    return found.vertices.indices.empty() ? std::nullopt : std::optional(std::move(found));
  }

  std::vector<LocalRanks> local_pagerank(std::span<const Index> sources,
                                         const LocalRankOptions& ranking,
                                         const QueryOptions& options) const override {
    std::vector<LocalRanks> all;
    const std::size_t bytes_each = 32 * std::clamp<std::int64_t>(ranking.top, 64, 1 << 30);
    in_parts(sources.size(), bytes_each, [&](std::size_t first, std::size_t count) {
      auto request = point_request(options, sources.subspan(first, count));
      to_wire(ranking, request.ranking);
      const auto list = pinned_.call<wire::LocalRankList>("local_pagerank", request);
      std::ranges::move(from_wire<std::vector<LocalRanks>>(list.ranks), std::back_inserter(all));
      return all.size();
    });
    return all;
  }

 private:
  template <class Ours, class Theirs>
  Ours ask(std::string_view name, wire::PointRequest request) const {
    return from_wire<Ours>(pinned_.call<Theirs>(name, request));
  }

  // Calls visit(first, count) at least once. That returns how many answers there now are.
  template <class Visit>
  void in_parts(std::size_t total, std::size_t bytes_each, Visit visit) const {
    const std::size_t step = std::max<std::size_t>(pinned_.part_bytes() / bytes_each, 1);
    for (std::size_t first = 0; first == 0 || first < total; first += step) {
      const std::size_t count = std::min(step, total - first);
      if (visit(first, count) != first + count)
        fail_malformed("the answer is of another length than the request");
    }
  }

  const Pinned& pinned_;
};

}  // namespace

std::unique_ptr<const query::PointQueries> remote_points(const Pinned& pinned) {
  return std::make_unique<const RemotePoints>(pinned);
}

}  // namespace edgeloam::service
