#pragma once

#include <edgeloam/epoch.h>
#include <edgeloam/pagerank.h>
#include <edgeloam/point_queries.h>
#include <edgeloam/row_loader.h>
#include <edgeloam/sample.h>
#include <edgeloam/schema.h>
#include <edgeloam/types.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace edgeloam {

struct OpenOptions;
namespace detail {
class GraphBackend;
template <class T>
class ProcessLocal;
}  // namespace detail

/// An edge as one of its ends sees it. A weight, time or id that its type lacks keeps the default.
struct Neighbor {
  Index vertex = 0;
  float weight = 1;
  Time time = 0;
  EdgeId id = 0;

  bool operator==(const Neighbor&) const = default;
};
EDGELOAM_FIELDS(Neighbor, vertex, weight, time, id)

/// A graph that never changes. It is cheap to copy, and every call is safe from many threads.
/// An index that is no vertex throws kNotFound, and a damaged page kCorruption. A `type` is a name
/// in the schema, which a graph with only one may leave out.
class EDGELOAM_API Snapshot {
 public:
  /// The number of the last commit that it includes. A new store has none, and so 0.
  std::int64_t commit_number() const;
  /// A key with which Database::snapshot() finds this same snapshot in another process. It
  /// depends on the import and the commits alone, so replicas agree on it.
  std::string key() const;
  /// The same graph and the same mapped files, with a budget and caches, or connections, of its
  /// own. A forked child gets those by itself, at its first call.
  Snapshot with_options(const OpenOptions& options) const;

  const Schema& schema() const;
  /// With no type, these two count all types.
  std::int64_t vertex_count(std::string_view type = {}) const;
  std::int64_t edge_count(std::string_view type = {}) const;
  /// The size of an array by vertex index: vertex_count(), plus the vertices that were removed.
  std::int64_t index_count(std::string_view type = {}) const;
  /// The size of an array by edge id, and so the id that the next edge will get.
  std::int64_t edge_id_count(std::string_view type = {}) const;
  /// The index of each vertex, in rising order.
  std::vector<Index> vertices(std::string_view type = {}) const;
  /// Whether a vertex has this index. False also if its vertex was removed.
  bool has_index(Index vertex, std::string_view type = {}) const;

  /// The vertices whose value in the column NAME_mask is above zero, such as OGB's "train".
  Seeds split(std::string_view name, std::string_view type = {}) const;

  std::optional<Index> find(const Id& id, std::string_view type = {}) const;
  /// Like find(), but throws kNotFound, naming the id.
  Index index_of(const Id& id, std::string_view type = {}) const;
  /// The ids of a vertex type are all integers, or all text.
  Id id_of(Index vertex, std::string_view type = {}) const;
  bool has_text_ids(std::string_view type = {}) const;
  /// The same two for many, which a server answers in one round trip.
  std::vector<Index> indices_of(std::span<const Id> ids, std::string_view type = {}) const;
  std::vector<Id> ids_of(std::span<const Index> vertices, std::string_view type = {}) const;

  /// In these four, `type` is an edge type. In a graph with one vertex type, an empty one means
  /// every edge type in turn.
  std::int64_t degree(Index vertex, Direction direction = Direction::kOut,
                      std::string_view type = {}) const;
  std::vector<std::int64_t> degrees(std::span<const Index> vertices,
                                    Direction direction = Direction::kOut,
                                    std::string_view type = {}) const;
  /// Ordered by time if the edges have one, then by index, then by arrival. Parallel edges each
  /// count.
  std::vector<Index> neighbors(Index vertex, Direction direction = Direction::kOut,
                               std::string_view type = {}) const;
  std::vector<Neighbor> edges(Index vertex, Direction direction = Direction::kOut,
                              std::string_view type = {}) const;

  /// Whether an edge leads from the source to the target, in the options' direction. It searches
  /// the shorter of their lists.
  bool has_edge(Index source, Index target, const QueryOptions& options = {}) const;
  std::vector<bool> has_edges(std::span<const Index> sources, std::span<const Index> targets,
                              const QueryOptions& options = {}) const;
  /// All such edges, by type and then by time.
  EdgeList edges_between(Index source, Index target, const QueryOptions& options = {}) const;
  /// A part of the vertex's list. Several types or directions are merged by time if all of its
  /// edges have one, and else come in turn.
  EdgePage edge_page(Index vertex, const PageOptions& page = {},
                     const QueryOptions& options = {}) const;
  /// Up to `limit` of all edges, which all vertices' lists give in turn. The first cursor is 0.
  EdgeRun scan_edges(std::int64_t cursor, std::int64_t limit,
                     const QueryOptions& options = {}) const;
  /// The vertices that are in both lists, each once, by type and then index.
  VertexList common_neighbors(Index one, Index other, const QueryOptions& options = {}) const;
  Neighborhood within_hops(std::span<const Index> sources, int hops,
                           const QueryOptions& options = {}) const;
  /// Every edge with both ends among the vertices, by source. The direction changes nothing.
  EdgeList subgraph(const VertexList& vertices, const QueryOptions& options = {}) const;
  /// Empty if there is none. Of several, it is the same for any pending edits.
  std::optional<ShortestPath> shortest_path(Index source, Index target,
                                            const PathOptions& path = {},
                                            const QueryOptions& options = {}) const;
  /// The top of what pagerank() gives when it jumps to that one vertex, estimated from the edges
  /// near it. Many sources are ranked each by itself, on all threads.
  LocalRanks local_pagerank(Index source, const LocalRankOptions& ranking = {},
                            const QueryOptions& options = {}) const;
  std::vector<LocalRanks> local_pagerank(std::span<const Index> sources,
                                         const LocalRankOptions& ranking = {},
                                         const QueryOptions& options = {}) const;

  /// Samples one batch. It equals the batch of that number in an epoch that gives it the same
  /// seeds, but for its positions.
  Subgraph sample(Seeds seeds, const SampleOptions& options, std::int64_t batch = 0) const;
  /// Each samples batch by batch, on all threads, ahead of the caller.
  Epoch sample_epoch(Seeds seeds, const SampleOptions& options,
                     const BatchOptions& batching = {}) const;
  Epoch sample_links(Links links, const SampleOptions& options,
                     const BatchOptions& batching = {}) const;
  /// Draws from each vertex's edges of one type, as the first hop of that batch would. It takes one
  /// fan-out, and no columns. In sample_hop_on_gpu(), vertices and results are in a GPU's memory.
  Hop sample_hop(std::span<const Index> vertices, const SampleOptions& options,
                 std::string_view type = {}, std::int64_t batch = 0) const;
  GpuHop sample_hop_on_gpu(GpuSpan<const Index> vertices, const SampleOptions& options,
                           std::string_view type = {}, std::int64_t batch = 0) const;
  /// Random walks, back to back. Each has steps + 1 vertices: its start, then one for each step.
  std::vector<Index> walk(std::span<const Index> starts, const WalkOptions& options = {}) const;

  /// Copies a column's rows, by vertex index or edge id, into a buffer of exactly their size.
  void gather(std::string_view column, std::span<const Index> indices, std::span<std::byte> into,
              std::string_view type = {}) const;
  Rows gather(std::string_view column, std::span<const Index> indices,
              std::string_view type = {}) const;
  /// The same with indices and rows in a GPU's memory. It uses only the device's first GPU.
  void gather_on_gpu(std::string_view column, GpuSpan<const Index> indices, GpuSpan<std::byte> into,
                     std::string_view type = {}, const Device& device = {}) const;
  /// Whether each of those rows has no value, or only NaN.
  std::vector<bool> nulls(std::string_view column, std::span<const Index> indices,
                          std::string_view type = {}) const;
  /// What the codes of a category or of text stand for. That of a missing row has no word.
  std::vector<std::optional<std::string>> words(std::string_view column,
                                                std::span<const std::int64_t> codes,
                                                std::string_view type = {}) const;
  /// A category's words by code. One that only removed rows had is erased with them.
  std::vector<std::optional<std::string>> categories(std::string_view column,
                                                     std::string_view type = {}) const;

  /// One epoch, which gives the row of each vertex or edge id exactly once.
  RowLoader load_rows(const RowLoaderOptions& options) const;

  /// Parallel edges count, and vertices without out-edges spread their rank as the jumps do.
  PageRankResult pagerank(const PageRankOptions& options = {}) const;

  /// A number or an ISO 8601 date, rounded down to the store's unit.
  Time parse_time(std::string_view text) const;
  /// The same rounded up, as the start of a window needs it.
  Time parse_start_time(std::string_view text) const;
  std::string format_time(Time time) const;
  /// Like a date in parse_time(), these two throw kInvalidArgument unless Schema::time_unit is
  /// known. The first rounds down.
  Time time_of(Instant instant) const;
  Instant instant_of(Time time) const;

 private:
  friend class Database;
  friend class detail::GraphBackend;
  explicit Snapshot(std::shared_ptr<const detail::GraphBackend> graph);

  [[gnu::visibility("hidden")]] const detail::GraphBackend& graph() const;

  std::shared_ptr<detail::ProcessLocal<const detail::GraphBackend>> graph_;
};

}  // namespace edgeloam
