// Personalized PageRank by forward push (Andersen, Chung and Lang). Each vertex has rank that is
// settled, and a residual that it has yet to keep a part of and pass on. The exact scores are the
// settled ones, plus what the residuals will bring, which is nowhere negative.
#include <algorithm>
#include <cmath>

#include "query/point/local_points.h"
#include "query/point/vertex_map.h"
#include "storage/base/fail.h"

namespace edgeloam::query {
namespace {

class Pusher {
 public:
  Pusher(PointView& view, const LocalRankOptions& options)
      : view_(view), options_(options), places_(view) {}

  LocalRanks rank(Vertex source) {
    make_room(1);
    met_[place_of(source)].residual = 1;
    push(0);
    for (bool has_pushed = true; std::exchange(has_pushed, false);) {
      for (std::size_t place = 0; place < met_.size(); ++place) {
        if (!is_due(met_[place])) continue;
        push(place);
        has_pushed = true;
      }
    }
    return top();
  }

 private:
  struct Met {
    Vertex vertex;
    float limit;  // on the residual. It is that of one edge until the degree has been looked up.
    double residual = 0;
    double settled = 0;
  };

  void make_room(std::uint64_t edges) {
    places_.make_room(edges);
    view_.grow(met_, std::min<std::uint64_t>(edges, view_.size()));
  }

  std::uint32_t place_of(Vertex vertex) {
    const auto [place, is_new] = places_.insert(vertex);
    if (is_new) {
      place = met_.size();
      met_.push_back({.vertex = vertex, .limit = static_cast<float>(-options_.epsilon)});
    }
    return place;
  }

  bool is_due(Met& met) {
    if (met.residual <= std::abs(met.limit)) return false;
    if (met.limit < 0)
      met.limit *= -static_cast<float>(
          std::max<std::uint64_t>(view_.degree(view_.forward(), met.vertex), 1));
    return met.residual > met.limit;
  }

  void push(std::size_t place) {
    const Vertex vertex = met_[place].vertex;
    const double mass = std::exchange(met_[place].residual, 0);
    met_[place].settled += (1 - options_.damping) * mass;
    edges_.clear();
    view_.grow(edges_, view_.degree(view_.forward(), vertex));
    double total = 0;
    view_.for_each(view_.forward(), vertex, [&](Vertex to, const ListSlice& slice, auto edge) {
      edges_.emplace_back(to, options_.weighted ? PointView::weight(slice, edge) : 1);
      total += edges_.back().second;
    });
    if (total == 0) return (void)(returned_ += options_.damping * mass);
    make_room(edges_.size());
    const double share = options_.damping * mass / total;
    for (std::size_t i = 0; i < edges_.size(); ++i) {
      places_.prefetch(edges_[std::min(i + 16, edges_.size() - 1)].first);
      met_[place_of(edges_[i].first)].residual += share * edges_[i].second;
    }
  }

  LocalRanks top() {
    // What a dead end returns to the source spreads as all the rest did, so it only scales them.
    const double scale = 1 / (1 - returned_);
    double open = 0;
    for (Met& met : met_) {
      met.settled = (met.settled + (1 - options_.damping) * met.residual) * scale;
      open += options_.damping * met.residual * scale;
    }
    std::erase_if(met_, [&](const Met& met) { return !view_.is_wanted(met.vertex); });
    const std::uint64_t count = options_.top == 0 ? met_.size() : options_.top;
    // What is still open goes mostly to hubs, so their share of all edges is a better guess than 0.
    if (!options_.weighted && !view_.is_temporal()) {
      std::uint64_t edges = 0;
      for (const PointRoute& route : view_.forward()) edges += route.edges.edge_count;
      keep_highest(std::max(count, std::min(count, UINT64_MAX / 16) * 16));
      for (Met& met : met_) {
        met.settled += open * static_cast<double>(view_.degree(view_.backward(), met.vertex)) /
                       static_cast<double>(std::max<std::uint64_t>(edges, 1));
      }
    }
    keep_highest(count);
    std::ranges::sort(met_, is_higher);
    LocalRanks ranks{.error = open};
    std::vector<Vertex> vertices;
    for (const Met& met : met_) {
      if (met.settled == 0) break;
      vertices.push_back(met.vertex);
      ranks.scores.push_back(met.settled);
    }
    ranks.vertices = view_.listed(vertices);
    return ranks;
  }

  static bool is_higher(const Met& one, const Met& other) {
    return one.settled != other.settled ? one.settled > other.settled : one.vertex < other.vertex;
  }
  void keep_highest(std::uint64_t count) {
    if (count >= met_.size()) return;
    const auto end = met_.begin() + static_cast<std::ptrdiff_t>(count);
    std::ranges::nth_element(met_, end, is_higher);
    met_.erase(end, met_.end());
  }

  PointView& view_;
  const LocalRankOptions& options_;
  VertexMap<std::uint32_t> places_;
  std::vector<Met> met_;
  std::vector<std::pair<Vertex, float>> edges_;
  double returned_ = 0;
};

void check_ranking(const LocalRankOptions& options) {
  if (!(options.damping >= 0 && options.damping <= 0.999)) {
    fail(ErrorCode::kInvalidArgument, "{} must be from 0 to 0.999, not {}",
         option(&LocalRankOptions::damping), options.damping);
  }
  if (!(options.epsilon >= 1e-15 && options.epsilon <= 1)) {
    fail(ErrorCode::kInvalidArgument, "{} must be from 1e-15 to 1, not {}",
         option(&LocalRankOptions::epsilon), options.epsilon);
  }
  if (options.top < 0)
    fail(ErrorCode::kInvalidArgument, "{} must not be negative", option(&LocalRankOptions::top));
}

}  // namespace

std::vector<LocalRanks> LocalPoints::local_pagerank(std::span<const Index> sources,
                                                    const LocalRankOptions& ranking,
                                                    const QueryOptions& options) const {
  check_ranking(ranking);
  const unsigned arrays = ranking.weighted ? unsigned{storage::EdgeArrays::kWeights} : 0;
  const Schema& schema = place_.graph.schema();
  const int type = find_source_type(schema, options);
  QueryOptions followed = options;  // by default along reverse types too, as PageRank goes
  const bool has_reverses = std::ranges::any_of(
      schema.edge_types, [](const EdgeType& one) { return one.reverse_of >= 0; });
  for (int one = 0;
       options.edge_types.empty() && has_reverses && one < std::ssize(schema.edge_types); ++one)
    followed.edge_types.push_back(edge_type_name(schema, one));
  PointView whole(place_, followed, arrays);
  if (ranking.weighted) require_weights(schema, whole.edge_types());
  for (const Index source : sources) whole.vertex(source, type);
  whole.take(sources.size() * sizeof(LocalRanks));
  std::vector<LocalRanks> all(sources.size());
  std::mutex mutex;
  place_.runtime.workers().for_each(sources.size(), [&](std::size_t i, unsigned /*worker*/) {
    PointView view(place_, followed, arrays);
    all[i] = Pusher(view, ranking).rank(view.vertex(sources[i], type));
    const std::scoped_lock lock(mutex);
    whole.take(all[i].scores.size() * 3 * sizeof(double));
  });
  return all;
}

}  // namespace edgeloam::query
