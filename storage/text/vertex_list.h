// Lists of ids, as users give seeds.
#pragma once

#include <edgeloam/types.h>

#include <string_view>
#include <vector>

#include "storage/graph/graph.h"

namespace edgeloam::storage {

/// Throws kNotFound, naming the id, unless it is a vertex.
Vertex require_vertex(const Graph& graph, const Id& id);

std::vector<Index> parse_vertex_list(const Graph& graph, std::string_view list);
std::vector<Index> read_vertex_file(const Graph& graph, const Path& file);

}  // namespace edgeloam::storage
