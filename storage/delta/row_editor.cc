#include "storage/delta/row_editor.h"

#include <algorithm>
#include <cstring>

#include "storage/base/fail.h"
#include "storage/delta/edit_request.h"
#include "storage/graph/values.h"

namespace edgeloam::storage {
namespace {

void take_shown_value(EdgeValue which, ValueType type, std::span<const std::byte> value,
                      EdgeData& into) {
  if (which == EdgeValue::kWeight) {
    into.weight = checked_weight(static_cast<double>(load_value(type, value.data())));
  } else {
    convert_values(type, value, ValueType::kInt64, reinterpret_cast<std::byte*>(&into.time));
  }
}

void erase_rows(RowUpdates& updates, const std::vector<std::uint64_t>& rows,
                std::size_t row_bytes) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < updates.rows.size(); ++i) {
    if (std::ranges::binary_search(rows, updates.rows[i])) continue;
    std::memmove(&updates.values[kept * row_bytes], &updates.values[i * row_bytes], row_bytes);
    updates.rows[kept++] = updates.rows[i];
  }
  updates.rows.resize(kept);
  updates.values.resize(kept * row_bytes);
  updates.erased = rows;
}

}  // namespace

RowEditor::RowEditor(Commit& commit, const Schema& schema, EdgeEditor& edges)
    : commit_(commit), schema_(schema), edges_(edges) {
  for (int number = 0; number < std::ssize(schema.columns); ++number) {
    if (value_shown_by(schema, schema.columns[number]) != EdgeValue::kNone)
      showing_columns_.emplace(schema.columns[number].type, number);
  }
}

RowUpdates& RowEditor::updates_of(int column) {
  commit_.row_updates.resize(std::max<std::size_t>(commit_.row_updates.size(), column + 1));
  return commit_.row_updates[column];
}

void RowEditor::store(int column, std::uint64_t row, ValueType type,
                      std::span<const std::byte> values) {
  RowUpdates& updates = updates_of(column);
  const RowFormat format(schema_.columns[column]);
  const std::size_t at = updates.values.size();
  updates.rows.push_back(row);
  updates.values.resize(at + format.stored_bytes());
  try {
    format.store(type, values, reinterpret_cast<std::byte*>(&updates.values[at]));
  } catch (const Error& error) {
    fail(error.code(), "the column {}: {}", quote(schema_.columns[column].name), error.message());
  }
}

void RowEditor::set(int column, std::uint64_t row, ValueType type,
                    std::span<const std::byte> values) {
  const Column& own = schema_.columns[column];
  if (const std::size_t count = values.size() / size_of(type);
      std::cmp_not_equal(count, own.width)) {
    fail(ErrorCode::kInvalidArgument, "a row of {} has {} values, not {}", quote(own.name),
         own.width, count);
  }
  store(column, row, type, values);
  const EdgeValue shown = value_shown_by(schema_, own);
  if (const auto edge = shown != EdgeValue::kNone ? edges_.with_id(own.type, row) : std::nullopt) {
    EdgeData data = edge->data;
    take_shown_value(shown, type, values, data);
    edges_.update(own.type, *edge, data);
  }
}

void RowEditor::show(int edge_type, const EdgeData& data) {
  for (auto [one, end] = showing_columns_.equal_range(edge_type); one != end; ++one) {
    value_shown_by(schema_, schema_.columns[one->second]) == EdgeValue::kWeight
        ? store(one->second, data.id, ValueType::kFloat32,
                std::as_bytes(std::span(&data.weight, 1)))
        : store(one->second, data.id, ValueType::kInt64, std::as_bytes(std::span(&data.time, 1)));
  }
}

void RowEditor::erase_removed() {
  if (schema_.columns.empty()) return;
  const std::map<int, std::vector<std::uint64_t>> edge_ids = edges_.erased_ids();
  std::map<int, std::vector<std::uint64_t>> vertices;
  for (const Edit& edit : commit_.edits) {
    if (edit.kind == EditKind::kRemoveVertex) vertices[edit.type].push_back(edit.source);
  }
  for (auto& [type, indices] : vertices) std::ranges::sort(indices);
  for (int number = 0; number < std::ssize(schema_.columns); ++number) {
    const Column& column = schema_.columns[number];
    const auto& removed = column.of_edges ? edge_ids : vertices;
    if (const auto rows = removed.find(column.type); rows != removed.end())
      erase_rows(updates_of(number), rows->second, RowFormat(column).stored_bytes());
  }
}

}  // namespace edgeloam::storage
