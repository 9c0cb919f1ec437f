#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "query/sample/job/sample_job.h"
#include "storage/read/list_scanner.h"

namespace edgeloam::query {

struct Negative {
  std::size_t link;  ///< Its place in the batch.
  Vertex source;     ///< kNoVertex for the link's own.
  Vertex target;
};

/// The negative pairs of the batch's links. The scanner reads the sources' lists.
std::vector<Negative> draw_negatives(const SampleJob& job, std::size_t batch,
                                     std::span<const std::int64_t> positions,
                                     storage::ListScanner& scanner);

/// The running sums of a weight for each index, in which a removed vertex has none. Empty for none.
std::vector<double> negative_weight_sums(std::vector<double> weights,
                                         const storage::VertexSet& vertices);

}  // namespace edgeloam::query
