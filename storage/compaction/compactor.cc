#include "storage/compaction/compactor.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "storage/base/arithmetic.h"
#include "storage/catalog/drives.h"
#include "storage/compaction/placement.h"
#include "storage/format/partition_writer.h"
#include "storage/format/record_codec.h"
#include "storage/format/segment_scan.h"
#include "storage/format/store_layout.h"
#include "storage/format/table_writer.h"
#include "storage/graph/id_run_writer.h"
#include "storage/io/file_system.h"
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

// A mapped page is checked only once, and a writer may run for months. Damage that came later would
// get sound checksums in the new segment, so each file is checked again after it has been read.
void check_again(const Segment& source) {
  const ProgressHandler none;
  ProgressMeter progress(none, "", 0);
  read_checked(source, progress, [](auto /*offset*/, auto /*bytes*/) {});
}

void write_list(const LiveList& list, bool with_data, PartitionWriter& writer) {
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
  writer.end_list();
}

// A range that has grown past one and a half partitions is cut into equal ones.
void rewrite(const Location& store, const EdgeSet& edges, const records::Manifest& manifest,
             std::atomic<std::int64_t>& next_segment_id, Placement& placement, Rewrite& range) {
  const LiveAdjacency lists = edges.adjacency(range.key.direction);
  const auto bytes_of = [&](Vertex vertex) {
    return edges.columns.partition_bytes(1, lists.list(vertex).degree);
  };
  std::uint64_t bytes = 0;
  for (Vertex vertex = range.first_vertex; vertex < range.end_vertex; ++vertex)
    bytes += bytes_of(vertex);
  const std::uint64_t usual = placement.usual_bytes();
  const std::uint64_t limit =
      bytes <= usual + usual / 2 ? bytes : divide_up(bytes, divide_up(bytes, usual));
  const std::uint64_t most = edges.columns.partition_bytes(0, kMaxPartitionEdges);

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
    PartitionWriter writer(store, next_segment_id++, vertex, edges.columns, folder);
    for (; vertex < end; ++vertex) {
      if (vertex % 256 == 0) check_cancelled();
      write_list(lists.list(vertex), edges.columns.any(), writer);
    }
    range.written.push_back(writer.seal(manifest.chunk_bytes));
  }
  lists.sealed.release_pages(range.first_vertex, range.first_vertex);
  if (range.first_vertex < lists.sealed.vertex_count())
    check_again(lists.sealed.partition_of(range.first_vertex).segment());
}

// New vertices count as part of the last partition.
void add_dirty_ranges(const Graph& graph, AdjacencyKey key, std::vector<Rewrite>& ranges) {
  const EdgeSet& edges = graph.edges(key.edge_type);
  const LiveAdjacency lists = edges.adjacency(key.direction);
  std::vector<Vertex> bounds{0};
  for (const auto& partition : lists.sealed.partitions()) {
    if (partition->first_vertex() != 0) bounds.push_back(partition->first_vertex());
  }
  bounds.push_back(graph.vertices(edges.own_type(key.direction)).index_count);
  for (std::size_t i = 1; i < bounds.size(); ++i) {
    if (!lists.overlay.touches(bounds[i - 1], bounds[i])) continue;
    ranges.push_back(
        {.key = key, .first_vertex = bounds[i - 1], .end_vertex = bounds[i], .written = {}});
  }
}

// Rewrites each piece that has a changed row, or that grows on the way to one.
void seal_rows(const Location& store, const Table& table, records::Manifest& manifest,
               records::Column& record, const ProgressHandler& on_progress) {
  const auto changed = table.changed_rows();
  if (changed.empty()) return;
  const std::uint64_t rows = std::max(table.sealed_rows(), changed.back().row + 1);
  ProgressMeter progress(on_progress, "compacting rows", rows);
  for (std::uint64_t first = 0; first < rows; first += table.piece_rows()) {
    const std::uint64_t end = std::min(first + table.piece_rows(), rows);
    const auto next = std::ranges::lower_bound(changed, first, {}, &Table::ChangedRow::row);
    progress.advance(end - first);
    if (end <= table.sealed_rows() && (next == changed.end() || next->row >= end)) continue;
    TableWriter writer(store, manifest, record, table.row_bytes(), first);
    for (std::uint64_t row = first; row < end; ++row)
      writer.append({table.row(row), table.row_bytes()});
    writer.finish();
    if (first >= table.sealed_rows()) continue;
    table.piece_of(first).release_pages();
    check_again(table.piece_of(first).segment());
  }
}

// New ids take in the latest runs that are not much longer, so a store has few runs.
void seal_new_ids(const Location& store, const VertexSet& vertices, Reservation& room,
                  records::Manifest& manifest, std::vector<records::IdRun>& runs) {
  constexpr std::uint64_t kBytesPerId = 64;

  Vertex first = vertices.ids->sealed_size();
  if (first == vertices.index_count) return;
  for (; !runs.empty(); runs.pop_back()) {
    const std::uint64_t count = vertices.index_count - first;
    const auto last = static_cast<std::uint64_t>(runs.back().count);
    if (last > 2 * count || !room.try_grow((last + count) * kBytesPerId)) break;
    first -= static_cast<Vertex>(last);
  }

  std::vector<std::int64_t> integers;
  std::vector<std::string> texts;
  for (Vertex vertex = first; vertex < vertices.index_count; ++vertex) {
    check_cancelled();
    Id id = vertices.id_of(vertex);  // all of one kind
    if (auto* text = std::get_if<std::string>(&id)) {
      texts.push_back(std::move(*text));
    } else {
      integers.push_back(std::get<std::int64_t>(id));
    }
  }
  for (const auto& merged : vertices.ids->runs().subspan(runs.size())) {
    if (merged->segment() != nullptr) check_again(*merged->segment());
  }
  const std::int64_t segment_id = manifest.next_segment_id++;
  runs.push_back(texts.empty() ? write_id_run<std::int64_t>(store, segment_id, integers)
                               : write_id_run<std::string_view>(
                                     store, segment_id,
                                     std::vector<std::string_view>(texts.begin(), texts.end())));
}

}  // namespace

// A thread holds the pages of the partition that it reads, and a buffer for the one it writes. It
// must run under any budget that holds the edits, or the store could take no more.
Demand compaction_demand(std::uint64_t partition_bytes, const Runtime& runtime) {
  MemoryPool& memory = runtime.memory();
  return {.least = std::min(2 * partition_bytes, memory.most() / 2),
          .wish = std::min(2 * partition_bytes * runtime.threads(), memory.limit() / 2)};
}

Compacted write_compacted(const Location& store, const Graph& graph, const CatalogContents& sealed,
                          const Runtime& runtime, Reservation& room,
                          const ProgressHandler& on_progress, const Extension& extend) {
  check_drives(store, sealed);
  Compacted result{.contents = sealed};
  records::Manifest& manifest = result.contents.manifest;
  if (extend) extend(store, graph, manifest);
  for (int type = 0; type < std::ssize(manifest.vertex_types); ++type) {
    seal_new_ids(store, graph.vertices(type), room, manifest, manifest.vertex_types[type].id_runs);
    manifest.vertex_types[type].removed = pack_array<Vertex>(*graph.vertices(type).removed);
  }
  for (int column = 0; column < std::ssize(sealed.manifest.columns); ++column) {
    const bool replaced = manifest.columns[column] != sealed.manifest.columns[column];
    if (!replaced)
      seal_rows(store, graph.table(column), manifest, manifest.columns[column], on_progress);
  }
  std::vector<Rewrite> ranges;
  for (int type = 0; type < std::ssize(manifest.edge_types); ++type) {
    for (const Direction direction : {Direction::kOut, Direction::kIn})
      add_dirty_ranges(graph, {.edge_type = type, .direction = direction}, ranges);
    manifest.edge_types[type].edges = static_cast<std::int64_t>(graph.edges(type).edge_count);
    manifest.edge_types[type].id_count = static_cast<std::int64_t>(graph.edges(type).id_count);
  }
  std::map<AdjacencyKey, Placement> placements;
  for (const Rewrite& range : ranges) placements.try_emplace(range.key, graph, manifest, range.key);

  const Workers workers = runtime.workers().at_most(room.bytes() / 2 / manifest.partition_bytes);
  std::atomic<std::int64_t> next_segment_id = manifest.next_segment_id;
  ProgressMeter progress(on_progress, "compacting", ranges.size());
  workers.for_each(ranges.size(), [&](std::size_t i, unsigned /*worker*/) {
    rewrite(store, graph.edges(ranges[i].key.edge_type), manifest, next_segment_id,
            placements.at(ranges[i].key), ranges[i]);
    progress.advance(1);
  });
  for (const std::string& folder : manifest.folders)
    FileSystem::current().sync_folder(store / folder);

  for (const Rewrite& range : ranges) {
    auto& partitions = result.contents.partitions[range.key];
    std::erase_if(partitions, [&](auto& old) { return old.first_vertex == range.first_vertex; });
    partitions.insert(partitions.end(), range.written.begin(), range.written.end());
    result.partitions_written += std::ssize(range.written);
  }
  for (auto& [key, partitions] : result.contents.partitions) {
    std::ranges::sort(partitions, {}, &records::Partition::first_vertex);
  }
  manifest.next_segment_id = next_segment_id;
  manifest.sealed_commit = static_cast<std::int64_t>(graph.commit());
  ++manifest.generation;
  return result;
}

}  // namespace edgeloam::storage
