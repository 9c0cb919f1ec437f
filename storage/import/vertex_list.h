// Lists of ids, as users give seeds, links and earlier scores.
#pragma once

#include <edgeloam/schema.h>
#include <edgeloam/types.h>

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "storage/io/file.h"

namespace edgeloam::storage {

/// What the readers need of a graph.
struct VertexLookup {
  std::function<std::optional<Index>(int type, const Id&)> find;
  const Schema* schema;
  std::int64_t vertex_count;
  std::vector<Index> type_starts{0};  ///< Of the indices in one range, and their end.
};

std::vector<Id> parse_id_list(std::string_view list);
std::vector<Index> read_vertex_file(const VertexLookup& graph, int type, const Path& file);

struct VertexRows {
  std::vector<std::vector<Index>> vertices;  ///< By column.
  std::vector<Time> times{};
  std::uint64_t skipped = 0;  ///< Rows with an id that the graph lacks.
};

/// Rows of one id for each of the vertex types, and then either a time in all of them or in none. A
/// header may name them in another order, among other columns.
VertexRows read_vertex_rows(const VertexLookup& graph, std::span<const int> types, const Path& file,
                            bool skip_unknown = false);

/// By index over all types. A vertex that the file lacks gets an even part, and an id that the
/// graph lacks is passed over.
std::vector<double> read_score_file(const VertexLookup& graph, const Path& file);

}  // namespace edgeloam::storage
