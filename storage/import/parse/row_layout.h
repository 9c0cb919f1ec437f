#pragma once

#include <edgeloam/import_options.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/text/block_reader.h"

namespace edgeloam::storage {

/// May be empty.
using KnownId = std::function<bool(const std::string&)>;

/// What the size line of a Matrix Market file declares.
struct MatrixShape {
  std::uint32_t rows = 0;
  std::uint32_t columns = 0;
  std::uint64_t entries = 0;
  std::size_t cells_per_entry = 2;
  bool symmetric = false;
};

/// How to read the rows of one file, as its first lines and the options decide.
struct RowLayout {
  std::array<std::optional<std::size_t>, 4> data_columns() const {
    return {weight_column, time_column, type_column, id_column};
  }
  bool holds_data(std::size_t column) const {
    return std::ranges::count(data_columns(), column) != 0;
  }

  char delimiter = ' ';
  std::size_t source_column = 0;
  std::size_t target_column = 1;
  std::optional<std::size_t> weight_column{};
  std::optional<std::size_t> time_column{};
  std::optional<std::size_t> type_column{};
  std::optional<std::size_t> id_column{};
  /// The header's cells, if there is one. Files that were joined repeat it.
  std::vector<std::string> header{};
  std::string header_text{};  ///< As it is written.
  /// What the header calls the source and the target, simplified.
  std::pair<std::string, std::string> end_names{};
  /// A row that differs in this is an edge whose ids are such names.
  bool header_is_quoted = false;
  std::optional<MatrixShape> matrix{};
};

/// Finds an edge list's separator, header and columns, and leaves the reader at its first edge.
RowLayout read_edge_list_head(BlockReader& reader, const EdgeFile& file,
                              const ImportOptions& options, const KnownId& is_known_id);

/// Names the two options that choose the columns of the edges' ends.
Diagnostic end_options();

bool has_matrix_market_banner(std::string_view text);

/// Reads the banner and the size line, and leaves the reader at the first entry.
RowLayout read_matrix_market_head(BlockReader& reader);

}  // namespace edgeloam::storage
