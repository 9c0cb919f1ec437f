#include "engine/local/local_graph.h"

#include <utility>

#include "query/gather/row_stream.h"
#include "query/walk/walks.h"

namespace edgeloam::detail {
namespace {

using storage::EdgeSet;
using storage::LiveList;
using storage::Vertex;

class LocalGraph final : public GraphBackend {
 public:
  LocalGraph(std::shared_ptr<const storage::Graph> graph, std::shared_ptr<query::Executor> executor)
      : graph_(std::move(graph)), executor_(std::move(executor)) {}

  std::int64_t commit_number() const override {
    return static_cast<std::int64_t>(graph_->commit());
  }
  std::string key() const override { return graph_->key(); }
  const Schema& schema() const override { return graph_->schema(); }

  VertexRange vertices(int type) const override {
    const storage::VertexSet& set = graph_->vertices(type);
    return {.index_count = set.index_count, .removed = *set.removed};
  }

  EdgeCounts edge_counts(int type) const override {
    return {.edges = static_cast<std::int64_t>(graph_->edges(type).edge_count),
            .ids = static_cast<std::int64_t>(graph_->edges(type).id_count)};
  }

  std::shared_ptr<const GraphBackend> with_options(const OpenOptions& options) const override {
    return local_graph(graph_, make_executor(options));
  }

  std::shared_ptr<const GraphBackend> for_forked_child() const override {
    return local_graph(graph_, executor_->with_empty_caches());
  }
  void abandon() const override { graph_.reset(); }

  void find(std::span<const Id> ids, int type, Index* into) const override {
    for (const Id& id : ids) {
      const std::optional<Vertex> vertex = graph_->vertices(type).find(id);
      *into++ = vertex ? Index{*vertex} : kAbsent;
    }
  }

  void ids_of(std::span<const Index> vertices, int type, Id* into) const override {
    const storage::VertexSet& set = graph_->vertices(type);
    for (const Index vertex : vertices) *into++ = set.id_of(set.checked(vertex));
  }

  void degrees(std::span<const Index> vertices, Direction direction, std::string_view type,
               std::int64_t* into) const override {
    for (const Index vertex : vertices) {
      std::int64_t degree = 0;
      for_each_list(vertex, direction, type,
                    [&](const EdgeSet& /*edges*/, const LiveList& list) { degree += list.degree; });
      *into++ = degree;
    }
  }

  void gather(int column, std::span<const Index> indices,
              std::span<std::byte> into) const override {
    executor_->gather(*graph_, column, indices, into);
  }

  void require_room(std::uint64_t bytes, std::string_view work) const override {
    executor_->budget().require(bytes, work);
  }

  std::vector<Index> neighbors(Index vertex, Direction direction,
                               std::string_view type) const override {
    std::vector<Index> found;
    for_each_list(vertex, direction, type, [&](const EdgeSet& /*edges*/, const LiveList& list) {
      if (found.empty()) found.reserve(list.degree);
      list.for_each_neighbor([&](Vertex neighbor) { found.push_back(neighbor); });
    });
    return found;
  }

  std::vector<Neighbor> edges(Index vertex, Direction direction,
                              std::string_view type) const override {
    std::vector<Neighbor> found;
    for_each_list(vertex, direction, type, [&](const EdgeSet& set, const LiveList& list) {
      list.for_each([&](std::uint32_t /*position*/, storage::Place place) {
        const storage::EdgeData data = set.columns.any() ? list.data(place) : storage::EdgeData{};
        found.push_back({.vertex = list.neighbor(place),
                         .weight = data.weight,
                         .time = data.time,
                         .id = static_cast<EdgeId>(data.id)});
      });
    });
    return found;
  }

  Subgraph sample(Seeds seeds, const SampleOptions& options, std::int64_t batch) const override {
    const query::SampleJob job(graph_, std::move(seeds), options, {}, batch);
    Subgraph subgraph;
    executor_->sample(job)->next(subgraph);
    return subgraph;
  }

  Batches sample_epoch(Seeds seeds, const SampleOptions& options, const BatchOptions& batching,
                       query::EdgeShelf* shelf) const override {
    return begin(query::SampleJob(graph_, std::move(seeds), options, batching), shelf);
  }

  Batches sample_links(Links links, const SampleOptions& options, const BatchOptions& batching,
                       query::EdgeShelf* shelf) const override {
    return begin(query::SampleJob(graph_, std::move(links), options, batching), shelf);
  }

  Hop sample_hop(std::span<const Index> vertices, const SampleOptions& options,
                 std::string_view type, std::int64_t batch) const override {
    const query::HopJob job(*graph_, options, type, batch);
    const int own_type = job.rule.routes[job.edge_type].own_type;
    const Seeds seeds({vertices.begin(), vertices.end()}, schema().vertex_types[own_type]);
    return query::hop_of(sample(seeds, job.options, batch), own_type, vertices, options);
  }

  GpuHop sample_hop_on_gpu(GpuSpan<const Index> vertices, const SampleOptions& options,
                           std::string_view type, std::int64_t batch) const override {
    return executor_->sample_hop(*graph_, query::HopJob(*graph_, options, type, batch), vertices);
  }

  std::vector<Index> walk(std::span<const Index> starts,
                          const WalkOptions& options) const override {
    return query::random_walks(*graph_, starts, options, executor_->budget(),
                               executor_->residency());
  }

  void gather_on_gpu(int column, GpuSpan<const Index> indices, GpuSpan<std::byte> into,
                     const Device& device) const override {
    executor_->gather(*graph_, column, indices, into, device);
  }

  RowSource load_rows(const RowLoaderOptions& options) const override {
    const Budget& budget = executor_->budget();
    executor_->residency().turn_to(*graph_, this, budget.memory_bytes);
    return {[stream = std::make_shared<query::RowStream>(graph_, options, budget)](
                RowBatch& batch) { return stream->next(batch); }};
  }

  PageRankResult pagerank(const PageRankOptions& options) const override {
    return executor_->pagerank(*graph_, options);
  }

 private:
  // Calls visit(edges, list) for each edge type that is meant.
  template <class Visit>
  void for_each_list(Index index, Direction direction, std::string_view type, Visit visit) const {
    const bool each = type.empty() && graph_->vertex_sets().size() == 1;
    for (const EdgeSet& set :
         each ? graph_->edge_sets()
              : graph_->edge_sets().subspan(find_edge_type(schema(), type), 1)) {
      const Vertex vertex = graph_->vertices(set.own_type(direction)).checked(index);
      const storage::LiveAdjacency lists = set.adjacency(direction);
      if (vertex < lists.sealed.vertex_count()) {
        const storage::Partition& partition = lists.sealed.partition_of(vertex);
        executor_->residency().turn_to(*graph_, &partition, partition.segment().file_bytes());
      }
      visit(set, lists.list(vertex));
    }
  }

  Batches begin(query::SampleJob job, query::EdgeShelf* shelf) const {
    job.set_shelf(shelf);
    const auto needs =
        std::make_shared<const std::pair<std::shared_ptr<query::Executor>, query::SampleJob>>(
            executor_, std::move(job));
    return {.needs = needs,
            .source = executor_->sample(needs->second),
            .count = static_cast<std::int64_t>(needs->second.batch_count())};
  }

  mutable std::shared_ptr<const storage::Graph> graph_;
  std::shared_ptr<query::Executor> executor_;
};

}  // namespace

std::shared_ptr<query::Executor> make_executor(const OpenOptions& options) {
  return std::make_shared<query::Executor>(
      Budget(options.resources), options.gpu_cache_bytes,
      query::CardOptions{.xclbin = options.xclbin, .timeout_seconds = options.card_timeout_seconds},
      options.on_notice);
}

std::shared_ptr<const GraphBackend> local_graph(std::shared_ptr<const storage::Graph> graph,
                                                std::shared_ptr<query::Executor> executor) {
  return std::make_shared<const LocalGraph>(std::move(graph), std::move(executor));
}

}  // namespace edgeloam::detail
