#pragma once

#include <edgeloam/import_options.h>

#include <cstdint>
#include <span>

#include "storage/base/progress_meter.h"
#include "storage/catalog/catalog.h"
#include "storage/import/parse/parsed_input.h"

namespace edgeloam::storage {

/// Sorts one type's numbered edges into sealed partitions, in both directions, and enters them in
/// `contents`. The files depend on the edges and the options alone, not on the limits. Progress is
/// in edges.
void build_partitions(const ParsedInput& input, int type, const ImportOptions& options,
                      const Location& store, CatalogContents& contents, ProgressMeter& progress);

}  // namespace edgeloam::storage
