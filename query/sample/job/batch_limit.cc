#include "query/sample/job/batch_limit.h"

#include <algorithm>

#include "storage/base/fail.h"

namespace edgeloam::query {

void check_batch_size(BatchSize size, std::int64_t max_edges) {
  if (max_edges != 0 && size.edges > static_cast<double>(max_edges)) {
    fail(ErrorCode::kTooLarge,
         "one batch needs at least {:.0f} edges, and the limit is {}: lower the fan-outs or the "
         "batch size",
         size.edges, max_edges);
  }
  if (std::max(size.rows, size.edges) > kMaxRows / 2.0) {
    fail(ErrorCode::kOutOfMemory,
         "one batch needs at least {:.0f} edges or vertices, and may have {}: lower the fan-outs "
         "or the batch size",
         std::max(size.rows, size.edges), kMaxRows / 2);
  }
}

void BatchLimit::check(BatchSize size) const {
  check_batch_size(size, max_edges);
  const auto bytes = static_cast<std::uint64_t>(other_bytes + cost(size));
  if (memory != nullptr && bytes > memory->bytes() &&
      !memory->try_grow(bytes + static_cast<std::uint64_t>(cost(size) / 8)) &&
      !memory->try_grow(bytes))
    throw BatchOverflow{size};
}

}  // namespace edgeloam::query
