#pragma once

#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "storage/delta/edge_editor.h"
#include "storage/delta/edit_request.h"
#include "storage/delta/tip.h"
#include "storage/graph/schema.h"

namespace edgeloam::storage {

/// Puts rows into a commit. It keeps the columns that show an edge's weight or time in step with
/// the edge, and erases the rows of all that the commit removes.
class RowEditor {
 public:
  RowEditor(Commit& commit, const Tip& tip, EdgeEditor& edges);

  /// Throws kInvalidArgument for values that do not fit. For a column that shows a weight or a
  /// time, it updates the edge, which the EdgeEditor must have looked up.
  void set(int column, std::uint64_t row, const EditRequest::Row& given);
  /// For an edge that was added or updated.
  void show(int edge_type, const EdgeData& data);
  /// Comes last.
  void erase_removed();

 private:
  RowUpdates& updates_of(int column);
  void set_numbers(int column, std::uint64_t row, ValueType type,
                   std::span<const std::byte> values);
  void set_cell_of_numbers(int column, std::uint64_t row, std::string_view cell);
  void set_null(int column, std::uint64_t row);
  void set_time(int column, std::uint64_t row, const EditRequest::Row& given);
  void set_word(int column, std::uint64_t row, const EditRequest::Row& given);
  std::int64_t code_of(int column, const std::string& word);
  void store(int column, std::uint64_t row, ValueType type, std::span<const std::byte> values);

  Commit& commit_;
  const Schema& schema_;
  const WordsByColumn& words_;
  EdgeEditor& edges_;
  std::multimap<int, int> showing_columns_;                                 // by edge type
  std::map<int, std::unordered_map<std::string, std::int64_t>> new_codes_;  // by category
};

}  // namespace edgeloam::storage
