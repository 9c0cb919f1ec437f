#pragma once

#include <edgeloam/arrays.h>
#include <edgeloam/import_options.h>

#include <string>

#include "storage/import/columns/column_target.h"
#include "storage/store/writer.h"

namespace edgeloam::storage {

/// `array` is a name in an .npz; without one, the column's name or else its only array serves.
Column add_column(const ColumnTarget& target, const std::string& name, const Path& file,
                  const ColumnOptions& options, const std::string& array = {});

/// Of the options, it reads only whose the rows are.
Column add_array_column(const ColumnTarget& target, const ArrayColumn& rows,
                        const ColumnOptions& options);

/// Has `add` put a column into the store, or replace one of the same shape, all or nothing.
Column import_column(Writer& writer, const std::function<Column(const ColumnTarget&)>& add,
                     const ColumnOptions& options);

}  // namespace edgeloam::storage
