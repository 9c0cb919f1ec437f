#pragma once

#include <map>
#include <string>
#include <vector>

#include "storage/import/parse/reading.h"

namespace edgeloam::storage {

/// A block's edges, before they are dealt out by type and direction.
struct ParsedRows {
  /// Each is empty, or says why the cell cannot be that.
  static Diagnostic edge_id_fault(std::string_view cell);
  Diagnostic type_fault(std::string_view name) const;
  void add_type(std::string_view name);

  EdgeBlock block{};
  /// Where a column gives them: each edge's type, by its number in `type_numbers`.
  std::vector<std::uint16_t> types{};
  std::map<std::string, std::uint16_t, std::less<>> type_numbers{};
  std::vector<bool> are_undirected{};  ///< Likewise.
  Batch others{};                      ///< The columns that have no role.
};

/// Takes one file's edges into the ParsedInput, in their order, whatever its format.
class EdgeSink {
 public:
  EdgeSink(const Reading& reading, RowLayout layout, Origin origin, const ImportOptions& told);

  /// Its other columns are only those that are read.
  const RowLayout& layout() const { return layout_; }
  const EdgeType& type() const { return type_; }
  Typer& typer() { return typer_; }
  std::uint64_t rows() const { return rows_; }
  std::uint64_t bad_rows() const { return bad_rows_; }
  void skip(const BadLine& line);

  void add(ParsedRows rows);
  /// A batch whose columns are where the layout says. Any beyond its names are other columns too.
  void add(Batch& batch);
  /// Makes the type exist even with no edge, and returns its number, or -1 if a column gives it.
  int finish();

 private:
  bool takes(const std::string& column);
  void note_uses() const;
  int number_of(const EdgeType& type);
  void add_part(EdgeBlock block, const Batch& others);
  ParsedRows values_of(Batch& batch) const;

  const Reading& reading_;
  ParsedInput& input_;
  RowLayout layout_;
  Origin origin_;
  Typer& typer_;
  EdgeType type_;
  bool is_mirrored_;
  bool obeys_direction_;
  BadLineHandler on_bad_line_;
  Diagnostic first_fault_;
  std::uint64_t rows_ = 0;
  std::uint64_t bad_rows_ = 0;
  std::map<std::string, bool> taken_;
  std::vector<FolderKey> folder_keys_;  // those that are read
};

}  // namespace edgeloam::storage
