#include "storage/delta/finer_times.h"

#include <algorithm>
#include <map>

#include "storage/graph/time_unit.h"

namespace edgeloam::storage {

bool may_have_fractions(const EditRequest& request) {
  return std::ranges::any_of(request.values,
                             [](const auto& one) { return one.time && one.time->digits > 0; }) ||
         std::ranges::any_of(request.rows, [](const EditRequest::Row& row) {
           return row.form == ValueForm::kInstant || row.form == ValueForm::kCell;
         });
}

SchemaChange raise_time_digits(const Schema& schema, int digits) {
  return {.action = SchemaAction::kConvert,
          .part = SchemaPart::kTimeUnit,
          .name = std::string(choice_of(schema.time_unit).names[0]),
          .time_digits = digits};
}

SchemaChange conversion_of(const Schema& schema, const Column& column) {
  return {.action = SchemaAction::kConvert,
          .name = column.name,
          .type = column_type_name(schema, column)};
}

std::vector<EditRequest::Alteration> room_for_times(const EditRequest& request,
                                                    const Schema& schema) {
  std::vector<EditRequest::Alteration> changes;
  int digits = 0;
  for (std::size_t i = 0; i < request.values.size(); ++i) {
    const std::optional<DecimalTime>& time = request.values[i].time;
    const auto number = time ? in_unit(time->trimmed(), schema.time_unit) : std::nullopt;
    if (number && number->digits > schema.time_digits &&
        request.edits[i].kind != EditKind::kRemoveOlderEdges)
      digits = std::max(digits, kept_digits(*number, schema.time_unit));
  }
  if (digits > schema.time_digits && schema.time_unit != TimeUnit::kUnknown)
    changes.push_back({raise_time_digits(schema, digits)});

  std::map<std::string_view, int> by_column;
  for (const Column& column : schema.columns) {
    if (column.kind == ColumnKind::kTime) by_column[column.name] = 0;
  }
  for (const EditRequest::Row& row : request.rows) {
    const auto most = by_column.find(row.column);
    if (const auto time = most != by_column.end() ? row.time() : std::nullopt)
      most->second = std::max(most->second, time->trimmed().digits);
  }
  for (const Column& column : schema.columns) {
    if (column.kind != ColumnKind::kTime || by_column[column.name] <= column.time_digits) continue;
    changes.push_back({conversion_of(schema, column)});
    changes.back().change.time_digits =
        kept_digits({.value = 1, .digits = by_column[column.name]}, TimeUnit::kSeconds);
  }
  return changes;
}

}  // namespace edgeloam::storage
