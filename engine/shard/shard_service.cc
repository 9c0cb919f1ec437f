#include "engine/shard/shard_service.h"

#include "query/shard/answers.h"
#include "storage/catalog/undecided.h"
#include "storage/graph/schema.h"
#include "storage/history/past.h"

namespace edgeloam::detail {

using query::Ask;

ShardService::ShardService(const query::Peers& peers, LocalStore& store)
    : peers_(peers), executor_(store.executor()), folder_(store.location()), store_(&store) {}

void ShardService::drop_store() {
  const std::scoped_lock lock(store_mutex_);
  store_ = nullptr;
}

Message ShardService::answer(const Message& request) {
  Unpacker from(request);
  const auto what = from.get<Ask>();
  if (what == Ask::kStanding) return pack_standing(standing());
  const auto digest = from.get<std::uint64_t>();
  if (what == Ask::kHold) return hold(digest, from.text());
  if (what == Ask::kRelease) return count_holders(digest, -1), Message();
  const auto graph = held(digest);
  return query::Answerer{*graph, runtime(), executor_->row_shelf(), peers_,
                         executor_->points(*graph)}
      .answer(what, from);
}

storage::Standing ShardService::standing() {
  const Blocking waiting;
  const auto lock = lock_unless_cancelled(store_mutex_);
  storage::Standing own{
      .folder = folder_.location().string(), .shard = {}, .key = {}, .key_before = {}};
  if (store_ != nullptr) {
    const std::shared_ptr<const storage::Graph> latest = store_->latest();
    own.shard = latest->shard();
    own.key = latest->key().text();
  } else {
    const storage::StoreState state = storage::state_as_of(folder_, {}, runtime()).state;
    own.shard = storage::shard_of(state.catalog.manifest);
    own.key = storage::key_of(state);
  }
  own.key_before = storage::key_before_undecided(folder_.location());
  return own;
}

std::shared_ptr<const storage::Graph> ShardService::graph_with_key(std::string_view key) {
  const Blocking waiting;
  if (const auto lock = lock_unless_cancelled(store_mutex_); store_ != nullptr) {
    if (auto latest = store_->latest(); latest->key().text() == key) return latest;
  }
  return storage::graph_of(folder_, storage::state_with_key(folder_, key, runtime()), runtime());
}

std::shared_ptr<const storage::Graph> ShardService::held(std::uint64_t digest) {
  const std::scoped_lock lock(mutex_);
  const auto found = held_.find(digest);
  if (found == held_.end() || !found->second.graph)
    fail(ErrorCode::kNotFound, "the snapshot has been let go of");
  return found->second.graph;
}

// Answers with its own number of edges of each type.
Message ShardService::hold(std::uint64_t digest, std::string_view key) {
  count_holders(digest, 1);
  std::unique_lock lock(mutex_);
  std::shared_ptr<const storage::Graph> graph =
      held_.contains(digest) ? held_[digest].graph : nullptr;
  lock.unlock();
  if (!graph) graph = graph_with_key(key);
  lock.lock();
  if (const auto found = held_.find(digest); found != held_.end() && !found->second.graph)
    found->second.graph = graph;
  lock.unlock();

  std::vector<std::int64_t> counts;
  for (const storage::EdgeSet& edges : graph->edge_sets())
    counts.push_back(static_cast<std::int64_t>(edges.edge_count));
  return Packer().put_all(counts).message();
}

void ShardService::count_holders(std::uint64_t digest, int change) {
  Held dropped;  // after the lock
  const std::scoped_lock lock(mutex_);
  held_[digest].holders += change;
  if (held_[digest].holders == 0) dropped = std::move(held_.extract(digest).mapped());
}

Message pack_standing(const storage::Standing& standing) {
  Packer packer;
  packer.put_all(standing.folder).put(standing.shard).put_all(standing.key);
  return packer.put_all(standing.key_before).message();
}

std::vector<storage::Standing> unpack_standings(std::span<const Message> messages) {
  std::vector<storage::Standing> all;
  for (const Message& message : messages) {
    Unpacker from(message);
    all.push_back({std::string(from.text()), from.get<storage::Shard>(), std::string(from.text()),
                   std::string(from.text())});
  }
  return all;
}

}  // namespace edgeloam::detail
