// Cells as the ids of vertices.
#pragma once

#include <optional>
#include <span>

#include "storage/import/table/cells.h"

namespace edgeloam::storage {

/// How the ids in one column of a text file are read.
struct IdRule {
  /// pandas writes 7.0 for 7 in a column that has a gap. So it goes where the sample has only such.
  static IdRule of(std::span<const std::string_view> sample, bool is_text);

  /// Why the cell is no id, in words that follow its role; or nothing. `value` gets the id if that
  /// is an integer.
  Diagnostic read(std::string_view cell, bool is_quoted, std::optional<std::int64_t>& value) const;

  bool are_decimals = false;
  bool are_text = false;  ///< The user says so, and then NULL is an id too.
};

/// Makes them integers of 64 bits, or strings. A cell that is no id gets a fault that names `role`.
void to_ids(Cells& cells, std::string_view role, const IdRule& rule = {});
IdRule id_rule_of(const Cells& cells, bool is_text);
/// Requires cells that to_ids() has made.
Id id_at(const Cells& ids, std::size_t row);

}  // namespace edgeloam::storage
