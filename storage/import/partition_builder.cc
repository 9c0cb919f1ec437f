#include "storage/import/partition_builder.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <tuple>

#include "storage/base/mapping.h"
#include "storage/base/parallel.h"
#include "storage/format/partition_writer.h"
#include "storage/graph/schema.h"
#include "storage/import/partition_plan.h"

namespace edgeloam::storage {
namespace {

// Counting edges by runs of vertices, not by vertex, keeps the counters in a core's cache.
constexpr std::uint64_t kMaxGranules = 1 << 15;

// An edge with no columns is its vertex, then its neighbor.
using BareEdge = std::uint64_t;

struct FullEdge {
  Vertex vertex;
  Vertex neighbor;
  EdgeData data;  // its id gives the order of arrival, even where ids are not stored
};

Vertex vertex_of(BareEdge edge) { return static_cast<Vertex>(edge >> 32); }
Vertex vertex_of(const FullEdge& edge) { return edge.vertex; }

// Each returns the edges that stay.
std::span<BareEdge> sort_edges(std::span<BareEdge> edges, bool dedup) {
  if (!edges.empty()) hwy::Sorter()(edges.data(), edges.size(), hwy::SortAscending());
  return dedup ? std::span(edges.begin(), std::ranges::unique(edges).begin()) : edges;
}

std::span<FullEdge> sort_edges(std::span<FullEdge> edges, bool dedup) {
  if (dedup) {
    const auto ends = [](const FullEdge& edge) { return std::pair(edge.vertex, edge.neighbor); };
    std::ranges::sort(edges, {},
                      [&](const FullEdge& edge) { return std::pair(ends(edge), edge.data.id); });
    edges = {edges.begin(), std::ranges::unique(edges, {}, ends).begin()};
  }
  std::ranges::sort(edges, {}, [](const FullEdge& edge) {
    return std::tuple(edge.vertex, edge.data.time, edge.neighbor, edge.data.id);
  });
  return edges;
}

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

// One pass deals the edges into a bucket for each partition, and each bucket is then sorted and
// written on a thread of its own.
template <class Edge>
class PartitionBuilder {
 public:
  PartitionBuilder(const ParsedInput& input, int type, EdgeColumns columns,
                   const ImportOptions& options, const Budget& budget)
      : columns_(columns), options_(options), threads_(budget.threads) {
    for (const EdgeBlock& block : input.blocks) {
      if (block.type == type) blocks_.push_back(&block);
    }
    const std::uint64_t edges = input.edge_count(type);
    budget.require(input.memory_bytes() + edges * sizeof(Edge), "this import");
    edges_ = LargeArray<Edge>(edges);
  }

  std::vector<records::Partition> build(Direction direction, Vertex vertices, const Path& store,
                                        records::Manifest& manifest, std::size_t first_drive,
                                        ProgressMeter& progress) {
    vertices_ = vertices;
    for (granule_shift_ = 0; (vertices >> granule_shift_) >= kMaxGranules;) ++granule_shift_;
    const std::vector<Bucket> buckets = plan_buckets(direction);
    deal(direction, buckets);
    std::vector<records::Partition> partitions(buckets.size());
    parallel_for(threads_, buckets.size(), [&](std::size_t i, unsigned /*worker*/) {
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

  std::vector<Bucket> plan_buckets(Direction direction) const {
    const std::size_t granules = ((vertices_ - 1) >> granule_shift_) + 1;
    std::vector<std::vector<std::uint64_t>> counts(threads_);
    parallel_for(threads_, blocks_.size(), [&](std::size_t block, unsigned worker) {
      counts[worker].resize(granules);
      for_each_edge(*blocks_[block], direction,
                    [count = counts[worker].data(), shift = granule_shift_](
                        Vertex vertex, Vertex /*neighbor*/, std::size_t /*row*/) {
                      ++count[vertex >> shift];
                    });
    });

    const auto first_vertex_of = [&](std::uint64_t granule) {
      return static_cast<Vertex>(std::min<std::uint64_t>(granule << granule_shift_, vertices_));
    };
    std::vector<std::uint64_t> first_edges{0};
    std::vector<std::uint64_t> bytes;
    for (std::uint64_t granule = 0; granule < granules; ++granule) {
      std::uint64_t edges = 0;
      for (const auto& count : counts) edges += count.empty() ? 0 : count[granule];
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

  void deal(Direction direction, std::span<const Bucket> buckets) {
    std::vector<std::uint32_t> bucket_of_granule;
    std::vector<std::atomic<std::uint64_t>> cursors(buckets.size());
    for (std::uint32_t bucket = 0; bucket < buckets.size(); ++bucket) {
      bucket_of_granule.resize(((buckets[bucket].end_vertex - 1) >> granule_shift_) + 1, bucket);
      cursors[bucket] = buckets[bucket].first_edge;
    }

    // Each thread gathers a few edges for a bucket before it claims room for them.
    struct Tray {
      std::uint32_t size = 0;
      std::array<Edge, 1023 / sizeof(Edge)> edges;
    };
    std::atomic<std::size_t> next_block = 0;
    run_workers(std::min<std::size_t>(threads_, blocks_.size()), [&](unsigned /*worker*/) {
      std::vector<Tray> trays(buckets.size());
      const auto empty_tray = [&](std::size_t bucket) {
        Tray& tray = trays[bucket];
        std::copy_n(tray.edges.begin(), tray.size,
                    edges_.data() + cursors[bucket].fetch_add(tray.size));
        tray.size = 0;
      };
      for (std::size_t block = next_block++; block < blocks_.size(); block = next_block++) {
        for_each_edge(
            *blocks_[block], direction, [&](Vertex vertex, Vertex neighbor, std::size_t row) {
              const std::uint32_t bucket = bucket_of_granule[vertex >> granule_shift_];
              Tray& tray = trays[bucket];
              if constexpr (std::is_same_v<Edge, BareEdge>) {
                tray.edges[tray.size++] = std::uint64_t{vertex} << 32 | neighbor;
              } else {
                tray.edges[tray.size++] = {
                    .vertex = vertex, .neighbor = neighbor, .data = blocks_[block]->data(row)};
              }
              if (tray.size == tray.edges.size()) empty_tray(bucket);
            });
      }
      for (std::size_t bucket = 0; bucket < buckets.size(); ++bucket) empty_tray(bucket);
    });
  }

  records::Partition write(const Bucket& bucket, const Path& store, const SegmentFolder& folder,
                           std::int64_t segment_id) const {
    std::span<const Edge> edges =
        sort_edges(edges_.span().subspan(bucket.first_edge, bucket.end_edge - bucket.first_edge),
                   options_.dedup);
    PartitionWriter writer(store, segment_id, bucket.first_vertex, columns_, folder);
    for (Vertex vertex = bucket.first_vertex; vertex < bucket.end_vertex; ++vertex) {
      std::size_t degree = 0;
      while (degree < edges.size() && vertex_of(edges[degree]) == vertex) ++degree;
      write_list(edges.first(degree), writer);
      writer.end_list();
      edges = edges.subspan(degree);
    }
    return writer.seal(options_.chunk_bytes);
  }

  std::vector<const EdgeBlock*> blocks_;
  EdgeColumns columns_;
  const ImportOptions& options_;
  unsigned threads_;
  Vertex vertices_ = 0;
  unsigned granule_shift_ = 0;  // partitions end at multiples of 1 << this
  LargeArray<Edge> edges_;
};

}  // namespace

void build_partitions(const ParsedInput& input, int type, const ImportOptions& options,
                      const Budget& budget, const Path& store, CatalogContents& contents,
                      ProgressMeter& progress) {
  records::Manifest& manifest = contents.manifest;
  records::EdgeType& record = manifest.edge_types[type];
  record.id_count = record.has_ids ? static_cast<std::int64_t>(input.rows[type]) : 0;
  const auto build_with = [&](auto builder) {
    for (const Direction direction : {Direction::kOut, Direction::kIn}) {
      const int own = direction == Direction::kOut ? record.source_type : record.target_type;
      const auto vertices = static_cast<Vertex>(manifest.vertex_types[own].id_runs[0].count);
      // The drives' turns go on from type to type, so that small ones spread out.
      std::size_t dealt = 0;
      for (const auto& [key, partitions] : contents.partitions) dealt += partitions.size();
      contents.partitions[{.edge_type = type, .direction = direction}] =
          builder.build(direction, vertices, store, manifest, dealt, progress);
    }
  };
  const EdgeColumns columns = columns_of(record);
  columns.any() ? build_with(PartitionBuilder<FullEdge>(input, type, columns, options, budget))
                : build_with(PartitionBuilder<BareEdge>(input, type, columns, options, budget));
  for (const auto& partition :
       contents.partitions[{.edge_type = type, .direction = Direction::kOut}]) {
    for (const records::Chunk& chunk : partition.chunks) record.edges += chunk.edges;
  }
}

}  // namespace edgeloam::storage
