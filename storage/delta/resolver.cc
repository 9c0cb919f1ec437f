// Turns a user's request into a commit: resolve() of edit_request.h.
#include <algorithm>
#include <unordered_map>
#include <utility>

#include <edgeloam/import_options.h>

#include "storage/base/fail.h"
#include "storage/delta/edit_request.h"
#include "storage/format/id_text.h"
#include "storage/graph/graph.h"
#include "storage/graph/schema.h"
#include "storage/graph/schema_index.h"
#include "storage/graph/values.h"
#include "storage/runtime/call_context.h"

namespace edgeloam::storage {
namespace {

class Resolver {
 public:
  Resolver(const EditRequest& request, const Graph& graph, const Commit* last, MemoryPool& memory)
      : request_(request),
        graph_(graph),
        memory_(memory),
        schema_(graph.schema()),
        type_names_(request.type_numbers.size() + 1),
        types_(2 * type_names_.size(), kUnknown),
        added_(schema_.vertex_types.size()) {
    for (const auto& [name, number] : request.type_numbers) type_names_[number] = name;
    commit_.number = (last != nullptr ? last->number : graph.commit()) + 1;
    commit_.new_ids.resize(schema_.vertex_types.size());
    if (last != nullptr) {
      commit_.edge_id_counts = last->edge_id_counts;
    } else if (std::ranges::any_of(schema_.edge_types, &EdgeType::has_ids)) {
      for (const EdgeSet& edges : graph.edge_sets())
        commit_.edge_id_counts.push_back(edges.id_count);
    }
  }

  Commit resolve() {
    try {
      look_up_ids();
      commit_.edits.reserve(request_.edits.size());
      for (std::size_t i = 0; i < request_.edits.size(); ++i) {
        if (i % 4096 == 0) check_cancelled();
        resolve_edit(i);
      }
      resolve_rows();
    } catch (const Error& error) {
      if (line_ == 0 || error.code() == ErrorCode::kCorruption ||
          error.code() == ErrorCode::kCancelled)
        throw;
      fail(ErrorCode::kBadInput, "{}, line {}: {}", request_.file, line_, error.message());
    }
    return std::move(commit_);
  }

 private:
  static constexpr int kUnknown = -1;

  const Edit& turn_to(std::size_t edit) {
    line_ = edit < request_.lines.size() ? request_.lines[edit] : 0;
    return request_.edits[edit];
  }

  // Where all edges join the same vertices, a removal with no type is of every type.
  bool is_of_all_types(const Edit& edit) const {
    return edit.kind == EditKind::kRemoveEdge && edit.type == 0 && schema_.vertex_types.size() == 1;
  }

  int type_of(const Edit& edit) {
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
      indices_ = graph_.vertices().ids->find_all(request_.ids, Lookup::kToCommit, memory_);
      return;
    }
    std::vector<std::vector<Vertex>> positions(schema_.vertex_types.size());
    for (std::size_t i = 0; i < request_.edits.size(); ++i) {
      const Edit& edit = turn_to(i);
      const auto [source_type, target_type] = types_of_ends(edit);
      positions[source_type].push_back(edit.source);
      positions[target_type].push_back(edit.target);
    }
    indices_.resize(request_.ids.size());
    for (int type = 0; type < std::ssize(positions); ++type) {
      std::vector<Id> ids;
      for (const Vertex position : positions[type]) ids.push_back(request_.ids[position]);
      const std::vector<Vertex> found =
          graph_.vertices(type).ids->find_all(ids, Lookup::kToCommit, memory_);
      for (std::size_t i = 0; i < found.size(); ++i) indices_[positions[type][i]] = found[i];
    }
  }

  // For an id that the store lacks.
  Vertex new_index(int type, const Id& given, bool adds) {
    const Id id = canonical(given);
    if (const auto known = added_[type].find(id); known != added_[type].end()) return known->second;
    if (!adds) return kNoVertex;
    const std::uint64_t index =
        std::uint64_t{graph_.vertices(type).ids->size()} + added_[type].size();
    if (!indices_left_) {
      indices_left_ = kMaxVertices;
      for (const VertexSet& set : graph_.vertex_sets())
        *indices_left_ -= std::min<std::uint64_t>(set.ids->size(), *indices_left_);
    }
    if ((*indices_left_)-- == 0)
      fail(ErrorCode::kUnsupported, "a store holds at most {} vertices of all types", kMaxVertices);
    commit_.new_ids[type].push_back(id);
    return added_[type][id] = static_cast<Vertex>(index);
  }

  void resolve_edit(std::size_t number) {
    const Edit& given = turn_to(number);
    const bool adds = given.kind == EditKind::kAddEdge || given.kind == EditKind::kAddVertex;
    const auto index_of = [&](Vertex position, int type) {
      Vertex& index = indices_[position];
      if (index == kNoVertex) index = new_index(type, request_.ids[position], adds);
      return index;
    };
    const auto [source_type, target_type] = types_of_ends(given);
    Edit edit{.kind = given.kind,
              .type = static_cast<std::uint16_t>(type_of(given)),
              .source = index_of(given.source, source_type),
              .target = index_of(given.target, target_type)};
    if (edit.source == kNoVertex || edit.target == kNoVertex) return;
    if (edit.kind == EditKind::kAddEdge) {
      add_edge_data(edit.type, number < request_.values.size() ? request_.values[number]
                                                               : EditRequest::Values{});
    }
    commit_.edits.push_back(edit);
    while (is_of_all_types(given) && ++edit.type < schema_.edge_types.size())
      commit_.edits.push_back(edit);
  }

  void add_edge_data(int type, const EditRequest::Values& values) {
    const EdgeColumns columns = graph_.edges(type).columns;
    const auto refuse = [&](const Diagnostic& cause) {
      fail(ErrorCode::kInvalidArgument, "{} {}", describe_edge_type(schema_, type), cause);
    };
    if (values.weight && !columns.weights) refuse("has no column for a weight");
    if (values.time && !columns.times) refuse("has no column for a time");
    if (!values.time && columns.times)
      refuse(diagnostic("has times, so a new edge needs one: give its time, or for an append {}",
                        option(&ImportOptions::time_column)));
    if (!columns.any()) return;

    EdgeData& data = commit_.edge_data.emplace_back();
    data.weight = values.weight.value_or(1);
    if (values.time) {
      const std::optional<Time> time = values.time->with_digits(schema_.time_digits);
      const bool rounded = time && values.time->digits > schema_.time_digits &&
                           DecimalTime{.value = *time, .digits = schema_.time_digits}.with_digits(
                               values.time->digits) != values.time->value;
      if (!time || rounded) {
        refuse(fmt::format("keeps times in 64 bits with {} decimals, which {} does not fit",
                           schema_.time_digits,
                           format_time(values.time->value, values.time->digits)));
      }
      data.time = *time;
    }
    if (columns.id_bytes == 0) return;
    if (!values.mirrors && commit_.edge_id_counts[type]++ == kMaxEdgeIds)
      refuse("has used up its edge ids");
    data.id = commit_.edge_id_counts[type] - 1;
  }

  std::uint64_t row_of(const Column& column, const Id& given, Vertex index) {
    if (column.of_edges) {
      const Id id = canonical(given);
      const auto* number = std::get_if<std::int64_t>(&id);
      const std::uint64_t count = commit_.edge_id_counts[column.type];
      if (number != nullptr && static_cast<std::uint64_t>(*number) < count) return *number;
      fail(ErrorCode::kNotFound, "{} is no edge id: there are {}", quote(to_string(id)), count);
    }
    if (index == kNoVertex) index = new_index(column.type, given, /*adds=*/false);
    if (index == kNoVertex) fail_unknown_id(given);
    return index;
  }

  void resolve_row(const EditRequest::Row& row, int number, Vertex index) {
    line_ = row.line;
    const Column& column = schema_.columns[number];
    const std::size_t count = row.values.size() / size_of(row.value_type);
    if (std::cmp_not_equal(count, column.width)) {
      fail(ErrorCode::kInvalidArgument, "a row of {} has {} values, not {}", quote(column.name),
           column.width, count);
    }
    commit_.row_updates.resize(std::max<std::size_t>(commit_.row_updates.size(), number + 1));
    RowUpdates& updates = commit_.row_updates[number];
    const std::size_t at = updates.values.size();
    updates.rows.push_back(row_of(column, row.id, index));
    const RowFormat format(column);
    updates.values.resize(at + format.stored_bytes());
    format.store(row.value_type, row.values, reinterpret_cast<std::byte*>(&updates.values[at]));
  }

  void resolve_rows() {
    std::vector<int> columns;
    std::vector<std::vector<Id>> ids(schema_.vertex_types.size());
    for (const EditRequest::Row& row : request_.rows) {
      line_ = row.line;
      const Column& column =
          schema_.columns[columns.emplace_back(names_.column(row.column, row.type))];
      if (!column.of_edges) ids[column.type].push_back(row.id);
    }
    std::vector<std::vector<Vertex>> found(ids.size());
    for (int type = 0; type < std::ssize(ids); ++type) {
      if (!ids[type].empty())
        found[type] = graph_.vertices(type).ids->find_all(ids[type], Lookup::kToCommit, memory_);
    }
    std::vector<std::size_t> taken(ids.size());
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const Column& column = schema_.columns[columns[i]];
      resolve_row(request_.rows[i], columns[i],
                  column.of_edges ? kNoVertex : found[column.type][taken[column.type]++]);
    }
  }

  const EditRequest& request_;
  const Graph& graph_;
  MemoryPool& memory_;
  const Schema& schema_;
  SchemaIndex names_{schema_};
  std::vector<std::string_view> type_names_;
  std::vector<int> types_;  // for each name, as a vertex type and as an edge type
  std::vector<Vertex> indices_;
  std::vector<std::unordered_map<Id, Vertex>> added_;
  std::optional<std::uint64_t> indices_left_;
  std::uint64_t line_ = 0;
  Commit commit_;
};

}  // namespace

Commit resolve(const EditRequest& request, const Graph& graph, const Commit* last,
               MemoryPool& memory) {
  return Resolver(request, graph, last, memory).resolve();
}

}  // namespace edgeloam::storage
