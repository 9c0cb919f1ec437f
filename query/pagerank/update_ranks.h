#pragma once

#include <cstddef>
#include <cstdint>

#include "query/pagerank/rank_rule.h"

namespace edgeloam::query {

/// Parallel arrays for consecutive vertices.
template <class Word>
struct VertexRun {
  std::size_t count;
  const std::uint64_t* incoming;
  const std::uint32_t* out_degrees;
  Word* ranks;
  Word* shares;
};

/// RankRule::update() for each vertex of the run, bit for bit. The compact form uses the widest
/// SIMD that the processor has.
void update_ranks(const RankRule& rule, std::uint64_t base, const VertexRun<CompactWord>& run,
                  RankTotals& totals);
void update_ranks(const RankRule& rule, std::uint64_t base, const VertexRun<ExactWord>& run,
                  RankTotals& totals);

}  // namespace edgeloam::query
