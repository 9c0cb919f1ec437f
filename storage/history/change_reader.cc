#include "storage/history/change_reader.h"

#include "storage/base/fail.h"
#include "storage/graph/values.h"
#include "storage/history/past.h"

namespace edgeloam::storage {
namespace {

std::uint64_t checked_commit(std::int64_t number) {
  if (number < 0) fail(ErrorCode::kInvalidArgument, "{} is not the number of a commit", number);
  return number;
}

}  // namespace

ChangeReader::ChangeReader(const Location& store, std::int64_t after, const Runtime& runtime)
    : feed_(store, checked_commit(after), runtime,
            {.on_catalog =
                 [this, store](const CatalogContents& catalog) {
                   tip_.emplace(std::make_shared<const Graph>(store, catalog, nullptr), 0);
                   edge_type_names_.clear();
                   for (int type = 0; type < std::ssize(tip_->schema().edge_types); ++type)
                     edge_type_names_.push_back(edge_type_name(tip_->schema(), type));
                 },
             .on_passed =
                 [this](const Commit& commit) {
                   if (!commit.is_sealing()) tip_->add(commit);
                 }}) {
  require_no_gap();
  if (std::cmp_greater(after, feed_.snapshot().last_commit())) {
    fail(ErrorCode::kNotFound, "{} has no commit {}: its last is {}", store.string(), after,
         feed_.snapshot().last_commit());
  }
}

void ChangeReader::require_no_gap() {
  if (!feed_.has_gap()) return;
  fail_not_retained(feed_.store().location(), fmt::format("commit {}", feed_.commit()),
                    feed_.snapshot().catalog.manifest.sealed_commit);
}

std::optional<ChangeBatch> ChangeReader::next() {
  constexpr std::size_t kBatchBytes = 1 << 20;
  while (!commit_) {
    const std::optional<LogEntry> entry = feed_.next();
    require_no_gap();
    if (!entry) return std::nullopt;
    commit_ = entry->commit;
    cursor_ = {};
    for (const VertexSet& set : tip_->vertices) cursor_.next_new.push_back(set.index_count);
    if (commit_ && !commit_->is_sealing()) tip_->add(*commit_);
  }
  ChangeBatch batch{.commit = static_cast<std::int64_t>(commit_->number),
                    .time = static_cast<double>(commit_->time) / 1e6,
                    .ends_commit = false,
                    .time_digits = tip_->schema().time_digits};
  for (std::size_t bytes = 0, counted = 0; bytes < kBatchBytes && !batch.ends_commit;) {
    batch.ends_commit = !add_next(batch.changes);
    for (; counted < batch.changes.size(); ++counted)
      bytes += sizeof(Change) + batch.changes[counted].values.size();
  }
  if (batch.ends_commit) commit_.reset();
  return batch;
}

// False at the commit's end.
bool ChangeReader::add_next(std::vector<Change>& changes) {
  const std::vector<RowUpdates>& columns = commit_->row_updates;
  for (; cursor_.column < columns.size() && cursor_.row == columns[cursor_.column].rows.size();
       ++cursor_.column)
    cursor_.row = 0;
  if (cursor_.note < commit_->notes.size()) {
    changes.push_back({.description = commit_->notes[cursor_.note++]});
  } else if (cursor_.edit < commit_->edits.size()) {
    add_edit(commit_->edits[cursor_.edit++], changes);
  } else if (cursor_.column < columns.size()) {
    changes.push_back(row_change());
    ++cursor_.row;
  } else {
    return false;
  }
  return true;
}

void ChangeReader::add_edit(const Edit& edit, std::vector<Change>& changes) {
  const Schema& schema = tip_->schema();
  // New indices are taken in the order of the edits.
  const auto id_of = [&](int type, Vertex vertex) {
    Id id = tip_->vertices[type].id_of(vertex);
    if (vertex == cursor_.next_new[type]) {
      ++cursor_.next_new[type];
      changes.push_back(
          {.kind = ChangeKind::kAddVertex, .type = schema.vertex_types[type], .source = id});
    }
    return id;
  };
  if (!edit.is_of_edge()) {
    Id id = id_of(edit.type, edit.source);
    if (edit.kind == EditKind::kAddVertex) return;
    changes.push_back({.kind = ChangeKind::kRemoveVertex,
                       .type = schema.vertex_types[edit.type],
                       .source = std::move(id)});
    return;
  }
  const EdgeType& type = schema.edge_types[edit.type];
  Change change{.kind = edit.kind == EditKind::kAddEdge      ? ChangeKind::kAddEdge
                        : edit.kind == EditKind::kRemoveCopy ? ChangeKind::kRemoveEdge
                                                             : ChangeKind::kRemoveEdges,
                .type = edge_type_names_[edit.type],
                .source = id_of(type.source_type, edit.source),
                .target = id_of(type.target_type, edit.target)};
  if (edit.has_data() && tip_->sealed->edges(edit.type).columns.any()) {
    const EdgeData& data = commit_->edge_data[cursor_.edge_data++];
    if (type.has_ids) change.edge_id = static_cast<EdgeId>(data.id);
    if (type.has_weights) change.weight = data.weight;
    if (type.has_times) change.time = data.time;
  }
  changes.push_back(std::move(change));
}

Change ChangeReader::row_change() const {
  const Column& column = tip_->schema().columns[cursor_.column];
  const RowUpdates& updates = commit_->row_updates[cursor_.column];
  const std::uint64_t row = updates.rows[cursor_.row];
  Change change{.kind = ChangeKind::kSetRow,
                .type = column.of_edges ? edge_type_names_[column.type]
                                        : tip_->schema().vertex_types[column.type],
                .column = column.name,
                .value_type = column.value_type,
                .values = std::vector<std::byte>(column.row_bytes())};
  if (column.of_edges) {
    change.edge_id = static_cast<EdgeId>(row);
  } else {
    change.source = tip_->vertices[column.type].id_of(static_cast<Vertex>(row));
  }
  change.is_null = updates.is_null(cursor_.row);
  const RowFormat format(column);
  const auto* stored =
      reinterpret_cast<const std::byte*>(&updates.values[cursor_.row * format.stored_bytes()]);
  format.widener() != nullptr
      ? format.widener()(stored, format.width(), change.values.data())
      : (void)std::copy_n(stored, change.values.size(), change.values.data());
  if (column.has_words() && !change.is_null)
    change.word =
        updates.words.at(static_cast<std::int64_t>(load_value(column.value_type, stored)));
  return change;
}

}  // namespace edgeloam::storage
