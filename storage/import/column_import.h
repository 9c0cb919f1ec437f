#pragma once

#include <edgeloam/import_options.h>

#include <string>

#include "storage/base/budget.h"
#include "storage/store/writer.h"

namespace edgeloam::storage {

/// Adds a column to the store from a file, or replaces one of the same shape, all or nothing.
Column import_column(Writer& writer, const std::string& name, const Path& file,
                     const ColumnOptions& options, const Budget& budget);

}  // namespace edgeloam::storage
