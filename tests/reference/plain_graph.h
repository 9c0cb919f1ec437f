// The plainest graph that could work. It shares no code with the engine.
#pragma once

#include <edgeloam/types.h>

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace edgeloam::test {

using Edge = std::pair<std::string, std::string>;
using Edges = std::vector<Edge>;

struct PlainGraph {
  /// Numbers the ids as import does: by value if all are integers, else by their bytes.
  explicit PlainGraph(const Edges& edges, const std::vector<std::string>& more_ids = {});

  const std::vector<Index>& list(Index vertex, Direction direction) const {
    return (direction == Direction::kOut ? out : in)[vertex];
  }

  std::vector<std::string> ids;
  std::vector<std::vector<Index>> out;
  std::vector<std::vector<Index>> in;
  std::set<Index> removed;
};

/// A multigraph with self loops, a few large hubs, and gaps between its ids.
Edges random_edges(std::uint64_t seed, int ids, int edges);

/// Tab-separated, with no quoting.
std::string edge_list_text(const Edges& edges);

/// A file of whitespace-separated pairs, or a symmetric Matrix Market one; it may be gzipped.
PlainGraph read_plain_graph(const std::filesystem::path& file);

}  // namespace edgeloam::test
