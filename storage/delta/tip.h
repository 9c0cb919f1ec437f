#pragma once

#include <memory>
#include <vector>

#include "storage/graph/graph.h"

namespace edgeloam::storage {

/// What the next commit starts from: all of the latest graph but its edges and rows. A writer can
/// thus keep it current with no fold.
struct Tip {
  /// Requires a graph with no pending commit.
  Tip(std::shared_ptr<const Graph> its_sealed, std::int64_t sealed_time)
      : sealed(std::move(its_sealed)),
        vertices(sealed->vertex_sets().begin(), sealed->vertex_sets().end()),
        words(sealed->words()),
        key(sealed->key()),
        commit(sealed->commit()),
        time(sealed_time) {
    if (std::ranges::none_of(schema().edge_types, &EdgeType::has_ids)) return;
    for (const EdgeSet& edges : sealed->edge_sets()) edge_id_counts.push_back(edges.id_count);
  }

  const Schema& schema() const { return sealed->schema(); }

  void add(const Commit& next) {
    advance(vertices, next, schema());
    add_words(words, next);
    edge_id_counts = next.edge_id_counts;
    key.add(next);
    commit = next.number;
    time = std::max(time, next.time);
  }
  /// After going back to this one: takes out the ids that later ones gave to the generation.
  void forget_later_ids() const {
    for (const VertexSet& set : vertices) set.ids->truncate(set.index_count);
  }

  std::shared_ptr<const Graph> sealed;
  std::vector<VertexSet> vertices;
  WordsByColumn words;
  std::vector<std::uint64_t> edge_id_counts;  ///< As in a Commit.
  GraphKey key;
  std::uint64_t commit;
  std::int64_t time;
};

/// A commit that leads up to a tip, and the key of the graph that it changed.
struct RecentCommit {
  std::shared_ptr<const Commit> commit;
  GraphKey before;
};

}  // namespace edgeloam::storage
