// The edges of a subgraph that is more than what was drawn.
#pragma once

#include "query/read/list_scanner.h"
#include "query/sample/batch_builder.h"

namespace edgeloam::query {

/// Writes out a batch whose hops are done, with the edges of the job's kind of subgraph. The
/// relabeler may be turned to other rows.
void finish_subgraph(const BatchBuilder& batch, ListScanner& scanner, Relabeler& relabeler,
                     Subgraph& subgraph);

}  // namespace edgeloam::query
