#include "tests/reference/plain_graph.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <random>
#include <sstream>
#include <unordered_map>
#include <unordered_set>

namespace edgeloam::test {
namespace {

long long value_of(const std::string& id) { return std::strtoll(id.c_str(), nullptr, 10); }

}  // namespace

PlainGraph::PlainGraph(const Edges& edges, const std::vector<std::string>& more_ids) {
  std::unordered_set<std::string> distinct(more_ids.begin(), more_ids.end());
  for (const auto& [source, target] : edges) distinct.insert({source, target});
  ids.assign(distinct.begin(), distinct.end());
  if (std::ranges::all_of(ids, [](auto& id) { return std::to_string(value_of(id)) == id; })) {
    std::ranges::sort(ids, {}, value_of);
  } else {
    std::ranges::sort(ids);
  }

  std::unordered_map<std::string, Index> index;
  for (Index i = 0; i < std::ssize(ids); ++i) index[ids[i]] = i;
  out.resize(ids.size());
  in.resize(ids.size());
  for (const auto& [source, target] : edges) {
    out[index[source]].push_back(index[target]);
    in[index[target]].push_back(index[source]);
  }
  for (auto& list : out) std::ranges::sort(list);
  for (auto& list : in) std::ranges::sort(list);
}

Edges random_edges(std::uint64_t seed, int ids, int edges) {
  std::mt19937_64 random(seed);
  const auto id = [&] {
    const double skewed = std::pow(std::uniform_real_distribution<>()(random), 5);
    return std::to_string(static_cast<int>(skewed * ids) * 7919 % (3 * ids + 1));
  };
  Edges result(edges);
  for (Edge& edge : result) edge = {id(), id()};
  return result;
}

std::string edge_list_text(const Edges& edges) {
  std::string text;
  for (const auto& [source, target] : edges)
    text.append(source).append("\t").append(target).append("\n");
  return text;
}

PlainGraph read_plain_graph(const std::filesystem::path& file) {
  const bool matrix = file.extension() == ".mtx";
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> input(gzopen(file.c_str(), "rb"), gzclose);
  Edges edges;
  std::vector<std::string> declared;
  for (std::array<char, 1024> line{}; gzgets(input.get(), line.data(), line.size()) != nullptr;) {
    if (line[0] == '#' || line[0] == '%') continue;
    Edge edge;
    std::istringstream(line.data()) >> edge.first >> edge.second;
    if (matrix && declared.empty()) {
      for (int id = 1; id <= value_of(edge.first); ++id) declared.push_back(std::to_string(id));
      continue;
    }
    edges.push_back(edge);
    if (matrix && edge.first != edge.second) edges.emplace_back(edge.second, edge.first);
  }
  return PlainGraph(edges, declared);
}

}  // namespace edgeloam::test
