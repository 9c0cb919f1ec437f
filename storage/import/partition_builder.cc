#include "storage/import/partition_builder.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "storage/base/parallel.h"
#include "storage/format/partition_writer.h"

namespace edgeloam::storage {
namespace {

// Counting edges by runs of vertices, not by vertex, keeps the counters in a core's cache.
constexpr std::uint64_t kMaxGranules = 1 << 15;

}  // namespace

PartitionBuilder::PartitionBuilder(const ParsedInput& input, Vertex vertices,
                                   const ImportOptions& options, const Budget& budget)
    : input_(input), vertices_(vertices), options_(options), threads_(budget.threads) {
  while ((vertices >> granule_shift_) >= kMaxGranules) ++granule_shift_;
  const std::uint64_t edges = input.edge_count();
  budget.require(input.memory_bytes() + edges * sizeof(std::uint64_t), "this import");
  keys_ = LargeArray<std::uint64_t>(edges);
}

std::vector<PartitionBuilder::Bucket> PartitionBuilder::plan_buckets(Direction direction) const {
  const std::size_t granules = ((vertices_ - 1) >> granule_shift_) + 1;
  std::vector<std::vector<std::uint64_t>> counts(threads_);
  parallel_for(threads_, input_.blocks.size(), [&](std::size_t block, unsigned worker) {
    counts[worker].resize(granules);
    for_each_edge(input_.blocks[block], direction,
                  [count = counts[worker].data(), shift = granule_shift_](
                      Vertex vertex, Vertex /*neighbor*/) { ++count[vertex >> shift]; });
  });

  // An edge and a vertex's offset each take one word of the file.
  const std::uint64_t max_words = options_.partition_bytes / sizeof(Vertex);
  std::vector<Bucket> buckets(1);
  for (std::uint64_t granule = 0; granule < granules; ++granule) {
    std::uint64_t edges = 0;
    for (const auto& count : counts) edges += count.empty() ? 0 : count[granule];
    const auto end =
        static_cast<Vertex>(std::min<std::uint64_t>((granule + 1) << granule_shift_, vertices_));
    const Bucket last = buckets.back();
    const std::uint64_t words = (last.end_key + edges - last.first_key) + (end - last.first_vertex);
    if (granule > 0 && words > max_words) {
      buckets.push_back({.first_vertex = last.end_vertex,
                         .end_vertex = last.end_vertex,
                         .first_key = last.end_key,
                         .end_key = last.end_key});
    }
    buckets.back().end_vertex = end;
    buckets.back().end_key += edges;
  }
  return buckets;
}

void PartitionBuilder::deal(Direction direction, std::span<const Bucket> buckets) {
  std::vector<std::uint32_t> bucket_of_granule;
  std::vector<std::atomic<std::uint64_t>> cursors(buckets.size());
  for (std::uint32_t bucket = 0; bucket < buckets.size(); ++bucket) {
    bucket_of_granule.resize(((buckets[bucket].end_vertex - 1) >> granule_shift_) + 1, bucket);
    cursors[bucket] = buckets[bucket].first_key;
  }

  // Each thread gathers a few keys for a bucket before it claims room for them.
  struct Tray {
    std::uint32_t size = 0;
    std::array<std::uint64_t, 127> keys;
  };
  std::atomic<std::size_t> next_block = 0;
  run_workers(std::min<std::size_t>(threads_, input_.blocks.size()), [&](unsigned /*worker*/) {
    std::vector<Tray> trays(buckets.size());
    const auto empty_tray = [&](std::size_t bucket) {
      Tray& tray = trays[bucket];
      std::copy_n(tray.keys.begin(), tray.size,
                  keys_.data() + cursors[bucket].fetch_add(tray.size));
      tray.size = 0;
    };
    for (std::size_t block = next_block++; block < input_.blocks.size(); block = next_block++) {
      for_each_edge(input_.blocks[block], direction, [&](Vertex vertex, Vertex neighbor) {
        const std::uint32_t bucket = bucket_of_granule[vertex >> granule_shift_];
        Tray& tray = trays[bucket];
        tray.keys[tray.size++] = std::uint64_t{vertex} << 32 | neighbor;
        if (tray.size == tray.keys.size()) empty_tray(bucket);
      });
    }
    for (std::size_t bucket = 0; bucket < buckets.size(); ++bucket) empty_tray(bucket);
  });
}

records::Partition PartitionBuilder::write(const Bucket& bucket, const Path& store,
                                           std::int64_t segment_id) const {
  std::uint64_t* key = keys_.data() + bucket.first_key;
  std::uint64_t* end = keys_.data() + bucket.end_key;
  if (key != end) hwy::Sorter()(key, end - key, hwy::SortAscending());
  if (options_.dedup) end = std::unique(key, end);

  PartitionWriter writer(store, segment_id, bucket.first_vertex);
  std::array<Vertex, 1024> neighbors{};
  for (Vertex vertex = bucket.first_vertex; vertex < bucket.end_vertex; ++vertex) {
    const auto has_more = [&] { return key != end && *key >> 32 == vertex; };
    while (has_more()) {
      std::size_t count = 0;
      while (count < neighbors.size() && has_more())
        neighbors[count++] = static_cast<Vertex>(*key++);
      writer.append({neighbors.data(), count});
    }
    writer.end_list();
  }
  return writer.seal(options_.chunk_bytes);
}

std::vector<records::Partition> PartitionBuilder::build(Direction direction, const Path& store,
                                                        std::int64_t& next_segment_id,
                                                        ProgressMeter& progress) {
  const std::vector<Bucket> buckets = plan_buckets(direction);
  deal(direction, buckets);
  std::vector<records::Partition> partitions(buckets.size());
  parallel_for(threads_, buckets.size(), [&](std::size_t i, unsigned /*worker*/) {
    partitions[i] = write(buckets[i], store, next_segment_id + static_cast<std::int64_t>(i));
    progress.advance(buckets[i].end_key - buckets[i].first_key);
  });
  next_segment_id += std::ssize(buckets);
  return partitions;
}

}  // namespace edgeloam::storage
