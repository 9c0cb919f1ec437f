// An append as one request, for the graph as it is at the commit.
#include <algorithm>
#include <array>
#include <set>
#include <unordered_set>
#include <utility>

#include "storage/import/append/append_plan.h"
#include "storage/import/columns/feature_rows.h"
#include "storage/import/columns/row_places.h"
#include "storage/import/table/id_cells.h"

namespace edgeloam::storage {
namespace {

constexpr std::size_t kNoEdit = SIZE_MAX;

EditRequest::Row row_of(const Cells& rows, std::size_t row, const Column& column,
                        std::size_t edit) {
  EditRequest::Row update{.column = column.name,
                          .type = {},
                          .id = {},
                          .value_type = column.value_type,
                          .values = {},
                          .edit = edit};
  const auto give = [&](ValueForm form, std::span<const std::byte> bytes) {
    update.form = form;
    update.values.assign(bytes.begin(), bytes.end());
  };
  if (rows.is_null(row)) {
    give(ValueForm::kNull, {});
  } else if (column.has_words()) {
    give(ValueForm::kWord, std::as_bytes(std::span(rows.text(row))));
  } else if (column.kind == ColumnKind::kTime) {
    const std::array<std::int64_t, 2> instant{rows.get<std::int64_t>(row), column.time_digits};
    give(ValueForm::kInstant, std::as_bytes(std::span(instant)));
  } else {
    give(ValueForm::kNumbers, rows.bytes().subspan(row * column.row_bytes(), column.row_bytes()));
  }
  return update;
}

class Appender {
 public:
  Appender(const AppendPlan& plan, EdgeReads& reads, ImportSummary& summary)
      : plan_(plan), input_(plan.input), reads_(reads), graph_(reads.graph()), summary_(summary) {}

  EditRequest make() {
    for (int type = 0; type < std::ssize(plan_.ids); ++type) add_vertices(type);
    summary_.vertices = std::ssize(request_.edits);
    for (int type = 0; type < std::ssize(input_.schema.edge_types); ++type)
      edge_types_.push_back(plan_.edge_type(graph_, type));
    input_.read_blocks_in_order([&](const EdgeBlock& block) { add_edges(block); });
    if (plan_.options.dedup) drop_duplicates();
    for (const auto& [key, table] : input_.tables) {
      if (!key.first) add_vertex_rows(key.second, table.rows);
    }
    put_edges();
    for (const auto& [key, table] : input_.tables) {
      for (const StagedTable::Chunk& chunk : table.rows.chunks()) {
        if (key.first)
          add_rows(key, chunk,
                   std::span(edits_of_rows_[key.second]).subspan(chunk.first_row, chunk.rows));
      }
    }
    return std::move(request_);
  }

 private:
  // Its ends are positions in the request's ids.
  struct Edge {
    int input_type;
    int type;
    Vertex source;
    Vertex target;
    EditRequest::Values values;
    bool dropped = false;
    int directions = 1;
  };

  void add_vertices(int input_type) {
    const VertexSet& known = graph_.vertices(plan_.vertex_type(graph_, input_type));
    const std::uint16_t type = request_.type_number(input_.schema.vertex_types[input_type]);
    first_ids_.push_back(static_cast<Vertex>(request_.ids.size()));
    plan_.ids[input_type].for_each_part([&](std::span<const Id> ids) {
      request_.ids.insert(request_.ids.end(), ids.begin(), ids.end());
      for (const Vertex index : known.ids->find_all(ids, {known.index_count, known.removed})) {
        const auto at = static_cast<Vertex>(indices_.size());
        indices_.push_back(index);
        if (index == kNoVertex)
          request_.edits.push_back(
              {.kind = EditKind::kAddVertex, .type = type, .source = at, .target = at});
      }
    });
  }

  void add_edges(const EdgeBlock& block) {
    const EdgeType& type = input_.schema.edge_types[block.type];
    const bool is_undirected = graph_.schema().edge_types[edge_types_[block.type]].undirected;
    const TimeUnit unit = input_.time_units.of_store;
    std::size_t last_row = SIZE_MAX;
    for_each_edge(block, Direction::kOut, [&](Vertex source, Vertex target, std::size_t row) {
      EditRequest::Values values{.mirrors = std::exchange(last_row, row) == row};
      if (values.mirrors && is_undirected) return;  // the commit adds the reverse
      if (type.has_weights) values.weight = block.weights[row];
      if (type.has_times)
        values.time = {block.times[row], block.time_digits + digits_of(unit),
                       unit != TimeUnit::kUnknown};
      edges_.push_back({.input_type = block.type,
                        .type = edge_types_[block.type],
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

  // Drops the edges that the graph has, and all but the first of each set of parallel ones.
  void drop_duplicates() {
    std::vector<Edge*> sorted;
    sorted.reserve(edges_.size());
    for (Edge& edge : edges_) {
      if (!input_.foreign_keys.contains(edge.input_type)) sorted.push_back(&edge);
    }
    const auto list_of = [](const Edge* edge) { return std::pair(edge->type, edge->source); };
    const auto ends = [&](const Edge* edge) { return std::pair(list_of(edge), edge->target); };
    std::ranges::stable_sort(sorted, {}, ends);
    std::vector<Vertex> targets;
    for (std::size_t i = 0; i < sorted.size(); ++i) {
      Edge& edge = *sorted[i];
      if (!graph_.shard().is_whole()) {  // a hub's list would travel to every rank
        targets.clear();
        for (const StoredEdge& old :
             reads_.between(edge.type, indices_[edge.source], indices_[edge.target]))
          targets.push_back(old.target);
      } else if (i == 0 || list_of(sorted[i - 1]) != list_of(&edge)) {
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

  void put_edges() {
    std::vector<std::uint16_t> names;
    names.reserve(plan_.edge_type_names.size());
    for (const std::string& name : plan_.edge_type_names)
      names.push_back(request_.type_number(name));
    edits_of_rows_.resize(names.size());
    bool last_dropped = false;
    for (Edge& edge : edges_) {
      std::vector<std::size_t>& edits = edits_of_rows_[edge.input_type];
      if (!edge.values.mirrors) edits.push_back(kNoEdit);
      edge.values.mirrors &= !std::exchange(last_dropped, edge.dropped);
      (edge.dropped ? summary_.duplicates_dropped : summary_.edges) += edge.directions;
      if (edge.dropped) continue;
      edits.back() = request_.edits.size();
      request_.edits.push_back({.kind = EditKind::kAddEdge,
                                .type = names[edge.input_type],
                                .source = edge.source,
                                .target = edge.target});
      request_.set_values_of_last(edge.values);
    }
  }

  void add_vertex_rows(int type, const StagedTable& table) {
    std::map<std::size_t, std::unordered_set<Id>> seen_by_group;
    for (const StagedTable::Chunk& chunk : table.chunks()) {
      const Cells keys = table.keys(chunk);
      std::vector<std::size_t> edits(chunk.rows, kNoEdit);
      for (std::size_t row = 0; row < chunk.rows; ++row) {
        const Id id = id_at(keys, row);
        if (!seen_by_group[chunk.group].insert(id).second) {
          refuse_repeat(table, chunk, row, id,
                        plan_.input.has_foreign_keys(type) ? nullptr : plan_.options.on_bad_line);
          ++summary_.bad_lines;
          continue;
        }
        edits[row] = request_.edits.size();
        request_.add(EditKind::kAddVertex, id, input_.schema.vertex_types[type]);
        for (const auto& [edge_type, groups] : input_.foreign_keys) {
          if (input_.schema.edge_types[edge_type].source_type == type &&
              std::ranges::any_of(groups, [&](auto& group) { return table.is_in(chunk, group); }))
            remove_edges_of(id, edge_type);
        }
      }
      add_rows({false, type}, chunk, edits);
    }
  }

  // A row's foreign key takes the place of the one that it had.
  void remove_edges_of(const Id& id, int input_type) {
    const EdgeSet& edges = graph_.edges(edge_types_[input_type]);
    const std::optional<Vertex> source = graph_.vertices(edges.source_type).find(id);
    if (!source) return;
    reads_.for_each_of(edge_types_[input_type], Direction::kOut, *source,
                       [&](const StoredEdge& old) {
                         request_.add(EditKind::kRemoveEdge, id,
                                      graph_.vertices(edges.target_type).id_of(old.target),
                                      plan_.edge_type_names[input_type]);
                       });
  }

  void add_rows(std::pair<bool, int> key, const StagedTable::Chunk& chunk,
                std::span<const std::size_t> edits) {
    const StagedTable& table = input_.tables.at(key).rows;
    for (const Feature& feature : plan_.features.at(key)) {
      if (!feature.is_in(table, chunk)) continue;
      const Column& column = graph_.schema().columns[plan_.column(graph_, key, feature)];
      const Cells rows = feature_rows(table, chunk, feature, column);
      for (std::size_t row = 0; row < chunk.rows; ++row) {
        if (edits[row] != kNoEdit) request_.add(row_of(rows, row, column, edits[row]));
      }
    }
  }

  const AppendPlan& plan_;
  const ParsedInput& input_;
  EdgeReads& reads_;
  const Graph& graph_;
  ImportSummary& summary_;
  EditRequest request_;
  std::vector<Vertex> first_ids_;  // by the input's vertex type
  std::vector<Vertex> indices_;    // of the request's ids; kNoVertex for a new one
  std::vector<int> edge_types_;    // the store's, by the input's
  std::vector<Edge> edges_;
  std::vector<std::vector<std::size_t>> edits_of_rows_;  // by the input's edge type
};

}  // namespace

EditRequest edits_of_append(const AppendPlan& plan, EdgeReads& reads, ImportSummary& summary) {
  EditRequest edits;
  reads.settle([&, before = summary] { edits = Appender(plan, reads, summary = before).make(); });
  return edits;
}

}  // namespace edgeloam::storage
