#include "storage/runtime/collective.h"

#include "storage/base/fail.h"

namespace edgeloam {

void Collective::require_same(std::uint64_t digest, std::string_view what) {
  const std::vector<std::uint64_t> all = values_of_all(digest);
  for (std::size_t rank = 1; rank < all.size(); ++rank)
    if (all[rank] != all[0])
      fail(ErrorCode::kInvalidArgument, "the ranks 0 and {} differ in {}, which all must share",
           rank, what);
}

}  // namespace edgeloam
