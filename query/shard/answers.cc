#include "query/shard/answers.h"

#include "query/gather/gather.h"
#include "query/sample/job/negatives.h"
#include "query/shard/draw_request.h"
#include "query/shard/shard_scan.h"
#include "storage/base/fail.h"

namespace edgeloam::query {
namespace {

using storage::EdgeArrays;

void put_stored_rows(const Answerer& shard, int column, std::span<const Index> places,
                     Packer& into) {
  const storage::Table& table = shard.graph.table(column);
  gather_on_host(shard.graph, column, RowCopier(table.format(), /*widens=*/false), places,
                 into.room<std::byte>(places.size() * table.row_bytes()), shard.runtime,
                 shard.shelf);
}

Message answer_rows(const Answerer& shard, Unpacker request) {
  const auto column = request.get<int>();
  const std::span<const Index> places = request.all<Index>();
  Packer answer = shard.peers.packer(places.size() * shard.graph.table(column).row_bytes() + 16);
  put_stored_rows(shard, column, places, answer);
  return answer.message();
}

Message answer_nulls(const Answerer& shard, Unpacker request) {
  const storage::Table& table = shard.graph.table(request.get<int>());
  MemoryPool& memory = shard.runtime.memory();
  const bool fits = memory.admit({{table.pages()}});
  std::vector<std::uint8_t> are_null;
  for (const Index row : request.all<Index>()) {
    are_null.push_back(table.is_null(table.shard().place_of(row)) ? 1 : 0);
    if (!fits) memory.touch(table.pages(), kMappedPageBytes);
  }
  return Packer().put_all(are_null).message();
}

Message answer_non_edges(const Answerer& shard, Unpacker request) {
  const auto rule = request.get<NonEdgeRule>();
  const ListRoom reading(*shard.graph.edges(rule.edge_type).out, EdgeArrays::kNeighbors,
                         shard.runtime.memory());
  storage::ListScanner scanner(reading.window_bytes);
  return Packer()
      .put_all(draw_non_edges(shard.graph, rule, request.all<LinkEnds>(), scanner))
      .message();
}

Message answer_degrees(const Answerer& shard, Unpacker request) {
  const auto [type, direction] = request.get<ListChoice>();
  const storage::LiveAdjacency lists = shard.graph.edges(type).adjacency(direction);
  const ListRoom reading(lists.sealed, 0, shard.runtime.memory());
  std::vector<std::uint32_t> degrees;
  for (const Vertex vertex : request.all<Vertex>()) degrees.push_back(lists.list(vertex).degree);
  return Packer().put_all(degrees).message();
}

// The neighbors of one vertex, and then what its edges carry.
Message answer_edges(const Answerer& shard, Unpacker request) {
  constexpr unsigned kArrays = EdgeArrays::kAll & ~(EdgeArrays::kWeightSums | EdgeArrays::kOffsets);
  const auto [type, direction] = request.get<ListChoice>();
  const storage::EdgeSet& edges = shard.graph.edges(type);
  const storage::LiveAdjacency lists = edges.adjacency(direction);
  const ListRoom reading(lists.sealed, kArrays, shard.runtime.memory());
  std::vector<Vertex> neighbors;
  std::vector<storage::EdgeData> data;
  storage::ListScanner(reading.window_bytes)
      .scan(lists, kArrays, std::array{request.get<Vertex>()},
            [&](std::size_t /*i*/, const storage::LiveList& list) {
              list.for_each([&](std::uint32_t /*position*/, storage::Place place) {
                neighbors.push_back(list.neighbor(place));
                if (edges.columns.any()) data.push_back(list.data(place));
              });
            });
  return Packer().put_all(neighbors).put_all(data).message();
}

}  // namespace

Message Answerer::answer(Ask what, Unpacker request) const {
  switch (what) {
    case Ask::kDraws:
      return answer_draws(graph, request, runtime, peers);
    case Ask::kNonEdges:
      return answer_non_edges(*this, request);
    case Ask::kRows:
      return answer_rows(*this, request);
    case Ask::kNulls:
      return answer_nulls(*this, request);
    case Ask::kDegrees:
      return answer_degrees(*this, request);
    case Ask::kEdges:
      return answer_edges(*this, request);
    case Ask::kScan:
      return answer_scan(points, request);
    case Ask::kHotRows:
      return choose_hot_rows(graph, request, runtime,
                             std::bind_front(put_stored_rows, std::cref(*this)));
    case Ask::kHotLists:
      return choose_hot_lists(graph, request, runtime);
    default:
      fail(ErrorCode::kUnsupported, "a rank has asked for what this one does not know");
  }
}

}  // namespace edgeloam::query
