// The edges of a subgraph that is more than what was drawn.
#pragma once

#include "query/read/list_scanner.h"
#include "query/sample/batch_builder.h"

namespace edgeloam::query {

/// Replaces the finished batch's edges by those of the job's kind of subgraph, unless that is
/// kDirected. The relabeler is turned to other rows.
void close_subgraph(const BatchBuilder& batch, ListScanner& scanner, Relabeler& relabeler,
                    Subgraph& subgraph);

}  // namespace edgeloam::query
