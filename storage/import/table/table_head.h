#pragma once

#include <string>
#include <vector>

#include "storage/import/table/cells.h"

namespace edgeloam::storage {

/// The start of a table, from which the roles of its columns are chosen.
struct TableHead {
  using Row = std::vector<std::string>;

  /// The sample's cells in one column, less those that are missing.
  std::vector<std::string_view> values(std::size_t column) const;
  /// Whether it is pandas' index, or row numbers that were saved with no name.
  bool is_index(std::size_t column) const;
  /// Whether it has no name, and only integers.
  bool has_row_numbers(std::size_t column) const;
  /// Whether its values are no dates, fractions, booleans or lists.
  bool may_hold_ids(std::size_t column) const;
  /// Whether its values are integers that rise by one.
  bool counts_rows(std::size_t column) const;
  /// Gives a notice, or throws kBadInput, about the first row.
  void notify(const NoticeHandler& on_notice, const Diagnostic& text) const;
  [[noreturn]] void refuse(const Diagnostic& cause) const;

  Origin origin;
  std::uint64_t line = 1;
  Row first{};               ///< In a text file it may be a row of values.
  std::string first_text{};  ///< For messages.
  std::vector<Row> sample{};
  /// These two are only for a table that has types.
  std::vector<CellFormat> formats{};
  std::vector<std::size_t> index_columns{};
};

}  // namespace edgeloam::storage
