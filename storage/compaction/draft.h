#pragma once

#include <edgeloam/types.h>

#include <cstdint>
#include <functional>
#include <memory>

#include "storage/catalog/catalog.h"
#include "storage/format/partition_writer.h"
#include "storage/graph/graph.h"
#include "storage/runtime/collective.h"
#include "storage/runtime/runtime.h"

namespace edgeloam::storage {

/// The store's next catalog, while its new segments are being written. Nothing that the store names
/// is touched, and what a draft wrote and then replaced is garbage like any other.
struct Draft {
  std::shared_ptr<const Graph> graph() const {
    return std::make_shared<const Graph>(store, catalog, nullptr);
  }
  /// Makes the catalog that of a graph that is its own with pending edits. It writes the dirty
  /// partitions, the changed rows and the new ids, and erases what was removed.
  void seal(const Graph& edited);
  /// Makes the names of the new segments durable.
  void sync() const;

  const Location& store;
  const Runtime& runtime;
  Reservation& room;
  ProgressHandler on_progress;
  CatalogContents catalog;
  std::int64_t partitions_written = 0;
};

/// What a draft takes of the pool.
Demand compaction_demand(std::uint64_t partition_bytes, const Runtime& runtime);
/// Whether seal() has work to do even with no pending edit.
bool may_hold_removed(const records::Manifest& manifest);

/// A mapped page is checked only once, and a writer may run for months. Damage that came later
/// would get sound checksums in a new segment, so each file is checked again after it has been
/// read.
void check_again(const Segment& source);

// The steps of seal().
void seal_ids(Draft& draft, const Graph& graph, int type);
void seal_rows(Draft& draft, const Graph& graph, int column, Collective* ranks = nullptr);
/// After the column's rows.
void seal_words(Draft& draft, const Graph& graph, int column, bool has_erased_rows);
void seal_edges(Draft& draft, const Graph& graph);

/// How the lists of one edge type are written anew. Its calls come from many threads.
struct ListRewrite {
  /// Whether any list of those vertices changes.
  std::function<bool(Direction, Vertex first, Vertex end)> touches;
  /// May be empty. About how many edges a list gains.
  std::function<std::uint32_t(Direction, Vertex)> gain;
  /// Appends the new list's edges, and does not end it.
  std::function<void(Direction, Vertex, const LiveList& old, PartitionWriter&)> write;
};
/// With the columns that the draft's manifest gives the type.
void rewrite_lists(Draft& draft, const Graph& graph, int type, const ListRewrite& lists);
/// Appends a list as it is.
void copy_list(const LiveList& list, bool with_data, PartitionWriter& writer);

}  // namespace edgeloam::storage
