// The one-hop call. Its draws are those of a batch's first hop, for one edge type.
#pragma once

#include <edgeloam/sample.h>

#include <cstdint>
#include <span>
#include <string_view>

#include "query/sample/job/sample_rule.h"

namespace edgeloam::query {

struct HopJob {
  /// Throws as SampleRule does, and kInvalidArgument for an option that needs a subgraph.
  HopJob(const storage::Graph& graph, const SampleOptions& given, std::string_view type,
         std::int64_t its_batch);

  int edge_type;
  std::int64_t batch;
  /// Those of a sample of that one hop, whose seeds are the keys.
  SampleOptions options;
  SampleRule rule;
};

/// From that sample. A key that recurs gets the same draws again, unless subgraphs are disjoint.
Hop hop_of(const Subgraph& sample, int key_type, std::span<const Index> keys,
           const SampleOptions& options);

}  // namespace edgeloam::query
