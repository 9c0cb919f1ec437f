#include <algorithm>
#include <array>
#include <bit>
#include <ranges>
#include <utility>

#include "storage/base/fail.h"
#include "storage/format/digest.h"
#include "storage/graph/schema_index.h"
#include "storage/import/importer.h"
#include "storage/import/steps.h"
#include "storage/runtime/progress_meter.h"

namespace edgeloam::storage {
namespace {

using SortedIds = std::vector<Id>;

// Makes one request of the parsed files, for the graph as it is at the commit.
class Appender {
 public:
  Appender(const ParsedInput& input, std::span<const SortedIds> ids, const Graph& graph)
      : input_(input), graph_(graph) {
    for (const SortedIds& own : ids) add_vertices(own);
    new_vertices_ = std::ssize(request_.edits);
    for (const EdgeType& type : input.schema.edge_types) {
      const std::string& source = input.schema.vertex_types[type.source_type];
      const std::string& target = input.schema.vertex_types[type.target_type];
      edge_types_.push_back(names_.edge_type(
          source.empty() ? type.relation : fmt::format("{}:{}:{}", source, type.relation, target)));
    }
    input.read_blocks_in_order([&](const EdgeBlock& block) { add_edges(block); });
  }

  // Drops the edges that the graph has, and all but the first of each set of parallel ones.
  void drop_duplicates() {
    std::vector<Edge*> sorted;
    sorted.reserve(edges_.size());
    for (Edge& edge : edges_) sorted.push_back(&edge);
    const auto list_of = [](const Edge* edge) { return std::pair(edge->type, edge->source); };
    const auto ends = [&](const Edge* edge) { return std::pair(list_of(edge), edge->target); };
    std::ranges::stable_sort(sorted, {}, ends);
    std::vector<Vertex> targets;
    for (std::size_t i = 0; i < sorted.size(); ++i) {
      Edge& edge = *sorted[i];
      if (i == 0 || list_of(sorted[i - 1]) != list_of(&edge)) {
        targets.clear();
        const LiveList list =
            graph_.edges(edge.type).adjacency(Direction::kOut).list(indices_[edge.source]);
        list.for_each_neighbor([&](Vertex target) { targets.push_back(target); });
        std::ranges::sort(targets);
      }
      edge.dropped = (i > 0 && ends(sorted[i - 1]) == ends(&edge)) ||
                     std::ranges::binary_search(targets, indices_[edge.target]);
    }
  }

  EditRequest finish(ImportSummary& summary) {
    std::vector<std::uint16_t> names(graph_.edge_sets().size());
    for (const int type : edge_types_)
      names[type] = request_.type_number(edge_type_name(graph_.schema(), type));
    bool last_dropped = false;
    for (Edge& edge : edges_) {
      edge.values.mirrors &= !std::exchange(last_dropped, edge.dropped);
      (edge.dropped ? summary.duplicates_dropped : summary.edges) += edge.directions;
      if (edge.dropped) continue;
      request_.edits.push_back({.kind = EditKind::kAddEdge,
                                .type = names[edge.type],
                                .source = edge.source,
                                .target = edge.target});
      request_.set_values_of_last(edge.values);
    }
    summary.vertices = new_vertices_;
    return std::move(request_);
  }

 private:
  // Its ends are positions in the request's ids.
  struct Edge {
    int type;
    Vertex source;
    Vertex target;
    EditRequest::Values values;
    bool dropped = false;
    int directions = 1;
  };

  void add_vertices(const SortedIds& ids) {
    const std::string& name = input_.schema.vertex_types[first_ids_.size()];
    const VertexSet& known = graph_.vertices(names_.vertex_type(name));
    first_ids_.push_back(static_cast<Vertex>(request_.ids.size()));
    request_.ids.insert(request_.ids.end(), ids.begin(), ids.end());
    const std::uint16_t type = request_.type_number(name);
    for (const Vertex index :
         known.ids->find_all(std::span(request_.ids).subspan(first_ids_.back()),
                             {known.index_count, known.removed})) {
      const auto at = static_cast<Vertex>(indices_.size());
      indices_.push_back(index);
      if (index != kNoVertex) continue;
      request_.edits.push_back(
          {.kind = EditKind::kAddVertex, .type = type, .source = at, .target = at});
    }
  }

  void add_edges(const EdgeBlock& block) {
    const EdgeType& type = input_.schema.edge_types[block.type];
    const bool is_undirected = graph_.schema().edge_types[edge_types_[block.type]].undirected;
    std::size_t last_row = SIZE_MAX;
    for_each_edge(block, Direction::kOut, [&](Vertex source, Vertex target, std::size_t row) {
      EditRequest::Values values{.mirrors = std::exchange(last_row, row) == row};
      if (values.mirrors && is_undirected) return;  // the commit adds the reverse
      if (type.has_weights) values.weight = block.weights[row];
      if (type.has_times) values.time = {.value = block.times[row], .digits = block.time_digits};
      edges_.push_back({.type = edge_types_[block.type],
                        .source = first_ids_[type.source_type] + source,
                        .target = first_ids_[type.target_type] + target,
                        .values = values});
      Edge& edge = edges_.back();
      if (!is_undirected || edge.source == edge.target) return;
      edge.directions = 2;
      if (edge.target < edge.source)
        std::swap(edge.source, edge.target);  // so that duplicates meet
    });
  }

  const ParsedInput& input_;
  const Graph& graph_;
  SchemaIndex names_{graph_.schema()};
  EditRequest request_;
  std::vector<Vertex> first_ids_;  // by the input's vertex type
  std::vector<Vertex> indices_;    // of the request's ids; kNoVertex for a new one
  std::vector<int> edge_types_;    // the store's, by the input's
  std::vector<Edge> edges_;
  std::int64_t new_vertices_ = 0;
};

// Of the input, since what it comes to depends on the graph.
std::uint64_t digest_of(const ParsedInput& input, std::span<const SortedIds> ids,
                        const ImportOptions& options) {
  Digest digest;
  digest.add_number(options.dedup ? 1 : 0);
  for (const std::string& name : input.schema.vertex_types) digest.add_all(name);
  for (const EdgeType& type : input.schema.edge_types) digest.add_all(type.relation);
  for (const Id& id : ids | std::views::join) digest.add_id(id);
  input.read_blocks_in_order([&](const EdgeBlock& block) {
    for_each_edge(block, Direction::kOut, [&](Vertex source, Vertex target, std::size_t row) {
      const EdgeData data = block.data(row);
      digest.add_all(std::array<std::uint64_t, 4>{
          std::uint64_t{source} << 32 | target, static_cast<std::uint64_t>(block.type),
          std::bit_cast<std::uint32_t>(data.weight),
          static_cast<std::uint64_t>(DecimalTime{data.time, block.time_digits}
                                         .with_digits(input.schema.time_digits)
                                         .value_or(0))});
    });
  });
  return digest.value();
}

}  // namespace

ImportSummary append_to_store(Writer& writer, std::span<const EdgeFile> files,
                              const ImportOptions& options, std::string_view request_id) {
  if (!options.folders.empty())
    fail(ErrorCode::kInvalidArgument, "a store's folders are chosen when it is made");
  if (!options.edge_id_column.empty())
    fail(ErrorCode::kInvalidArgument, "appended edges get new ids, so it takes no {}",
         option(&ImportOptions::edge_id_column));
  // It is a commit, so the writer's runtime bounds it, and its own resources too where they are
  // less.
  const Runtime asked(options.resources);
  Reservation memory = writer.runtime().memory().reserve("this append", Demand());
  const auto input = std::make_unique<ParsedInput>(
      Location(), ImportLimits{.workers = writer.runtime().workers().at_most(asked.threads())});
  input->is_known_id = [&](const std::string& id) {
    const auto graph = writer.latest();
    return std::ranges::any_of(graph->vertex_sets(),
                               [&](const VertexSet& set) { return set.find(id).has_value(); });
  };
  read_input_files(files, options, memory, *input);
  input->end_reading();
  std::vector<SortedIds> ids(input->vertices.size());
  for (int type = 0; type < std::ssize(ids); ++type) {
    number_vertices(
        *input, type, memory,
        {.integer = [&](std::int64_t id) { ids[type].emplace_back(id); },
         .text = [&](std::string_view id) { ids[type].emplace_back(std::string(id)); }});
  }
  const std::uint64_t count = input->edge_count();
  if (count > kMaxCommitEdits) {
    fail(ErrorCode::kInvalidArgument, "an append takes at most {} edges, not {}", kMaxCommitEdits,
         count);
  }
  std::uint64_t vertices = 0;
  for (const SortedIds& own : ids) vertices += own.size();
  if (vertices > kMaxVertices)
    fail(ErrorCode::kInvalidArgument, "an append takes at most {} vertices", kMaxVertices);
  asked.memory().require("this append", input->memory_bytes() + count * kBytesPerEdit);
  memory.grow("this append", input->memory_bytes() + count * kBytesPerEdit);

  ImportSummary summary;
  writer.commit(
      [&](const Graph& graph) {
        if (options.edge_ids && std::ranges::none_of(graph.schema().edge_types, &EdgeType::has_ids))
          fail(ErrorCode::kInvalidArgument,
               "edge ids are chosen at import, and the store has none");
        Appender appender(*input, ids, graph);
        if (options.dedup) appender.drop_duplicates();
        ProgressMeter(options.on_progress, "committing", 0)
            .advance(0);  // the last chance to cancel
        return appender.finish(summary);
      },
      request_named(request_id, [&] { return digest_of(*input, ids, options); }));
  summary.bad_lines = input->bad_lines;
  return summary;
}

}  // namespace edgeloam::storage
