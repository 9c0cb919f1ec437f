#include "tests/reference/plain_sampler.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

namespace edgeloam::test {
namespace {

std::uint32_t low(std::uint64_t value) { return static_cast<std::uint32_t>(value); }
std::uint32_t high(std::uint64_t value) { return static_cast<std::uint32_t>(value >> 32); }

struct Candidate {
  Neighbor edge;
  std::uint64_t units;
};
using Candidates = std::vector<Candidate>;

struct DrawKey {
  std::uint64_t key;
  std::uint32_t vertex;
  std::uint32_t seed;
};

Candidates with_units(const std::vector<Neighbor>& list) {
  int exponent = -126;
  for (const Neighbor& edge : list)
    exponent = std::max(exponent, edge.weight > 0 ? std::ilogb(edge.weight) : -126);
  Candidates candidates;
  for (const Neighbor& edge : list) {
    const double units = std::floor(std::ldexp(double{edge.weight}, 31 - exponent));
    candidates.push_back(
        {.edge = edge,
         .units = static_cast<std::uint64_t>(edge.weight > 0 ? std::max(units, 1.0) : 0)});
  }
  return candidates;
}

std::uint64_t wide_draw(DrawKey key, std::uint32_t number, std::uint64_t bound) {
  for (std::uint32_t attempt = 0;; ++attempt) {
    const PhiloxWords words = plain_philox(key.key, {key.vertex, number / 2, attempt, key.seed});
    const __uint128_t product =
        __uint128_t{std::uint64_t{words.at(number % 2 * 2 + 1)} << 32 | words.at(number % 2 * 2)} *
        bound;
    if (static_cast<std::uint64_t>(product) >= (__uint128_t{1} << 64) % bound)
      return static_cast<std::uint64_t>(product >> 64);
  }
}

Candidates draw_by_weight(Candidates left, DrawKey key, std::uint32_t count, bool replace) {
  Candidates chosen;
  for (std::uint32_t number = 0; number < count; ++number) {
    std::uint64_t total = 0;
    for (const Candidate& one : left) total += one.units;
    if (total == 0) break;
    auto hit = left.begin();
    for (std::uint64_t unit = wide_draw(key, number, total); unit >= hit->units; ++hit)
      unit -= hit->units;
    chosen.push_back(*hit);
    if (!replace) left.erase(hit);
  }
  return chosen;
}

Candidates select(Candidates all, DrawKey key, int fanout, bool replace, bool weighted) {
  const auto count = static_cast<std::uint32_t>(fanout);
  const std::uint32_t degree = low(all.size());
  if (fanout == kAllNeighbors || degree == 0 || (!replace && degree <= count)) {
    std::erase_if(all, [&](const Candidate& one) { return weighted && one.units == 0; });
    return all;
  }
  if (weighted) return draw_by_weight(all, key, count, replace);
  std::vector<std::uint32_t> positions;
  Candidates chosen;
  for (std::uint32_t number = 0; number < count; ++number) {
    const std::uint32_t bound = replace ? degree : degree - count + number + 1;
    const std::uint32_t drawn = plain_draw(key.key, key.vertex, number, bound, key.seed);
    positions.push_back(!replace && std::ranges::count(positions, drawn) > 0 ? bound - 1 : drawn);
    chosen.push_back(all[positions.back()]);
  }
  return chosen;
}

class PlainSampler {
 public:
  PlainSampler(const PlainLists& graph, const std::vector<PlainSeed>& seeds,
               const SampleOptions& options, std::int64_t batch)
      : graph_(graph),
        types_(graph.schema.edge_types),
        seeds_(seeds),
        options_(options),
        batch_(batch),
        disjoint_(options.disjoint || (!seeds.empty() && seeds[0].time)),
        hops_(std::ssize(options.fanouts.empty() ? options.fanouts_by_type.begin()->second
                                                 : options.fanouts)) {
    for (const PlainSeed& seed : seeds) {
      rows_.push_back({.type = seed.type,
                       .vertex = seed.vertex,
                       .seed = disjoint_ ? std::ssize(rows_) : 0,
                       .level = 0});
      row_of_.emplace(key_of(rows_.back()), rows_.size() - 1);
    }
  }

  Subgraph sample() {
    for (int hop = 0; hop < hops_; ++hop) {
      for (int type = 0; type < std::ssize(types_); ++type) expand(hop, type);
    }
    if (options_.subgraph == SubgraphKind::kBidirectional) add_reverses();
    if (options_.subgraph == SubgraphKind::kInduced) induce();
    return result();
  }

 private:
  struct Row {
    int type;
    Index vertex;
    std::int64_t seed;
    int level;
  };
  struct Edge {
    int type;
    std::int64_t expanded;
    std::int64_t neighbor;
    EdgeId id;
  };

  static std::tuple<int, Index, std::int64_t> key_of(const Row& row) {
    return {row.type, row.vertex, row.seed};
  }
  bool out() const { return options_.direction == Direction::kOut; }
  int own_type(int type) const {
    return out() ? types_[type].source_type : types_[type].target_type;
  }
  int neighbor_type(int type) const {
    return out() ? types_[type].target_type : types_[type].source_type;
  }
  bool has_list(std::int64_t row, int type) const {
    return rows_[row].type == own_type(type) && row_of_.at(key_of(rows_[row])) == row;
  }

  std::optional<Time> time_of(int type, const Neighbor& edge) const {
    if (!options_.vertex_times.empty()) return graph_.vertex_time(neighbor_type(type), edge.vertex);
    return types_[type].has_times ? std::optional(edge.time) : std::nullopt;
  }

  Candidates admitted(int type, const Row& row) const {
    const Time limit =
        std::min(options_.before.value_or(INT64_MAX), seeds_[row.seed].time.value_or(INT64_MAX));
    const Time start = std::max(options_.since.value_or(INT64_MIN), seeds_[row.seed].since);
    Candidates all = with_units(graph_.list(type, row.vertex, options_.direction));
    std::erase_if(all, [&](const Candidate& one) {
      const auto is_it = [&](const EdgeEnds& edge) {
        return (edge.type.empty() || edge.type == types_[type].relation) &&
               (out() ? edge.source : edge.target) == row.vertex &&
               (out() ? edge.target : edge.source) == one.edge.vertex;
      };
      const bool has_no_time =
          !options_.vertex_times.empty() && time_of(type, one.edge) == INT64_MAX;
      return has_no_time || time_of(type, one.edge) > limit ||
             time_of(type, one.edge).value_or(start) < start ||
             std::ranges::any_of(options_.excluded_edges, is_it);
    });
    return all;
  }

  void expand(int hop, int type) {
    const auto named = options_.fanouts_by_type.find(types_[type].relation);
    const int fanout = named != options_.fanouts_by_type.end() ? named->second[hop]
                       : options_.fanouts.empty()              ? 0
                                                               : options_.fanouts[hop];
    const PhiloxWords words = plain_philox(
        options_.random_seed, {options_.epoch, low(batch_), high(batch_), low(hop << 16 | type)});
    for (std::int64_t number = 0; number < std::ssize(rows_); ++number) {
      const Row row = rows_[number];
      if (row.level != hop || !has_list(number, type)) continue;
      Candidates all = admitted(type, row);
      while (options_.latest && fanout >= 0 && std::ssize(all) > fanout &&
             time_of(type, all[0].edge))
        all.erase(std::ranges::min_element(
            all, {}, [&](const Candidate& one) { return time_of(type, one.edge); }));
      const DrawKey key{.key = std::uint64_t{words[1]} << 32 | words[0],
                        .vertex = low(row.vertex),
                        .seed = low(row.seed)};
      for (const Candidate& one : select(all, key, fanout, options_.replace,
                                         options_.weighted && types_[type].has_weights)) {
        const Row reached{.type = neighbor_type(type),
                          .vertex = one.edge.vertex,
                          .seed = row.seed,
                          .level = hop + 1};
        if (row_of_.emplace(key_of(reached), rows_.size()).second) rows_.push_back(reached);
        edges_.push_back({.type = type,
                          .expanded = number,
                          .neighbor = row_of_[key_of(reached)],
                          .id = one.edge.id});
      }
    }
  }

  void add_reverses() {
    std::ranges::stable_sort(edges_, {}, &Edge::type);
    for (const Edge& edge : std::vector(edges_)) {
      const EdgeType& own = types_[edge.type];
      const auto swapped = std::ranges::find_if(types_, [&](const EdgeType& other) {
        return other.source_type == own.target_type && other.target_type == own.source_type;
      });
      const int type = own.source_type == own.target_type
                           ? edge.type
                           : static_cast<int>(swapped - types_.begin());
      edges_.push_back(
          {.type = type, .expanded = edge.neighbor, .neighbor = edge.expanded, .id = edge.id});
    }
    const auto ends = [](const Edge& edge) {
      return std::tuple(edge.type, edge.expanded, edge.neighbor);
    };
    std::ranges::stable_sort(edges_, {}, ends);
    edges_.erase(std::ranges::unique(edges_, {}, ends).begin(), edges_.end());
  }

  void induce() {
    edges_.clear();
    for (int type = 0; type < std::ssize(types_); ++type) {
      for (std::int64_t row = 0; row < std::ssize(rows_); ++row) {
        for (const Candidate& one :
             has_list(row, type) ? admitted(type, rows_[row]) : Candidates()) {
          const auto neighbor =
              row_of_.find({neighbor_type(type), one.edge.vertex, rows_[row].seed});
          if (neighbor != row_of_.end())
            edges_.push_back(
                {.type = type, .expanded = row, .neighbor = neighbor->second, .id = one.edge.id});
        }
      }
    }
  }

  Subgraph result() const {
    const std::int64_t levels = hops_ + 1;
    const std::int64_t groups = options_.subgraph == SubgraphKind::kDirected ? hops_ : levels;
    Subgraph subgraph{
        .batch = batch_,
        .vertices_per_hop = std::vector<std::int64_t>(graph_.schema.vertex_types.size() * levels),
        .edges_per_hop = std::vector<std::int64_t>(types_.size() * groups),
        .vertex_type_starts = {0},
        .edge_type_starts = {0}};
    std::vector<std::int64_t> places(rows_.size());
    for (int type = 0; type < std::ssize(graph_.schema.vertex_types); ++type) {
      for (std::size_t row = 0; row < rows_.size(); ++row) {
        if (rows_[row].type != type) continue;
        places[row] = std::ssize(subgraph.vertices);
        subgraph.vertices.push_back(rows_[row].vertex);
        ++subgraph.vertices_per_hop[type * levels + rows_[row].level];
      }
      subgraph.vertex_type_starts.push_back(std::ssize(subgraph.vertices));
    }
    subgraph.seed_of.resize(disjoint_ ? rows_.size() : 0);
    for (std::size_t row = 0; row < subgraph.seed_of.size(); ++row)
      subgraph.seed_of[places[row]] = places[rows_[row].seed];
    for (int type = 0; type < std::ssize(types_); ++type) {
      for (const Edge& edge : edges_) {
        if (edge.type != type) continue;
        subgraph.neighbors.push_back(places[edge.neighbor]);
        subgraph.expanded.push_back(places[edge.expanded]);
        if (options_.edge_ids) subgraph.edge_ids.push_back(edge.id);
        ++subgraph.edges_per_hop[type * groups + rows_[edge.expanded].level];
      }
      subgraph.edge_type_starts.push_back(std::ssize(subgraph.neighbors));
    }
    return subgraph;
  }

  const PlainLists& graph_;
  const std::vector<EdgeType>& types_;
  const std::vector<PlainSeed>& seeds_;
  const SampleOptions& options_;
  std::int64_t batch_;
  bool disjoint_;
  std::int64_t hops_;
  std::vector<Row> rows_;
  std::map<std::tuple<int, Index, std::int64_t>, std::int64_t> row_of_;
  std::vector<Edge> edges_;
};

}  // namespace

PhiloxWords plain_philox(std::uint64_t key, PhiloxWords counter) {
  for (std::uint32_t round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * counter[0];
    const std::uint64_t second = std::uint64_t{0xCD9E8D57} * counter[2];
    counter = {high(second) ^ counter[1] ^ (low(key) + round * 0x9E3779B9), low(second),
               high(first) ^ counter[3] ^ (high(key) + round * 0xBB67AE85), low(first)};
  }
  return counter;
}

std::uint32_t plain_draw(std::uint64_t key, std::uint32_t vertex, std::uint32_t number,
                         std::uint32_t bound, std::uint32_t seed) {
  for (std::uint32_t attempt = 0;; ++attempt) {
    const std::uint64_t word =
        plain_philox(key, {vertex, number / 4, attempt, seed}).at(number % 4);
    if (low(word * bound) >= (std::uint64_t{1} << 32) % bound) return high(word * bound);
  }
}

Subgraph plain_sample(const PlainLists& graph, const std::vector<PlainSeed>& seeds,
                      const SampleOptions& options, std::int64_t batch) {
  return PlainSampler(graph, seeds, options, batch).sample();
}

Subgraph plain_sample(const PlainGraph& graph, const std::vector<Index>& seeds,
                      const SampleOptions& options, std::int64_t batch,
                      std::int64_t first_position) {
  const PlainLists lists{.list = [&](int /*type*/, Index vertex, Direction direction) {
    std::vector<Neighbor> list;
    for (const Index neighbor : graph.list(vertex, direction)) list.push_back({.vertex = neighbor});
    return list;
  }};
  std::vector<PlainSeed> typed;
  for (const Index seed : seeds) typed.push_back({.vertex = seed});
  Subgraph subgraph = plain_sample(lists, typed, options, batch);
  subgraph.positions.resize(seeds.size());
  std::iota(subgraph.positions.begin(), subgraph.positions.end(), first_position);
  return subgraph;
}

}  // namespace edgeloam::test
