// Which columns of the store a table's columns make, and of which types.
#pragma once

#include <edgeloam/schema_change.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "storage/import/table/staged_table.h"
#include "storage/import/table/typer.h"

namespace edgeloam::storage {

/// A column of the store, and the table's columns that it is made of.
struct Feature {
  bool is_in(const StagedTable& table, const StagedTable::Chunk& chunk) const {
    return std::ranges::any_of(fields, [&](std::size_t field) { return table.has(chunk, field); });
  }

  Column column{};
  std::vector<std::size_t> fields{};
  std::optional<std::string> mask_of{};  ///< The word for which it is true.
};

struct FeatureSource {
  const StagedTable& table;
  const Typer& typer;
  NoticeHandler on_notice;
  std::set<std::string> splits{};  ///< Those that the store has masks for.
};

/// `owner` says whose the columns are. A column that the schema has already keeps its name, and one
/// with no value is left out unless it is such a column.
std::vector<Feature> plan_features(const FeatureSource& source, const Column& owner,
                                   const Schema& schema);
/// All of the table's columns as the one that `named` is.
Feature plan_one_feature(const FeatureSource& source, const Column& named, const ColumnType& asked);
/// The change, if any, after which the schema can hold the feature's values as they are. Throws
/// kBadInput where its column is of another kind.
std::optional<SchemaChange> room_for(const FeatureSource& source, const Feature& feature,
                                     const Schema& schema);

/// Null where the schema lacks it.
const Column* column_like(const Schema& schema, const Column& column);
/// What an array of that name holds for a missing row: for labels, no class.
Missing missing_of_array(const Column& column);
/// Such as "a category", or "16 float32".
std::string describe_values(const Column& column);

}  // namespace edgeloam::storage
