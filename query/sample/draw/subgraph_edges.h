// The edges of a subgraph that is more than what was drawn.
#pragma once

#include "query/sample/relabel/batch_builder.h"
#include "storage/read/list_scanner.h"

namespace edgeloam::query {

/// Where lists are on other shards: calls visit(a list's place, neighbor, edge id) for the edges of
/// each list in turn that the batch admits, as far as their neighbors are among those, which rise.
using EdgesAmong = std::function<void(
    const Route&, std::span<const ListKey> lists, std::span<const Vertex> neighbors,
    const std::function<void(std::size_t, Vertex, EdgeId)>& visit)>;

/// Writes out a batch whose hops are done, with the edges of the job's kind of subgraph. The
/// relabeler may be turned to other rows.
void finish_subgraph(const BatchBuilder& batch, storage::ListScanner& scanner, Relabeler& relabeler,
                     Batch& subgraph, const EdgesAmong& elsewhere = {});

}  // namespace edgeloam::query
