#pragma once

#include <edgeloam/arrays.h>
#include <edgeloam/import_options.h>

#include <string>

#include "storage/import/columns/column_target.h"
#include "storage/import/columns/spooled_columns.h"
#include "storage/store/writer.h"

namespace edgeloam::storage {

/// `array` is a name in an .npz; without one, the column's name or else its only array serves.
Column add_column(const ColumnTarget& target, const std::string& name, const Path& file,
                  const ColumnOptions& options, const std::string& array = {});

/// Of the options, it reads only whose the rows are.
Column add_array_column(const ColumnTarget& target, const ArrayColumn& rows,
                        const ColumnOptions& options);

/// A column with too few rows has no values in the rest.
std::vector<Column> add_spooled_columns(const ColumnTarget& target, const SpooledColumns& columns);

/// Has `add` put columns into the store, or replace those of the same shapes, all or nothing.
std::vector<Column> import_columns(
    Writer& writer, const std::function<std::vector<Column>(const ColumnTarget&)>& add,
    const ColumnOptions& options);

}  // namespace edgeloam::storage
