#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "query/sample/batch_builder.h"
#include "query/sample/lane_draws.h"
#include "query/sample/position_set.h"
#include "storage/base/scratch_vector.h"

namespace edgeloam::query {

/// Fills a hop's draws from mapped chunks. Nearly every neighbor is a cache miss, so each is
/// prefetched well before it is read, and the misses overlap with the making of later draws.
class MemoryFetcher {
 public:
  void fetch(BatchBuilder& batch);

 private:
  using Lists = std::span<const FrontierList* const>;
  /// The addresses of a group of lists' drawn neighbors, list after list.
  using Addresses = ScratchVector<const Vertex*>;

  void copy_whole(Lists lists) const;
  void draw_from(Lists lists);
  void locate(Lists group, Addresses& addresses);

  BatchBuilder* batch_ = nullptr;
  ScratchVector<const FrontierList*> whole_;
  ScratchVector<const FrontierList*> drawn_from_;
  std::array<Addresses, 2> addresses_;
  ScratchVector<std::uint32_t> positions_;
  LaneDraws lanes_;
  PositionSet taken_;
};

}  // namespace edgeloam::query
