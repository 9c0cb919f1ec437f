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
    if (!listed_) {
      const Vertex found = try_non_edge(draws, targets_.index_count, [&](Vertex vertex) {
        return is_free(vertex) && !list_.contains(vertex, edges_.columns.times);
      });
      if (found != kNoVertex) return found;
      list_all();
    }
    return all_.empty() ? kNoVertex : all_[draws.below(static_cast<std::uint32_t>(all_.size()))];
  }

 private:
  bool is_free(Vertex vertex) const {
    return vertex != itself_ && vertex != target_ && !targets_.is_removed(vertex);
  }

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

std::vector<Negative> non_edges_of(const SampleJob& job, StreamKey key,
                                   std::span<const std::int64_t> positions,
                                   storage::ListScanner& scanner, const NonEdges& elsewhere) {
  const NonEdgeRule rule{key, job.links()->edge_type,
                         static_cast<std::uint32_t>(job.links()->negatives)};
  std::vector<LinkEnds> links;
  links.reserve(positions.size());
  for (std::uint32_t link = 0; link < positions.size(); ++link)
    links.push_back({link, job.seeds()[positions[link]], job.targets()[positions[link]]});
  std::vector<Negative> negatives;
  negatives.reserve(links.size() * rule.each);
  for (const Vertex target :
       elsewhere ? elsewhere(rule, links) : draw_non_edges(job.graph(), rule, links, scanner)) {
    negatives.push_back({.link = static_cast<std::uint32_t>(negatives.size() / rule.each),
                         .source = kNoVertex,
                         .target = target});
  }
  return negatives;
}

// Draws any vertex of one type that exists at a link's time.
class AnyVertexDrawer {
 public:
  AnyVertexDrawer(const SampleJob& job, int type, std::span<const double> weight_sums)
      : job_(job),
        vertices_(job.graph().vertices(type)),
        any_{.count = vertices_.index_count,
             .weight_sums = weight_sums.empty() ? nullptr : weight_sums.data()} {
    const std::optional<int> column = job.rule().time_columns[type];
    if (!column || job.times().empty()) return;
    const Schema& schema = job.graph().schema();
    times_ = &job.graph().table(*column);
    time_type_ = schema.columns[*column].value_type;
    clock_ = {schema, schema.columns[*column]};
  }

  Vertex draw(Draws& draws, std::int64_t position, Vertex own_end) const {
    const Time limit = times_ != nullptr ? clock_.limit_for(job_.times()[position]) : 0;
    return any_.draw(draws, own_end, [&](Vertex vertex) {
      return !vertices_.is_removed(vertex) &&
             (times_ == nullptr || (times_->is_set(vertex) &&
                                    storage::load_value(time_type_, times_->row(vertex)) <= limit));
    });
  }

 private:
  const SampleJob& job_;
  const storage::VertexSet& vertices_;
  AnyVertex any_;
  const storage::Table* times_ = nullptr;
  ValueType time_type_{};
  VertexClock clock_;
};

}  // namespace

std::vector<Vertex> draw_non_edges(const storage::Graph& graph, NonEdgeRule rule,
                                   std::span<const LinkEnds> links, storage::ListScanner& scanner) {
  std::vector<Vertex> sources(links.size());
  std::ranges::transform(links, sources.begin(), &LinkEnds::source);
  std::vector<Vertex> targets(links.size() * rule.each);
  scanner.scan(
      graph.edges(rule.edge_type).adjacency(Direction::kOut), storage::EdgeArrays::kNeighbors,
      sources, [&](std::size_t i, const storage::LiveList& list) {
        const auto [link, source, target] = links[i];
        NonEdgeDrawer drawer(graph, rule.edge_type, source, target, list);
        Draws draws(rule.key, source, link);
        std::generate_n(&targets[i * rule.each], rule.each, [&] { return drawer.draw(draws); });
      });
  return targets;
}

std::vector<Negative> draw_negatives(const SampleJob& job, std::size_t batch,
                                     storage::ListScanner& scanner, const NonEdges& elsewhere) {
  if (!job.has_negatives()) return {};
  const SampleJob::LinkRule& rule = *job.links();
  const std::vector<std::int64_t> positions = job.positions(batch);
  const StreamKey key = job.key_of_negatives(batch);
  if (rule.reads_lists()) return non_edges_of(job, key, positions, scanner, elsewhere);

  const AnyVertexDrawer sources(job, job.seed_type(), rule.source_weight_sums);
  const AnyVertexDrawer targets(job, job.graph().edges(rule.edge_type).target_type,
                                rule.target_weight_sums);
  const NegativeLinks link_of = rule.negative_links();
  std::vector<Negative> negatives(rule.count_negatives(positions.size()));
  Draws draws(key, 0);
  for (std::size_t i = 0; i < negatives.size(); ++i) {
    const std::uint32_t link = link_of(i, positions.size());
    const std::int64_t position = positions[link];
    negatives[i] = {.link = link,
                    .source = link_of.are_pairs
                                  ? sources.draw(draws, position, job.seeds()[position])
                                  : kNoVertex,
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
