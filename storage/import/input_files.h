#pragma once

#include <edgeloam/import_options.h>

#include <span>

#include "storage/base/budget.h"
#include "storage/import/parse/parsed_input.h"

namespace edgeloam::storage {

/// The first step of an import or an append: checks the options, and reads each file in its format.
void read_input_files(std::span<const EdgeFile> files, const ImportOptions& options,
                      const Budget& budget, ParsedInput& input);

}  // namespace edgeloam::storage
