#include "tests/reference/plain_sampler.h"

#include <algorithm>
#include <map>

namespace edgeloam::test {
namespace {

std::uint32_t low(std::uint64_t value) { return static_cast<std::uint32_t>(value); }
std::uint32_t high(std::uint64_t value) { return static_cast<std::uint32_t>(value >> 32); }

std::vector<std::uint32_t> positions(std::uint64_t key, std::uint32_t vertex, std::uint32_t degree,
                                     int fanout, bool replace) {
  std::vector<std::uint32_t> chosen;
  const auto count = static_cast<std::uint32_t>(fanout);
  if (fanout == kAllNeighbors || degree == 0 || (!replace && degree <= count)) {
    while (chosen.size() < degree) chosen.push_back(static_cast<std::uint32_t>(chosen.size()));
    return chosen;
  }
  for (std::uint32_t number = 0; number < count; ++number) {
    const std::uint32_t bound = replace ? degree : degree - count + number + 1;
    const std::uint32_t drawn = plain_draw(key, vertex, number, bound);
    chosen.push_back(!replace && std::ranges::count(chosen, drawn) > 0 ? bound - 1 : drawn);
  }
  return chosen;
}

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
                         std::uint32_t bound) {
  for (std::uint32_t attempt = 0;; ++attempt) {
    const std::uint64_t word = plain_philox(key, {vertex, number / 4, attempt, 0}).at(number % 4);
    if (low(word * bound) >= (std::uint64_t{1} << 32) % bound) return high(word * bound);
  }
}

Subgraph plain_sample(const PlainGraph& graph, const std::vector<Index>& seeds,
                      const SampleOptions& options, std::int64_t batch) {
  Subgraph result{.batch = batch, .vertices = seeds, .vertices_per_hop = {std::ssize(seeds)}};
  std::map<Index, std::int64_t> rows;
  std::vector<Index> frontier;
  for (std::int64_t row = 0; row < std::ssize(seeds); ++row) {
    if (rows.emplace(seeds[row], row).second) frontier.push_back(seeds[row]);
  }
  for (std::uint32_t hop = 0; hop < options.fanouts.size(); ++hop) {
    const PhiloxWords words =
        plain_philox(options.random_seed, {options.epoch, low(batch), high(batch), hop << 16});
    const std::uint64_t key = std::uint64_t{words[1]} << 32 | words[0];
    std::vector<Index> reached;
    result.edges_per_hop.push_back(0);
    for (const Index vertex : frontier) {
      const std::vector<Index>& list = graph.list(vertex, options.direction);
      for (const std::uint32_t at :
           positions(key, low(vertex), low(list.size()), options.fanouts[hop], options.replace)) {
        if (rows.emplace(list[at], result.vertices.size()).second) {
          result.vertices.push_back(list[at]);
          reached.push_back(list[at]);
        }
        result.neighbors.push_back(rows[list[at]]);
        result.expanded.push_back(rows[vertex]);
        ++result.edges_per_hop.back();
      }
    }
    result.vertices_per_hop.push_back(std::ssize(reached));
    frontier = reached;
  }
  return result;
}

}  // namespace edgeloam::test
