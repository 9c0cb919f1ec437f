// The Candidates of lists that have exclusions or neighbors with times.
#pragma once

#include "query/gpu/sample/hop_request.h"

namespace edgeloam::query {

struct ListCut {
  enum Kind : std::uint32_t {
    kRange,     ///< It has no holes.
    kSearched,  ///< Its holes are excluded neighbors, in a list that is sorted by those.
    kScanned,   ///< Its holes take a pass over the list.
    kIndexed,   ///< It has no holes, and `range` counts among the edges of a span of the TimeIndex.
  };

  Kind kind;
  Span range;
  Span times;                  ///< That span, or for a pass the ranks that are admitted.
  std::uint32_t first_of_tie;  ///< In a pass, the lowest of those ranks counts from this position.
};

struct ListCuts {
  struct View {
    const ListCut* cuts;               ///< By request. Null where edge times are all that count.
    const std::uint64_t* hole_starts;  ///< Null where no list has any.
    const std::uint32_t* holes;
  };

  View view() const {
    return {.cuts = cuts.data(), .hole_starts = hole_starts.data(), .holes = holes.data()};
  }

  DeviceArray<ListCut> cuts;
  DeviceArray<std::uint64_t> hole_starts;
  DeviceArray<std::uint32_t> holes;
};

/// Which kinds there may be, besides those with no holes.
struct CutKinds {
  bool searched = false;
  bool scanned = false;
};

/// Throws kOutOfMemory for more than `most_holes`.
ListCuts cut_lists(const GpuContext& gpu, HopView hop, std::size_t requests, CutKinds kinds,
                   std::uint64_t most_holes);

}  // namespace edgeloam::query
