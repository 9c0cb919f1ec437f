#include <edgeloam/snapshot.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "engine/backend/graph_backend.h"
#include "storage/base/fail.h"
#include "storage/base/process_local.h"
#include "storage/graph/time_text.h"
#include "storage/graph/time_unit.h"
#include "storage/graph/values.h"
#include "storage/graph/vertex_set.h"

namespace edgeloam {
namespace {

using detail::GraphBackend;

int vertex_type_of(const GraphBackend& graph, std::string_view type) {
  const bool is_plain = type.empty() && graph.schema().vertex_types.size() == 1;
  return is_plain ? 0 : graph.names().vertex_type(type);
}

bool holds(const GraphBackend::VertexRange& range, Index vertex) {
  return vertex >= 0 && vertex < range.index_count && !range.removed.contains(vertex);
}

// Another type may well have that id.
[[noreturn]] void fail_unknown_id(const GraphBackend& graph, const Id& id, std::string_view type) {
  const std::vector<std::string>& types = graph.schema().vertex_types;
  if (types.size() == 1) storage::fail_unknown_id(id);
  fail(ErrorCode::kNotFound, "the graph has no vertex with the id {} of the type {}",
       quote(to_string(id)), quote(types[vertex_type_of(graph, type)]));
}

}  // namespace

Snapshot::Snapshot(std::shared_ptr<const GraphBackend> graph)
    : graph_(std::make_shared<detail::ProcessLocal<const GraphBackend>>(
          std::move(graph), std::mem_fn(&GraphBackend::for_forked_child),
          std::mem_fn(&GraphBackend::abandon))) {}

const GraphBackend& Snapshot::graph() const { return graph_->get(); }

std::int64_t Snapshot::commit_number() const { return graph().commit_number(); }
std::string Snapshot::key() const { return graph().key(); }
const Schema& Snapshot::schema() const { return graph().schema(); }

Snapshot Snapshot::with_options(const OpenOptions& options) const {
  return Snapshot(graph().with_options(options));
}

std::int64_t Snapshot::vertex_count(std::string_view type) const {
  const auto count_of = [&](int number) {
    const GraphBackend::VertexRange range = graph().vertices(number);
    return range.index_count - std::ssize(range.removed);
  };
  if (!type.empty()) return count_of(graph().names().vertex_type(type));
  std::int64_t count = 0;
  for (int number = 0; number < std::ssize(schema().vertex_types); ++number)
    count += count_of(number);
  return count;
}

std::int64_t Snapshot::edge_count(std::string_view type) const {
  if (!type.empty()) return graph().edge_counts(graph().names().edge_type(type)).edges;
  std::int64_t count = 0;
  for (int number = 0; number < std::ssize(schema().edge_types); ++number)
    count += graph().edge_counts(number).edges;
  return count;
}

std::int64_t Snapshot::index_count(std::string_view type) const {
  return graph().vertices(vertex_type_of(graph(), type)).index_count;
}

std::int64_t Snapshot::edge_id_count(std::string_view type) const {
  return graph().edge_counts(graph().names().edge_type(type)).ids;
}

std::vector<Index> Snapshot::vertices(std::string_view type) const {
  const GraphBackend::VertexRange range = graph().vertices(vertex_type_of(graph(), type));
  std::vector<Index> indices;
  indices.reserve(range.index_count - range.removed.size());
  for (Index vertex = 0; vertex < range.index_count; ++vertex) {
    if (holds(range, vertex)) indices.push_back(vertex);
  }
  return indices;
}

bool Snapshot::has_index(Index vertex, std::string_view type) const {
  return holds(graph().vertices(vertex_type_of(graph(), type)), vertex);
}

Seeds Snapshot::split(std::string_view name, std::string_view type) const {
  constexpr Index kStep = 1 << 16;
  const Column& mask = schema().columns[find_column(schema(), fmt::format("{}_mask", name), type)];
  if (mask.of_edges || mask.width != 1)
    fail(ErrorCode::kInvalidArgument, "{} is no column with one value for each vertex",
         quote(mask.name));
  const GraphBackend::VertexRange range = graph().vertices(mask.type);
  Seeds seeds(std::vector<Index>(), schema().vertex_types[mask.type]);
  std::vector<Index> rows;
  for (Index first = 0; first < range.index_count; first += kStep) {
    rows.resize(std::min(kStep, range.index_count - first));
    std::iota(rows.begin(), rows.end(), first);
    const Rows values = gather(mask.name, rows, seeds.type);
    for (const Index row : rows) {
      const storage::Number value =
          storage::load_value(mask.value_type, &values.bytes[(row - first) * mask.row_bytes()]);
      if (value > 0 && holds(range, row)) seeds.vertices.push_back(row);
    }
  }
  return seeds;
}

std::optional<Index> Snapshot::find(const Id& id, std::string_view type) const {
  Index vertex = 0;
  graph().find({&id, 1}, vertex_type_of(graph(), type), &vertex);
  return vertex != GraphBackend::kAbsent ? std::optional(vertex) : std::nullopt;
}

Index Snapshot::index_of(const Id& id, std::string_view type) const {
  const std::optional<Index> vertex = find(id, type);
  if (!vertex) fail_unknown_id(graph(), id, type);
  return *vertex;
}

std::vector<Index> Snapshot::indices_of(std::span<const Id> ids, std::string_view type) const {
  std::vector<Index> indices(ids.size());
  graph().find(ids, vertex_type_of(graph(), type), indices.data());
  if (const auto absent = std::ranges::find(indices, GraphBackend::kAbsent);
      absent != indices.end())
    fail_unknown_id(graph(), ids[absent - indices.begin()], type);
  return indices;
}

Id Snapshot::id_of(Index vertex, std::string_view type) const {
  Id id;
  graph().ids_of({&vertex, 1}, vertex_type_of(graph(), type), &id);
  return id;
}

bool Snapshot::has_text_ids(std::string_view type) const {
  const GraphBackend::VertexRange range = graph().vertices(vertex_type_of(graph(), type));
  for (Index vertex = 0; vertex < range.index_count; ++vertex) {
    if (holds(range, vertex)) return std::holds_alternative<std::string>(id_of(vertex, type));
  }
  return false;
}

std::vector<Id> Snapshot::ids_of(std::span<const Index> vertices, std::string_view type) const {
  std::vector<Id> ids(vertices.size());
  graph().ids_of(vertices, vertex_type_of(graph(), type), ids.data());
  return ids;
}

std::int64_t Snapshot::degree(Index vertex, Direction direction, std::string_view type) const {
  std::int64_t count = 0;
  graph().degrees({&vertex, 1}, direction, type, &count);
  return count;
}

std::vector<std::int64_t> Snapshot::degrees(std::span<const Index> vertices, Direction direction,
                                            std::string_view type) const {
  std::vector<std::int64_t> counts(vertices.size());
  graph().degrees(vertices, direction, type, counts.data());
  return counts;
}

std::vector<Index> Snapshot::neighbors(Index vertex, Direction direction,
                                       std::string_view type) const {
  return graph().neighbors(vertex, direction, type);
}

std::vector<Neighbor> Snapshot::edges(Index vertex, Direction direction,
                                      std::string_view type) const {
  return graph().edges(vertex, direction, type);
}

Subgraph Snapshot::sample(Seeds seeds, const SampleOptions& options, std::int64_t batch) const {
  return graph().sample(std::move(seeds), options, batch);
}

Epoch Snapshot::sample_epoch(Seeds seeds, const SampleOptions& options,
                             const BatchOptions& batching) const {
  return Epoch(graph().sample_epoch(std::move(seeds), options, batching, {}));
}

Epoch Snapshot::sample_links(Links links, const SampleOptions& options,
                             const BatchOptions& batching) const {
  return Epoch(graph().sample_links(std::move(links), options, batching, {}));
}

Hop Snapshot::sample_hop(std::span<const Index> vertices, const SampleOptions& options,
                         std::string_view type, std::int64_t batch) const {
  return graph().sample_hop(vertices, options, type, batch);
}

GpuHop Snapshot::sample_hop_on_gpu(GpuSpan<const Index> vertices, const SampleOptions& options,
                                   std::string_view type, std::int64_t batch) const {
  return graph().sample_hop_on_gpu(vertices, options, type, batch);
}

std::vector<Index> Snapshot::walk(std::span<const Index> starts, const WalkOptions& options) const {
  return graph().walk(starts, options);
}

void Snapshot::gather(std::string_view column, std::span<const Index> indices,
                      std::span<std::byte> into, std::string_view type) const {
  graph().gather(graph().names().column(column, type), indices, into);
}

Rows Snapshot::gather(std::string_view column, std::span<const Index> indices,
                      std::string_view type) const {
  Rows rows{.column = schema().columns[graph().names().column(column, type)]};
  graph().require_room(indices.size() * rows.column.row_bytes(), "gathering these rows");
  rows.bytes.resize(indices.size() * rows.column.row_bytes());
  gather(column, indices, rows.bytes, type);
  return rows;
}

void Snapshot::gather_on_gpu(std::string_view column, GpuSpan<const Index> indices,
                             GpuSpan<std::byte> into, std::string_view type,
                             const Device& device) const {
  graph().gather_on_gpu(graph().names().column(column, type), indices, into, device);
}

std::vector<bool> Snapshot::nulls(std::string_view column, std::span<const Index> indices,
                                  std::string_view type) const {
  return graph().nulls(graph().names().column(column, type), indices);
}

std::vector<std::optional<std::string>> Snapshot::words(std::string_view column,
                                                        std::span<const std::int64_t> codes,
                                                        std::string_view type) const {
  return graph().words(graph().column_of_words(column, type), codes);
}

std::vector<std::optional<std::string>> Snapshot::categories(std::string_view column,
                                                             std::string_view type) const {
  const int number = graph().column_of_words(column, type);
  if (schema().columns[number].kind != ColumnKind::kCategory)
    fail(ErrorCode::kInvalidArgument, "the column {} holds text, and no categories", quote(column));
  std::vector<std::int64_t> codes(graph().word_count(number));
  std::iota(codes.begin(), codes.end(), 0);
  return graph().words(number, codes);
}

RowLoader Snapshot::load_rows(const RowLoaderOptions& options) const {
  return RowLoader(graph().load_rows(options));
}

PageRankResult Snapshot::pagerank(const PageRankOptions& options) const {
  return graph().pagerank(options);
}

namespace {

storage::DecimalTime parsed_time(std::string_view text) {
  const std::optional<storage::DecimalTime> time = storage::parse_time(text);
  if (!time) fail(ErrorCode::kInvalidArgument, "the time {} {}", quote(text), storage::kTimeForms);
  return *time;
}

}  // namespace

Time Snapshot::parse_time(std::string_view text) const {
  return storage::floor_time(parsed_time(text), schema());
}

Time Snapshot::parse_start_time(std::string_view text) const {
  storage::DecimalTime mirrored = parsed_time(text);
  storage::floor_time(mirrored, schema());  // so that an error names the time as it was given
  mirrored.value = -std::max(mirrored.value, -INT64_MAX);
  return -std::max(storage::floor_time(mirrored, schema()), -INT64_MAX);
}

Time Snapshot::time_of(Instant instant) const {
  return storage::floor_time(storage::as_decimal(instant), schema());
}

Instant Snapshot::instant_of(Time time) const {
  if (schema().time_unit == TimeUnit::kUnknown) storage::fail_unknown_unit("what is asked for");
  return {time, storage::instant_digits(schema())};
}

std::string Snapshot::format_time(Time time) const {
  return storage::format_time(time, schema().time_digits);
}

}  // namespace edgeloam
