#pragma once

#include <edgeloam/arrays.h>

#include "storage/import/columns/column_target.h"
#include "storage/import/parse/parsed_input.h"

namespace edgeloam::storage {

/// The first step of an import from the caller's memory, which must outlive the import.
void read_array_graph(const ArrayGraph& graph, const ImportOptions& options, ParsedInput& input);

/// Of the options, it reads only whose the rows are.
Column add_array_column(const ColumnTarget& target, const ArrayColumn& rows,
                        const ColumnOptions& options);

}  // namespace edgeloam::storage
