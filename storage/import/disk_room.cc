#include <algorithm>

#include "storage/base/fail.h"
#include "storage/import/edge_sort.h"
#include "storage/import/steps.h"

namespace edgeloam::storage {

void require_disk_room(const Location& store, std::uint64_t edges, const ParsedInput& input,
                       const ImportOptions& options) {
  const auto require = [&](const Location& folder, std::uint64_t bytes) {
    const std::uint64_t available = free_bytes(folder);
    if (bytes <= available) return;
    fail(ErrorCode::kIo,
         "importing {} edges or more needs at least {} on the drive of {}, which has {} free",
         edges, format_bytes(bytes), folder.string(), format_bytes(available));
  };
  const std::vector<EdgeType>& types = input.schema.edge_types;
  const auto all = [&](bool EdgeType::* has) {
    return !types.empty() && std::ranges::all_of(types, has);
  };
  const EdgeColumns columns{.weights = all(&EdgeType::has_weights),
                            .times = all(&EdgeType::has_times),
                            .id_bytes = all(&EdgeType::has_ids) ? EdgeColumns::id_bytes_for(0) : 0};
  constexpr std::uint64_t kMostCounted = std::uint64_t{1} << 54;
  const std::uint64_t counted = std::min(edges, kMostCounted) / input.stripes.count;
  const std::uint64_t column_bytes = input.column_bytes / input.stripes.count;
  // How many edges stay after deduplication shows only once they are sorted.
  const std::uint64_t sealed = options.dedup ? 0 : 2 * columns.partition_bytes(0, counted);
  // Each type is sorted by itself, so one of several may well fit in memory.
  const std::uint64_t to_sort =
      types.size() > 1 ? 0 : counted * (columns.any() ? sizeof(FullEdge) : sizeof(BareEdge));
  const std::uint64_t scratch = to_sort > input.limits().sort_bytes ? to_sort : 0;
  require(store, options.folders.empty() ? std::max(scratch, column_bytes) + sealed : scratch);
  for (const Path& folder : options.folders)
    require(folder, (sealed + column_bytes) / options.folders.size());
}

}  // namespace edgeloam::storage
