#pragma once

#include "engine/service/wire/edgeloam_types.h"
#include "storage/delta/edit_request.h"

namespace edgeloam::service {

wire::Edits packed_edits(const storage::EditRequest& request);
/// Checks all that a WriteBatch does.
storage::EditRequest unpacked_edits(const wire::Edits& edits);

}  // namespace edgeloam::service
