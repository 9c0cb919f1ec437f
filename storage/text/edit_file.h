#pragma once

#include "storage/delta/edit_request.h"
#include "storage/io/file.h"

namespace edgeloam::storage {

/// Reads the lines that WriteBatch::from_file() describes.
EditRequest read_edit_file(const Path& file);

}  // namespace edgeloam::storage
