#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace edgeloam::storage {

/// Appends the value in one row of an array as CSV. The array must outlive it.
using CellWriter = std::function<void(std::int64_t row, std::string& text)>;

/// Empty for a type that can be no id, weight, time or feature. A list gives `list_width` cells.
CellWriter cell_writer(const arrow::Array& array, std::int64_t list_width);

/// The length of the array's first list of numbers; 0 if it holds none.
std::int64_t list_width_of(const arrow::Array& array);

void append_text_cell(std::string_view cell, std::string& text);

}  // namespace edgeloam::storage
