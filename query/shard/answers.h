#pragma once

#include "query/point/local_points.h"
#include "query/shard/owners.h"
#include "storage/read/hot_row_shelf.h"

namespace edgeloam::query {

/// Does what another rank asks of this one's shard, within this one's budget.
struct Answerer {
  /// For kDraws and those after it. The request has been read up to the graph's digest.
  Message answer(Ask what, Unpacker request) const;

  const storage::Graph& graph;
  const Runtime& runtime;
  storage::HotRowShelf& shelf;
  const Peers& peers;
  LocalPoints points;
};

/// The lists that kDegrees and kEdges ask about.
struct ListChoice {
  int edge_type;
  Direction direction;
};

}  // namespace edgeloam::query
