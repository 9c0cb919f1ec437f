#pragma once

#include <edgeloam/snapshot.h>

#include <memory>

#include "query/executor.h"
#include "storage/graph/graph.h"

namespace edgeloam {

struct Snapshot::State {
  std::shared_ptr<const storage::Graph> graph;
  std::shared_ptr<query::Executor> executor;
};

}  // namespace edgeloam
