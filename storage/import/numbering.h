#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "storage/base/budget.h"
#include "storage/import/parse/parsed_input.h"

namespace edgeloam::storage {

/// Takes ids in the order of their indices: as integers if all are, and else as text.
struct SortedIdSink {
  std::function<void(std::int64_t)> integer;
  std::function<void(std::string_view)> text;
};

/// Numbers one type's ids in sorted order, and replaces each of its keys in the edges by its index.
/// Requires that the input's last generation has ended.
void number_vertices(ParsedInput& input, int type, const Budget& budget, const SortedIdSink& sink);

}  // namespace edgeloam::storage
