#include "storage/import/columns/spooled_columns.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "storage/base/fail.h"
#include "storage/graph/schema.h"

namespace edgeloam::storage {

SpooledColumns::Spooled::Spooled(ArrayColumn rows, const ColumnOptions& its_options,
                                 const Location& folder)
    : form(std::move(rows)),
      options{.of_edges = its_options.of_edges,
              .type = its_options.type,
              .stored_as = its_options.stored_as},
      file(folder) {
  form.bytes = {};
}

std::size_t SpooledColumns::Spooled::row_bytes() const {
  return width_of(form.shape) * size_of(form.value_type);
}

SpooledColumns::SpooledColumns(const Location& folder) {
  if (!is_folder(folder)) fail(ErrorCode::kNotFound, "{} is no folder", folder.string());
  folder_ = folder.held();
}

void SpooledColumns::append(const ArrayColumn& rows, const ColumnOptions& options) {
  const std::int64_t width = width_of(rows.shape);
  if (width < 1 || rows.bytes.size() % (width * size_of(rows.value_type)) != 0)
    fail(ErrorCode::kInvalidArgument, "the rows of {} are not whole", quote(rows.name));
  const auto known = std::ranges::find_if(columns_, [&](const Spooled& one) {
    return one.form.name == rows.name && one.options.of_edges == options.of_edges &&
           one.options.type == options.type;
  });
  constexpr std::size_t kMostColumns = 512;  // each has an open file
  if (known == columns_.end() && columns_.size() == kMostColumns)
    fail(ErrorCode::kTooLarge, "a batch has at most {} columns", kMostColumns);
  Spooled& column =
      known != columns_.end() ? *known : columns_.emplace_back(rows, options, folder_);
  const ArrayColumn& form = column.form;
  if (std::tie(form.value_type, form.shape, form.is_boolean, column.options.stored_as) !=
      std::tie(rows.value_type, rows.shape, rows.is_boolean, options.stored_as)) {
    fail(ErrorCode::kInvalidArgument,
         "these rows of {} differ in type or shape from its earlier ones, which have {} of {}",
         quote(rows.name), width_of(form.shape), to_string(form.value_type));
  }
  column.file.write(column.bytes, rows.bytes);
  column.bytes += rows.bytes.size();
}

}  // namespace edgeloam::storage
