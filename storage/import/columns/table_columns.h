// Writes the rows of staged tables into columns.
#pragma once

#include "storage/import/columns/feature_plan.h"
#include "storage/import/columns/row_places.h"

namespace edgeloam::storage {

/// Puts each row at its place, and finishes the writer. A category's new words get the next codes,
/// in sorted order.
void write_feature(const ColumnTarget& target, const StagedTable& table, const Feature& feature,
                   const RowPlaces& places, ColumnWriter writer);

/// Puts the last chunk's rows of numbers at the places that they have in the table.
void write_last_chunk(const ColumnTarget& target, const StagedTable& table, const Feature& feature,
                      ColumnWriter& writer);

}  // namespace edgeloam::storage
