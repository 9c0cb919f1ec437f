#pragma once

#include "engine/backend/graph_backend.h"
#include "query/executor.h"
#include "storage/graph/graph.h"

namespace edgeloam::detail {

std::shared_ptr<query::Executor> make_executor(const OpenOptions& options);

std::shared_ptr<const GraphBackend> local_graph(std::shared_ptr<const storage::Graph> graph,
                                                std::shared_ptr<query::Executor> executor);

}  // namespace edgeloam::detail
