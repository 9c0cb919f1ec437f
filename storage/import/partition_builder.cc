#include <algorithm>
#include <array>
#include <atomic>
#include <optional>

#include <numeric>
#include "storage/base/mapping.h"
#include "storage/format/partition_writer.h"
#include "storage/graph/schema.h"
#include "storage/import/edge_sort.h"
#include "storage/import/partition_plan.h"
#include "storage/import/steps.h"

namespace edgeloam::storage {
namespace {

// Counting edges by runs of vertices, not by vertex, keeps the counters in a core's cache.
constexpr std::uint64_t kMaxGranules = 1 << 15;

// The vertices that have lists in one direction, in granules, at whose ends partitions may end.
struct Side {
  Side(Direction its_direction, Vertex count) : direction(its_direction), vertices(count) {
    while ((vertices >> shift) >= kMaxGranules) ++shift;
    edges.resize(((vertices - 1) >> shift) + 1);
  }

  Direction direction;
  Vertex vertices;
  unsigned shift = 0;
  std::vector<std::uint64_t> edges;  // by granule
};

void write_list(std::span<const BareEdge> list, PartitionWriter& writer) {
  std::array<Vertex, 1024> neighbors;
  for (std::size_t count = 0; !list.empty(); list = list.subspan(count)) {
    count = std::min(list.size(), neighbors.size());
    std::copy_n(list.begin(), count, neighbors.begin());
    writer.append({neighbors.data(), count});
  }
}

void write_list(std::span<const FullEdge> list, PartitionWriter& writer) {
  for (const FullEdge& edge : list) writer.append(edge.neighbor, edge.data);
}

// One pass deals the edges into a bucket for each partition, in memory if all fit and else on disk.
// Each bucket is then sorted and written on a thread of its own.
template <class Edge>
class PartitionBuilder {
 public:
  PartitionBuilder(const ParsedInput& input, int type, const ImportOptions& options,
                   const PartitionTarget& target)
      : input_(input),
        shard_(shard_of(target.manifest)),
        type_(type),
        columns_(target.columns),
        options_(options),
        limits_(input.limits()),
        sides_{Side(Direction::kOut, target.sources), Side(Direction::kIn, target.targets)} {
    count_edges();
    std::uint64_t most = 0;
    for (const Side& side : sides_)
      most = std::max(most, std::reduce(side.edges.begin(), side.edges.end()));
    if (most <= limits_.sort_bytes / kSortBytes<Edge>) {
      edges_ = LargeArray<Edge>(most);
    } else {
      file_.emplace(input.scratch_folder());
    }
  }

  std::vector<records::Partition> build(Direction direction, const Location& store,
                                        records::Manifest& manifest, std::size_t first_drive,
                                        ProgressMeter& progress) {
    const Side& side = sides_.at(direction == Direction::kOut ? 0 : 1);
    const std::vector<Bucket> buckets = plan_buckets(side);
    deal(side, buckets);
    std::vector<records::Partition> partitions(buckets.size());
    limits_.workers.for_each(buckets.size(), [&](std::size_t i, unsigned /*worker*/) {
      partitions[i] = write(buckets[i], store, drive_folder(manifest, first_drive + i),
                            manifest.next_segment_id + static_cast<std::int64_t>(i));
      progress.advance(buckets[i].end_edge - buckets[i].first_edge);
    });
    manifest.next_segment_id += std::ssize(buckets);
    return partitions;
  }

 private:
  struct Bucket {
    Vertex first_vertex;
    Vertex end_vertex;
    std::uint64_t first_edge;
    std::uint64_t end_edge;
  };

  template <class Visit>
  void for_each_own_edge(const EdgeBlock& block, Direction direction, Visit visit) const {
    if (shard_.is_whole()) return for_each_edge(block, direction, visit);
    for_each_edge(block, direction, [&](Vertex vertex, Vertex neighbor, std::size_t row) {
      if (shard_.owns(vertex)) visit(vertex, neighbor, row);
    });
  }

  // One pass counts for both directions, since the blocks may have to come from disk.
  void count_edges() {
    std::vector<std::array<std::vector<std::uint64_t>, 2>> counts(limits_.workers.count);
    input_.read_blocks(type_, [&](const EdgeBlock& block, unsigned worker) {
      for (std::size_t side = 0; side < sides_.size(); ++side) {
        std::vector<std::uint64_t>& own = counts[worker].at(side);
        own.resize(sides_.at(side).edges.size());
        for_each_own_edge(block, sides_.at(side).direction,
                          [count = own.data(), shift = sides_.at(side).shift](
                              Vertex vertex, Vertex /*neighbor*/, std::size_t /*row*/) {
                            ++count[vertex >> shift];
                          });
      }
    });
    for (const auto& of_worker : counts) {
      for (std::size_t side = 0; side < sides_.size(); ++side) {
        std::vector<std::uint64_t>& total = sides_.at(side).edges;
        std::transform(of_worker.at(side).begin(), of_worker.at(side).end(), total.begin(),
                       total.begin(), std::plus());
      }
    }
  }

  std::vector<Bucket> plan_buckets(const Side& side) const {
    const auto first_vertex_of = [&](std::uint64_t granule) {
      return static_cast<Vertex>(std::min<std::uint64_t>(granule << side.shift, side.vertices));
    };
    std::vector<std::uint64_t> first_edges{0};
    std::vector<std::uint64_t> bytes;
    for (std::uint64_t granule = 0; granule < side.edges.size(); ++granule) {
      const std::uint64_t edges = side.edges[granule];
      first_edges.push_back(first_edges.back() + edges);
      bytes.push_back(
          columns_.partition_bytes(first_vertex_of(granule + 1) - first_vertex_of(granule), edges));
    }

    const std::size_t drives = options_.folders.size();
    std::vector<Bucket> buckets;
    std::size_t first = 0;
    for (const std::size_t end : drives > 1
                                     ? cut_for_drives(bytes, options_.partition_bytes, drives)
                                     : cut_by_size(bytes, options_.partition_bytes)) {
      buckets.push_back({.first_vertex = first_vertex_of(first),
                         .end_vertex = first_vertex_of(end),
                         .first_edge = first_edges[first],
                         .end_edge = first_edges[end]});
      first = end;
    }
    return buckets;
  }

  void deal(const Side& side, std::span<const Bucket> buckets) {
    std::vector<std::uint32_t> bucket_of_granule;
    std::vector<std::atomic<std::uint64_t>> cursors(buckets.size());
    for (std::uint32_t bucket = 0; bucket < buckets.size(); ++bucket) {
      bucket_of_granule.resize(((buckets[bucket].end_vertex - 1) >> side.shift) + 1, bucket);
      cursors[bucket] = buckets[bucket].first_edge;
    }

    // Each thread gathers some edges for a bucket before it claims room for them.
    const std::size_t tray_bytes =
        file_
            ? std::clamp<std::uint64_t>(
                  limits_.sort_bytes / 2 / limits_.workers.count / buckets.size(), 1 << 10, 1 << 16)
            : 1 << 12;
    const std::size_t tray_size =
        tray_bytes / sizeof(Edge) - 1;  // odd, to spread over the cache's sets
    struct Trays {
      LargeArray<Edge> edges;
      std::vector<std::uint32_t> sizes;
    };
    std::vector<Trays> trays_of(limits_.workers.count);
    const auto empty_tray = [&](Trays& trays, std::size_t bucket) {
      const std::span tray(&trays.edges[bucket * tray_size], std::exchange(trays.sizes[bucket], 0));
      const std::uint64_t first = cursors[bucket].fetch_add(tray.size());
      file_ ? file_->write(first * sizeof(Edge), tray)
            : (void)std::ranges::copy(tray, edges_.data() + first);
    };
    input_.read_blocks(type_, [&](const EdgeBlock& block, unsigned worker) {
      Trays& trays = trays_of[worker];
      if (trays.sizes.empty())
        trays = {LargeArray<Edge>(buckets.size() * tray_size),
                 std::vector<std::uint32_t>(buckets.size())};
      // Copies, which no store of an edge can change, stay in registers.
      for_each_own_edge(
          block, side.direction,
          [&, tray_size, shift = side.shift, buckets_of = bucket_of_granule.data(),
           edges = trays.edges.data(),
           sizes = trays.sizes.data()](Vertex vertex, Vertex neighbor, std::size_t row) {
            const std::uint32_t bucket = buckets_of[vertex >> shift];
            const std::uint32_t size = sizes[bucket]++;
            Edge& place = edges[bucket * tray_size + size];
            if constexpr (std::is_same_v<Edge, BareEdge>) {
              place = std::uint64_t{vertex} << 32 | neighbor;
            } else {
              place = {.vertex = vertex, .neighbor = neighbor, .data = block.data(row)};
            }
            if (size + 1 == tray_size) empty_tray(trays, bucket);
          });
    });
    for (Trays& trays : trays_of) {
      for (std::size_t bucket = 0; bucket < trays.sizes.size(); ++bucket) empty_tray(trays, bucket);
    }
  }

  records::Partition write(const Bucket& bucket, const Location& store, const SegmentFolder& folder,
                           std::int64_t segment_id) {
    PartitionWriter writer(store, segment_id, bucket.first_vertex, columns_, folder);
    Vertex vertex = bucket.first_vertex;
    std::uint64_t pieces = 0;
    const auto write_sorted = [&](std::span<const Edge> edges) {
      if (input_.between_blocks && ++pieces % 64 == 1) input_.between_blocks();
      for (std::size_t count = 0; !edges.empty(); edges = edges.subspan(count)) {
        for (; vertex < vertex_of(edges[0]); ++vertex) writer.end_list();
        for (count = 1; count < edges.size() && vertex_of(edges[count]) == vertex;) ++count;
        write_list(edges.first(count), writer);
      }
    };
    const std::uint64_t count = bucket.end_edge - bucket.first_edge;
    if (file_) {
      sort_edges_on_disk<Edge>(
          {*file_, input_.scratch_folder(), bucket.first_edge, count},
          std::max<std::size_t>(limits_.sort_bytes / limits_.workers.count / kSortBytes<Edge>, 1),
          options_.dedup, write_sorted);
    } else {
      sort_edges<Edge>(edges_.span().subspan(bucket.first_edge, count), options_.dedup,
                       write_sorted);
    }
    for (; vertex < bucket.end_vertex; ++vertex) writer.end_list();
    return writer.seal(options_.chunk_bytes);
  }

  const ParsedInput& input_;
  Shard shard_;
  int type_;
  EdgeColumns columns_;
  const ImportOptions& options_;
  ImportLimits limits_;
  std::array<Side, 2> sides_;
  LargeArray<Edge> edges_;
  std::optional<ScratchFile> file_;
};

}  // namespace

std::array<std::vector<records::Partition>, 2> build_partitions(const ParsedInput& input, int type,
                                                                const ImportOptions& options,
                                                                const PartitionTarget& target,
                                                                ProgressMeter& progress) {
  if (target.sources == 0 || target.targets == 0) return {};
  const auto build_with = [&](auto&& builder) {
    auto out =
        builder.build(Direction::kOut, target.store, target.manifest, target.first_drive, progress);
    auto in = builder.build(Direction::kIn, target.store, target.manifest,
                            target.first_drive + out.size(), progress);
    return std::array{std::move(out), std::move(in)};
  };
  return target.columns.any()
             ? build_with(PartitionBuilder<FullEdge>(input, type, options, target))
             : build_with(PartitionBuilder<BareEdge>(input, type, options, target));
}

}  // namespace edgeloam::storage
