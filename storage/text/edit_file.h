#pragma once

#include "storage/delta/commit.h"
#include "storage/io/file.h"

namespace edgeloam::storage {

/// Reads lines of "+ SOURCE TARGET", "- SOURCE TARGET", "+v ID" and "-v ID".
EditRequest read_edit_file(const Path& file);

}  // namespace edgeloam::storage
