#include "storage/import/partition_plan.h"

#include <algorithm>
#include <numeric>

#include "storage/base/arithmetic.h"
#include "storage/format/page.h"

namespace edgeloam::storage {

std::vector<std::size_t> cut_by_size(std::span<const std::uint64_t> granules,
                                     std::uint64_t partition_bytes) {
  std::vector<std::size_t> ends;
  std::uint64_t filled = 0;
  for (std::size_t granule = 0; granule < granules.size(); ++granule) {
    if (granule > 0 && filled + granules[granule] > partition_bytes) {
      ends.push_back(granule);
      filled = 0;
    }
    filled += granules[granule];
  }
  ends.push_back(granules.size());
  return ends;
}

std::vector<std::size_t> cut_for_drives(std::span<const std::uint64_t> granules,
                                        std::uint64_t partition_bytes, std::size_t drives) {
  std::uint64_t left = std::accumulate(granules.begin(), granules.end(), std::uint64_t{0});
  // Whole rounds of the drives, unless that makes partitions of less than a page.
  const std::uint64_t wanted = round_up(divide_up(left, partition_bytes), drives);
  const std::size_t count =
      std::clamp<std::uint64_t>(std::min(wanted, left / kPageBytes), 1, granules.size());

  std::vector<std::uint64_t> loads(drives);
  std::vector<std::size_t> ends;
  std::size_t granule = 0;
  for (std::size_t turn = 0; turn + 1 < count; ++turn) {
    // It aims at a level for the drives that still have a turn, which makes up for earlier hubs.
    const std::size_t turns_left = count - turn;
    const std::size_t open_drives = std::min(turns_left, drives);
    std::uint64_t level = left;
    for (std::size_t next = 0; next < open_drives; ++next) level += loads[(turn + next) % drives];
    level /= open_drives;
    std::uint64_t& load = loads[turn % drives];
    const std::uint64_t aim = (level - std::min(level, load)) / divide_up(turns_left, drives);

    std::uint64_t filled = granules[granule++];
    while (granule + turns_left <= granules.size() && filled + granules[granule] / 2 <= aim)
      filled += granules[granule++];
    load += filled;
    left -= filled;
    ends.push_back(granule);
  }
  ends.push_back(granules.size());
  return ends;
}

}  // namespace edgeloam::storage
