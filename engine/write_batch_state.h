#pragma once

#include <edgeloam/write_batch.h>

#include "storage/delta/edit_request.h"

namespace edgeloam {

struct WriteBatch::State {
  storage::EditRequest request;
};

}  // namespace edgeloam
