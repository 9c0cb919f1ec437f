#include "tools/cli/table_output.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "tools/cli/flags.h"

namespace edgeloam::cli {

TableStyle style_of(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  return extension == ".csv"       ? TableStyle::kCsv
         : extension == ".parquet" ? TableStyle::kParquet
                                   : TableStyle::kTsv;
}

void OutputFlags::add_to(CLI::App& command, const std::string& help) {
  add_json_flag(command, json);
  auto* file = add_file_flag(command, "--output", output,
                             help + ": .csv, .parquet, .json, or else tab-separated");
  add_spreadsheet_flag(command, for_spreadsheet)->needs(file);
}

TableStyle OutputFlags::style() const {
  if (extension_of(output) == ".json" || (json && (output == "-" || output.empty())))
    return TableStyle::kJson;
  if (style_of(output) == TableStyle::kParquet) storage::arrow_module(output);
  return for_spreadsheet ? TableStyle::kSpreadsheet : style_of(output);
}

bool has_any_text_ids(const Snapshot& graph) {
  return std::ranges::any_of(graph.schema().vertex_types,
                             [&](const std::string& type) { return graph.has_text_ids(type); });
}

std::vector<Index> type_starts(const Snapshot& graph) {
  std::vector<Index> starts{0};
  for (const std::string& type : graph.schema().vertex_types)
    starts.push_back(starts.back() + graph.index_count(type));
  return starts;
}

TableCell cell_of(const Id& id) {
  const auto* number = std::get_if<std::int64_t>(&id);
  return number != nullptr ? TableCell(*number)
                           : TableCell(std::string_view(std::get<std::string>(id)));
}

TableOutput::TableOutput(const std::filesystem::path& path, TableStyle style,
                         std::vector<TableField> fields)
    : style_(style),
      fields_(std::move(fields)),
      parquet_(style == TableStyle::kParquet ? storage::arrow_module(path).write(fields_)
                                             : nullptr),
      output_(path, parquet_ ? ".parquet" : "") {
  if (style == TableStyle::kTsv || style == TableStyle::kJson || parquet_) return;
  if (style == TableStyle::kSpreadsheet) output_.text("\xEF\xBB\xBF");  // or Excel reads no UTF-8
  for (const TableField& field : fields_) {
    add_text(field.name, false);
    output_.text(&field == &fields_.back() ? "\n" : ",");
  }
}

void TableOutput::add_text(std::string_view text, bool is_first) {
  std::string cell(text);
  if (style_ == TableStyle::kSpreadsheet) {
    const std::size_t start = cell.find_first_not_of(" \t\r\n");
    if (start != std::string::npos && cell.find_first_of("=+-@") == start) cell.insert(0, 1, '\'');
    // Where a spreadsheet splits at semicolons, a formula could start after one.
    if (cell.find(';') != std::string::npos) return (void)output_.text(in_quotes(cell));
  }
  const bool looks_like_header = style_ != TableStyle::kTsv && is_first && cell == fields_[0].name;
  output_.text(looks_like_header ? in_quotes(cell)
                                 : cell_text(cell, style_ == TableStyle::kTsv ? '\t' : ','));
}

void TableOutput::add_object(std::span<const TableCell> row) {
  using Json = nlohmann::ordered_json;
  Json object;
  for (std::size_t i = 0; i < row.size(); ++i) {
    Json& value = object[fields_[i].name];
    std::visit(
        [&]<class Cell>(Cell cell) {
          if constexpr (std::is_same_v<Cell, float>) {
            value = std::strtod(fmt::to_string(cell).c_str(), nullptr);  // its shortest digits
          } else if constexpr (std::is_same_v<Cell, std::string_view>) {
            const bool is_text = fields_[i].kind == TableField::Kind::kText;
            value = is_text || !Json::accept(cell) ? Json(cell) : Json::parse(cell);
          } else if constexpr (!std::is_same_v<Cell, std::monostate>) {
            value = cell;
          }
        },
        row[i]);
  }
  output_.text(std::exchange(is_empty_, false) ? "[\n" : ",\n")
      .text(object.dump(-1, ' ', false, Json::error_handler_t::replace));
}

void TableOutput::add(std::span<const TableCell> row) {
  if (style_ == TableStyle::kJson) return add_object(row);
  if (parquet_) return (void)output_.text(parquet_->add(row));
  for (const TableCell& cell : row) {
    if (const auto* integer = std::get_if<std::int64_t>(&cell)) {
      output_.integer(*integer);
    } else if (const auto* text = std::get_if<std::string_view>(&cell)) {
      const bool is_text = fields_[&cell - row.data()].kind == TableField::Kind::kText;
      is_text ? add_text(*text, &cell == row.data()) : (void)output_.text(*text);
    } else if (const auto* single = std::get_if<float>(&cell)) {
      output_.text(fmt::to_string(*single));
    } else if (const auto* number = std::get_if<double>(&cell)) {
      output_.text(fmt::to_string(*number));
    }
    output_.text(&cell == &row.back() ? "\n" : style_ == TableStyle::kTsv ? "\t" : ",");
  }
}

void TableOutput::finish() {
  if (style_ == TableStyle::kJson) output_.text(is_empty_ ? "[]\n" : "\n]\n");
  if (parquet_) output_.text(parquet_->finish());
  output_.finish();
}

}  // namespace edgeloam::cli
