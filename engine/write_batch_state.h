#pragma once

#include <edgeloam/write_batch.h>

#include "storage/delta/commit.h"

namespace edgeloam {

struct WriteBatch::State {
  storage::EditRequest request;
};

}  // namespace edgeloam
