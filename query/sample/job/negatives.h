#pragma once

#include <cstddef>
#include <vector>

#include <functional>
#include "query/sample/job/sample_job.h"
#include "storage/read/list_scanner.h"

namespace edgeloam::query {

struct LinkEnds {
  std::uint32_t link;  ///< Its place in the batch.
  Vertex source;
  Vertex target;
};
struct NonEdgeRule {
  StreamKey key;
  int edge_type;
  std::uint32_t each;
};

/// That many targets for each link in turn, with kNoVertex where there is none.
std::vector<Vertex> draw_non_edges(const storage::Graph& graph, NonEdgeRule rule,
                                   std::span<const LinkEnds> links, storage::ListScanner& scanner);
/// The same where the sources' lists are on other shards.
using NonEdges = std::function<std::vector<Vertex>(NonEdgeRule, std::span<const LinkEnds>)>;

/// The negative pairs of the batch's links, if any. The scanner reads the sources' lists.
std::vector<Negative> draw_negatives(const SampleJob& job, std::size_t batch,
                                     storage::ListScanner& scanner, const NonEdges& elsewhere = {});

/// The running sums of a weight for each index, in which a removed vertex has none. Empty for none.
std::vector<double> negative_weight_sums(std::vector<double> weights,
                                         const storage::VertexSet& vertices);

}  // namespace edgeloam::query
