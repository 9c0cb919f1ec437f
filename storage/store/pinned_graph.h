#pragma once

#include <memory>
#include <utility>

#include "storage/catalog/published.h"
#include "storage/graph/graph.h"

namespace edgeloam::storage {

/// A pointer to the graph that also holds the pin on its files. A cached graph holds none, so an
/// open store that is idle keeps no space from coming back.
inline std::shared_ptr<const Graph> with_pin(std::shared_ptr<const Graph> graph, SnapshotPin pin) {
  const auto both = std::make_shared<std::pair<std::shared_ptr<const Graph>, SnapshotPin>>(
      std::move(graph), std::move(pin));
  return {both, both->first.get()};
}

}  // namespace edgeloam::storage
