// Work that reads every byte of a store.
#pragma once

#include <edgeloam/types.h>

#include <string>
#include <vector>

#include "storage/base/budget.h"
#include "storage/io/file.h"

namespace edgeloam::storage {

/// A line for each damaged file. The live catalog is left out while a writer has it.
std::vector<std::string> verify_store(const Path& store, const Budget& budget,
                                      const ProgressHandler& on_progress);

/// Makes a new store, all in one folder, of the latest published snapshot. It checks each page that
/// it copies.
void back_up_store(const Path& store, const Path& destination, const Budget& budget,
                   const ProgressHandler& on_progress);

}  // namespace edgeloam::storage
