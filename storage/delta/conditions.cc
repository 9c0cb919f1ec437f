// Each commit since the oldest snapshot is read once, and looks up what it touches among the
// conditions. A commit with no condition thus costs nothing here.
//
// The log does not list the edges of a removed vertex, nor say whether it was there before. So such
// a removal conflicts with each read that it could have changed.
#include "storage/delta/conditions.h"

#include <map>
#include <ranges>
#include <tuple>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/graph/schema.h"
#include "storage/graph/schema_index.h"

namespace edgeloam::storage {
namespace {

using Condition = EditRequest::Condition;

std::uint64_t commit_of(const Condition& condition) {
  return GraphKey::commit_in(condition.since).value();
}

class ReadSet {
 public:
  explicit ReadSet(const Tip& tip) : tip_(tip) {}

  void add(const Condition& condition, MemoryPool& memory) {
    if (condition.read == Read::kEverything) fail_changed(condition, tip_.commit);
    const Schema& schema = tip_.schema();
    if (condition.read == Read::kVertex) {
      const int type = names_.vertex_type(condition.type);
      const Vertex vertex = index_of(condition, type, memory);
      return watch(vertex != kNoVertex ? Key(Read::kVertex, type, vertex) : removals_of(type),
                   condition);
    }
    const int named = names_.edge_type(condition.type);
    const int type = stored_type(schema, named);
    const EdgeType& own = schema.edge_types[type];
    if (condition.read != Read::kEdge) {
      const bool is_out = (condition.read == Read::kOutEdges) == (type == named);
      watch({is_out ? Read::kOutEdges : Read::kInEdges, type,
             index_of(condition, is_out ? own.source_type : own.target_type, memory)},
            condition);
    } else {
      const Id id = canonical(condition.id);
      if (!own.has_ids || !std::holds_alternative<std::int64_t>(id))
        fail(ErrorCode::kInvalidArgument, "{} is no edge id", quote(to_string(id)));
      watch({Read::kEdge, type, std::get<std::int64_t>(id)}, condition);
      // With rows to erase, the log names each removed edge.
      const auto is_own = [&](const Column& column) {
        return column.of_edges && column.type == type;
      };
      if (std::ranges::any_of(schema.columns, is_own)) return;
      watch({Read::kEdge, type, kAny}, condition);
    }
    watch(removals_of(own.source_type), condition);
    watch(removals_of(own.target_type), condition);
  }

  /// Requires the commits from the latest back.
  void check(const Commit& commit) {
    const auto touch = [&](const Key& key) {
      const auto found = watched_.find(key);
      if (found != watched_.end() && commit_of(*found->second) < commit.number)
        fail_changed(*found->second, commit.number);
    };
    for (int type = 0; type < std::ssize(commit.new_ids); ++type) {
      for (std::size_t left = commit.new_ids[type].size(); left > 0; --left)
        touch({Read::kVertex, type, tip_.vertices[type].index_count - ++later_indices_[type]});
    }
    const EdgeData* data = commit.edge_data.data();
    for (const Edit& edit : commit.edits) {
      if (edit.kind == EditKind::kRemoveVertex) touch(removals_of(edit.type));
      if (!edit.is_of_edge()) continue;
      touch({Read::kOutEdges, edit.type, edit.source});
      touch({Read::kInEdges, edit.type, edit.target});
      if (tip_.sealed->edges(edit.type).columns.any())
        touch({Read::kEdge, edit.type, edit.has_data() ? data++->id : kAny});
    }
    for (std::size_t number = 0; number < commit.row_updates.size(); ++number) {
      const Column& column = tip_.schema().columns[number];
      for (const auto* rows :
           {&commit.row_updates[number].rows, &commit.row_updates[number].erased}) {
        for (const std::uint64_t row : *rows)
          touch({column.of_edges ? Read::kEdge : Read::kVertex, column.type, row});
      }
    }
  }

 private:
  using Key = std::tuple<Read, int, std::uint64_t>;
  static constexpr std::uint64_t kAny = UINT64_MAX;

  static Key removals_of(int vertex_type) { return {Read::kVertex, vertex_type, kAny}; }

  Vertex index_of(const Condition& condition, int type, MemoryPool& memory) const {
    return tip_.vertices[type].find_all({&condition.id, 1}, Lookup::kToRead, memory)[0];
  }

  void watch(const Key& key, const Condition& condition) {
    const Condition*& oldest = watched_[key];
    if (oldest == nullptr || commit_of(condition) < commit_of(*oldest)) oldest = &condition;
  }

  [[noreturn]] static void fail_changed(const Condition& condition, std::uint64_t commit) {
    const std::string id = quote(to_string(condition.id));
    const std::string what = condition.read == Read::kEverything ? "the graph"
                             : condition.read == Read::kVertex   ? "the vertex " + id
                             : condition.read == Read::kEdge     ? "the edge with the id " + id
                                                                 : "the edges of " + id;
    fail(ErrorCode::kConflict,
         "commit {} changed {} after the snapshot of commit {}: read it again, and retry", commit,
         what, commit_of(condition));
  }

  const Tip& tip_;
  SchemaIndex names_{tip_.schema()};
  std::map<Key, const Condition*> watched_;
  std::map<int, Vertex> later_indices_;  // by type: how many the commits so far have added
};

}  // namespace

void check_conditions(const EditRequest& request, const Tip& tip,
                      std::span<const RecentCommit> recent, MemoryPool& memory) {
  ReadSet reads(tip);
  std::uint64_t oldest = tip.commit;
  for (const Condition& condition : request.conditions) {
    const std::uint64_t since = commit_of(condition);
    try {
      if (since > tip.commit) {
        fail(ErrorCode::kConflict,
             "the snapshot is of commit {}, and the store is only at commit {}", since, tip.commit);
      }
      if (tip.commit - since > recent.size()) {
        fail(ErrorCode::kConflict,
             "the commits since the snapshot of commit {} are sealed, and may have changed what it "
             "read: read it again, and retry",
             since);
      }
      const GraphKey& key =
          since == tip.commit ? tip.key : recent.last(tip.commit - since)[0].before;
      if (!plain_integer(condition.since) && condition.since != key.text()) {
        fail(ErrorCode::kConflict,
             "the snapshot of commit {} is of another store, or of a history that a restore or a "
             "promotion has dropped: read it again, and retry",
             since);
      }
      if (condition.read != Read::kEverything || since < tip.commit) reads.add(condition, memory);
    } catch (const Error& error) {
      request.fail_at(condition.line, error);
    }
    oldest = std::min(oldest, since);
  }
  for (const RecentCommit& one : recent.last(tip.commit - oldest) | std::views::reverse)
    reads.check(*one.commit);
}

}  // namespace edgeloam::storage
