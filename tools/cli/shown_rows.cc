#include "tools/cli/shown_rows.h"

#include <nlohmann/json.hpp>

#include <fmt/format.h>

#include <charconv>
#include <utility>

namespace edgeloam::cli {
namespace {

template <class Number>
Number number_in(const std::string& text) {
  Number value{};
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

}  // namespace

nlohmann::ordered_json column_json(const Column& column, const Schema& schema) {
  nlohmann::ordered_json json{{"name", column.name},
                              {"of_edges", column.of_edges},
                              {"type", column_type_name(schema, column)},
                              {"dtype", to_string(column.value_type)},
                              {"width", column.width},
                              {"shape", column.shape},
                              {"kind", choice_of(column.kind).names[0]},
                              {"is_boolean", column.is_boolean},
                              {"missing", choice_of(column.missing).names[0]}};
  if (column.kind == ColumnKind::kTime) json["time_digits"] = column.time_digits;
  if (column.stored_as) json["stored_as"] = to_string(*column.stored_as);
  return json;
}

std::string values_of(const Column& column) {
  if (column.kind != ColumnKind::kNumber) return std::string(choice_of(column.kind).names[0]);
  return fmt::format("{} {}", column.width,
                     column.is_boolean ? "boolean" : to_string(column.value_type));
}

ShownRows::ShownRows(Rows rows, const Snapshot& graph, std::span<const Index> indices)
    : rows_(std::move(rows)) {
  const std::string owner = column_type_name(graph.schema(), column());
  if (column().has_words())
    words_ = graph.words(column().name, rows_.values<std::int64_t>(), owner);
  if (!indices.empty()) nulls_ = graph.nulls(column().name, indices, owner);
}

std::optional<std::string> ShownRows::text(std::int64_t row, std::int64_t place) const {
  if (!nulls_.empty() && nulls_[row]) return std::nullopt;
  if (column().has_words()) return words_[row];
  std::string text = rows_.text(row, place);
  return text.empty() ? std::nullopt : std::optional(std::move(text));
}

TableCell ShownRows::cell(std::int64_t row, std::int64_t place, TableStyle style) {
  using enum TableField::Kind;
  std::optional<std::string> shown = text(row, place);
  if (!shown) return {};
  const TableField::Kind kind = field_of(column()).kind;
  if (style != TableStyle::kParquet && kind == kBoolean) return *shown == "0" ? "false" : "true";
  if (style != TableStyle::kParquet || kind == kText)
    return std::string_view(texts_.emplace_back(std::move(*shown)));
  if (kind == kInstant) return rows_.values<std::int64_t>()[row];
  if (kind == kFloat32) return number_in<float>(*shown);
  return kind == kFloat64 ? TableCell(number_in<double>(*shown)) : number_in<std::int64_t>(*shown);
}

TableField field_of(const Column& column) {
  using enum TableField::Kind;
  const ValueType type = column.value_type;
  return {.name = column.name,
          .kind = column.kind == ColumnKind::kTime                   ? kInstant
                  : column.has_words() || type == ValueType::kUint64 ? kText
                  : column.is_boolean                                ? kBoolean
                  : type == ValueType::kFloat64                      ? kFloat64
                  : type >= ValueType::kBfloat16                     ? kFloat32
                                                                     : kInteger,
          .decimals = column.kind == ColumnKind::kTime ? column.time_digits : 0};
}

}  // namespace edgeloam::cli
