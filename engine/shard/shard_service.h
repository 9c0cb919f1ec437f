#pragma once

#include <map>

#include "engine/local/local_store.h"
#include "query/shard/owners.h"
#include "storage/shard/agreement.h"

namespace edgeloam::detail {

/// Answers the other ranks for one open shard. It keeps each graph that any rank has a snapshot of,
/// and outlasts this rank's own Database.
class ShardService final : public query::Service {
 public:
  /// The peers must outlive it, and so must the store unless it is dropped first.
  ShardService(const query::Peers& peers, LocalStore& store);

  void drop_store();

  const Runtime& runtime() const override { return executor_->runtime(); }
  const std::shared_ptr<query::Executor>& executor() const { return executor_; }
  Message answer(const Message& request) override;

  storage::Standing standing();
  /// Requires one that this rank holds.
  std::shared_ptr<const storage::Graph> held(std::uint64_t digest);

 private:
  struct Held {
    std::shared_ptr<const storage::Graph> graph;
    int holders = 0;  // a release may overtake a request that nobody waits for
  };

  std::shared_ptr<const storage::Graph> graph_with_key(std::string_view key);
  Message hold(std::uint64_t digest, std::string_view key);
  void count_holders(std::uint64_t digest, int change);

  const query::Peers& peers_;
  const std::shared_ptr<query::Executor> executor_;
  const storage::StoreFolder folder_;
  std::timed_mutex store_mutex_;
  LocalStore* store_;
  std::mutex mutex_;
  std::map<std::uint64_t, Held> held_;
};

Message pack_standing(const storage::Standing& standing);
std::vector<storage::Standing> unpack_standings(std::span<const Message> messages);

}  // namespace edgeloam::detail
