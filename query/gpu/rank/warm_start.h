#pragma once

#include <cstdint>
#include <memory>

#include "query/gpu/rank/rank_inputs.h"

namespace edgeloam::query {

/// The scores of a GPU's last run, for a warm one to start from.
struct LastScores {
  std::vector<Vertex> type_starts;
  DeviceArray<double> scores;
};

/// Null unless the job is warm, and the last run had its settings.
std::shared_ptr<const LastScores> last_scores(PartitionCache& cache, const RankJob& job);
/// Only where that evicts nothing.
void keep_scores(PartitionCache& cache, const RankJob& job, DeviceArray<double> scores);

/// Writes the first ranks by place, from the job's `start` or from `last`, which may be null. False
/// where there are neither.
bool set_warm_start(const RankJob& job, const LastScores* last, const RankInputs& inputs,
                    const std::uint32_t* places, const DeviceArray<std::uint64_t>& ranks);
/// The same from units by index. False where there are none.
bool set_first_units(const std::vector<std::uint64_t>& units, const std::uint32_t* places,
                     const DeviceArray<std::uint64_t>& ranks);

}  // namespace edgeloam::query
