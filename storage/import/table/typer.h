#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "storage/graph/cell_text.h"
#include "storage/import/table/cells.h"
#include "storage/runtime/scheduler.h"

namespace edgeloam::storage {

/// What the user says of a column, in ImportOptions::column_types.
struct ColumnType {
  /// Throws kInvalidArgument, and lists the choices.
  static ColumnType parse(const std::string& text);

  TextKind text = TextKind::kUnknown;
  ColumnKind kind = ColumnKind::kNumber;
  std::optional<ValueType> value_type{};
  bool is_skipped = false;
};

/// "f" and 12 for "f_12".
std::pair<std::string, std::optional<std::int64_t>> stem_and_number(const std::string& name);
/// What a column's name gets where the other kind of column, or the weights or times, have it.
inline std::string_view clash_prefix(bool of_edges) { return of_edges ? "edge_" : "vertex_"; }
bool is_mask_name(std::string_view name);

/// Gives the columns of one type their types. What is known of a column decides, and else most of
/// its first values. Cells that have a type keep it, unless the user or the store asks for another.
class Typer {
 public:
  explicit Typer(const std::map<std::string, std::string>& column_types);

  /// By the column's name, or that of the run that it is in, or "*".
  ColumnType type_of(const std::string& name) const;
  bool names(const std::string& name) const { return types_.contains(name); }
  /// Unless its kind is known already.
  void expect(const std::string& name, TextKind kind);
  void expect(const Column& column);
  /// The same where the file says so, which makes NA a word.
  void declare(const std::string& name, TextKind kind);
  TextKind kind_of(const std::string& name) const;
  /// Of a column whose kind is unknown.
  void learn(const Cells& cells, bool decimal_comma);

  /// Each cell that does not fit gets a fault. A column of no known kind stays as it is.
  void convert(Cells& cells, bool decimal_comma) const;
  /// Learns and converts those columns.
  void type(std::span<Cells> columns, bool decimal_comma, const Workers& workers);

 private:
  std::map<std::string, ColumnType> types_;
  std::map<std::string, TextKind> kinds_;
  std::set<std::string> declared_;
};

}  // namespace edgeloam::storage
