#pragma once

#include <edgeloam/arrays.h>
#include <edgeloam/import_options.h>

#include <optional>
#include <span>

#include "storage/import/parse/parsed_input.h"
#include "storage/io/file.h"
#include "storage/store/writer.h"

namespace edgeloam::storage {

/// Parses the files, numbers their ids, sorts the edges into partitions, and publishes the store.
/// `limits` replace those that follow from the budget. With `ranks`, all of them read the same
/// input, and each builds its own shard.
ImportSummary import_store(const Path& folder, std::span<const EdgeFile> files,
                           const ImportOptions& options, std::optional<ImportLimits> limits = {},
                           Collective* ranks = nullptr);
ImportSummary import_array_graph(const Path& folder, const ArrayGraph& graph,
                                 const ImportOptions& options, Collective* ranks = nullptr);

/// A store with no vertices.
void create_store(const Path& folder, const Schema& schema, std::span<const Path> folders);

/// Adds the files' vertices and edges to a store all or none. The summary counts what is new.
ImportSummary append_to_store(Writer& writer, std::span<const EdgeFile> files,
                              const ImportOptions& options, std::string_view request_id);

/// Reads the files, for a new store or for that one, and says what would become of each column.
std::vector<ColumnUse> preview_input(std::span<const EdgeFile> files, const ImportOptions& options,
                                     const Path& store);

}  // namespace edgeloam::storage
