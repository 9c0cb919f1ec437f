#include <algorithm>
#include <atomic>
#include <map>
#include <optional>
#include <vector>

#include "storage/base/arithmetic.h"
#include "storage/compaction/draft.h"
#include "storage/compaction/placement.h"
#include "storage/format/partition_writer.h"
#include "storage/graph/schema.h"
#include "storage/runtime/progress_meter.h"
#include "storage/runtime/scheduler.h"

namespace edgeloam::storage {
namespace {

struct Rewrite {
  AdjacencyKey key;
  Vertex first_vertex;
  Vertex end_vertex;
  std::vector<records::Partition> written;
};

// A range that has grown past one and a half partitions is cut into equal ones.
void rewrite(const Location& store, const EdgeSet& edges, const records::Manifest& manifest,
             std::atomic<std::int64_t>& next_segment_id, Placement& placement,
             const ListRewrite& how, Rewrite& range) {
  const EdgeColumns columns = columns_of(manifest.edge_types[range.key.edge_type]);
  const LiveAdjacency lists = edges.adjacency(range.key.direction);
  const auto bytes_of = [&](Vertex vertex) {
    return columns.partition_bytes(1, std::uint64_t{lists.list(vertex).degree} +
                                          (how.gain ? how.gain(range.key.direction, vertex) : 0));
  };
  std::uint64_t bytes = 0;
  for (Vertex vertex = range.first_vertex; vertex < range.end_vertex; ++vertex)
    bytes += bytes_of(vertex);
  const std::uint64_t usual = placement.usual_bytes();
  const std::uint64_t limit =
      bytes <= usual + usual / 2 ? bytes : divide_up(bytes, divide_up(bytes, usual));
  const std::uint64_t most = columns.partition_bytes(0, kMaxPartitionEdges);

  std::optional<int> previous_folder;
  for (Vertex vertex = range.first_vertex; vertex < range.end_vertex;) {
    Vertex end = vertex;
    std::uint64_t filled = 0;
    for (; filled < limit && end < range.end_vertex; ++end) {
      const std::uint64_t more = bytes_of(end);
      if (filled > 0 && filled + more > most) break;
      filled += more;
    }
    const SegmentFolder folder = placement.place(vertex, filled, previous_folder);
    previous_folder = folder.index;
    PartitionWriter writer(store, next_segment_id++, vertex, columns, folder);
    for (; vertex < end; ++vertex) {
      if (vertex % 256 == 0) check_cancelled();
      const LiveList list = lists.list(vertex);
      how.write ? how.write(range.key.direction, vertex, list, writer)
                : copy_list(list, columns.any(), writer);
      writer.end_list();
    }
    range.written.push_back(writer.seal(manifest.chunk_bytes));
  }
  lists.sealed.release_pages(range.first_vertex, range.first_vertex);
  if (range.first_vertex < lists.sealed.vertex_count())
    check_again(lists.sealed.partition_of(range.first_vertex).segment());
}

// New vertices count as part of the last partition.
void add_ranges(const Graph& graph, AdjacencyKey key, const ListRewrite& how,
                std::vector<Rewrite>& ranges) {
  const EdgeSet& edges = graph.edges(key.edge_type);
  const LiveAdjacency lists = edges.adjacency(key.direction);
  std::vector<Vertex> bounds{0};
  for (const auto& partition : lists.sealed.partitions()) {
    if (partition->first_vertex() != 0) bounds.push_back(partition->first_vertex());
  }
  bounds.push_back(graph.vertices(edges.own_type(key.direction)).index_count);
  for (std::size_t i = 1; i < bounds.size(); ++i) {
    if (how.touches ? !how.touches(key.direction, bounds[i - 1], bounds[i])
                    : !lists.overlay.touches(bounds[i - 1], bounds[i]))
      continue;
    ranges.push_back(
        {.key = key, .first_vertex = bounds[i - 1], .end_vertex = bounds[i], .written = {}});
  }
}

void rewrite_ranges(Draft& draft, const Graph& graph, std::vector<Rewrite> ranges,
                    const ListRewrite& how) {
  records::Manifest& manifest = draft.catalog.manifest;
  std::map<AdjacencyKey, Placement> placements;
  for (const Rewrite& range : ranges) placements.try_emplace(range.key, graph, manifest, range.key);

  const Workers workers =
      draft.runtime.workers().at_most(draft.room.bytes() / 2 / manifest.partition_bytes);
  std::atomic<std::int64_t> next_segment_id = manifest.next_segment_id;
  ProgressMeter progress(draft.on_progress, "compacting", ranges.size());
  workers.for_each(ranges.size(), [&](std::size_t i, unsigned /*worker*/) {
    rewrite(draft.store, graph.edges(ranges[i].key.edge_type), manifest, next_segment_id,
            placements.at(ranges[i].key), how, ranges[i]);
    progress.advance(1);
  });
  manifest.next_segment_id = next_segment_id;

  for (const Rewrite& range : ranges) {
    auto& partitions = draft.catalog.partitions[range.key];
    std::erase_if(partitions, [&](auto& old) { return old.first_vertex == range.first_vertex; });
    partitions.insert(partitions.end(), range.written.begin(), range.written.end());
    draft.partitions_written += std::ssize(range.written);
  }
  for (auto& [key, partitions] : draft.catalog.partitions)
    std::ranges::sort(partitions, {}, &records::Partition::first_vertex);
}

}  // namespace

void copy_list(const LiveList& list, bool with_data, PartitionWriter& writer) {
  const auto write_one = [&](Place place) {
    writer.append(list.neighbor(place), with_data ? list.data(place) : EdgeData{});
  };
  list.for_each_piece(
      [&](std::uint32_t first, std::uint32_t count) {
        // A hub goes in slices, so that its mapped pages do not pile up in memory.
        constexpr std::uint32_t kSliceEdges = 1 << 20;
        for (std::uint32_t slice = 0; count > 0; first += slice, count -= slice) {
          slice = std::min(count, kSliceEdges);
          if (!with_data) writer.append(list.arrays->neighbors.slice(first, slice));
          for (std::uint32_t i = 0; with_data && i < slice; ++i)
            write_one({.added = nullptr, .edge = first + i});
          if (slice < count) list.arrays->release();
        }
      },
      [&](const ListEdit& edit) { write_one({.added = &edit, .edge = 0}); });
}

void seal_edges(Draft& draft, const Graph& graph) {
  std::vector<Rewrite> ranges;
  for (int type = 0; type < std::ssize(graph.edge_sets()); ++type) {
    if (graph.edges(type).reverse_of >= 0) continue;
    for (const Direction direction : {Direction::kOut, Direction::kIn})
      add_ranges(graph, {.edge_type = type, .direction = direction}, {}, ranges);
    records::EdgeType& record = draft.catalog.manifest.edge_types[type];
    record.edges = static_cast<std::int64_t>(graph.edges(type).edge_count);
    record.id_count = static_cast<std::int64_t>(graph.edges(type).id_count);
  }
  rewrite_ranges(draft, graph, std::move(ranges), {});
}

void rewrite_lists(Draft& draft, const Graph& graph, int type, const ListRewrite& lists) {
  std::vector<Rewrite> ranges;
  for (const Direction direction : {Direction::kOut, Direction::kIn})
    add_ranges(graph, {.edge_type = type, .direction = direction}, lists, ranges);
  rewrite_ranges(draft, graph, std::move(ranges), lists);
}

}  // namespace edgeloam::storage
