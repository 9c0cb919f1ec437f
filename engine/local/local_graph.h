#pragma once

#include <ranges>
#include "engine/backend/graph_backend.h"
#include "query/executor.h"
#include "storage/graph/graph.h"

namespace edgeloam::detail {

/// A graph in this host's files. A sharded one builds on that of its own shard.
class LocalGraph : public GraphBackend {
 public:
  // A graph that another runtime loaded counts in this one too.
  LocalGraph(std::shared_ptr<const storage::Graph> graph, std::shared_ptr<query::Executor> executor,
             const MemoryPool* loaded_in = nullptr)
      : graph_(std::move(graph)),
        executor_(std::move(executor)),
        memory_(executor_->runtime().memory()),
        pending_(memory_,
                 loaded_in != nullptr && loaded_in != &memory_ ? graph_->pending_bytes() / 2 : 0) {}

  std::int64_t commit_number() const override;
  std::string key() const override { return graph_->key().text(); }
  const Schema& schema() const override { return graph_->schema(); }
  const storage::SchemaIndex& names() const override { return names_; }

  VertexRange vertices(int type) const override;
  EdgeCounts edge_counts(int type) const override;
  std::shared_ptr<const GraphBackend> with_options(const OpenOptions& options) const override;
  std::shared_ptr<const GraphBackend> for_forked_child() const override;
  void abandon() const override { graph_.reset(); }

  void find(std::span<const Id> ids, int type, Index* into) const override;
  void ids_of(std::span<const Index> vertices, int type, Id* into) const override;
  void degrees(std::span<const Index> vertices, Direction direction, std::string_view type,
               std::int64_t* into) const override;
  void gather(int column, std::span<const Index> indices, std::span<std::byte> into) const override;
  std::vector<bool> nulls(int column, std::span<const Index> indices) const override;
  std::int64_t word_count(int column) const override { return graph_->words(column).count(); }

  std::vector<std::optional<std::string>> words(int column,
                                                std::span<const std::int64_t> codes) const override;
  OnThisHost on_this_host(std::string_view work) const override;
  const query::PointQueries& points() const override { return points_; }

  void require_room(std::uint64_t bytes, std::string_view work) const override;
  std::vector<Index> neighbors(Index vertex, Direction direction,
                               std::string_view type) const override;
  std::vector<Neighbor> edges(Index vertex, Direction direction,
                              std::string_view type) const override;
  Subgraph sample(Seeds seeds, const SampleOptions& options, std::int64_t batch) const override;
  Batches sample_epoch(Seeds seeds, const SampleOptions& options, const BatchOptions& batching,
                       query::Delivery delivery) const override;
  Batches sample_links(Links links, const SampleOptions& options, const BatchOptions& batching,
                       query::Delivery delivery) const override;
  Hop sample_hop(std::span<const Index> vertices, const SampleOptions& options,
                 std::string_view type, std::int64_t batch) const override;
  GpuHop sample_hop_on_gpu(GpuSpan<const Index> vertices, const SampleOptions& options,
                           std::string_view type, std::int64_t batch) const override;
  std::vector<Index> walk(std::span<const Index> starts, const WalkOptions& options) const override;
  void gather_on_gpu(int column, GpuSpan<const Index> indices, GpuSpan<std::byte> into,
                     const Device& device) const override;
  RowSource load_rows(const RowLoaderOptions& options) const override;
  PageRankResult pagerank(const PageRankOptions& options) const override;

 protected:
  // Calls read(i) for each place. Where the pages do not all fit, it goes in the order of the file,
  // so that those behind can go.
  void read_within_budget(const Cache& pages, std::span<const std::int64_t> places,
                          std::uint64_t bytes_each,
                          const std::function<void(std::size_t)>& read) const;

  // Calls visit(i, edges, list) for each vertex, and each edge type that is meant. It reads those
  // arrays.
  template <class Visit>
  void for_each_list(std::span<const Index> indices, Direction direction, std::string_view type,
                     unsigned arrays, Visit visit) const;
  /// With one vertex type, an empty name means all.
  std::ranges::iota_view<int, int> edge_types_meant(std::string_view name) const;
  static Neighbor neighbor_with(storage::Vertex vertex, const storage::EdgeData& data);

  virtual Batches begin(query::SampleJob job) const;

  mutable std::shared_ptr<const storage::Graph> graph_;
  std::shared_ptr<query::Executor> executor_;
  MemoryPool& memory_;
  Charge pending_;
  storage::SchemaIndex names_{graph_->schema()};
  query::LocalPoints points_ = executor_->points(*graph_);
};

std::shared_ptr<query::Executor> make_executor(const OpenOptions& options);

std::shared_ptr<const GraphBackend> local_graph(std::shared_ptr<const storage::Graph> graph,
                                                std::shared_ptr<query::Executor> executor);

}  // namespace edgeloam::detail
