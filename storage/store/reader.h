#pragma once

#include <edgeloam/types.h>

#include <memory>
#include <mutex>

#include "storage/base/budget.h"
#include "storage/graph/graph.h"

namespace edgeloam::storage {

/// Follows a store's published snapshots. Safe from many threads.
class Reader {
 public:
  /// If a writer died, this first publishes its last commits; on a read-only mount it says so.
  Reader(Path store, const Budget& budget, const NoticeHandler& on_notice);

  /// Pinned. It loads only what has changed since the last call.
  std::shared_ptr<const Graph> latest();

 private:
  Path store_;
  Budget budget_;
  std::mutex mutex_;
  std::shared_ptr<const Graph> graph_;
  std::string seal_;  // of the snapshot that graph_ was read from
};

/// The pinned graph with that key, from any published snapshot whose log holds its commit.
std::shared_ptr<const Graph> find_graph(const Path& store, std::string_view key,
                                        const Budget& budget);

}  // namespace edgeloam::storage
