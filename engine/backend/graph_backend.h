// What lies behind a Snapshot: this process's files, or a server. The Snapshot has done the rest.
#pragma once

#include <edgeloam/database.h>

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "query/point/point_queries.h"
#include "query/sample/plan/batch_source.h"
#include "storage/base/fail.h"
#include "storage/base/sorted_runs.h"
#include "storage/graph/schema_index.h"

namespace edgeloam {
class Runtime;
namespace storage {
class Graph;
}
}  // namespace edgeloam

namespace edgeloam::detail {

struct Batches {
  std::shared_ptr<const void> needs;  ///< Outlives the source.
  std::unique_ptr<query::BatchSource> source;
  std::int64_t count;
};

/// Fills the next batch, or gives false after the last.
struct RowSource {
  std::function<bool(RowBatch&)> next;
};

class GraphBackend {
 public:
  struct VertexRange {
    std::int64_t index_count;
    const storage::IndexSet& removed;
  };
  struct EdgeCounts {
    std::int64_t edges;
    std::int64_t ids;
  };
  struct OnThisHost {
    const storage::Graph& graph;
    const Runtime& runtime;
  };
  static constexpr Index kAbsent = -1;

  static const GraphBackend& of(const Snapshot& snapshot) { return snapshot.graph(); }
  virtual ~GraphBackend() = default;

  // A type that is an int is a number in the schema.
  virtual std::int64_t commit_number() const = 0;
  virtual std::string key() const = 0;
  virtual const Schema& schema() const = 0;
  virtual const storage::SchemaIndex& names() const = 0;
  virtual VertexRange vertices(int type) const = 0;
  virtual EdgeCounts edge_counts(int type) const = 0;
  virtual std::shared_ptr<const GraphBackend> with_options(const OpenOptions& options) const = 0;
  /// The same with the options that it has. It takes no lock.
  virtual std::shared_ptr<const GraphBackend> for_forked_child() const = 0;
  /// For a forked child that will not use it again: lets go of its files. It takes no lock.
  virtual void abandon() const {}

  // Each of these writes a value for each that it is given.
  virtual void find(std::span<const Id> ids, int type, Index* into) const = 0;
  virtual void ids_of(std::span<const Index> vertices, int type, Id* into) const = 0;
  virtual void degrees(std::span<const Index> vertices, Direction direction, std::string_view type,
                       std::int64_t* into) const = 0;

  /// Throws kInvalidArgument for a column that has none.
  int column_of_words(std::string_view name, std::string_view type) const {
    const int number = names().column(name, type);
    if (schema().columns[number].has_words()) return number;
    fail(ErrorCode::kInvalidArgument, "the column {} holds no words", quote(name));
  }
  virtual std::int64_t word_count(int column) const = 0;

  /// Throws kOutOfMemory past the budget.
  virtual void require_room(std::uint64_t bytes, std::string_view work) const = 0;

  /// For a server's graph it throws kUnsupported, naming the work.
  virtual OnThisHost on_this_host(std::string_view work) const = 0;

  virtual const query::PointQueries& points() const = 0;

  // The rest are the Snapshot's calls of the same names.
  virtual EdgeRun scan_edges(std::int64_t cursor, std::int64_t limit,
                             const QueryOptions& options) const {
    return points().scan_edges(cursor, limit, options);
  }
  virtual std::vector<Index> neighbors(Index vertex, Direction direction,
                                       std::string_view type) const = 0;
  virtual std::vector<Neighbor> edges(Index vertex, Direction direction,
                                      std::string_view type) const = 0;
  virtual Subgraph sample(Seeds seeds, const SampleOptions& options, std::int64_t batch) const = 0;
  virtual Batches sample_epoch(Seeds seeds, const SampleOptions& options,
                               const BatchOptions& batching, query::Delivery delivery) const = 0;
  virtual Batches sample_links(Links links, const SampleOptions& options,
                               const BatchOptions& batching, query::Delivery delivery) const = 0;
  virtual Hop sample_hop(std::span<const Index> vertices, const SampleOptions& options,
                         std::string_view type, std::int64_t batch) const = 0;
  virtual GpuHop sample_hop_on_gpu(GpuSpan<const Index> vertices, const SampleOptions& options,
                                   std::string_view type, std::int64_t batch) const = 0;
  virtual std::vector<Index> walk(std::span<const Index> starts,
                                  const WalkOptions& options) const = 0;
  virtual void gather(int column, std::span<const Index> indices,
                      std::span<std::byte> into) const = 0;
  virtual void gather_on_gpu(int column, GpuSpan<const Index> indices, GpuSpan<std::byte> into,
                             const Device& device) const = 0;
  virtual std::vector<bool> nulls(int column, std::span<const Index> indices) const = 0;
  virtual std::vector<std::optional<std::string>> words(
      int column, std::span<const std::int64_t> codes) const = 0;
  virtual RowSource load_rows(const RowLoaderOptions& options) const = 0;
  virtual PageRankResult pagerank(const PageRankOptions& options) const = 0;
};

}  // namespace edgeloam::detail
