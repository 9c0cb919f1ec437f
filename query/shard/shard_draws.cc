#include "query/shard/shard_draws.h"

namespace edgeloam::query {

ShardDraws::ShardDraws(const Owners& owners, HotCopies& hot, const DrawOrder& order,
                       std::size_t lists, const std::function<ListKey(std::size_t)>& key_of)
    : owners_(owners),
      hot_(hot),
      route_(order.route),
      direction_(order.job.options().direction),
      copies_(hot.lists(owners, route_, direction_)),
      groups_(lists),
      replies_(owners.shard().count),
      answers_(replies_.size() + 1),
      cursors_(replies_.size() + 2) {
  const storage::Shard shard = owners.shard();
  const bool has_seeds = order.job.options().disjoint;
  std::vector<std::vector<Vertex>> vertices(shard.count + 2);
  std::vector<std::vector<std::uint32_t>> seeds(vertices.size());
  for (std::size_t i = 0; i < lists; ++i) {
    const auto [vertex, seed] = key_of(i);
    std::uint32_t group = shard.owner_of(vertex);
    if (copies_) group += (shard.count - group) * (copies_->has(group, vertex) ? 1 : 0);
    if (vertex == storage::kNoVertex || order.selection.fanout == 0) group = shard.count + 1;
    groups_[i] = static_cast<std::uint16_t>(group);
    vertices[group].push_back(vertex);
    if (has_seeds) seeds[group].push_back(seed);
  }
  for (std::uint32_t group = 0; group <= shard.count; ++group) {
    if (vertices[group].empty()) continue;
    Packer request = group < shard.count ? owners.request(Ask::kDraws) : Packer();
    pack_draw_request(order, vertices[group], seeds[group], request);
    if (group < shard.count) {
      replies_[group] = owners.ask(group, request);
    } else {
      request_for_copies_ = request.message();
    }
  }
}

void ShardDraws::draw_own() {
  const std::uint32_t own = owners_.shard().index;
  if (auto reply = std::exchange(replies_[own], {})) answers_[own] = reply->wait();
  if (request_for_copies_.bytes.empty()) return;
  answers_.back() = answer_draws(owners_.graph, Unpacker(request_for_copies_), owners_.runtime,
                                 owners_.peers, copies_.get());
}

void ShardDraws::hold(const Wake& wake) {
  for (auto& reply : replies_) {
    if (reply) reply->hold(wake);
  }
}

std::uint64_t ShardDraws::wait() {
  std::uint64_t bytes = 0;
  for (std::size_t rank = 0; rank < replies_.size(); ++rank) {
    if (auto& reply = replies_[rank]) bytes += (answers_[rank] = reply->wait()).bytes.size();
  }
  hot_.missed_lists(route_, direction_, bytes);
  std::uint64_t draws = 0;
  for (std::size_t group = 0; group < answers_.size(); ++group) {
    Unpacker answer(answers_[group]);
    if (answer.ended()) continue;
    const auto counts = answer.all<std::uint32_t>();
    const auto neighbors = answer.all<Vertex>();
    const auto ids = answer.all<EdgeId>();
    cursors_[group] = {counts.data(), neighbors.data(), ids.empty() ? nullptr : ids.data(), 1};
    draws += neighbors.size();
  }
  return draws;
}

}  // namespace edgeloam::query
