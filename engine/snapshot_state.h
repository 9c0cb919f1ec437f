#pragma once

#include <edgeloam/database.h>

#include <memory>

#include "query/executor.h"
#include "storage/graph/graph.h"

namespace edgeloam {

std::shared_ptr<query::Executor> make_executor(const OpenOptions& options);

struct Snapshot::State {
  std::shared_ptr<const storage::Graph> graph;
  std::shared_ptr<query::Executor> executor;
};

}  // namespace edgeloam
