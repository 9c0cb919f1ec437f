#pragma once

#include <edgeloam/snapshot.h>

#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "storage/text/arrow_module.h"
#include "tools/cli/output.h"

namespace CLI {
class App;
}

namespace edgeloam::cli {

using storage::TableCell;
using storage::TableField;

enum class TableStyle {
  kTsv,  ///< With no header.
  kCsv,
  kSpreadsheet,  ///< CSV in which no text can be taken for a formula.
  kParquet,
  kJson,  ///< A list of objects.
};

/// By the extension; TSV for any other.
TableStyle style_of(const std::filesystem::path& path);

/// The flags that say where a command's rows go.
struct OutputFlags {
  /// `help` is that of --output.
  void add_to(CLI::App& command, const std::string& help);
  /// Fails early for a format that this build lacks.
  TableStyle style() const;

  std::filesystem::path output;
  bool for_spreadsheet = false;
  bool json = false;
};

/// Whether the ids of any vertex type are text.
bool has_any_text_ids(const Snapshot& graph);
/// Where each vertex type starts in the range of all indices, and then their number.
std::vector<Index> type_starts(const Snapshot& graph);
/// Refers to the id's text.
TableCell cell_of(const Id& id);

/// Rows of cells, in a file that takes its name only in finish().
class TableOutput {
 public:
  TableOutput(const std::filesystem::path& path, TableStyle style, std::vector<TableField> fields);

  /// In text, a number that is already written out may stand in a field of numbers.
  void add(std::span<const TableCell> row);
  void finish();

 private:
  void add_text(std::string_view text, bool is_first);
  void add_object(std::span<const TableCell> row);

  TableStyle style_;
  std::vector<TableField> fields_;
  std::unique_ptr<storage::ParquetEncoder> parquet_;
  Output output_;
  bool is_empty_ = true;
};

}  // namespace edgeloam::cli
