#pragma once

#include <cstdint>
#include <span>

#include "query/pagerank/rank_rule.h"
#include "storage/format/page.h"

namespace edgeloam::query {

/// Sets sums[i + 1] to sums[i] plus the share of sources[i]. A list's sum is then a difference of
/// two of them, and the loop has no branch that depends on a list's length.
void running_share_sums(std::span<const storage::Vertex> sources,
                        std::span<const CompactWord> shares, std::uint64_t* sums);
void running_share_sums(std::span<const storage::Vertex> sources, std::span<const ExactWord> shares,
                        std::uint64_t* sums);

}  // namespace edgeloam::query
