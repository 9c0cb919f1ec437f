#pragma once

#include <edgeloam/import_options.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/format/records_types.h"
#include "storage/graph/cell_text.h"
#include "storage/import/table/id_cells.h"
#include "storage/import/table/table_head.h"
#include "storage/text/block_reader.h"

namespace edgeloam::storage {

class ParsedInput;

/// What the size line of a Matrix Market file declares.
struct MatrixShape {
  std::uint32_t rows = 0;
  std::uint32_t columns = 0;
  std::uint64_t entries = 0;
  std::size_t cells_per_entry = 2;
  bool symmetric = false;
  bool is_skew = false;
};

/// How to read the rows of one file, as its first lines and the options decide.
struct RowLayout {
  explicit RowLayout(const EdgeFile& file)
      : source_type(file.source_type), relation(file.relation), target_type(file.target_type) {}

  std::array<std::optional<std::size_t>, 5> data_columns() const {
    return {weight_column, time_column, type_column, id_column, direction_column};
  }
  bool holds_data(std::size_t column) const {
    return std::ranges::count(data_columns(), column) != 0;
  }

  std::string source_type;
  std::string relation;
  std::string target_type;
  char delimiter = ' ';
  std::size_t source_column = 0;
  std::size_t target_column = 1;
  std::optional<std::size_t> weight_column{};
  std::optional<std::size_t> time_column{};
  std::optional<std::size_t> type_column{};
  std::optional<std::size_t> id_column{};
  std::optional<std::size_t> direction_column{};  ///< It says "Directed" or "Undirected".
  std::vector<std::size_t> other_columns{};       ///< These become columns of the store.
  std::vector<std::string> names{};               ///< Of all columns, if they have any.
  std::map<std::string, TextKind> declared_kinds{};
  IdRule source_rule{};
  IdRule target_rule{};
  bool says_undirected = false;
  bool has_default_weight = false;  ///< Whether an edge with no weight weighs 1.
  records::Recipe recipe{};
  /// The header's cells, if there is one. Files that were joined repeat it.
  std::vector<std::string> header{};
  std::string header_text{};  ///< As it is written.
  /// What the header calls the source and the target, simplified.
  std::pair<std::string, std::string> end_names{};
  /// A row that differs in this is an edge whose ids are such names.
  bool header_is_quoted = false;
  bool is_lone_header = false;  ///< Neo4j's, in a file with no rows.
  std::optional<MatrixShape> matrix{};
};

/// Finds an edge list's separator, header and columns, and leaves the reader at its first edge.
RowLayout read_edge_list_head(BlockReader& reader, const EdgeFile& file,
                              const ImportOptions& options, const ParsedInput& input);
/// Gives each column its role: by the options, else as the store's import did, else by what is
/// evident. Returns whether the first row is a header, which that of a typed table always is.
bool choose_edge_columns(TableHead head, const EdgeFile& file, const ImportOptions& options,
                         const ParsedInput& input, RowLayout& layout);
/// Whether that cell of the first row is also an id, which a column's name seldom is.
bool recurs(const TableHead& head, std::size_t column);
Diagnostic guessed_header(const TableHead& head, bool is_header);
/// Of Gephi's word for an edge's direction. Empty for any other.
std::optional<bool> says_undirected(std::string_view direction);
/// Whether some of these rows, whose ends start at that column, are each other's reverses.
bool lists_both_directions(std::string_view text, char delimiter, std::size_t first_end);
/// Names the two options that choose the columns of the edges' ends.
Diagnostic end_options();

bool has_matrix_market_banner(std::string_view text);

/// Reads the banner and the size line, and leaves the reader at the first entry.
MatrixShape read_matrix_market_head(BlockReader& reader);

}  // namespace edgeloam::storage
