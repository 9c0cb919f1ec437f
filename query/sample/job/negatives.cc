#include "query/sample/job/negatives.h"

#include <algorithm>
#include <cmath>

#include "storage/base/fail.h"
#include "storage/graph/values.h"

namespace edgeloam::query {
namespace {

using storage::kNoVertex;

// Draws the targets of one link's negatives.
class NonEdgeDrawer {
 public:
  NonEdgeDrawer(const storage::Graph& graph, int type, Vertex source, Vertex target,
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

std::vector<Negative> draw_non_edges(const SampleJob& job, StreamKey key,
                                     std::span<const std::int64_t> positions,
                                     storage::ListScanner& scanner) {
  const int type = job.links()->edge_type;
  const auto each = static_cast<std::size_t>(job.links()->negatives);
  std::vector<Negative> negatives(positions.size() * each);
  std::vector<Vertex> sources;
  for (const std::int64_t position : positions) sources.push_back(job.seeds()[position]);
  scanner.scan(job.graph().edges(type).adjacency(Direction::kOut), storage::EdgeArrays::kNeighbors,
               sources, [&](std::size_t link, const storage::LiveList& list) {
                 NonEdgeDrawer sampler(job.graph(), type, sources[link],
                                       job.targets()[positions[link]], list);
                 Draws draws(key, sources[link], static_cast<std::uint32_t>(link));
                 for (std::size_t i = 0; i < each; ++i)
                   negatives[link * each + i] = {link, kNoVertex, sampler.draw(draws)};
               });
  std::erase_if(negatives, [](const Negative& pair) { return pair.target == kNoVertex; });
  return negatives;
}

// Draws any vertex of one type that exists at a link's time.
class AnyVertexDrawer {
 public:
  AnyVertexDrawer(const SampleJob& job, int type, std::span<const double> weight_sums)
      : job_(job),
        vertices_(job.graph().vertices(type)),
        weight_sums_(weight_sums),
        time_column_(job.times().empty() ? std::nullopt : job.rule().time_columns[type]) {}

  // Where nearly none does, the link's own end serves, which cannot give the future away.
  Vertex draw(Draws& draws, std::int64_t position, Vertex own_end) const {
    constexpr int kMostTries = 1024;
    for (int attempt = 0; attempt < kMostTries; ++attempt) {
      const Vertex vertex =
          weight_sums_.empty() ? draws.below(vertices_.index_count) : by_weight(draws);
      if (!vertices_.is_removed(vertex) && is_in_time(vertex, position)) return vertex;
    }
    return own_end;
  }

 private:
  Vertex by_weight(Draws& draws) const {
    constexpr std::uint32_t kHalf = 1 << 26;
    const double high = draws.below(kHalf);
    const double share = (high * kHalf + draws.below(kHalf)) / kHalf / kHalf;
    return static_cast<Vertex>(std::ranges::upper_bound(weight_sums_, share * weight_sums_.back()) -
                               weight_sums_.begin());
  }

  bool is_in_time(Vertex vertex, std::int64_t position) const {
    if (!time_column_) return true;
    if (!job_.graph().table(*time_column_).is_set(vertex)) return false;
    const Schema& schema = job_.graph().schema();
    const storage::Number time = storage::load_value(schema.columns[*time_column_].value_type,
                                                     job_.graph().table(*time_column_).row(vertex));
    return time <=
           VertexClock(schema, schema.columns[*time_column_]).limit_for(job_.times()[position]);
  }

  const SampleJob& job_;
  const storage::VertexSet& vertices_;
  std::span<const double> weight_sums_;
  std::optional<int> time_column_;
};

}  // namespace

std::vector<Negative> draw_negatives(const SampleJob& job, std::size_t batch,
                                     std::span<const std::int64_t> positions,
                                     storage::ListScanner& scanner) {
  const SampleJob::LinkRule& rule = *job.links();
  if (rule.negatives == 0) return {};
  const StreamKey key =
      job.rule().stream_key(Purpose::kNegatives, job.batch_number(batch), 0, rule.edge_type);
  if (rule.reads_lists()) return draw_non_edges(job, key, positions, scanner);

  const AnyVertexDrawer sources(job, job.seed_type(), rule.source_weight_sums);
  const AnyVertexDrawer targets(job, job.graph().edges(rule.edge_type).target_type,
                                rule.target_weight_sums);
  const bool pairs = rule.negative_kind == NegativeKind::kAnyPair;
  std::vector<Negative> negatives(
      static_cast<std::size_t>(std::ceil(static_cast<double>(positions.size()) * rule.negatives)));
  Draws draws(key, 0);
  for (std::size_t i = 0; i < negatives.size(); ++i) {
    const std::size_t link =
        pairs ? i % positions.size() : i / static_cast<std::size_t>(rule.negatives);
    const std::int64_t position = positions[link];
    negatives[i] = {
        .link = link,
        .source = pairs ? sources.draw(draws, position, job.seeds()[position]) : kNoVertex,
        .target = targets.draw(draws, position, job.targets()[position])};
  }
  return negatives;
}

std::vector<double> negative_weight_sums(std::vector<double> weights,
                                         const storage::VertexSet& vertices) {
  if (weights.empty()) return weights;
  if (weights.size() != vertices.index_count) {
    fail(ErrorCode::kInvalidArgument, "there are {} weights for negatives, and {} vertices",
         weights.size(), vertices.index_count);
  }
  double sum = 0;
  for (Vertex vertex = 0; vertex < weights.size(); ++vertex) {
    if (const std::string_view fault = storage::weight_fault(weights[vertex]); !fault.empty()) {
      fail(ErrorCode::kInvalidArgument, "the weight {} of the vertex {} as a negative {}",
           weights[vertex], vertex, fault);
    }
    weights[vertex] = sum += vertices.is_removed(vertex) ? 0 : weights[vertex];
  }
  if (!std::isnormal(sum)) fail(ErrorCode::kInvalidArgument, "the weights for negatives are all 0");
  return weights;
}

}  // namespace edgeloam::query
