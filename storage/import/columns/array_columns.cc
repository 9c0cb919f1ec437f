// Columns from arrays that need no parsing.
#include <algorithm>

#include "storage/base/fail.h"
#include "storage/graph/schema.h"
#include "storage/import/columns/column_import.h"
#include "storage/import/columns/feature_plan.h"
#include "storage/runtime/progress_meter.h"

namespace edgeloam::storage {
namespace {

struct ArrayRows {
  std::uint64_t bytes;
  bool may_be_fewer;
  /// Valid until the next call.
  std::function<std::span<const std::byte>(std::uint64_t offset, std::size_t count)> read;
};

Column add_rows(const ColumnTarget& target, const ArrayColumn& form, const ColumnOptions& options,
                const ArrayRows& rows) {
  Column column{.name = form.name,
                .value_type = options.stored_as ? ValueType::kFloat32 : form.value_type,
                .width = width_of(form.shape),
                .of_edges = options.of_edges,
                .type = (options.of_edges ? find_edge_type : find_vertex_type)(
                    target.graph.schema(), options.type),
                .shape = form.shape,
                .is_boolean = form.is_boolean && !options.stored_as,
                .stored_as = options.stored_as};
  column.missing = missing_of_array(column);
  ColumnWriter table = target.start(column);
  const std::uint64_t needed = target.graph.row_count(column);
  const std::size_t row_bytes = column.width * size_of(form.value_type);
  if (rows.may_be_fewer ? rows.bytes > needed * row_bytes : rows.bytes != needed * row_bytes) {
    fail(ErrorCode::kBadInput, "the column {} has {} rows, and needs one for each of the {} {}",
         quote(form.name), static_cast<double>(rows.bytes) / static_cast<double>(row_bytes), needed,
         column.of_edges ? "edge ids" : "vertices");
  }
  const std::uint64_t given = rows.bytes / row_bytes;
  ProgressMeter progress(target.on_progress, "writing a column", given);
  const std::size_t step = (std::size_t{2} << 20) / column.row_bytes() + 1;
  for (std::uint64_t first = 0; first < given; first += step) {
    const std::uint64_t count = std::min(step, given - first);
    try {
      table.append(rows.read(first * row_bytes, count * row_bytes), form.value_type);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kInvalidArgument) throw;
      fail(ErrorCode::kBadInput, "the column {}: {}", quote(form.name), error.what());
    }
    progress.advance(count);
  }
  table.pass_to(needed);
  table.finish();
  return column;
}

}  // namespace

Column add_array_column(const ColumnTarget& target, const ArrayColumn& rows,
                        const ColumnOptions& options) {
  return add_rows(target, rows, options,
                  {.bytes = rows.bytes.size(),
                   .may_be_fewer = false,
                   .read = [&](std::uint64_t offset, std::size_t count) {
                     return rows.bytes.subspan(offset, count);
                   }});
}

std::vector<Column> add_spooled_columns(const ColumnTarget& target, const SpooledColumns& columns) {
  std::vector<Column> added;
  std::vector<std::byte> buffer;
  for (const SpooledColumns::Spooled& one : columns.all()) {
    const auto read = [&](std::uint64_t offset, std::size_t count) {
      buffer.resize(count);
      one.file.read(offset, std::span(buffer));
      return std::span<const std::byte>(buffer);
    };
    const Column column = add_rows(target, one.form, one.options,
                                   {.bytes = one.bytes, .may_be_fewer = true, .read = read});
    if (column_like({.columns = added}, column) != nullptr)
      fail(ErrorCode::kInvalidArgument, "the column {} is given under two spellings of its type",
           quote(column.name));
    added.push_back(column);
  }
  return added;
}

}  // namespace edgeloam::storage
