#pragma once

#include <edgeloam/import_options.h>

#include <vector>

#include "storage/io/file.h"

namespace edgeloam::storage {

/// In sorted order, without hidden files and those that describe the others.
std::vector<Path> list_data_files(const Path& folder);

/// The files of edges that a folder stands for, in sorted order. There is at least one.
std::vector<Path> list_shards(const EdgeFile& folder, const ImportOptions& options);

}  // namespace edgeloam::storage
