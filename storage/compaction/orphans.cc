#include "storage/compaction/orphans.h"

#include "storage/graph/edge_scan.h"

namespace edgeloam::storage {
namespace {

constexpr std::string_view kErasing = "erasing the rows of removed edges";

template <class Visit>
void for_each_edge_id(const Graph& graph, int edge_type, MemoryPool& memory, Visit visit) {
  for_each_out_list(graph, edge_type, memory, [&](Vertex /*vertex*/, const LiveList& list) {
    list.for_each([&](std::uint32_t /*position*/, Place place) { visit(list.id(place)); });
  });
}

// Each rank gets a bit for each of its places from each other. That takes as many scans as the
// budget needs.
void mark_edges_of_all(Draft& draft, const Graph& graph, int column, Collective& ranks,
                       std::vector<bool>& is_live) {
  const Column& own = graph.schema().columns[column];
  const Shard rows = graph.table(column).shard();
  const std::uint32_t count = ranks.shard().count;
  const std::uint64_t places = rows.place_of(graph.row_count(own)) + 1;
  const std::uint64_t step_bytes = std::min(
      divide_up(places, 8),
      std::ranges::min(ranks.values_of_all(draft.runtime.memory().limit())) / 16 / count + 1);
  draft.room.grow(kErasing, is_live.size() / 8 + 3 * count * step_bytes);
  for (std::uint64_t first = 0; first < places; first += 8 * step_bytes) {
    std::vector bits(rows.count, std::vector<std::uint8_t>(step_bytes));
    for_each_edge_id(graph, own.type, draft.runtime.memory(), [&](std::uint64_t id) {
      if (const std::uint64_t at = rows.place_of(id) - first; at < 8 * step_bytes)
        bits[rows.owner_of(id)][at / 8] |= 1U << at % 8;
    });
    std::vector<Message> parts(count);
    for (std::uint32_t rank = 0; rank < count; ++rank)
      parts[rank] = Packer().put_all(bits[rank % rows.count]).message();
    for (const Message& part : ranks.all_to_all(std::move(parts))) {
      const auto theirs = Unpacker(part).all<std::uint8_t>();
      for (std::uint64_t at = 0; at < 8 * step_bytes && first + at < is_live.size(); ++at) {
        if ((theirs[at / 8] >> at % 8 & 1) != 0) is_live[first + at] = true;
      }
    }
  }
}

}  // namespace

void mark_edge_ids(const Graph& graph, int edge_type, MemoryPool& memory,
                   std::vector<bool>& is_live) {
  for_each_edge_id(graph, edge_type, memory, [&](std::uint64_t id) { is_live[id] = true; });
}

std::vector<bool> find_orphans(Draft& draft, const Graph& graph, int column, Collective* ranks) {
  const Column& own = graph.schema().columns[column];
  const Shard shard = graph.table(column).shard();
  std::vector<bool> marks;
  if (!own.of_edges) {
    for (const Vertex vertex : graph.vertices(own.type).removed.all()) {
      if (!shard.owns(vertex)) continue;
      marks.resize(shard.place_of(vertex) + 1);
      marks.back() = true;
    }
    return marks;
  }
  draft.room.grow(kErasing, graph.own_row_count(column) / 8);
  marks.resize(graph.own_row_count(column));
  ranks != nullptr ? mark_edges_of_all(draft, graph, column, *ranks, marks)
                   : mark_edge_ids(graph, own.type, draft.runtime.memory(), marks);
  marks.flip();
  return marks;
}

void erase_orphans_together(Draft& draft, Collective& ranks) {
  const std::shared_ptr<const Graph> graph = draft.graph();
  auto& columns = draft.catalog.manifest.columns;
  for (int column = 0; column < std::ssize(columns); ++column) {
    if (!columns[column].of_edges || ranks.holds_for_all(!columns[column].may_hold_removed))
      continue;
    columns[column].may_hold_removed = true;
    seal_rows(draft, *graph, column, &ranks);
  }
}

}  // namespace edgeloam::storage
