#pragma once

#include "engine/shard/shard_service.h"

namespace edgeloam::detail {

/// One rank's use of the open shards. Its Database and its snapshots share it.
class ShardUse {
 public:
  ShardUse(std::shared_ptr<query::Peers> its_peers, std::shared_ptr<ShardService> its_service,
           Collective& ranks, double its_hot_share)
      : peers(std::move(its_peers)),
        service(std::move(its_service)),
        number(peers->offer(service, ranks)),
        hot_share(its_hot_share) {}
  ShardUse(const ShardUse&) = delete;
  ShardUse& operator=(const ShardUse&) = delete;
  ~ShardUse() { peers->stop_using(number); }

  /// By rank.
  std::vector<Message> ask_all(const Packer& request) const;

  const std::shared_ptr<query::Peers> peers;
  const std::shared_ptr<ShardService> service;
  const std::uint32_t number;
  const double hot_share;
};

/// All shards hold the graph with that key for as long as this lasts.
std::shared_ptr<const GraphBackend> sharded_graph(std::shared_ptr<const ShardUse> use,
                                                  std::string_view key);

[[noreturn]] void fail_on_shards(std::string_view work);
[[noreturn]] void fail_in_forked_rank();

}  // namespace edgeloam::detail
