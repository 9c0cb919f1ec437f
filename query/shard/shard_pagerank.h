// PageRank on shards. Each rank updates the vertices that it owns, whose out-degrees and in-lists
// it has, and then all swap their shares. Sums are integers, so the bits are those of one store.
#pragma once

#include "query/pagerank/last_ranks.h"
#include "query/shard/peers.h"
#include "query/shard/shard_places.h"
#include "query/traverse/core_tiles.h"

namespace edgeloam::query {

/// One rank's part in a run.
struct ShardRun {
  const storage::Graph& graph;
  const RankJob& job;
  const Runtime& runtime;
  const Peers& peers;
  Collective& ranks;
  ShardPlaces places;
  /// By index, and empty unless the run starts from given ranks.
  std::vector<std::uint64_t> first_units{};
};

/// Each rank's ranks by place, as the job's words.
using RankParts = std::vector<Message>;

/// What a snapshot's runs on the CPU keep from one call to the next. Safe from many threads.
struct KeptShardTiles {
  struct Layout;

  void release(unsigned /*part*/) {
    const std::scoped_lock lock(mutex);
    layout.reset();
  }

  std::mutex mutex;
  std::shared_ptr<const Layout> layout;
};

/// It concludes the result.
RankParts rank_shard_on_cpu(const ShardRun& run, const std::shared_ptr<KeptShardTiles>& kept,
                            PageRankResult& result);

/// Sets the run's first units, where all ranks have such.
void start_alike(ShardRun& run, const LastRanks& last);
std::vector<double> scores_of_parts(const ShardRun& run, const RankParts& parts);

}  // namespace edgeloam::query
