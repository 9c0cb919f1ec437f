#include "storage/delta/resolver.h"

#include <edgeloam/import_options.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "storage/base/fail.h"
#include "storage/delta/row_editor.h"
#include "storage/format/id_text.h"
#include "storage/graph/schema_index.h"
#include "storage/graph/time_unit.h"

namespace edgeloam::storage {
namespace {

class Resolver {
 public:
  Resolver(const EditRequest& request, const Tip& tip, EdgeReads& reads, MemoryPool& memory)
      : request_(request),
        tip_(tip),
        reads_(reads),
        memory_(memory),
        schema_(tip.schema()),
        type_names_(request.type_numbers.size() + 1),
        types_(2 * type_names_.size(), kUnknown),
        commit_{.number = tip.commit + 1,
                .new_ids = std::vector<std::vector<Id>>(schema_.vertex_types.size()),
                .edge_id_counts = tip.edge_id_counts},
        edges_(commit_, *tip.sealed, reads, memory),
        rows_(commit_, tip, edges_) {
    for (const auto& [name, number] : request.type_numbers) type_names_[number] = name;
  }

  Resolved resolve() {
    try {
      look_up_ids();
      if (request_.may_scan()) look_up_removed_edges();
      commit_.edits.reserve(request_.edits.size());
      for (std::size_t i = 0; i < request_.edits.size(); ++i) {
        if (i % 4096 == 0) check_cancelled();
        resolve_edit(i);
      }
      resolve_rows();
      line_ = 0;
      rows_.erase_removed();
    } catch (const Error& error) {
      request_.fail_at(line_, error);
    }
    return {.commit = std::move(commit_), .edge_ids = std::move(edge_ids_)};
  }

 private:
  static constexpr int kUnknown = -1;

  // What the edits so far have done to the vertices of one type.
  struct VertexEdits {
    std::unordered_map<Id, Vertex> added;  // kNoVertex for an id that was removed
    std::unordered_set<Vertex> removed;
    std::unordered_map<Id, std::size_t> last_removals;  // the number of that edit
  };

  // An edit of a reverse is one of the type that holds its edges, with the ends swapped.
  Edit turn_to(std::size_t number) {
    line_ = number < request_.lines.size() ? request_.lines[number] : 0;
    Edit edit = request_.edits[number];
    if (edit.is_of_edge() && named_type_of(edit) != type_of(edit) && !is_of_all_types(edit))
      std::swap(edit.source, edit.target);
    return edit;
  }

  // A removal with no type is of every type that it fits.
  bool is_of_all_types(const Edit& edit) const {
    return edit.type == 0 &&
           (edit.kind == EditKind::kRemoveOlderEdges ||
            (edit.kind == EditKind::kRemoveEdge && schema_.vertex_types.size() == 1));
  }

  int type_of(const Edit& edit) {
    const int type = named_type_of(edit);
    return edit.is_of_edge() && !is_of_all_types(edit) ? stored_type(schema_, type) : type;
  }

  int named_type_of(const Edit& edit) {
    if (is_of_all_types(edit)) return 0;
    int& type = types_[2 * edit.type + (edit.is_of_edge() ? 1 : 0)];
    if (type == kUnknown)
      type = edit.is_of_edge() ? names_.edge_type(type_names_[edit.type])
                               : names_.vertex_type(type_names_[edit.type]);
    return type;
  }

  std::pair<int, int> types_of_ends(const Edit& edit) {
    const int type = type_of(edit);
    if (!edit.is_of_edge()) return {type, type};
    return {schema_.edge_types[type].source_type, schema_.edge_types[type].target_type};
  }

  void look_up_ids() {
    if (schema_.vertex_types.size() == 1) {
      indices_ = tip_.vertices[0].find_all(request_.ids, Lookup::kToCommit, memory_);
      return;
    }
    std::vector<std::vector<Vertex>> positions(schema_.vertex_types.size());
    for (std::size_t i = 0; i < request_.edits.size(); ++i) {
      const Edit edit = turn_to(i);
      const auto [source_type, target_type] = types_of_ends(edit);
      positions[source_type].push_back(edit.source);
      positions[target_type].push_back(edit.target);
    }
    indices_.resize(request_.ids.size());
    for (int type = 0; type < std::ssize(positions); ++type) {
      std::vector<Id> ids;
      for (const Vertex position : positions[type]) ids.push_back(request_.ids[position]);
      if (ids.empty()) continue;
      const std::vector<Vertex> found =
          tip_.vertices[type].find_all(ids, Lookup::kToCommit, memory_);
      for (std::size_t i = 0; i < found.size(); ++i) indices_[positions[type][i]] = found[i];
    }
  }

  std::uint64_t edge_id_of(const Id& given, int type) const {
    if (!schema_.edge_types[type].has_ids) refuse(type, "has no edge ids");
    const Id id = canonical(given);
    const auto* number = std::get_if<std::int64_t>(&id);
    const std::uint64_t count = commit_.edge_id_counts[type];
    if (number != nullptr && static_cast<std::uint64_t>(*number) < count) return *number;
    fail(ErrorCode::kNotFound, "{} is no edge id: there are {}", quote(to_string(id)), count);
  }

  // All at once, since a search may read every edge.
  void look_up_removed_edges() {
    std::map<int, std::vector<std::uint64_t>> wanted;
    for (std::size_t i = 0; i < request_.edits.size(); ++i) {
      const Edit edit = turn_to(i);
      if (edit.kind != EditKind::kRemoveEdgeById) continue;
      const Id id = canonical(request_.ids[edit.source]);
      if (const auto* number = std::get_if<std::int64_t>(&id))
        wanted[type_of(edit)].push_back(*number);
    }
    for (auto& [type, ids] : wanted) edges_.look_up(type, std::move(ids));
  }

  // `index` is what the id had before the commit, or at any edit since.
  Vertex current_index(int type, const Id& given, Vertex index, bool adds) {
    if (index != kNoVertex && !removes_vertices_) return index;
    VertexEdits& own = vertex_edits_[type];
    if (index != kNoVertex && !own.removed.contains(index)) return index;
    Id id = canonical(given);
    const auto known = own.added.find(id);
    if (known != own.added.end() && known->second != kNoVertex) return known->second;
    if (!adds) return kNoVertex;

    const VertexSet& set = tip_.vertices[type];
    set.check_new_id(id, schema_.vertex_types[type]);
    if (!indices_left_) {
      indices_left_ = kMaxVertices;
      for (const VertexSet& one : tip_.vertices)
        *indices_left_ -= std::min<std::uint64_t>(one.index_count, *indices_left_);
    }
    if ((*indices_left_)-- == 0)
      fail(ErrorCode::kUnsupported, "a store holds at most {} vertices of all types", kMaxVertices);
    index = static_cast<Vertex>(set.index_count + commit_.new_ids[type].size());
    commit_.new_ids[type].push_back(id);
    return own.added[std::move(id)] = index;
  }

  void resolve_edit(std::size_t number) {
    static constexpr EditRequest::Values kNoValues{};
    const Edit given = turn_to(number);
    const EditRequest::Values& values =
        number < request_.values.size() ? request_.values[number] : kNoValues;
    const int type = type_of(given);
    const int end_type =
        is_of_all_types(given) ? static_cast<int>(schema_.edge_types.size()) : type + 1;
    if (given.kind == EditKind::kRemoveOlderEdges) return remove_before(type, end_type, values);
    if (given.kind == EditKind::kRemoveEdgeById) {
      const auto edge = edges_.with_id(type, edge_id_of(request_.ids[given.source], type));
      return edge ? edges_.remove(type, *edge) : void();
    }

    const bool adds = given.kind != EditKind::kRemoveEdge && given.kind != EditKind::kRemoveVertex;
    const auto index_of = [&](Vertex position, int its_type) {
      Vertex& index = indices_[position];
      return index = current_index(its_type, request_.ids[position], index, adds);
    };
    const auto [source_type, target_type] = types_of_ends(given);
    const Vertex source = index_of(given.source, source_type);
    const Vertex target = index_of(given.target, target_type);
    if (source == kNoVertex || target == kNoVertex) return;
    std::uint64_t row = source;
    if (given.kind == EditKind::kAddVertex) {
      commit_.edits.push_back({given.kind, static_cast<std::uint16_t>(type), source, source});
    } else if (given.kind == EditKind::kRemoveVertex) {
      removes_vertices_ = true;
      vertex_edits_[type].removed.insert(source);
      const auto id = canonical(request_.ids[given.source]);
      vertex_edits_[type].added[id] = kNoVertex;
      vertex_edits_[type].last_removals[id] = number;
      edges_.remove_vertex(type, source);
    } else if (given.kind == EditKind::kRemoveEdge) {
      for (int one = type; one < end_type; ++one) {
        if (stored_type(schema_, one) == one) edges_.remove_all(one, source, target);
      }
    } else {
      row = put_edge(given, {source, target, {}}, values);
    }
    if (request_.rows.empty()) return;
    rows_of_edits_.resize(number + 1);
    rows_of_edits_[number] = row;
  }

  [[noreturn]] void refuse(int type, const Diagnostic& cause) const {
    fail(ErrorCode::kInvalidArgument, "{} {}", describe_edge_type(schema_, type), cause);
  }

  Time exact_time(int type, const DecimalTime& given) const {
    tip_.sealed->check_time(given);
    const DecimalTime number = in_known_unit(given, schema_).trimmed();
    const std::optional<Time> time = number.with_digits(schema_.time_digits);
    if (time && number.digits <= schema_.time_digits) return *time;
    refuse(type, fmt::format("keeps times in 64 bits with {} decimals, which {} does not fit",
                             schema_.time_digits, format_time(number.value, number.digits)));
  }

  void remove_before(int first_type, int end_type, const EditRequest::Values& values) {
    const auto types = std::span(schema_.edge_types).subspan(first_type, end_type - first_type);
    if (std::ranges::none_of(types, &EdgeType::has_times)) refuse(first_type, "has no times");
    const DecimalTime given = values.time.value();
    tip_.sealed->check_time(given);
    const bool is_between = in_known_unit(given, schema_).trimmed().digits > schema_.time_digits;
    const Time limit = floor_time(given, schema_) + (is_between ? 1 : 0);
    for (int type = first_type; type < end_type; ++type) {
      if (schema_.edge_types[type].has_times && stored_type(schema_, type) == type)
        edges_.remove_before(type, limit);
    }
  }

  // Adds or upserts it, and returns its id.
  std::uint64_t put_edge(const Edit& given, StoredEdge edge, const EditRequest::Values& values) {
    const int type = type_of(given);
    const EdgeType& own = schema_.edge_types[type];
    if (values.weight && !own.has_weights)
      refuse(type, "has no column for a weight: alter can convert it to have weights");
    if (values.time && !own.has_times)
      refuse(type, "has no column for a time: alter can convert it to have times");
    const std::vector<EdgeData> old = given.kind == EditKind::kUpsertEdge
                                          ? edges_.between(type, edge.source, edge.target)
                                          : std::vector<EdgeData>();
    if (old.size() > 1) {
      refuse(type,
             fmt::format("has {} edges from {} to {}, so an upsert cannot tell which is meant",
                         old.size(), quote(to_string(request_.ids[given.source])),
                         quote(to_string(request_.ids[given.target]))));
    }
    if (old.empty() && !values.time && own.has_times && !reads_.is_guessing())
      refuse(type,
             diagnostic("has times, so a new edge needs one: give its time, or for an append {}",
                        option(&ImportOptions::time_column)));

    if (!old.empty()) edge.data = old[0];
    EdgeData data = edge.data;
    data.weight = values.weight.value_or(data.weight);
    if (values.time) data.time = exact_time(type, *values.time);
    if (old.empty() && own.has_ids) {
      if (!values.mirrors && commit_.edge_id_counts[type]++ == kMaxEdgeIds)
        refuse(type, "has used up its edge ids");
      data.id = commit_.edge_id_counts[type] - 1;
    }
    old.empty() ? edges_.add(type, {edge.source, edge.target, data})
                : edges_.update(type, edge, data);
    if (own.has_ids) rows_.show(type, data);
    if (!commit_.edge_id_counts.empty())
      edge_ids_.push_back(own.has_ids ? static_cast<EdgeId>(data.id) : -1);
    return data.id;
  }

  int column_of(const EditRequest::Row& row) {
    line_ = row.line;
    if (!row.edit) return names_.column(row.column, row.type);
    const Edit& edit = request_.edits[*row.edit];
    const int type = type_of(edit);
    const auto [known, is_new] = columns_.try_emplace({row.column, edit.is_of_edge(), type});
    if (!is_new) return known->second;
    const auto column = std::ranges::find_if(schema_.columns, [&](const Column& one) {
      return one.name == row.column && one.of_edges == edit.is_of_edge() && one.type == type;
    });
    if (column == schema_.columns.end()) {
      const std::string owner =
          edit.is_of_edge() ? edge_type_name(schema_, type) : schema_.vertex_types[type];
      fail(ErrorCode::kNotFound, "the {}{}{} have no column {}",
           edit.is_of_edge() ? "edges" : "vertices", owner.empty() ? "" : " of ",
           owner.empty() ? "" : quote(owner), quote(row.column));
    }
    return known->second = static_cast<int>(column - schema_.columns.begin());
  }

  // Whether only a search tells that the edge is there. A removal unsets its rows.
  bool needs_edge(int number, std::uint64_t id) const {
    const Column& column = schema_.columns[number];
    if (id >= tip_.edge_id_counts[column.type]) return false;
    if (value_shown_by(schema_, column) != EdgeValue::kNone || !tip_.sealed->shard().is_whole())
      return true;
    const EdgeSet& edges = reads_.graph().edges(column.type);
    // Within one vertex type, the two directions of an edge may share an id.
    return (edges.edge_count != edges.id_count || edges.source_type == edges.target_type) &&
           !reads_.graph().table(number).is_set(id);
  }

  // The row of each, which is empty for a vertex that the commit removes.
  std::vector<std::optional<std::uint64_t>> find_rows(std::span<const int> columns) {
    std::vector<std::optional<std::uint64_t>> rows(columns.size());
    std::map<int, std::vector<std::size_t>> of_vertices;
    std::map<int, std::vector<std::size_t>> of_edges;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const EditRequest::Row& row = request_.rows[i];
      const Column& column = schema_.columns[columns[i]];
      line_ = row.line;
      if (row.edit || column.of_edges)
        rows[i] = row.edit ? rows_of_edits_[*row.edit] : edge_id_of(row.id, column.type);
      if (!rows[i]) of_vertices[column.type].push_back(i);
      if (column.of_edges && (!row.edit || value_shown_by(schema_, column) != EdgeValue::kNone) &&
          needs_edge(columns[i], *rows[i]))
        of_edges[column.type].push_back(i);
    }
    for (const auto& [type, places] : of_vertices) {
      std::vector<Id> ids;
      for (const std::size_t i : places) ids.push_back(request_.rows[i].id);
      const std::vector<Vertex> found =
          tip_.vertices[type].find_all(ids, Lookup::kToCommit, memory_);
      for (std::size_t i = 0; i < ids.size(); ++i) {
        line_ = request_.rows[places[i]].line;
        const auto& removals = vertex_edits_[type].last_removals;
        const auto removal = removals.empty() ? removals.end() : removals.find(canonical(ids[i]));
        if (removal != removals.end() && removal->second >= request_.rows[places[i]].edits_before)
          continue;
        const Vertex index = current_index(type, ids[i], found[i], /*adds=*/false);
        if (index != kNoVertex) {
          rows[places[i]] = index;
        } else if (!vertex_edits_[type].added.contains(canonical(ids[i]))) {
          fail_unknown_id(ids[i]);
        }
      }
    }
    for (const auto& [type, places] : of_edges) {
      std::vector<std::uint64_t> ids;
      for (const std::size_t i : places) ids.push_back(*rows[i]);
      edges_.look_up(type, ids);
      for (const std::size_t i : places) {
        line_ = request_.rows[i].line;
        if (!edges_.knows(type, *rows[i]))
          fail(ErrorCode::kNotFound, "the edge with the id {} was removed", *rows[i]);
      }
    }
    return rows;
  }

  void resolve_rows() {
    std::vector<int> columns;
    columns.reserve(request_.rows.size());
    for (const EditRequest::Row& row : request_.rows) columns.push_back(column_of(row));
    const std::vector<std::optional<std::uint64_t>> rows = find_rows(columns);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const EditRequest::Row& row = request_.rows[i];
      line_ = row.line;
      if (rows[i]) rows_.set(columns[i], *rows[i], row);
    }
  }

  const EditRequest& request_;
  const Tip& tip_;
  EdgeReads& reads_;
  MemoryPool& memory_;
  const Schema& schema_;
  SchemaIndex names_{schema_};
  std::vector<std::string_view> type_names_;
  std::vector<int> types_;  // for each name, as a vertex type and as an edge type
  std::map<std::tuple<std::string_view, bool, int>, int> columns_;
  std::vector<Vertex> indices_;
  std::map<int, VertexEdits> vertex_edits_;
  bool removes_vertices_ = false;
  std::optional<std::uint64_t> indices_left_;
  std::vector<std::uint64_t> rows_of_edits_;
  std::vector<EdgeId> edge_ids_;
  std::uint64_t line_ = 0;
  Commit commit_;
  EdgeEditor edges_;
  RowEditor rows_;
};

}  // namespace

Resolved resolve(const EditRequest& request, const Tip& tip, EdgeReads& reads, MemoryPool& memory) {
  Resolved resolved;
  reads.settle([&] { resolved = Resolver(request, tip, reads, memory).resolve(); });
  return resolved;
}

}  // namespace edgeloam::storage
