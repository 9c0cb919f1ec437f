#include "query/sample/job/sample_job.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "query/common/permutation.h"
#include "query/sample/job/negatives.h"
#include "storage/base/arithmetic.h"
#include "storage/base/fail.h"

namespace edgeloam::query {

SampleJob::SampleJob(std::shared_ptr<const storage::Graph> graph, Seeds seeds,
                     SampleOptions options, const BatchOptions& batching, Delivery delivery)
    : graph_(std::move(graph)),
      rule_(*graph_, std::move(options), !seeds.times.empty()),
      batching_(batching),
      delivery_(delivery),
      seed_type_(find_vertex_type(graph_->schema(), seeds.type)),
      seeds_(checked(std::move(seeds.vertices), seed_type_)),
      times_(std::move(seeds.times)),
      since_(std::move(seeds.since)) {
  if (delivery.only_batch) batching_.batch_size = std::max<std::int64_t>(std::ssize(seeds_), 1);
  plan_batches();
}

SampleJob::SampleJob(std::shared_ptr<const storage::Graph> graph, Links links,
                     SampleOptions options, const BatchOptions& batching, Delivery delivery)
    : graph_(std::move(graph)),
      rule_(*graph_, std::move(options), !links.times.empty()),
      batching_(batching),
      delivery_(delivery),
      links_({.edge_type = find_edge_type(graph_->schema(), links.type),
              .negatives = links.negatives,
              .negative_kind = links.negative_kind,
              .exclude = links.exclude_links}),
      seed_type_(graph_->edges(links_->edge_type).source_type),
      seeds_(checked(std::move(links.sources), seed_type_)),
      targets_(checked(std::move(links.targets), graph_->edges(links_->edge_type).target_type)),
      times_(std::move(links.times)),
      since_(std::move(links.since)) {
  if (seeds_.size() != targets_.size()) {
    fail(ErrorCode::kInvalidArgument, "the links have {} sources and {} targets", seeds_.size(),
         targets_.size());
  }
  constexpr double kMostNegatives = 1 << 20;
  if (!(links.negatives >= 0 && links.negatives <= kMostNegatives) ||
      (links.negatives != std::floor(links.negatives) &&
       links.negative_kind != NegativeKind::kAnyPair)) {
    fail(ErrorCode::kInvalidArgument,
         "a link has 0 to {} negatives, and a fraction only if they are any pairs, not {}",
         kMostNegatives, links.negatives);
  }
  if (links.negative_kind == NegativeKind::kNonEdge &&
      !(links.source_weights.empty() && links.target_weights.empty()))
    fail(ErrorCode::kInvalidArgument, "negatives that are no edges take no weights");
  links_->source_weight_sums =
      negative_weight_sums(std::move(links.source_weights), graph_->vertices(seed_type_));
  links_->target_weight_sums =
      negative_weight_sums(std::move(links.target_weights),
                           graph_->vertices(graph_->edges(links_->edge_type).target_type));
  plan_batches();
}

// It takes the indices over, so that their memory is free again.
std::vector<Vertex> SampleJob::checked(std::vector<Index> indices, int type) const {
  if (indices.size() > UINT32_MAX)
    fail(ErrorCode::kInvalidArgument, "an epoch takes at most {} seeds", UINT32_MAX);
  std::vector<Vertex> vertices;
  vertices.reserve(indices.size());
  for (const Index index : std::exchange(indices, {})) {
    if (vertices.size() % 4096 == 4095) check_cancelled();
    vertices.push_back(graph_->vertices(type).checked(index));
  }
  return vertices;
}

std::int64_t count_batches(std::int64_t inputs, const BatchOptions& batching) {
  const auto& [size, shuffle, drop_last, rank, ranks, skip, step] = batching;
  if (size < 1)
    fail(ErrorCode::kInvalidArgument, "{} must be at least 1, not {}",
         option(&BatchOptions::batch_size), size);
  if (step < 1)
    fail(ErrorCode::kInvalidArgument, "{} must be at least 1, not {}", option(&BatchOptions::step),
         step);
  if (rank < 0 || rank >= ranks)
    fail(ErrorCode::kInvalidArgument, "there is no rank {} of {}: ranks count from 0", rank, ranks);
  const std::int64_t rounds =
      drop_last ? inputs / size / ranks : divide_up(divide_up(inputs, size), ranks);
  // With more workers than batches left, the last ones start past the end.
  if (skip < 0 || skip - rounds >= step)
    fail(ErrorCode::kInvalidArgument, "cannot skip {} batches of {}", skip, rounds);
  return skip < rounds ? (rounds - skip - 1) / step + 1 : 0;
}

void SampleJob::plan_batches() {
  batch_count_ = delivery_.only_batch ? 1 : count_batches(std::ssize(seeds_), batching_);
  if (delivery_.only_batch.value_or(0) < 0)
    fail(ErrorCode::kInvalidArgument, "batches count from 0, not {}", *delivery_.only_batch);
  if (!times_.empty() && times_.size() != seeds_.size()) {
    fail(ErrorCode::kInvalidArgument, "there are {} times for {} seeds or links", times_.size(),
         seeds_.size());
  }
  if (!since_.empty() && since_.size() != times_.size()) {
    fail(ErrorCode::kInvalidArgument, "there are {} starts of windows for {} times", since_.size(),
         times_.size());
  }
  for (std::size_t position = 0; position < times_.size(); ++position) {
    rule_.check_time(*graph_, times_[position]);
    check_window(window(position));
  }
  if (batching_.shuffle)
    shuffled_ = permutation(seeds_.size(), Draws(rule_.stream_key(Purpose::kShuffle, 0), 0));
}

std::int64_t SampleJob::batch_number(std::size_t batch) const {
  return delivery_.only_batch.value_or(round_of(batch) * batching_.ranks + batching_.rank);
}

std::vector<std::int64_t> SampleJob::positions(std::size_t batch) const {
  const std::int64_t count = std::ssize(seeds_);
  if (count == 0) return {};
  const std::int64_t ranks = batching_.ranks;
  const std::int64_t round_size = std::min(batching_.batch_size, count) * ranks;
  const std::int64_t start = round_of(batch) * round_size;
  const std::int64_t shared = std::clamp(count - start, ranks, round_size);
  std::vector<std::int64_t> positions;
  for (std::int64_t i = shared * batching_.rank / ranks; i < shared * (batching_.rank + 1) / ranks;
       ++i) {
    const std::int64_t place = start + i < count ? start + i : (start + i) % count;
    positions.push_back(shuffled_.empty() ? place : shuffled_[place]);
  }
  return positions;
}

std::vector<std::pair<const storage::Adjacency*, unsigned>> SampleJob::lists_read() const {
  std::vector<std::pair<const storage::Adjacency*, unsigned>> lists;
  for (const Route& route : rule_.routes) {
    if (route.draws() || options().subgraph == SubgraphKind::kInduced)
      lists.emplace_back(&route.lists.sealed, route.arrays);
  }
  if (!links_ || !links_->reads_lists()) return lists;
  const storage::Adjacency* out = graph_->edges(links_->edge_type).out.get();
  if (std::ranges::none_of(lists, [&](const auto& one) { return one.first == out; }))
    lists.emplace_back(out, storage::EdgeArrays::kNeighbors);
  return lists;
}

BatchSize SampleJob::largest_batch(std::size_t hops) const {
  const auto items = static_cast<double>(std::min(batching_.batch_size, std::ssize(seeds_)));
  const double ends_of_negative = links_ && links_->negative_kind == NegativeKind::kAnyPair ? 2 : 1;
  double frontier = items * (links_ ? 2 + ends_of_negative * std::ceil(links_->negatives) : 1);
  const double copies = options().disjoint ? frontier : 1;
  const double most_rows = frontier + copies * static_cast<double>(graph_->vertex_count());
  BatchSize size{.rows = frontier};
  for (std::size_t hop = 0; hop < hops; ++hop) {
    double edges = 0;
    for (const Route& route : rule_.routes) {
      const Selection selection = route.selections[hop];
      const double stored = copies * static_cast<double>(graph_->edges(route.edge_type).edge_count);
      const bool repeats = selection.replace && selection.fanout != Selection::kAll;
      edges +=
          repeats ? frontier * selection.fanout : std::min(frontier * selection.fanout, stored);
    }
    frontier = std::min(edges, most_rows);
    size = {.rows = std::min(size.rows + frontier, most_rows), .edges = size.edges + edges};
  }
  return size;
}

std::uint64_t SampleJob::memory_bytes() const {
  std::uint64_t bytes = (seeds_.size() + targets_.size() + shuffled_.size()) * sizeof(Vertex) +
                        (times_.size() + since_.size()) * sizeof(Time);
  if (links_)
    bytes +=
        (links_->source_weight_sums.size() + links_->target_weight_sums.size()) * sizeof(double);
  for (const Route& route : rule_.routes) bytes += route.excluded.size() * sizeof(Exclusion);
  return bytes;
}

}  // namespace edgeloam::query
