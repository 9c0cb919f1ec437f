// The rule for the steps of a walk, on every device.
#pragma once

#include <edgeloam/sample.h>

#include <algorithm>
#include <cstdint>

#include "query/common/draw.h"
#include "storage/graph/graph.h"

namespace edgeloam::query {

/// A biased step is drawn by rejection, in rounds of proposals that each draw an edge and a luck.
struct WalkRule {
  static constexpr std::uint32_t kCertain = 1U << 31;
  static constexpr std::size_t kProposals = 4;

  /// Throws kInvalidArgument for a bad option.
  WalkRule(const storage::Graph& graph, const WalkOptions& options, std::size_t walks);

  int edge_type() const { return stream.edge_type; }
  EDGELOAM_HOST_DEVICE StreamKey key_of_step(std::uint64_t step) const {
    Stream own = stream;
    own.batch = step;
    return key_of(own);
  }
  constexpr bool is_uniform(std::uint64_t step) const { return step == 1 || !is_biased; }

  /// `is_near()` says whether the vertex before has an edge to the proposed one.
  template <class IsNear>
  EDGELOAM_HOST_DEVICE bool takes(std::uint32_t luck, bool goes_back, IsNear is_near) const {
    if (goes_back) return luck < back;
    return (luck < near) == (luck < far) || is_near() ? luck < near : luck < far;
  }
  /// Whether a pass over the list would have cost less than the refusals. The step is then drawn
  /// in one, in proportion to the chances.
  static constexpr bool steps_exactly(std::uint64_t refusals, std::uint32_t degree) {
    return refusals >= 32 && refusals >= degree;
  }

  Stream stream;
  bool is_biased;
  /// The chances, of kCertain, that a proposal is taken.
  std::uint32_t back;
  std::uint32_t near;
  std::uint32_t far;
};

}  // namespace edgeloam::query
