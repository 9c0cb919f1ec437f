#pragma once

#include <memory>
#include <span>
#include <vector>

#include "storage/delta/commit.h"
#include "storage/delta/overlay.h"

namespace edgeloam::storage {

class Graph;

/// What a sequence of commits does to a graph, with the order of its edits worked out.
struct NetChanges {
  NetChanges(const Graph& before, std::span<const std::shared_ptr<const Commit>> commits);

  /// Sorted, for each direction's overlay.
  std::vector<Change> out;
  std::vector<Change> in;
  /// All the removed vertices afterwards, sorted; null where they are as before.
  std::shared_ptr<const std::vector<Vertex>> removed;
};

}  // namespace edgeloam::storage
