// Arrays of Arrow's C data interface as cells. Numbers are not copied.
#pragma once

#include <edgeloam/arrow.h>

#include "storage/import/table/cells.h"

namespace edgeloam::storage {

/// Empty for a type that can be read, and else what it is, such as "a struct".
std::string_view unreadable_type(const ArrowSchema& type);

/// Requires a readable type. `owner` keeps the array alive. `list_width` is 0 until the column's
/// first list has set it, and one of another length is a fault.
Cells cells_of(const ArrowSchema& type, const ArrowArray& array, std::size_t first,
               std::size_t count, const std::shared_ptr<const void>& owner,
               std::size_t& list_width);

}  // namespace edgeloam::storage
