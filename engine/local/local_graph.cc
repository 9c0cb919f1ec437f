#include "engine/local/local_graph.h"

#include <numeric>
#include <utility>

#include "query/gather/row_stream.h"
#include "storage/base/fail.h"
#include "storage/base/mapping.h"

namespace edgeloam::detail {

using storage::EdgeSet;
using storage::LiveList;
using storage::Vertex;

template <class Visit>
void LocalGraph::for_each_list(std::span<const Index> indices, Direction direction,
                               std::string_view type, unsigned arrays, Visit visit) const {
  for (const int number : edge_types_meant(type)) {
    const EdgeSet& set = graph_->edges(number);
    const storage::LiveAdjacency lists = set.adjacency(direction);
    // A small store fits what the pool keeps free, which spares each query its lock.
    const bool fits = graph_->sealed_bytes() <= memory_.limit() / 32 ||
                      memory_.admit(lists.sealed.pages(arrays | storage::EdgeArrays::kOffsets));
    for (std::size_t i = 0; i < indices.size(); ++i) {
      if (i % 4096 == 4095) check_cancelled();
      const Vertex vertex = graph_->vertices(set.own_type(direction)).checked(indices[i]);
      const LiveList list = lists.list(vertex);
      if (!fits) lists.sealed.touch(vertex, arrays, memory_);
      visit(i, set, list);
    }
  }
}

std::ranges::iota_view<int, int> LocalGraph::edge_types_meant(std::string_view name) const {
  const bool each = name.empty() && graph_->vertex_sets().size() == 1;
  const int first = each ? 0 : names_.edge_type(name);
  return std::views::iota(first, each ? static_cast<int>(graph_->edge_sets().size()) : first + 1);
}

Neighbor LocalGraph::neighbor_with(Vertex vertex, const storage::EdgeData& data) {
  return {.vertex = vertex,
          .weight = data.weight,
          .time = data.time,
          .id = static_cast<EdgeId>(data.id)};
}

std::int64_t LocalGraph::commit_number() const {
  return static_cast<std::int64_t>(graph_->commit());
}

GraphBackend::VertexRange LocalGraph::vertices(int type) const {
  const storage::VertexSet& set = graph_->vertices(type);
  return {.index_count = set.index_count, .removed = set.removed};
}

GraphBackend::EdgeCounts LocalGraph::edge_counts(int type) const {
  return {.edges = static_cast<std::int64_t>(graph_->edges(type).edge_count),
          .ids = static_cast<std::int64_t>(graph_->edges(type).id_count)};
}

std::shared_ptr<const GraphBackend> LocalGraph::with_options(const OpenOptions& options) const {
  return std::make_shared<LocalGraph>(graph_, make_executor(options), &memory_);
}

std::shared_ptr<const GraphBackend> LocalGraph::for_forked_child() const {
  return std::make_shared<LocalGraph>(graph_, executor_->with_empty_caches(), &memory_);
}

void LocalGraph::find(std::span<const Id> ids, int type, Index* into) const {
  const storage::VertexSet& set = graph_->vertices(type);
  for (const Vertex vertex : set.find_all(ids, storage::Lookup::kToRead, memory_))
    *into++ = vertex != storage::kNoVertex ? Index{vertex} : kAbsent;
}

void LocalGraph::ids_of(std::span<const Index> vertices, int type, Id* into) const {
  const storage::VertexSet& set = graph_->vertices(type);
  for (const Index vertex : vertices) set.checked(vertex);
  set.ids->visit_all(vertices, memory_,
                     [&](std::size_t i) { into[i] = set.id_of(static_cast<Vertex>(vertices[i])); });
}

void LocalGraph::degrees(std::span<const Index> vertices, Direction direction,
                         std::string_view type, std::int64_t* into) const {
  std::fill_n(into, vertices.size(), 0);
  for_each_list(vertices, direction, type, 0,
                [&](std::size_t i, const EdgeSet& /*edges*/, const LiveList& list) {
                  into[i] += list.degree;
                });
}

void LocalGraph::gather(int column, std::span<const Index> indices,
                        std::span<std::byte> into) const {
  executor_->gather(*graph_, column, indices, into);
}

std::vector<bool> LocalGraph::nulls(int column, std::span<const Index> indices) const {
  const Column& own = schema().columns[column];
  const storage::Table& table = graph_->table(column);
  const std::uint64_t count = graph_->row_count(own);
  std::vector<bool> are_null(indices.size());
  read_within_budget(table.pages(), indices, table.row_bytes(), [&](std::size_t i) {
    if (static_cast<std::uint64_t>(indices[i]) >= count)
      fail(ErrorCode::kNotFound, "the column {} has no row {}", quote(own.name), indices[i]);
    are_null[i] = table.is_null(indices[i]);
  });
  return are_null;
}

std::vector<std::optional<std::string>> LocalGraph::words(
    int column, std::span<const std::int64_t> codes) const {
  const storage::Words& all = graph_->words(column);
  std::vector<std::optional<std::string>> found(codes.size());
  const std::uint64_t word_bytes = all.pages().bytes / std::max<std::int64_t>(all.count(), 1) + 1;
  read_within_budget(all.pages(), codes, word_bytes,
                     [&](std::size_t i) { found[i] = all.at(codes[i]); });
  return found;
}

GraphBackend::OnThisHost LocalGraph::on_this_host(std::string_view /*work*/) const {
  return {.graph = *graph_, .runtime = executor_->runtime()};
}

void LocalGraph::require_room(std::uint64_t bytes, std::string_view work) const {
  memory_.require(work, bytes);
}

std::vector<Index> LocalGraph::neighbors(Index vertex, Direction direction,
                                         std::string_view type) const {
  std::vector<Index> found;
  for_each_list({&vertex, 1}, direction, type, storage::EdgeArrays::kNeighbors,
                [&](std::size_t /*i*/, const EdgeSet& /*edges*/, const LiveList& list) {
                  if (found.empty()) found.reserve(list.degree);
                  list.for_each_neighbor([&](Vertex neighbor) { found.push_back(neighbor); });
                });
  return found;
}

std::vector<Neighbor> LocalGraph::edges(Index vertex, Direction direction,
                                        std::string_view type) const {
  std::vector<Neighbor> found;
  for_each_list(
      {&vertex, 1}, direction, type, storage::EdgeArrays::kAll & ~storage::EdgeArrays::kWeightSums,
      [&](std::size_t /*i*/, const EdgeSet& set, const LiveList& list) {
        list.for_each([&](std::uint32_t /*position*/, storage::Place place) {
          found.push_back(neighbor_with(
              list.neighbor(place), set.columns.any() ? list.data(place) : storage::EdgeData{}));
        });
      });
  return found;
}

Subgraph LocalGraph::sample(Seeds seeds, const SampleOptions& options, std::int64_t batch) const {
  query::Batch sampled;
  begin(query::SampleJob(graph_, std::move(seeds), options, {}, {.only_batch = batch}))
      .source->next(sampled);
  return sampled;
}

Batches LocalGraph::sample_epoch(Seeds seeds, const SampleOptions& options,
                                 const BatchOptions& batching, query::Delivery delivery) const {
  return begin(query::SampleJob(graph_, std::move(seeds), options, batching, delivery));
}

Batches LocalGraph::sample_links(Links links, const SampleOptions& options,
                                 const BatchOptions& batching, query::Delivery delivery) const {
  return begin(query::SampleJob(graph_, std::move(links), options, batching, delivery));
}

Hop LocalGraph::sample_hop(std::span<const Index> vertices, const SampleOptions& options,
                           std::string_view type, std::int64_t batch) const {
  const query::HopJob job(*graph_, options, type, batch);
  const int own_type = job.rule.routes[job.edge_type].own_type;
  const Seeds seeds({vertices.begin(), vertices.end()}, schema().vertex_types[own_type]);
  return query::hop_of(sample(seeds, job.options, batch), own_type, vertices, options);
}

GpuHop LocalGraph::sample_hop_on_gpu(GpuSpan<const Index> vertices, const SampleOptions& options,
                                     std::string_view type, std::int64_t batch) const {
  return executor_->sample_hop(*graph_, query::HopJob(*graph_, options, type, batch), vertices);
}

std::vector<Index> LocalGraph::walk(std::span<const Index> starts,
                                    const WalkOptions& options) const {
  return executor_->walk(*graph_, starts, options);
}

void LocalGraph::gather_on_gpu(int column, GpuSpan<const Index> indices, GpuSpan<std::byte> into,
                               const Device& device) const {
  executor_->gather(*graph_, column, indices, into, device);
}

RowSource LocalGraph::load_rows(const RowLoaderOptions& options) const {
  return {[stream = std::make_shared<query::RowStream>(graph_, options, executor_->runtime())](
              RowBatch& batch) { return stream->next(batch); }};
}

PageRankResult LocalGraph::pagerank(const PageRankOptions& options) const {
  return executor_->pagerank(*graph_, options);
}

void LocalGraph::read_within_budget(const Cache& pages, std::span<const std::int64_t> places,
                                    std::uint64_t bytes_each,
                                    const std::function<void(std::size_t)>& read) const {
  const bool fits = pages.bytes == 0 || memory_.admit({{pages}});
  std::vector<std::size_t> order(places.size());
  std::iota(order.begin(), order.end(), 0);
  if (!fits) std::ranges::sort(order, {}, [&](std::size_t i) { return places[i]; });
  std::uint64_t last = UINT64_MAX / 2;
  for (const std::size_t i : order) {
    if (i % 4096 == 0) check_cancelled();
    read(i);
    const auto place = static_cast<std::uint64_t>(places[i]);
    const std::uint64_t passed = std::min(place - std::exchange(last, place), 2 * kMappedPageBytes);
    if (!fits) memory_.touch(pages, std::min(passed * bytes_each, 2 * kMappedPageBytes));
  }
}

Batches LocalGraph::begin(query::SampleJob job) const {
  const auto needs =
      std::make_shared<const std::pair<std::shared_ptr<query::Executor>, query::SampleJob>>(
          executor_, std::move(job));
  return {.needs = needs,
          .source = executor_->sample(needs->second),
          .count = static_cast<std::int64_t>(needs->second.batch_count())};
}

std::shared_ptr<query::Executor> make_executor(const OpenOptions& options) {
  query::Executor::Options own{
      .gpu_cache_bytes = options.gpu_cache_bytes,
      .cards = {.xclbin = options.xclbin, .timeout_seconds = options.card_timeout_seconds},
      .scratch_bytes = options.scratch_bytes,
      .on_notice = options.on_notice};
  if (const storage::Location folder(options.scratch_folder); !folder.empty()) {
    if (!storage::is_folder(folder)) {
      fail(ErrorCode::kNotFound, "{} is no folder, and {} must be one", folder.string(),
           option(&OpenOptions::scratch_folder));
    }
    own.scratch_folder = folder.held();
  }
  return std::make_shared<query::Executor>(Runtime(options.resources), std::move(own));
}

std::shared_ptr<const GraphBackend> local_graph(std::shared_ptr<const storage::Graph> graph,
                                                std::shared_ptr<query::Executor> executor) {
  if (const storage::Shard shard = graph->shard(); !shard.is_whole()) {
    fail(
        ErrorCode::kInvalidArgument,
        "this is shard {} of {}, which has only a part of the graph: open the folder above it with "
        "all ranks, or deal the shards to one",
        shard.index, shard.count);
  }
  return std::make_shared<const LocalGraph>(std::move(graph), std::move(executor));
}

}  // namespace edgeloam::detail
