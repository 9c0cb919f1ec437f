// An append that goes straight into segments. Its edges are sorted into partitions of their own, as
// by an import, and each list of the store is then merged with its new edges.
#include <algorithm>
#include <atomic>

#include "storage/base/fail.h"
#include "storage/graph/id_run_writer.h"
#include "storage/graph/schema.h"
#include "storage/import/append/append_plan.h"
#include "storage/import/columns/table_columns.h"
#include "storage/import/steps.h"

namespace edgeloam::storage {
namespace {

// The new edges of one type, and how they join the old.
class ListMerge {
 public:
  ListMerge(const EdgeSet& old, std::array<std::shared_ptr<const Adjacency>, 2> added, bool dedup,
            std::vector<bool> replaced_sources)
      : columns_(old.columns),
        first_id_(old.id_count),
        added_(std::move(added)),
        dedup_(dedup),
        replaced_sources_(std::move(replaced_sources)) {}

  std::int64_t edges_added() const { return edges_added_; }

  ListRewrite rewrite() {
    return {.touches =
                [this](Direction direction, Vertex first, Vertex end) {
                  while (first < end && list(direction, first).degree == 0) ++first;
                  return first < end || (end != 0 && !replaced_sources_.empty());
                },
            .gain = [this](Direction direction,
                           Vertex vertex) { return list(direction, vertex).degree; },
            .write =
                [this](Direction direction, Vertex vertex, const LiveList& old,
                       PartitionWriter& writer) {
                  write(direction, vertex, old, writer);
                  const Adjacency& added = *added_.at(direction == Direction::kOut ? 0 : 1);
                  if (vertex < added.vertex_count() &&
                      vertex + 1 == added.partition_of(vertex).end_vertex())
                    added.release_pages(vertex, vertex);
                }};
  }

 private:
  LiveList list(Direction direction, Vertex vertex) const {
    return LiveAdjacency{*added_.at(direction == Direction::kOut ? 0 : 1), no_edits_}.list(vertex);
  }

  void write(Direction direction, Vertex vertex, const LiveList& old, PartitionWriter& writer) {
    const LiveList added = list(direction, vertex);
    if (added.degree == 0 && replaced_sources_.empty())
      return copy_list(old, columns_.any(), writer);
    std::vector<Vertex> neighbors;
    if (dedup_) old.for_each_neighbor([&](Vertex neighbor) { neighbors.push_back(neighbor); });
    std::ranges::sort(neighbors);

    std::uint32_t next = 0;
    std::int64_t count = 0;
    const auto data_of = [&](const LiveList& from, Place place) {
      return columns_.any() ? from.data(place) : EdgeData{};
    };
    // Of edges that are alike in the canonical order, the old ones come first.
    const auto write_added_before = [&](std::optional<std::pair<Time, Vertex>> limit) {
      for (; next < added.degree; ++next) {
        const Place place{.added = nullptr, .edge = added.begin + next};
        EdgeData data = data_of(added, place);
        if (limit && std::pair(data.time, added.neighbor(place)) >= *limit) return;
        if (std::ranges::binary_search(neighbors, added.neighbor(place))) continue;
        data.id += first_id_;
        writer.append(added.neighbor(place), data);
        ++count;
      }
    };
    old.for_each([&](std::uint32_t /*position*/, Place place) {
      const Vertex neighbor = old.neighbor(place);
      if (!replaced_sources_.empty() &&
          replaced_sources_[direction == Direction::kOut ? vertex : neighbor])
        return;
      const EdgeData data = data_of(old, place);
      write_added_before({{data.time, neighbor}});
      writer.append(neighbor, data);
    });
    write_added_before({});
    if (direction == Direction::kOut && count != 0)
      edges_added_.fetch_add(count, std::memory_order_relaxed);
  }

  EdgeColumns columns_;
  std::uint64_t first_id_;
  std::array<std::shared_ptr<const Adjacency>, 2> added_;
  Overlay no_edits_;
  bool dedup_;
  std::vector<bool> replaced_sources_;  // they lose their old edges
  std::atomic<std::int64_t> edges_added_ = 0;
};

class Merger {
 public:
  Merger(const AppendPlan& plan, ParsedInput& input, Draft& draft, Reservation& memory,
         Collective* ranks, ImportSummary& summary)
      : plan_(plan),
        input_(input),
        draft_(draft),
        manifest_(draft.catalog.manifest),
        memory_(memory),
        ranks_(ranks),
        summary_(summary),
        graph_(draft.graph()) {}

  void merge() {
    add_vertices();
    set_time_digits(input_, manifest_.time_digits);
    manifest_.has_early_times |= is_early(input_.times_seen.earliest_date);
    for (const auto& [key, table] : input_.tables) {
      if (!key.first) vertex_places_.emplace(key.second, places_of(key, 0));
    }
    ProgressMeter progress(plan_.options.on_progress, "sorting", 2 * input_.edge_count());
    input_.between_blocks = [&] { progress.advance(0); };
    for (int type = 0; type < std::ssize(input_.schema.edge_types); ++type)
      add_edges(type, progress);
    input_.between_blocks = {};
    input_.drop_edges();
    for (const auto& [type, places] : vertex_places_) write_rows({false, type}, places);
  }

 private:
  ColumnTarget target() const {
    return {.store = draft_.store,
            .graph = *graph_,
            .manifest = manifest_,
            .memory_bytes = input_.limits().sort_bytes,
            .workers = input_.limits().workers,
            .on_progress = plan_.options.on_progress};
  }

  // The edges' ends go from the input's numbers to the store's indices.
  void add_vertices() {
    std::uint64_t count = 0;
    for (const SortedIds& ids : plan_.ids) count += ids.size();
    memory_.grow("this append", input_.memory_bytes() +
                                    std::max(count * sizeof(Vertex), input_.limits().sort_bytes));
    std::vector<std::vector<Vertex>> indices(plan_.ids.size());
    for (int type = 0; type < std::ssize(indices); ++type) indices[type] = number_ids(type);
    graph_ = draft_.graph();
    graph_->type_starts();  // which refuses too many
    input_.update_blocks([](const EdgeBlock& /*block*/) { return true; },
                         [&](EdgeBlock& block) {
                           const EdgeType& type = input_.schema.edge_types[block.type];
                           for (InputEdge& edge : block.edges)
                             edge = {indices[type.source_type][edge.source],
                                     indices[type.target_type][edge.target]};
                         });
  }

  std::vector<Vertex> number_ids(int input_type) {
    const int type = plan_.vertex_type(*graph_, input_type);
    const VertexSet& known = graph_->vertices(type);
    const RowFinder finder(target(), {.type = type});
    IdRunWriter writer(draft_.store, manifest_.next_segment_id++);
    std::vector<Vertex> indices;
    indices.reserve(plan_.ids[input_type].size());
    std::uint64_t next = known.index_count;
    plan_.ids[input_type].for_each_part([&](std::span<const Id> ids) {
      const std::vector<std::uint64_t> rows = finder.rows_of(ids);
      for (std::size_t i = 0; i < ids.size(); ++i) {
        if (rows[i] == RowFinder::kNone) {
          known.check_new_id(ids[i], graph_->schema().vertex_types[type]);
          std::visit([&](const auto& id) { writer.add(id); }, ids[i]);
          if (next == kMaxVertices)
            fail(ErrorCode::kUnsupported, "a store holds at most {} vertices of all types",
                 kMaxVertices);
        }
        indices.push_back(static_cast<Vertex>(rows[i] != RowFinder::kNone ? rows[i] : next++));
      }
    });
    if (next != known.index_count) manifest_.vertex_types[type].id_runs.push_back(writer.seal());
    summary_.vertices += static_cast<std::int64_t>(next - known.index_count);
    return indices;
  }

  RowPlaces places_of(std::pair<bool, int> key, std::uint64_t first_id) {
    const StagedTable& table = input_.tables.at(key).rows;
    const auto on_repeat = [&](const StagedTable::Chunk& chunk, std::size_t row, const Id& id) {
      refuse_repeat(table, chunk, row, id,
                    input_.has_foreign_keys(key.second) ? nullptr : plan_.options.on_bad_line);
      ++summary_.bad_lines;
    };
    return places_by_id(target(), plan_.owner(*graph_, key), table, {}, on_repeat, first_id);
  }

  // A row's foreign key takes the place of the one that it had.
  std::vector<bool> replaced_sources(int input_type, const EdgeSet& edges) const {
    const int source_type = input_.schema.edge_types[input_type].source_type;
    if (!input_.foreign_keys.contains(input_type) || !vertex_places_.contains(source_type))
      return {};
    const StagedTable& table = input_.tables.at({false, source_type}).rows;
    std::vector<bool> is_replaced(graph_->vertices(edges.source_type).index_count);
    for (std::size_t chunk = 0; chunk < table.chunks().size(); ++chunk) {
      if (std::ranges::none_of(input_.foreign_keys.at(input_type), [&](auto& group) {
            return table.is_in(table.chunks()[chunk], group);
          }))
        continue;
      for (const std::uint64_t row : vertex_places_.at(source_type).of(chunk)) {
        if (row != RowFinder::kNone) is_replaced[row] = true;
      }
    }
    return is_replaced;
  }

  std::array<std::shared_ptr<const Adjacency>, 2> sort_edges(int input_type, const EdgeSet& old,
                                                             ProgressMeter& progress) {
    // Small partitions, so that the merge keeps little of them resident.
    const ImportOptions options{.dedup = plan_.options.dedup, .partition_bytes = 8 << 20};
    EdgeColumns columns = old.columns;
    if (columns.id_bytes != 0)
      columns.id_bytes = EdgeColumns::id_bytes_for(input_.id_count(input_type));
    const auto sorted = build_partitions(
        input_, input_type, options,
        {draft_.store, manifest_, columns, graph_->vertices(old.source_type).index_count,
         graph_->vertices(old.target_type).index_count},
        progress);
    std::array<std::shared_ptr<const Adjacency>, 2> lists;
    std::ranges::transform(sorted, lists.begin(),
                           [&](const std::vector<records::Partition>& records) {
                             Adjacency::Partitions partitions;
                             for (const records::Partition& record : records)
                               partitions.push_back(std::make_shared<const Partition>(
                                   draft_.store / draft_.catalog.path_of(record.segment), record));
                             return std::make_shared<const Adjacency>(std::move(partitions));
                           });
    return lists;
  }

  void add_edges(int input_type, ProgressMeter& progress) {
    const int type = plan_.edge_type(*graph_, input_type);
    const EdgeSet old = graph_->edges(type);
    std::vector<bool> replaced = replaced_sources(input_type, old);
    if (input_.edge_count(input_type) == 0 && replaced.empty()) return;
    const bool replaces = !replaced.empty();
    ListMerge merge(old, sort_edges(input_type, old, progress), plan_.options.dedup && !replaces,
                    std::move(replaced));
    records::EdgeType& record = manifest_.edge_types[type];
    if (record.has_ids) record.id_count += static_cast<std::int64_t>(input_.id_count(input_type));
    rewrite_lists(draft_, *graph_, type, merge.rewrite());
    record.edges = count_edges(draft_.catalog.partitions[{type, Direction::kOut}]);
    const std::int64_t added =
        ranks_ != nullptr ? ranks_->sum_of(merge.edges_added()) : merge.edges_added();
    const std::int64_t dropped = static_cast<std::int64_t>(input_.edge_count(input_type)) - added;
    summary_.edges += added;
    summary_.duplicates_dropped += dropped;
    for (records::Column& column : manifest_.columns)
      column.may_hold_removed |=
          column.of_edges && column.type == type && (replaces || dropped != 0);

    graph_ = draft_.graph();
    show_values(input_type, type, old.id_count);
    if (input_.tables.contains({true, input_type}))
      write_rows({true, input_type}, places_of({true, input_type}, old.id_count));
    graph_ = draft_.graph();
  }

  void show_values(int input_type, int type, std::uint64_t first_id) {
    for (int number = 0; number < std::ssize(graph_->schema().columns); ++number) {
      const Column& column = graph_->schema().columns[number];
      const EdgeValue shown = value_shown_by(graph_->schema(), column);
      if (shown == EdgeValue::kNone || column.type != type) continue;
      ColumnWriter writer = target().extend(number, first_id);
      writer.pass_to(first_id);
      input_.read_blocks_in_order([&](const EdgeBlock& block) {
        if (block.type != input_type) return;
        std::vector<float> weights = block.weights;
        weights.resize(block.edges.size(), 1);
        shown == EdgeValue::kTime
            ? writer.append(std::as_bytes(std::span(block.times)), ValueType::kInt64)
            : writer.append(std::as_bytes(std::span(weights)), ValueType::kFloat32);
      });
      writer.finish();
    }
  }

  void write_rows(std::pair<bool, int> key, const RowPlaces& places) {
    const ColumnTarget into = target();
    for (const Feature& feature : plan_.features.at(key)) {
      write_feature(into, input_.tables.at(key).rows, feature, places,
                    into.extend(plan_.column(*graph_, key, feature), places.first()));
    }
  }

  const AppendPlan& plan_;
  ParsedInput& input_;
  Draft& draft_;
  records::Manifest& manifest_;
  Reservation& memory_;
  Collective* ranks_;
  ImportSummary& summary_;
  std::shared_ptr<const Graph> graph_;  // of the draft so far
  std::map<int, RowPlaces> vertex_places_;
};

}  // namespace

void merge_append(const AppendPlan& plan, ParsedInput& input, Draft& draft, Reservation& memory,
                  Collective* ranks, ImportSummary& summary) {
  draft.on_progress = plan.options.on_progress;
  Merger(plan, input, draft, memory, ranks, summary).merge();
}

}  // namespace edgeloam::storage
