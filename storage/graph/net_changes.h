#pragma once

#include <memory>
#include <span>
#include <vector>

#include "storage/format/commit.h"
#include "storage/graph/list_merger.h"

namespace edgeloam::storage {

class Graph;

/// What a sequence of commits does to a graph's topology, with the order of its edits worked out.
/// It points into the commits.
struct NetChanges {
  NetChanges(const Graph& before, std::span<const std::shared_ptr<const Commit>> commits);

  /// By edge type, and sorted for each direction's overlay.
  std::vector<std::vector<Change>> out;
  std::vector<std::vector<Change>> in;
  /// By vertex type: all the removed vertices afterwards, sorted; null where they are as before.
  std::vector<std::shared_ptr<const std::vector<Vertex>>> removed;
};

}  // namespace edgeloam::storage
