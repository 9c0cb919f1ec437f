#include "query/sample/batch_limit.h"

#include <algorithm>

#include "query/sample/relabeler.h"
#include "storage/base/fail.h"

namespace edgeloam::query {

void check_batch_size(BatchSize size, std::int64_t max_edges) {
  if (max_edges != 0 && size.edges > static_cast<double>(max_edges)) {
    fail(ErrorCode::kTooLarge,
         "one batch needs at least {:.0f} edges, and the limit is {}: lower the fan-outs or the "
         "batch size",
         size.edges, max_edges);
  }
  if (std::max(size.rows, size.edges) > Relabeler::kMaxRows / 2.0) {
    fail(ErrorCode::kOutOfMemory,
         "one batch needs at least {:.0f} edges or vertices, and may have {}: lower the fan-outs "
         "or the batch size",
         std::max(size.rows, size.edges), Relabeler::kMaxRows / 2);
  }
}

void BatchLimit::check(BatchSize size) const {
  check_batch_size(size, max_edges);
  if (cost(size) > bytes) throw Outgrown{size};
}

}  // namespace edgeloam::query
