// Changes of the schema, made to a draft that has no pending edit.
#pragma once

#include <string>
#include <vector>

#include "storage/compaction/draft.h"
#include "storage/delta/edit_request.h"

namespace edgeloam::storage {

/// Throws what the schema alone shows to be wrong with the request's changes. It reads no file.
void check_alterations(const EditRequest& request, CatalogContents catalog);
/// Makes them, and returns a note of each.
std::vector<std::string> alter(const EditRequest& request, Draft& draft);

// The changes that read every edge or row. The draft's manifest is already as it will be, and
// `graph` is as it was.

/// Throws kInvalidArgument, naming an edge, unless each edge has a reverse with the same values.
void require_reverses(const Graph& graph, int type, MemoryPool& memory);
/// `time` is for the edges of a type that gains times.
void convert_edges(Draft& draft, const Graph& graph, int type, Time time);
void convert_rows(Draft& draft, const Graph& graph, int column);
/// Gives all edges' times the manifest's decimals.
void convert_times(Draft& draft, const Graph& graph);

}  // namespace edgeloam::storage
