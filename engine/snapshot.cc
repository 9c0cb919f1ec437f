#include <cmath>
#include <numeric>
#include <utility>

#include "engine/epoch_state.h"
#include "engine/snapshot_state.h"
#include "query/walk/walks.h"
#include "storage/base/fail.h"
#include "storage/graph/schema.h"
#include "storage/graph/time_text.h"
#include "storage/graph/values.h"
#include "storage/text/vertex_list.h"

namespace edgeloam {
namespace {

using storage::Graph;
using storage::LiveList;
using storage::Vertex;

const storage::VertexSet& vertices_of(const Graph& graph, std::string_view type) {
  const bool is_plain = type.empty() && graph.vertex_sets().size() == 1;
  return graph.vertices(is_plain ? 0 : find_vertex_type(graph.schema(), type));
}

// Calls visit(edges, list) for each edge type that is meant.
template <class Visit>
void for_each_list(const Graph& graph, query::Residency& residency, Index index,
                   Direction direction, std::string_view type, Visit visit) {
  const bool each = type.empty() && graph.vertex_sets().size() == 1;
  for (const storage::EdgeSet& edges :
       each ? graph.edge_sets()
            : graph.edge_sets().subspan(find_edge_type(graph.schema(), type), 1)) {
    const Vertex vertex = graph.vertices(edges.own_type(direction)).checked(index);
    const storage::LiveAdjacency lists = edges.adjacency(direction);
    if (vertex < lists.sealed.vertex_count()) {
      const storage::Partition& partition = lists.sealed.partition_of(vertex);
      residency.turn_to(graph, &partition, partition.segment().file_bytes());
    }
    visit(edges, lists.list(vertex));
  }
}

}  // namespace

std::shared_ptr<query::Executor> make_executor(const OpenOptions& options) {
  return std::make_shared<query::Executor>(
      Budget(options.resources), options.gpu_cache_bytes,
      query::CardOptions{.xclbin = options.xclbin, .timeout_seconds = options.card_timeout_seconds},
      options.on_notice);
}

Snapshot::Snapshot(std::shared_ptr<const State> state) : state_(std::move(state)) {}

std::int64_t Snapshot::commit_number() const {
  return static_cast<std::int64_t>(state_->graph->commit());
}

std::string Snapshot::key() const { return state_->graph->key(); }

Snapshot Snapshot::with_options(const OpenOptions& options) const {
  return Snapshot(std::make_shared<const State>(
      State{.graph = state_->graph, .executor = make_executor(options)}));
}

const Schema& Snapshot::schema() const { return state_->graph->schema(); }

std::int64_t Snapshot::vertex_count(std::string_view type) const {
  const Graph& graph = *state_->graph;
  return static_cast<std::int64_t>(type.empty() ? graph.vertex_count()
                                                : vertices_of(graph, type).vertex_count());
}

std::int64_t Snapshot::edge_count(std::string_view type) const {
  const Graph& graph = *state_->graph;
  return static_cast<std::int64_t>(
      type.empty() ? graph.edge_count() : graph.edges(find_edge_type(schema(), type)).edge_count);
}

std::int64_t Snapshot::index_count(std::string_view type) const {
  return vertices_of(*state_->graph, type).index_count;
}

std::int64_t Snapshot::edge_id_count(std::string_view type) const {
  return static_cast<std::int64_t>(state_->graph->edges(find_edge_type(schema(), type)).id_count);
}

std::vector<Index> Snapshot::vertices(std::string_view type) const {
  const storage::VertexSet& set = vertices_of(*state_->graph, type);
  std::vector<Index> indices;
  indices.reserve(set.vertex_count());
  for (Vertex vertex = 0; vertex < set.index_count; ++vertex) {
    if (!set.is_removed(vertex)) indices.push_back(vertex);
  }
  return indices;
}

bool Snapshot::has_index(Index vertex, std::string_view type) const {
  const storage::VertexSet& set = vertices_of(*state_->graph, type);
  return vertex >= 0 && vertex < set.index_count && !set.is_removed(static_cast<Vertex>(vertex));
}

Seeds Snapshot::split(std::string_view name, std::string_view type) const {
  constexpr Index kStep = 1 << 16;
  const Column& mask = schema().columns[find_column(schema(), fmt::format("{}_mask", name), type)];
  if (mask.of_edges || mask.width != 1)
    fail(ErrorCode::kInvalidArgument, "{} is no column with one value for each vertex",
         quote(mask.name));
  const storage::VertexSet& set = state_->graph->vertices(mask.type);
  Seeds seeds(std::vector<Index>(), schema().vertex_types[mask.type]);
  std::vector<Index> rows;
  for (Index first = 0; first < set.index_count; first += kStep) {
    rows.resize(std::min(kStep, set.index_count - first));
    std::iota(rows.begin(), rows.end(), first);
    const Rows values = gather(mask.name, rows, seeds.type);
    for (const Index row : rows) {
      const storage::Number value =
          storage::load_value(mask.value_type, &values.bytes[(row - first) * mask.row_bytes()]);
      if (std::abs(value) > 0 && !set.is_removed(static_cast<Vertex>(row)))
        seeds.vertices.push_back(row);
    }
  }
  return seeds;
}

std::optional<Index> Snapshot::find(const Id& id, std::string_view type) const {
  return vertices_of(*state_->graph, type).find(id);
}

Index Snapshot::index_of(const Id& id, std::string_view type) const {
  return vertices_of(*state_->graph, type).index_of(id);
}

Id Snapshot::id_of(Index vertex, std::string_view type) const {
  const storage::VertexSet& set = vertices_of(*state_->graph, type);
  return set.id_of(set.checked(vertex));
}

std::int64_t Snapshot::degree(Index vertex, Direction direction, std::string_view type) const {
  std::int64_t degree = 0;
  for_each_list(
      *state_->graph, state_->executor->residency(), vertex, direction, type,
      [&](const storage::EdgeSet& /*edges*/, const LiveList& list) { degree += list.degree; });
  return degree;
}

std::vector<Index> Snapshot::neighbors(Index vertex, Direction direction,
                                       std::string_view type) const {
  std::vector<Index> neighbors;
  for_each_list(*state_->graph, state_->executor->residency(), vertex, direction, type,
                [&](const storage::EdgeSet& /*edges*/, const LiveList& list) {
                  if (neighbors.empty()) neighbors.reserve(list.degree);
                  list.for_each_neighbor([&](Vertex neighbor) { neighbors.push_back(neighbor); });
                });
  return neighbors;
}

std::vector<Neighbor> Snapshot::edges(Index vertex, Direction direction,
                                      std::string_view type) const {
  std::vector<Neighbor> found;
  for_each_list(*state_->graph, state_->executor->residency(), vertex, direction, type,
                [&](const storage::EdgeSet& set, const LiveList& list) {
                  list.for_each([&](std::uint32_t /*position*/, storage::Place place) {
                    const storage::EdgeData data =
                        set.columns.any() ? list.data(place) : storage::EdgeData{};
                    found.push_back({.vertex = list.neighbor(place),
                                     .weight = data.weight,
                                     .time = data.time,
                                     .id = static_cast<EdgeId>(data.id)});
                  });
                });
  return found;
}

Subgraph Snapshot::sample(Seeds seeds, const SampleOptions& options, std::int64_t batch) const {
  const query::SampleJob job(state_->graph, std::move(seeds), options, {}, batch);
  Subgraph subgraph;
  state_->executor->sample(job)->next(subgraph);
  return subgraph;
}

Epoch Snapshot::sample_epoch(Seeds seeds, const SampleOptions& options,
                             const BatchOptions& batching) const {
  return Epoch(std::make_unique<Epoch::State>(
      state_->executor, query::SampleJob(state_->graph, std::move(seeds), options, batching)));
}

Epoch Snapshot::sample_links(Links links, const SampleOptions& options,
                             const BatchOptions& batching) const {
  return Epoch(std::make_unique<Epoch::State>(
      state_->executor, query::SampleJob(state_->graph, std::move(links), options, batching)));
}

Hop Snapshot::sample_hop(std::span<const Index> vertices, const SampleOptions& options,
                         std::string_view type, std::int64_t batch) const {
  const query::HopJob job(*state_->graph, options, type, batch);
  const int vertex_type = job.rule.routes[job.edge_type].own_type;
  const Seeds seeds({vertices.begin(), vertices.end()}, schema().vertex_types[vertex_type]);
  return query::hop_of(sample(seeds, job.options, batch), vertex_type, vertices, options);
}

GpuHop Snapshot::sample_hop_on_gpu(GpuSpan<const Index> vertices, const SampleOptions& options,
                                   std::string_view type, std::int64_t batch) const {
  return state_->executor->sample_hop(
      *state_->graph, query::HopJob(*state_->graph, options, type, batch), vertices);
}

std::vector<Index> Snapshot::walk(std::span<const Index> starts, const WalkOptions& options) const {
  return query::random_walks(*state_->graph, starts, options, state_->executor->budget(),
                             state_->executor->residency());
}

void Snapshot::gather(std::string_view column, std::span<const Index> indices,
                      std::span<std::byte> into, std::string_view type) const {
  state_->executor->gather(*state_->graph, find_column(schema(), column, type), indices, into);
}

Rows Snapshot::gather(std::string_view column, std::span<const Index> indices,
                      std::string_view type) const {
  Rows rows{.column = schema().columns[find_column(schema(), column, type)]};
  state_->executor->budget().require(indices.size() * rows.column.row_bytes(),
                                     "gathering these rows");
  rows.bytes.resize(indices.size() * rows.column.row_bytes());
  gather(column, indices, rows.bytes, type);
  return rows;
}

void Snapshot::gather_on_gpu(std::string_view column, GpuSpan<const Index> indices,
                             GpuSpan<std::byte> into, std::string_view type,
                             const Device& device) const {
  state_->executor->gather(*state_->graph, find_column(schema(), column, type), indices, into,
                           device);
}

PageRankResult Snapshot::pagerank(const PageRankOptions& options) const {
  return state_->executor->pagerank(*state_->graph, options);
}

std::vector<Index> Snapshot::parse_vertices(std::string_view list, std::string_view type) const {
  return storage::parse_vertex_list(vertices_of(*state_->graph, type), list);
}

std::vector<Index> Snapshot::read_vertices(const std::filesystem::path& file,
                                           std::string_view type) const {
  return storage::read_vertex_file(vertices_of(*state_->graph, type), file);
}

Seeds Snapshot::read_timed_seeds(const std::filesystem::path& file, std::string_view type) const {
  storage::VertexRows rows =
      storage::read_vertex_rows(*state_->graph, std::array{find_vertex_type(schema(), type)}, file);
  if (rows.times.size() != rows.vertices[0].size())
    fail(ErrorCode::kBadInput, "{} has no times after its ids", file.string());
  return {std::move(rows.vertices[0]), std::string(type), std::move(rows.times)};
}

Links Snapshot::read_links(const std::filesystem::path& file, std::string_view type,
                           const NoticeHandler& on_unknown) const {
  const bool each = type.empty() && schema().vertex_types.size() == 1;
  const EdgeType& ends = schema().edge_types[each ? 0 : find_edge_type(schema(), type)];
  storage::VertexRows rows = storage::read_vertex_rows(
      *state_->graph, std::array{ends.source_type, ends.target_type}, file, on_unknown != nullptr);
  if (rows.skipped > 0)
    on_unknown(fmt::format("{}: passed over {} rows with an id that the graph lacks", file.string(),
                           rows.skipped));
  return {.sources = std::move(rows.vertices[0]),
          .targets = std::move(rows.vertices[1]),
          .type = std::string(type),
          .times = std::move(rows.times)};
}

std::vector<double> Snapshot::read_scores(const std::filesystem::path& file) const {
  return storage::read_score_file(*state_->graph, file);
}

Time Snapshot::parse_time(std::string_view text) const {
  const std::optional<Time> time = storage::parse_time_in_unit(text, schema().time_digits);
  if (!time) fail(ErrorCode::kInvalidArgument, "the time {} {}", quote(text), storage::kTimeForms);
  return *time;
}

std::string Snapshot::format_time(Time time) const {
  return storage::format_time(time, schema().time_digits);
}

}  // namespace edgeloam
