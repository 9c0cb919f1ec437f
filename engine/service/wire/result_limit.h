#pragma once

#include <edgeloam/sample.h>

#include <algorithm>
#include <cstdint>
#include <span>

#include "storage/base/fail.h"

namespace edgeloam::service {

/// Throws kTooLarge where a result would be past the server's limit.
inline void require_result_within(std::uint64_t max_bytes, double bytes) {
  if (bytes <= static_cast<double>(max_bytes)) return;
  fail(ErrorCode::kTooLarge, "the result takes at least {}: ask for less at a time",
       format_bytes(static_cast<std::uint64_t>(std::min(bytes, 0x1p62))));
}

/// The same before rows are packed, since that copy is outside the memory budget.
inline void require_rows_within(std::uint64_t max_bytes, std::span<const Rows> columns) {
  double bytes = 0;
  for (const Rows& rows : columns) bytes += static_cast<double>(rows.bytes.size());
  require_result_within(max_bytes, bytes);
}

}  // namespace edgeloam::service
