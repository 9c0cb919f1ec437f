#include "tools/cli/degree_report.h"

#include <fmt/format.h>

#include <bit>
#include <nlohmann/json.hpp>
#include <random>

#include "tools/cli/output.h"

namespace edgeloam::cli {
namespace {

// Of all types together, so that `info` stays quick however large the graph is.
constexpr std::int64_t kMostCounted = 1 << 22;
// Where they lie pages apart, each costs a read.
constexpr std::int64_t kMostScattered = 1 << 14;

// All of them, or one at random from each stretch of as many as each stands for.
std::vector<Index> vertices_to_count(const Snapshot& graph, const std::string& type,
                                     std::int64_t stride) {
  std::vector<Index> chosen;
  std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): the report must repeat
  const Index count = graph.index_count(type);
  const bool has_removed = graph.vertex_count(type) != count;
  for (Index first = 0; first < count; first += stride) {
    const Index vertex = first + static_cast<Index>(random() % stride);
    if (vertex < count && (!has_removed || graph.has_index(vertex, type))) chosen.push_back(vertex);
  }
  return chosen;
}

}  // namespace

std::string describe_degrees(const Snapshot& graph, nlohmann::ordered_json& fields) {
  const Schema& schema = graph.schema();
  std::int64_t all = 0;
  for (const EdgeType& type : schema.edge_types) {
    all += std::max(graph.index_count(schema.vertex_types[type.source_type]),
                    graph.index_count(schema.vertex_types[type.target_type]));
  }
  const std::int64_t counted = all > 16 * kMostCounted ? kMostScattered : kMostCounted;
  std::string text;
  for (int number = 0; number < std::ssize(schema.edge_types); ++number) {
    const EdgeType& type = schema.edge_types[number];
    const std::string name = edge_type_name(schema, number);
    std::vector<std::array<std::int64_t, 2>> counts;  // by the degree's bits, then out and in
    bool is_estimate = false;
    for (const bool is_in : {false, true}) {
      const std::string& own = schema.vertex_types[is_in ? type.target_type : type.source_type];
      const std::int64_t stride = std::min(all / counted, graph.index_count(own) / 1024) + 1;
      is_estimate |= stride > 1;
      for (const std::int64_t degree :
           graph.degrees(vertices_to_count(graph, own, stride),
                         is_in ? Direction::kIn : Direction::kOut, name)) {
        const auto bits =
            static_cast<std::size_t>(std::bit_width(static_cast<std::uint64_t>(degree)));
        counts.resize(std::max(counts.size(), bits + 1));
        counts[bits][is_in ? 1 : 0] += stride;
      }
    }
    nlohmann::ordered_json& json = fields["edge_types"][number];
    json["degrees"] = nlohmann::ordered_json::array();
    json["degrees_are_estimates"] = is_estimate;
    if (counts.empty()) continue;
    text += fmt::format("\nVertices by degree{}{}\n{:>24}{:>14}{:>14}\n",
                        name.empty() ? "" : " in " + printable(cell_text(name, '\n')),
                        is_estimate ? ", estimated from a sample" : "", "degree", "out", "in");
    for (std::size_t bits = 0; bits < counts.size(); ++bits) {
      const auto [out, in] = counts[bits];
      const std::int64_t from = (std::int64_t{1} << bits) / 2;
      const std::int64_t to = (std::int64_t{1} << bits) - 1;
      json["degrees"].push_back({{"from", from}, {"to", to}, {"out", out}, {"in", in}});
      text += fmt::format("{:>24}{:>14}{:>14}\n",
                          from == to ? std::to_string(from) : fmt::format("{} to {}", from, to),
                          out, in);
    }
  }
  return text;
}

}  // namespace edgeloam::cli
