#include "storage/import/disk_room.h"

#include <algorithm>

#include "storage/base/fail.h"
#include "storage/format/page.h"

namespace edgeloam::storage {

void require_disk_room(const Path& store, std::uint64_t edges, const ImportOptions& options,
                       std::uint64_t sort_bytes) {
  const auto require = [&](const Path& folder, std::uint64_t bytes) {
    const std::uint64_t available = std::filesystem::space(folder).available;
    if (bytes <= available) return;
    fail(ErrorCode::kIo,
         "importing {} edges or more needs at least {} on the drive of {}, which has {} free",
         edges, format_bytes(bytes), folder.string(), format_bytes(available));
  };
  constexpr std::uint64_t kMostCounted = std::uint64_t{1} << 58;
  const std::uint64_t ends = std::min(edges, kMostCounted) * 2 * sizeof(Vertex);
  // How many edges stay after deduplication shows only once they are sorted.
  const std::uint64_t sealed = options.dedup ? 0 : ends * (options.edge_ids ? 2 : 1);
  require(store, (ends > sort_bytes ? ends : 0) + (options.folders.empty() ? sealed : 0));
  for (const Path& folder : options.folders) require(folder, sealed / options.folders.size());
}

}  // namespace edgeloam::storage
