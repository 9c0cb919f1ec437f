#include "tools/cli/column_export.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

namespace edgeloam::cli {

ColumnExport::ColumnExport(const Snapshot& graph, std::vector<Column> columns, TableStyle style,
                           std::vector<TableField>& fields)
    : graph_(graph), columns_(std::move(columns)), style_(style) {
  std::map<std::tuple<std::string, TableField::Kind, int, std::int64_t>, std::size_t> placed;
  std::set<std::string> taken;
  for (const TableField& field : fields) taken.insert(field.name);
  for (const Column& column : columns_) {
    TableField field = field_of(column);
    const auto [place, is_new] =
        placed.try_emplace({field.name, field.kind, field.decimals, column.width}, cell_count_);
    first_cells_.push_back(place->second);
    if (!is_new) continue;
    cell_count_ += column.width;
    while (!taken.insert(field.name).second) field.name += '_';
    if (column.width > 1 && style == TableStyle::kParquet)
      field.width = static_cast<int>(column.width);
    const std::string name = field.name;
    for (std::int64_t i = 0; i < (field.width == 0 ? column.width : 1); ++i) {
      if (column.width > 1 && field.width == 0) field.name = fmt::format("{}_{}", name, i);
      fields.push_back(field);
    }
  }
}

void ColumnExport::load(int type, std::span<const Index> indices) {
  loaded_.clear();
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const Column& column = columns_[i];
    if (column.type != type) continue;
    loaded_.try_emplace(
        first_cells_[i],
        graph_.gather(column.name, indices, column_type_name(graph_.schema(), column)), graph_,
        indices);
  }
}

void ColumnExport::add_cells(std::int64_t row, std::vector<TableCell>& cells) {
  const std::size_t start = cells.size();
  cells.resize(start + cell_count_);
  for (auto& [first, rows] : loaded_) {
    for (std::int64_t place = 0; place < rows.column().width; ++place)
      cells[start + first + place] = rows.cell(row, place, style_);
  }
}

}  // namespace edgeloam::cli
