// The edges of a subgraph that is more than what was drawn.
#pragma once

#include "query/sample/relabel/batch_builder.h"
#include "storage/read/list_scanner.h"

namespace edgeloam::query {

/// Writes out a batch whose hops are done, with the edges of the job's kind of subgraph. The
/// relabeler may be turned to other rows.
void finish_subgraph(const BatchBuilder& batch, storage::ListScanner& scanner, Relabeler& relabeler,
                     Batch& subgraph);

}  // namespace edgeloam::query
