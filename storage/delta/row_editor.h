#pragma once

#include <map>
#include <span>
#include <vector>

#include "storage/delta/edge_editor.h"
#include "storage/graph/schema.h"

namespace edgeloam::storage {

/// Puts rows into a commit. It keeps the columns that show an edge's weight or time in step with
/// the edge, and erases the rows of all that the commit removes.
class RowEditor {
 public:
  RowEditor(Commit& commit, const Schema& schema, EdgeEditor& edges);

  /// Throws kInvalidArgument for values that do not fit. For a column that shows a weight or a
  /// time, it updates the edge, which the EdgeEditor must have looked up.
  void set(int column, std::uint64_t row, ValueType type, std::span<const std::byte> values);
  /// For an edge that was added or updated.
  void show(int edge_type, const EdgeData& data);
  /// Comes last.
  void erase_removed();

 private:
  RowUpdates& updates_of(int column);
  void store(int column, std::uint64_t row, ValueType type, std::span<const std::byte> values);

  Commit& commit_;
  const Schema& schema_;
  EdgeEditor& edges_;
  std::multimap<int, int> showing_columns_;  // by edge type
};

}  // namespace edgeloam::storage
