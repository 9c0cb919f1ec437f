#include "query/sample/batch_seeds.h"

#include <algorithm>
#include <unordered_map>

namespace edgeloam::query {
namespace {

using storage::kNoVertex;

// Draws the targets of one link's negatives.
class NegativeDrawer {
 public:
  NegativeDrawer(const storage::Graph& graph, int type, Vertex source, Vertex target,
                 const storage::LiveList& list)
      : edges_(graph.edges(type)),
        targets_(graph.vertices(edges_.target_type)),
        itself_(edges_.source_type == edges_.target_type ? source : kNoVertex),
        target_(target),
        list_(list) {}

  // kNoVertex if there is none.
  Vertex draw(Draws& draws) {
    constexpr int kMostTries = 32;
    for (int attempt = 0; !listed_ && attempt < kMostTries; ++attempt) {
      const Vertex vertex = draws.below(targets_.index_count);
      if (is_free(vertex) && !list_.contains(vertex, edges_.columns.times)) return vertex;
    }
    if (!listed_) list_all();
    return all_.empty() ? kNoVertex : all_[draws.below(static_cast<std::uint32_t>(all_.size()))];
  }

 private:
  bool is_free(Vertex vertex) const {
    return vertex != itself_ && vertex != target_ && !targets_.is_removed(vertex);
  }

  // So many tries fail only for a source that has an edge to nearly every vertex.
  void list_all() {
    std::vector<bool> linked(targets_.index_count);
    list_.for_each_neighbor([&](Vertex vertex) { linked[vertex] = true; });
    for (Vertex vertex = 0; vertex < targets_.index_count; ++vertex) {
      if (!linked[vertex] && is_free(vertex)) all_.push_back(vertex);
    }
    listed_ = true;
  }

  const storage::EdgeSet& edges_;
  const storage::VertexSet& targets_;
  Vertex itself_;
  Vertex target_;
  const storage::LiveList& list_;
  std::vector<Vertex> all_;
  bool listed_ = false;
};

std::vector<Vertex> draw_negatives(const SampleJob& job, std::size_t batch,
                                   std::span<const std::int64_t> positions, ListScanner& scanner) {
  const int type = job.links()->edge_type;
  const std::size_t each = job.links()->negatives;
  std::vector<Vertex> negatives(positions.size() * each);
  if (each == 0) return negatives;
  std::vector<Vertex> sources;
  for (const std::int64_t position : positions) sources.push_back(job.seeds()[position]);
  const StreamKey key =
      job.rule().stream_key(Purpose::kNegatives, job.batch_number(batch), 0, type);
  scanner.scan(job.graph().edges(type).adjacency(Direction::kOut), storage::EdgeArrays::kNeighbors,
               sources, [&](std::size_t link, const storage::LiveList& list) {
                 NegativeDrawer drawer(job.graph(), type, sources[link],
                                       job.targets()[positions[link]], list);
                 Draws draws(key, sources[link], static_cast<std::uint32_t>(link));
                 for (std::size_t i = 0; i < each; ++i)
                   negatives[link * each + i] = drawer.draw(draws);
               });
  return negatives;
}

std::vector<Exclusion> exclusions_of(const SampleJob& job, std::span<const std::int64_t> positions,
                                     bool forward, bool reverse) {
  const bool out = job.options().direction == Direction::kOut;
  std::vector<Exclusion> excluded;
  for (const std::int64_t position : positions) {
    if (out ? forward : reverse)
      excluded.emplace_back(job.seeds()[position], job.targets()[position]);
    if (out ? reverse : forward)
      excluded.emplace_back(job.targets()[position], job.seeds()[position]);
  }
  std::ranges::sort(excluded);
  return excluded;
}

}  // namespace

BatchSeeds::BatchSeeds(const SampleJob& job, std::size_t batch, ListScanner& scanner)
    : positions(job.positions(batch)) {
  // The ends of links are one seed for each vertex, unless their subgraphs are disjoint.
  const bool merges = job.links() && !job.options().disjoint;
  std::unordered_map<Vertex, std::uint32_t> places;
  const auto add = [&](int type, Vertex index, std::int64_t position) {
    const Vertex vertex = job.rule().type_starts[type] + index;
    const auto place = static_cast<std::uint32_t>(vertices.size());
    if (merges && !places.emplace(vertex, place).second) return places[vertex];
    vertices.push_back(vertex);
    if (!job.times().empty()) times.push_back(job.times()[position]);
    return place;
  };
  for (const std::int64_t position : positions)
    link_sources.push_back(add(job.seed_type(), job.seeds()[position], position));
  if (!job.links()) {
    link_sources = {};
    return;
  }

  const int target_type = job.graph().edges(job.links()->edge_type).target_type;
  for (const std::int64_t position : positions)
    link_targets.push_back(add(target_type, job.targets()[position], position));
  const std::vector<Vertex> negatives = draw_negatives(job, batch, positions, scanner);
  for (std::size_t i = 0; i < negatives.size(); ++i) {
    if (negatives[i] == kNoVertex) continue;
    const std::size_t link = i / job.links()->negatives;
    link_sources.push_back(link_sources[link]);
    link_targets.push_back(add(target_type, negatives[i], positions[link]));
  }
  if (!job.links()->exclude) return;
  const int type = job.links()->edge_type;
  if (job.links_exclude_by_time()) {
    for (Time& time : times) time -= time != INT64_MIN ? 1 : 0;
    return;
  }
  excluded[type] = exclusions_of(job, positions, true, job.seed_type() == target_type);
  if (const auto mirror = mirror_type(job.graph().schema(), type))
    excluded[*mirror] = exclusions_of(job, positions, job.seed_type() == target_type, true);
}

}  // namespace edgeloam::query
