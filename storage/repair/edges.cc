// Rebuilds damaged partitions. Every edge is stored in both directions, with all of its values, so
// it is lost only where both of its places are damaged.
//
// A list that is whole is kept. For all others of one direction, one pass over the other direction
// collects their edges, which are sorted on disk and merged with what is left of the list. Both
// directions come to the same edges, since each takes the same union.
#include <algorithm>

#include "storage/base/fail.h"
#include "storage/format/partition_writer.h"
#include "storage/graph/graph.h"
#include "storage/graph/schema.h"
#include "storage/import/edge_sort.h"
#include "storage/repair/repair_job.h"

namespace edgeloam::storage {
namespace {

constexpr std::string_view kFromTheOther = "it was rebuilt from the edges of the other direction";

std::uint64_t edge_count_of(const records::Partition& partition) {
  std::uint64_t edges = 0;
  for (const records::Chunk& chunk : partition.chunks) edges += chunk.edges;
  return edges;
}

// The edges of a partition that can still be read, with all that they carry.
class SoundLists {
 public:
  SoundLists(const RepairJob& job, const records::Partition& record, EdgeColumns columns)
      : record_(record), pages_(job.pages_of(record.segment)), columns_(columns) {
    // The ids are as wide as they had to be when it was written.
    if (const std::uint64_t edges = edge_count_of(record); edges != 0)
      columns_.id_bytes = static_cast<unsigned>(record.edge_ids.bytes / edges);
  }

  EdgeColumns columns() const { return columns_; }

  /// Empty where its offsets are damaged.
  std::optional<ListExtent> list(Vertex vertex) const {
    const auto* ends =
        pages_.find<std::uint32_t>(record_.offsets, vertex - record_.first_vertex, 2);
    if (ends == nullptr) return std::nullopt;
    return ListExtent{.begin = ends[0], .degree = ends[1] - ends[0]};
  }

  /// Where the type has no ids, the edge's place serves as one, to keep the order of arrival.
  std::optional<FullEdge> edge(Vertex vertex, std::uint64_t place) const {
    FullEdge edge{.vertex = vertex, .neighbor = 0, .data = {.id = place}};
    const auto read = [&]<class Stored>(const records::Extent& extent, auto& into) {
      const auto* value = pages_.find<Stored>(extent, place);
      if (value != nullptr) into = *value;
      return value != nullptr;
    };
    const bool is_sound =
        read.template operator()<Vertex>(record_.chunks.front().extent, edge.neighbor) &&
        (!columns_.weights || read.template operator()<float>(record_.weights, edge.data.weight)) &&
        (!columns_.times || read.template operator()<Time>(record_.times, edge.data.time)) &&
        (columns_.id_bytes != 4 ||
         read.template operator()<std::uint32_t>(record_.edge_ids, edge.data.id)) &&
        (columns_.id_bytes != 8 ||
         read.template operator()<std::uint64_t>(record_.edge_ids, edge.data.id));
    return is_sound ? std::optional(edge) : std::nullopt;
  }

  /// Visits those of its edges that are sound, and returns whether all are.
  template <class Visit>
  bool for_each_edge(Vertex vertex, Visit visit) const {
    const std::optional<ListExtent> extent = list(vertex);
    bool is_whole = extent.has_value();
    for (std::uint64_t i = 0; extent && i < extent->degree; ++i) {
      const std::optional<FullEdge> found = edge(vertex, extent->begin + i);
      found ? visit(*found) : (void)(is_whole = false);
    }
    return is_whole;
  }

 private:
  const records::Partition& record_;
  SoundPages pages_;
  EdgeColumns columns_;
};

// Sorted edges, from which a list takes its own a set of parallel ones at a time.
class MirroredEdges {
 public:
  explicit MirroredEdges(const Spool<FullEdge>& sorted) : reader_(sorted.reader()) { advance(); }

  /// Null after the vertex's last.
  const FullEdge* peek(Vertex vertex) const {
    return next_ && next_->vertex == vertex ? &*next_ : nullptr;
  }
  void advance() { next_ = reader_.ended() ? std::nullopt : std::optional(reader_.next()); }

 private:
  ScratchReader<FullEdge> reader_;
  std::optional<FullEdge> next_;
};

auto place_in_list(const FullEdge& edge) { return std::pair(edge.data.time, edge.neighbor); }

class DirectionRepair {
 public:
  DirectionRepair(RepairJob& job, AdjacencyKey key)
      : job_(job),
        key_(key),
        type_(job.catalog.manifest.edge_types[key.edge_type]),
        partitions_(job.catalog.partitions.at(key)),
        scratch_(job.store / kSegmentsFolder) {}

  /// The partitions afterwards, with those that lack edges. Whole ones also enter the catalog.
  std::vector<records::Partition> run() {
    std::vector<records::Partition> all = partitions_;
    if (!find_broken_lists()) return all;
    Spool<FullEdge> sorted(scratch_);
    collect_mirrored(sorted);
    MirroredEdges mirrored(sorted);
    ProgressMeter progress(job_.options.on_progress, "rebuilding", all.size());
    for (std::size_t i = 0; i < all.size(); progress.advance(1), ++i) {
      if (job_.damage_of(all[i].segment) == nullptr) continue;
      const std::size_t lines = lines_.size();
      all[i] = rebuild(partitions_[i], mirrored);
      if (!job_.is_mended(partitions_[i].segment, all[i].segment, kFromTheOther)) continue;
      partitions_[i] = all[i];
      lines_.resize(lines);
    }
    return all;
  }

  /// One for each list that lacks edges, or may.
  const std::vector<std::string>& losses() const { return lines_; }

 private:
  bool find_broken_lists() {
    bool any_damage = false;
    for (const records::Partition& partition : partitions_) {
      is_broken_.resize(partition.first_vertex + partition.vertices);
      if (job_.damage_of(partition.segment) == nullptr) continue;
      any_damage = true;
      const SoundLists lists(job_, partition, columns_of(type_));
      for (auto vertex = static_cast<Vertex>(partition.first_vertex); vertex < is_broken_.size();
           ++vertex)
        is_broken_[vertex] = !lists.for_each_edge(vertex, [](const FullEdge& /*edge*/) {});
    }
    return any_damage;
  }

  void collect_mirrored(Spool<FullEdge>& sorted) const {
    constexpr std::size_t kStep = 1 << 15;
    ScratchFile file(scratch_);
    ScratchWriter<FullEdge> found(file, 0, kStep);
    const auto& others = job_.catalog.partitions.at(
        {.edge_type = key_.edge_type, .direction = opposite(key_.direction)});
    ProgressMeter progress(job_.options.on_progress, "searching the other direction",
                           others.size());
    for (const records::Partition& partition : others) {
      const SoundLists lists(job_, partition, columns_of(type_));
      for (std::int64_t i = 0; i < partition.vertices; ++i) {
        lists.for_each_edge(static_cast<Vertex>(partition.first_vertex + i), [&](FullEdge edge) {
          std::swap(edge.vertex, edge.neighbor);
          if (edge.vertex < is_broken_.size() && is_broken_[edge.vertex]) found.add(edge);
        });
      }
      progress.advance(1);
    }
    found.flush();
    const std::uint64_t count = found.offset() / sizeof(FullEdge);
    if (count == 0) return;
    MemoryPool& memory = job_.runtime.memory();
    const Reservation room = memory.reserve("repairing the edges",
                                            {.wish = std::min(memory.limit() / 4, found.offset())});
    sort_edges_on_disk<FullEdge>({file, scratch_, 0, count},
                                 std::max<std::size_t>(room.bytes() / sizeof(FullEdge), kStep),
                                 /*dedup=*/false, [&](std::span<const FullEdge> edges) {
                                   for (const FullEdge& edge : edges) sorted.add(edge);
                                 });
  }

  records::Partition rebuild(const records::Partition& partition, MirroredEdges& mirrored) {
    const SoundLists lists(job_, partition, columns_of(type_));
    const int folder = partition.segment.folder;
    const auto first = static_cast<Vertex>(partition.first_vertex);
    PartitionWriter writer(job_.store, job_.new_segment_id(), first, lists.columns(),
                           {.index = folder, .path = job_.catalog.manifest.folders.at(folder)});
    std::vector<std::uint64_t> unknown;
    for (Vertex vertex = first; vertex < first + partition.vertices; ++vertex) {
      const std::uint64_t written = merge_list(lists, vertex, mirrored, writer);
      writer.end_list();
      const std::optional<ListExtent> extent = lists.list(vertex);
      if (!extent) unknown.push_back(vertex);
      if (extent && written < extent->degree) {
        lines_.push_back(fmt::format("{} of the {} {} of {}", extent->degree - written,
                                     extent->degree, kind(), name_of(vertex)));
      }
    }
    for_each_run(unknown, [&](std::uint64_t from, std::uint64_t to) {
      lines_.push_back(
          fmt::format("perhaps {} of the vertices with the indices {} to {}", kind(), from, to));
    });
    return writer.seal(job_.catalog.manifest.chunk_bytes);
  }

  // Of each set of parallel edges it takes the side that has more, and the out-edges among equals.
  std::uint64_t merge_list(const SoundLists& lists, Vertex vertex, MirroredEdges& mirrored,
                           PartitionWriter& writer) const {
    std::uint64_t written = 0;
    const auto write = [&](const FullEdge& edge) {
      writer.append(edge.neighbor, edge.data);
      ++written;
    };
    std::vector<FullEdge> own;
    std::vector<FullEdge> other;
    const auto settle = [&] {
      for (const FullEdge* next = nullptr; (next = mirrored.peek(vertex)) != nullptr;
           mirrored.advance()) {
        if (!own.empty() && place_in_list(*next) > place_in_list(own[0])) break;
        !own.empty() && place_in_list(*next) == place_in_list(own[0]) ? other.push_back(*next)
                                                                      : write(*next);
      }
      const bool takes_own =
          own.size() + (key_.direction == Direction::kOut ? 1 : 0) > other.size();
      std::ranges::for_each(takes_own ? own : other, write);
      own.clear();
      other.clear();
    };
    lists.for_each_edge(vertex, [&](const FullEdge& edge) {
      if (!is_broken_[vertex]) return write(edge);
      if (!own.empty() && place_in_list(edge) != place_in_list(own[0])) settle();
      own.push_back(edge);
    });
    if (!own.empty()) settle();
    settle();
    return written;
  }

  std::string kind() const {
    return fmt::format("{}-edges{}", key_.direction == Direction::kOut ? "out" : "in",
                       type_.name.empty() ? "" : " of the type " + quote(type_.name));
  }

  std::string name_of(Vertex vertex) {
    try {
      if (!graph_) graph_.emplace(job_.store, job_.catalog, nullptr);
      const int type = graph_->edges(key_.edge_type).own_type(key_.direction);
      return "the vertex " + quote(to_string(graph_->vertices(type).id_of(vertex)));
    } catch (const Error& error) {
      if (!is_damage(error)) throw;
      return fmt::format("the vertex with the index {}", vertex);
    }
  }

  RepairJob& job_;
  AdjacencyKey key_;
  const records::EdgeType& type_;
  std::vector<records::Partition>& partitions_;
  Location scratch_;
  std::vector<bool> is_broken_;  // by vertex
  std::vector<std::string> lines_;
  std::optional<Graph> graph_;
};

// Most of a shard's edges have their other direction on other shards.
void refuse_damaged_lists(RepairJob& job, int type) {
  for (const Direction direction : {Direction::kOut, Direction::kIn}) {
    for (const records::Partition& partition : job.catalog.partitions[{type, direction}]) {
      const SegmentDamage* damage = job.damage_of(partition.segment);
      if (damage == nullptr) continue;
      fail(ErrorCode::kCorruption,
           "{}; a shard has only one direction of most edges, so mend it from a backup of this "
           "shard",
           damage->cause);
    }
  }
}

}  // namespace

void repair_edges(RepairJob& job, int type) {
  if (!shard_of(job.catalog.manifest).is_whole()) return refuse_damaged_lists(job, type);
  const AdjacencyKey out_key{.edge_type = type, .direction = Direction::kOut};
  const AdjacencyKey in_key{.edge_type = type, .direction = Direction::kIn};
  DirectionRepair out(job, out_key);
  DirectionRepair in(job, in_key);
  std::vector<records::Partition> out_partitions = out.run();
  std::vector<records::Partition> in_partitions = in.run();
  if (out_partitions == job.catalog.partitions[out_key] &&
      in_partitions == job.catalog.partitions[in_key])
    return;

  records::EdgeType& record = job.catalog.manifest.edge_types[type];
  const std::int64_t left = count_edges(out_partitions);
  if (left != count_edges(in_partitions))
    fail_damaged(job.store, "its two directions hold different edges: restore it from a backup");
  if (left == record.edges) {  // only the order of parallel edges that share an id can differ
    for (const AdjacencyKey key : {out_key, in_key}) {
      for (const records::Partition& old : job.catalog.partitions[key]) {
        if (job.damage_of(old.segment) != nullptr) job.report_mended(old.segment, kFromTheOther);
      }
    }
  } else {
    std::vector<std::string>& lost = job.report.lost;
    lost.push_back(fmt::format("{} of the {} edges{}, which are damaged in both directions",
                               record.edges - left, record.edges,
                               record.name.empty() ? "" : " of the type " + quote(record.name)));
    for (const DirectionRepair* one : {&out, &in})
      lost.insert(lost.end(), one->losses().begin(), one->losses().end());
    if (!job.options.accept_loss) return;
  }
  record.edges = left;
  job.catalog.partitions[out_key] = std::move(out_partitions);
  job.catalog.partitions[in_key] = std::move(in_partitions);
}

}  // namespace edgeloam::storage
