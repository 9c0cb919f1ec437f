#pragma once

#include <memory>
#include <utility>

#include "storage/catalog/store_folder.h"
#include "storage/graph/graph.h"

namespace edgeloam::storage {

/// A pointer to the graph that also holds the pin on its files. A cached graph holds none, so an
/// open store that is idle keeps no space from coming back.
inline std::shared_ptr<const Graph> with_pin(std::shared_ptr<const Graph> graph,
                                             std::shared_ptr<const SnapshotPin> pin) {
  const auto both =
      std::make_shared<std::pair<decltype(graph), decltype(pin)>>(std::move(graph), std::move(pin));
  return {both, both->first.get()};
}

}  // namespace edgeloam::storage
