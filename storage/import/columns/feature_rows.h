#pragma once

#include "storage/import/columns/feature_plan.h"

namespace edgeloam::storage {

/// One chunk's rows of a feature, in the type that `column` delivers, or as strings if that has
/// words. Throws kBadInput, naming the place, for a value that does not fit.
Cells feature_rows(const StagedTable& table, const StagedTable::Chunk& chunk,
                   const Feature& feature, const Column& column);

}  // namespace edgeloam::storage
