#pragma once

#include <deque>
#include <optional>

#include "storage/import/parse/edge_sink.h"

namespace edgeloam::storage {

/// How to read the rows of one table of vertices.
struct VertexLayout {
  std::vector<std::string> names{};  ///< Of all columns.
  std::size_t id_column = 0;
  std::vector<std::size_t> other_columns{};
  std::map<std::string, TextKind> declared_kinds{};
  char delimiter = ',';
  bool is_id_guessed = false;
};

/// Takes one table's vertices into the ParsedInput, with their rows and their foreign keys.
class VertexSink {
 public:
  VertexSink(const Reading& reading, const VertexFile& file, VertexLayout layout, Origin origin);

  /// The columns that add() needs.
  std::vector<std::size_t> wanted() const;
  std::uint64_t rows() const { return rows_; }
  const BadLineHandler& on_bad_line() const { return on_bad_line_; }

  /// A batch whose columns are where the layout says. Any beyond its names are other columns too.
  void add(Batch& batch);
  void finish();

 private:
  struct ForeignKey {
    std::size_t column;
    EdgeSink edges;
    std::optional<IdRule> rule{};
  };

  std::size_t column_named(const std::string& name) const;
  void add_foreign_key(const std::string& column, const std::string& target_type);
  void add_edges(const Batch& batch, ForeignKey& key) const;
  void notice_first_text(const Batch& batch);

  const Reading& reading_;
  ParsedInput& input_;
  VertexLayout layout_;
  Origin origin_;
  int type_;
  records::Recipe recipe_;
  Typer& typer_;
  BadLineHandler on_bad_line_;
  std::optional<std::size_t> time_column_;
  std::deque<ForeignKey> foreign_keys_;
  std::optional<IdRule> id_rule_;
  std::string group_;
  bool has_only_integers_;
  std::uint64_t rows_ = 0;
};

}  // namespace edgeloam::storage
