#pragma once

#include <edgeloam/import_options.h>

#include <cstdint>
#include <span>
#include <vector>

#include "storage/base/budget.h"
#include "storage/base/mapping.h"
#include "storage/base/progress_meter.h"
#include "storage/format/page.h"
#include "storage/format/records_types.h"
#include "storage/import/edge_blocks.h"
#include "storage/io/file.h"

namespace edgeloam::storage {

/// Sorts numbered edges into sealed partitions: one pass deals them into a bucket for each
/// partition, and each bucket is then sorted and written on a thread of its own. The files depend
/// on the edges and the options alone, not on the threads.
class PartitionBuilder {
 public:
  PartitionBuilder(const ParsedInput& input, Vertex vertices, const ImportOptions& options,
                   const Budget& budget);

  /// Mirrored edges count twice, and duplicates count too.
  std::uint64_t edge_count() const { return keys_.size(); }

  /// Takes segment ids from `next_segment_id` on. Progress is in edges.
  std::vector<records::Partition> build(Direction direction, const Path& store,
                                        std::int64_t& next_segment_id, ProgressMeter& progress);

 private:
  struct Bucket {
    Vertex first_vertex;
    Vertex end_vertex;
    std::uint64_t first_key;
    std::uint64_t end_key;
  };

  std::vector<Bucket> plan_buckets(Direction direction) const;
  void deal(Direction direction, std::span<const Bucket> buckets);
  records::Partition write(const Bucket& bucket, const Path& store, std::int64_t segment_id) const;

  const ParsedInput& input_;
  Vertex vertices_;
  const ImportOptions& options_;
  unsigned threads_;
  unsigned granule_shift_ = 0;      // partitions end at multiples of 1 << this
  LargeArray<std::uint64_t> keys_;  // an edge is its vertex, then its neighbor
};

}  // namespace edgeloam::storage
