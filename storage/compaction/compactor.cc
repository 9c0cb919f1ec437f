#include "storage/compaction/compactor.h"

#include <algorithm>
#include <atomic>
#include <string>
#include <vector>

#include "storage/base/arithmetic.h"
#include "storage/base/parallel.h"
#include "storage/base/progress_meter.h"
#include "storage/format/partition_writer.h"
#include "storage/format/record_codec.h"
#include "storage/format/store_layout.h"
#include "storage/io/file_system.h"

namespace edgeloam::storage {
namespace {

struct Rewrite {
  Direction direction;
  Vertex first_vertex;
  Vertex end_vertex;
  std::vector<records::Partition> written;
};

void write_list(const LiveList& list, PartitionWriter& writer) {
  list.for_each_piece(
      [&](std::uint32_t first, std::uint32_t count) {
        // A hub goes in slices, so that its mapped pages do not pile up in memory.
        constexpr std::uint32_t kSliceEdges = 1 << 20;
        for (; count > kSliceEdges; first += kSliceEdges, count -= kSliceEdges) {
          writer.append(list.partition->neighbors().slice(first, kSliceEdges));
          list.partition->segment().release_pages();
        }
        writer.append(list.partition->neighbors().slice(first, count));
      },
      [&](const Vertex neighbor, std::uint32_t copies) {
        while (copies-- > 0) writer.append({&neighbor, 1});
      });
  writer.end_list();
}

// A range that has grown past one and a half partitions is cut into equal ones.
void rewrite(const Path& store, const LiveAdjacency& lists, const records::Manifest& manifest,
             std::atomic<std::int64_t>& next_segment_id, Rewrite& range) {
  const auto words_of = [&](Vertex vertex) { return std::uint64_t{lists.list(vertex).degree} + 1; };
  std::uint64_t words = 0;
  for (Vertex vertex = range.first_vertex; vertex < range.end_vertex; ++vertex)
    words += words_of(vertex);
  const std::uint64_t usual = manifest.partition_bytes / sizeof(Vertex);
  const std::uint64_t limit =
      words <= usual + usual / 2 ? words : divide_up(words, divide_up(words, usual));

  for (Vertex vertex = range.first_vertex; vertex < range.end_vertex;) {
    PartitionWriter writer(store, next_segment_id++, vertex);
    for (std::uint64_t filled = 0; filled < limit && vertex < range.end_vertex; ++vertex) {
      if (filled > 0 && filled + words_of(vertex) > kMaxPartitionEdges) break;
      filled += words_of(vertex);
      write_list(lists.list(vertex), writer);
    }
    range.written.push_back(writer.seal(manifest.chunk_bytes));
  }
  if (const Partition* old = lists.list(range.first_vertex).partition)
    old->segment().release_pages();
}

// New vertices count as part of the last partition.
std::vector<Rewrite> dirty_ranges(const Graph& graph) {
  std::vector<Rewrite> ranges;
  for (const Direction direction : {Direction::kOut, Direction::kIn}) {
    const LiveAdjacency lists = graph.adjacency(direction);
    std::vector<Vertex> bounds{0};
    for (const auto& partition : lists.sealed.partitions()) {
      if (partition->first_vertex() != 0) bounds.push_back(partition->first_vertex());
    }
    bounds.push_back(graph.index_count());
    for (std::size_t i = 1; i < bounds.size(); ++i) {
      if (!lists.overlay.touches(bounds[i - 1], bounds[i])) continue;
      ranges.push_back({.direction = direction,
                        .first_vertex = bounds[i - 1],
                        .end_vertex = bounds[i],
                        .written = {}});
    }
  }
  return ranges;
}

// New ids take in the latest runs that are not much longer, so a store has few runs.
void seal_new_ids(const Path& store, const Graph& graph, const Budget& budget,
                  records::Manifest& manifest) {
  constexpr std::uint64_t kBytesPerId = 64;
  std::vector<records::IdRun>& runs = manifest.vertex_types[0].id_runs;
  Vertex first = graph.ids().sealed_size();
  if (first == graph.index_count()) return;
  for (; !runs.empty(); runs.pop_back()) {
    const std::uint64_t count = graph.index_count() - first;
    const auto last = static_cast<std::uint64_t>(runs.back().count);
    if (last > 2 * count || (last + count) * kBytesPerId > budget.memory_bytes / 2) break;
    first -= static_cast<Vertex>(last);
  }

  std::vector<std::int64_t> integers;
  std::vector<std::string> texts;
  for (Vertex vertex = first; vertex < graph.index_count(); ++vertex) {
    Id id = graph.id_of(vertex);  // all of one kind
    if (auto* text = std::get_if<std::string>(&id)) {
      texts.push_back(std::move(*text));
    } else {
      integers.push_back(std::get<std::int64_t>(id));
    }
  }
  const std::int64_t segment_id = manifest.next_segment_id++;
  runs.push_back(texts.empty()
                     ? write_id_run(store, segment_id, integers)
                     : write_id_run(store, segment_id,
                                    std::vector<std::string_view>(texts.begin(), texts.end())));
}

}  // namespace

Compacted write_compacted(const Path& store, const Graph& graph, const CatalogContents& sealed,
                          const Budget& budget, const ProgressHandler& on_progress) {
  Compacted result{.contents = sealed};
  records::Manifest& manifest = result.contents.manifest;
  seal_new_ids(store, graph, budget, manifest);

  // A thread holds the pages of the partition that it reads, and a buffer for the one it writes.
  std::vector<Rewrite> ranges = dirty_ranges(graph);
  const std::uint64_t thread_bytes = 2 * static_cast<std::uint64_t>(manifest.partition_bytes);
  const auto threads = static_cast<unsigned>(
      std::clamp<std::uint64_t>(budget.memory_bytes / 2 / thread_bytes, 1, budget.threads));
  std::atomic<std::int64_t> next_segment_id = manifest.next_segment_id;
  ProgressMeter progress(on_progress, "compacting", ranges.size());
  parallel_for(threads, ranges.size(), [&](std::size_t i, unsigned /*worker*/) {
    rewrite(store, graph.adjacency(ranges[i].direction), manifest, next_segment_id, ranges[i]);
    progress.advance(1);
  });
  FileSystem::current().sync_folder(store / kSegmentsFolder);

  for (const Rewrite& range : ranges) {
    auto& partitions = result.contents.partitions[{.edge_type = 0, .direction = range.direction}];
    std::erase_if(partitions, [&](auto& old) { return old.first_vertex == range.first_vertex; });
    partitions.insert(partitions.end(), range.written.begin(), range.written.end());
    result.partitions_written += std::ssize(range.written);
  }
  for (auto& [key, partitions] : result.contents.partitions) {
    std::ranges::sort(partitions, {}, &records::Partition::first_vertex);
  }
  manifest.next_segment_id = next_segment_id;
  manifest.sealed_commit = static_cast<std::int64_t>(graph.commit());
  manifest.edge_types[0].edges = static_cast<std::int64_t>(graph.edge_count());
  manifest.vertex_types[0].removed = pack_array(graph.removed());
  return result;
}

}  // namespace edgeloam::storage
