#pragma once

#include <cmath>
#include <set>
#include <string>

#include "storage/import/table/cells.h"

namespace edgeloam::storage {

/// What all values of one column have shown, from which its type in the store follows.
struct Survey {
  /// Throws kBadInput, naming the place, for cells of another kind or width than those before.
  void add(const Cells& cells, const Batch& batch, const Origin& origin);
  bool holds_numbers() const {
    return format.kind == CellKind::kNumber || format.kind == CellKind::kBoolean;
  }

  std::string name;
  CellFormat format{};  ///< With a type that holds every batch. It is untyped until a value comes.
  bool has_null = false;
  bool are_whole = true;
  bool are_floats = true;     ///< A float32 holds each exactly.
  bool loses_digits = false;  ///< As a float32, one of the first would not print as it came.
  double least = INFINITY;    ///< Of a time, in seconds. Floats of 32 bits count only while whole.
  double most = -INFINITY;
  std::set<std::string, std::less<>> words{};  ///< Unless it is prose.
  bool is_prose = false;                       ///< Its words are too many or too long for labels.
  std::string gap_word{};                      ///< One that was taken for a null.
  std::uint64_t rows = 0;
};

}  // namespace edgeloam::storage
