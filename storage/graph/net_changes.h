#pragma once

#include <memory>
#include <span>
#include <vector>

#include "storage/format/commit.h"
#include "storage/graph/list_merger.h"
#include "storage/runtime/scheduler.h"

namespace edgeloam::storage {

class Graph;

/// What a sequence of commits does to a graph's topology, with the order of its edits worked out.
/// It points into the commits.
struct NetChanges {
  NetChanges(const Graph& before, std::span<const std::shared_ptr<const Commit>> commits,
             const Workers& workers);

  /// By edge type, and sorted for each direction's overlay.
  std::vector<std::vector<ListChange>> out;
  std::vector<std::vector<ListChange>> in;
};

}  // namespace edgeloam::storage
