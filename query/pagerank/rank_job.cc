#include "query/pagerank/rank_job.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>

#include "query/traverse/routes.h"
#include "storage/base/fail.h"
#include "storage/runtime/call_context.h"

namespace edgeloam {
namespace query {
namespace {

// An average edge carries about 2^25 units: enough that rounding stays well under the default
// tolerance, and few enough that the GPU's 32-bit sums seldom carry.
constexpr int kShareBits = 25;
constexpr int kMinCompactBits = 40;
constexpr int kMaxCompactBits = 57;
constexpr int kExactBits = 62;
// Rounding errors pile up by 1 / (1 - damping).
constexpr double kCompactResolution = 1e-7;

void check_options(const PageRankOptions& options) {
  if (!(options.damping >= 0 && options.damping < 1)) {
    fail(ErrorCode::kInvalidArgument, "{} must be at least 0 and below 1, not {}",
         option(&PageRankOptions::damping), options.damping);
  }
  if (!(options.tolerance > 0)) {
    fail(ErrorCode::kInvalidArgument, "{} must be above 0, not {}",
         option(&PageRankOptions::tolerance), options.tolerance);
  }
  if (options.warm && !options.start.empty()) {
    fail(ErrorCode::kInvalidArgument, "give {} or {}, not both", option(&PageRankOptions::warm),
         option(&PageRankOptions::start));
  }
  if (const int count = options.iterations.value_or(options.max_iterations); count < 0) {
    fail(ErrorCode::kInvalidArgument, "the number of iterations must be at least 0, not {}", count);
  }
}

void check_weight(std::string_view what, double weight) {
  if (!(weight >= 0 && weight <= 1e100))
    fail(ErrorCode::kInvalidArgument, "{} must be from 0 to 1e100, not {}", what, weight);
}

std::vector<storage::Vertex> vertices_left_out(const storage::Graph& graph,
                                               std::span<const int> edge_types) {
  const std::vector<storage::Vertex> starts = graph.type_starts();
  std::vector<bool> is_joined(starts.size(), edge_types.empty());
  for (const int type : edge_types)
    is_joined[graph.edges(type).source_type] = is_joined[graph.edges(type).target_type] = true;
  std::vector<storage::Vertex> left_out;
  for (int type = 0; type + 1 < std::ssize(starts); ++type) {
    if (is_joined[type]) {
      for (const storage::Vertex vertex : graph.vertices(type).removed.all())
        left_out.push_back(starts[type] + vertex);
    } else {
      left_out.resize(left_out.size() + starts[type + 1] - starts[type]);
      std::iota(left_out.end() - (starts[type + 1] - starts[type]), left_out.end(), starts[type]);
    }
  }
  return left_out;
}

std::uint64_t settings_of(const RankJob& job, const PageRankOptions& options) {
  std::uint64_t hash = job.type_starts.size();
  const auto add = [&](std::uint64_t word) {
    hash = (std::rotl(hash, 23) ^ word) * 0x9E37'79B9'7F4A'7C15;
  };
  add(std::bit_cast<std::uint64_t>(options.damping));
  add(job.weighted ? 1 : 0);
  for (const int type : job.edge_types) add(type);
  for (const Teleport& one : options.personalize) {
    add(one.vertex);
    add(std::bit_cast<std::uint64_t>(one.weight));
    add(std::hash<std::string>()(one.type));
  }
  return hash;
}

std::vector<Jump> jumps_of(const storage::Graph& graph, const RankJob& job,
                           std::span<const Teleport> given) {
  const Schema& schema = graph.schema();
  std::map<storage::Vertex, double> weights;
  double total = 0;
  for (const auto& [index, weight, name] : given) {
    if (name.empty() && schema.vertex_types.size() > 1) {
      fail(ErrorCode::kInvalidArgument,
           "{} must name the type of its vertices, since the graph has several, such as {}",
           option(&PageRankOptions::personalize), quote(schema.vertex_types[0]));
    }
    const int type = find_vertex_type(schema, name);
    const storage::Vertex vertex = job.type_starts[type] + graph.vertices(type).checked(index);
    if (std::ranges::binary_search(job.left_out, vertex)) {
      fail(ErrorCode::kInvalidArgument,
           "{} has a vertex of {}, which none of the chosen edge types joins",
           option(&PageRankOptions::personalize), quote(name));
    }
    check_weight("a vertex's weight", weight);
    weights[vertex] += weight;
    total += weight;
  }
  if (total == 0 && !given.empty())
    fail(ErrorCode::kInvalidArgument, "the vertices to personalize on all have weight 0");
  std::vector<Jump> teleports;
  teleports.reserve(weights.size());
  for (const auto& [vertex, weight] : weights)
    teleports.push_back({.vertex = vertex, .weight = weight / total});
  return teleports;
}

}  // namespace

RankJob::RankJob(const storage::Graph& graph, const PageRankOptions& options,
                 std::uint64_t edge_count)
    : max_iterations(options.iterations.value_or(options.max_iterations)),
      type_starts(graph.type_starts()),
      edge_types(named_edge_types(graph.schema(), options.edge_types)),
      left_out(vertices_left_out(graph, edge_types)),
      weighted(options.weighted),
      is_warm(options.warm),
      settings(settings_of(*this, options)),
      teleports(jumps_of(graph, *this, options.personalize)),
      start(options.start),
      on_progress(options.on_progress) {
  const std::uint64_t vertices = type_starts.back() - left_out.size();
  if (options.top)
    top = *options.top == 0 ? vertices : std::min<std::uint64_t>(*options.top, vertices);
  check_options(options);
  if (weighted) require_weights(graph.schema(), edge_types);
  if (start.size() > type_starts.back())
    fail(ErrorCode::kInvalidArgument, "there are {} scores to start from, for {} vertices",
         start.size(), type_starts.back());
  for (const double score : start) check_weight("a score to start from", score);
  const int size_bits = static_cast<int>(std::bit_width(edge_count + vertices));
  const int compact_bits = std::max(size_bits + kShareBits, kMinCompactBits);
  exact = weighted || compact_bits > kMaxCompactBits ||
          std::min(options.tolerance, 1e-6) * (1 - options.damping) < kCompactResolution;
  const int bits = exact ? kExactBits : compact_bits;
  rule = {.total_units = std::uint64_t{1} << bits,
          .vertices = std::max(static_cast<std::uint32_t>(vertices), 1U),
          .damping = options.damping};
  // No change in L1 is above 2.
  tolerance_units =
      static_cast<std::uint64_t>(std::ceil(std::ldexp(std::min(options.tolerance, 3.0), bits)));
  stop_below = options.iterations ? 0 : tolerance_units;
}

bool RankJob::spread_scores(std::span<std::uint64_t> into,
                            const std::function<double(storage::Vertex)>& score_of) const {
  const auto for_each_score = [&](auto visit) {
    auto gone = left_out.begin();
    for (storage::Vertex vertex = 0; vertex < into.size(); ++vertex)
      gone != left_out.end() && *gone == vertex ? (void)++gone : visit(vertex, score_of(vertex));
  };
  double total = 0;
  for_each_score([&](storage::Vertex /*vertex*/, double score) { total += score; });
  if (total == 0) return false;
  for_each_score([&](storage::Vertex vertex, double score) {
    into[vertex] = RankRule::part_of(rule.total_units, score / total);
  });
  return true;
}

// A vertex that is newer than the earlier scores starts with an even part.
bool RankJob::start_ranks(std::span<std::uint64_t> into) const {
  return !start.empty() && spread_scores(into, [&](storage::Vertex vertex) {
    return vertex < start.size() ? start[vertex] : 1.0 / rule.vertices;
  });
}

void RankJob::give_scores(std::vector<double> scores, PageRankResult& result) const {
  if (!top) return void(result.scores = std::move(scores));
  for (const storage::Vertex vertex : left_out) scores[vertex] = -1;
  for (const Index vertex : top_k(scores, *top))
    result.top.push_back({.vertex = vertex, .score = scores[vertex]});
}

}  // namespace query

std::vector<Index> top_k(std::span<const double> scores, std::size_t count) {
  std::vector<Index> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  const auto higher = [&](Index a, Index b) {
    return scores[a] != scores[b] ? scores[a] > scores[b] : a < b;
  };
  const auto end = order.begin() + static_cast<std::ptrdiff_t>(std::min(count, order.size()));
  std::nth_element(order.begin(), end, order.end(), higher);
  std::sort(order.begin(), end, higher);
  return {order.begin(), end};
}

}  // namespace edgeloam
