#pragma once

#include <functional>
#include <span>

#include "tools/cli/table_output.h"

namespace edgeloam::cli {

/// Vertices as rows: the leading cells, an id, the other cells, and a type if there are several.
class VertexRows {
 public:
  VertexRows(const Snapshot& graph, const OutputFlags& flags, std::vector<TableField> leading,
             std::span<const TableField> others);

  /// `cells_of(i)` gives the leading cells and the others.
  void add(const VertexList& vertices,
           const std::function<std::vector<TableCell>(std::size_t)>& cells_of);
  void finish() { output_.finish(); }

 private:
  const Snapshot& graph_;
  std::size_t leading_;
  bool has_text_;
  TableOutput output_;
};

/// Each type's are looked up together, since a server answers those in one round trip.
std::vector<Id> shown_ids(const Snapshot& graph, const VertexList& vertices, bool as_text);

/// It holds text where any id is text, and in JSON.
TableField id_field(const Snapshot& graph, const OutputFlags& flags, std::string name);

/// Rows of a source and a target; of a type, a weight, a time and an id, where the query's edge
/// types are several or have them; and of the columns.
void write_edges(const Snapshot& graph, const QueryOptions& query, const EdgeList& edges,
                 std::span<const Rows> columns, const OutputFlags& flags);

}  // namespace edgeloam::cli
