#include "storage/graph/graph.h"

#include <malloc.h>

#include <cmath>
#include <map>
#include <ranges>
#include <utility>

#include "storage/base/fail.h"
#include "storage/catalog/catalog.h"
#include "storage/format/record_codec.h"
#include "storage/graph/net_changes.h"
#include "storage/graph/schema.h"
#include "storage/graph/time_unit.h"

namespace edgeloam::storage {
namespace {

// Makes the views of a catalog's records, or takes them from an earlier graph.
class Loader {
 public:
  Loader(const Location& store, const CatalogContents& contents, const Graph* earlier)
      : store_(store), contents_(contents) {
    if (earlier == nullptr) return;
    for (const EdgeSet& edges : earlier->edge_sets()) {
      for (const auto& adjacency : {edges.out, edges.in}) {
        for (const auto& one : adjacency->partitions()) partitions_[key_of(one->segment())] = one;
      }
    }
    for (int column = 0; column < std::ssize(earlier->schema().columns); ++column) {
      for (const auto& one : earlier->table(column).pieces()) pieces_[key_of(one->segment)] = one;
      if (const auto& one = earlier->table(column).patch()) patches_[key_of(one->segment)] = one;
    }
  }

  VertexSet vertices(const records::VertexType& record) const {
    VertexSet set;
    set.text_ids = record.has_text_ids;
    std::vector<std::shared_ptr<const IdRun>> runs;
    for (const records::IdRun& run : record.id_runs) {
      runs.push_back(std::make_shared<const IdRun>(path_of(run.segment), run));
      set.text_ids = set.text_ids || run.kind == records::IdKind::TEXT;
    }
    set.ids = std::make_shared<IdMap>(std::move(runs));
    set.index_count = set.ids->sealed_size();
    set.removed = IndexSet().with(unpack_array<Vertex>(record.removed));
    return set;
  }

  EdgeSet edges(int type) {
    const records::EdgeType& record = contents_.manifest.edge_types[type];
    return {.source_type = record.source_type,
            .target_type = record.target_type,
            .columns = columns_of(record),
            .edge_count = static_cast<std::uint64_t>(record.edges),
            .id_count = static_cast<std::uint64_t>(record.id_count),
            .out = adjacency({.edge_type = type, .direction = Direction::kOut}),
            .in = adjacency({.edge_type = type, .direction = Direction::kIn}),
            .reverse_of = record.__isset.reverse_of ? record.reverse_of : -1};
  }

  Table table(const records::Column& record, RowFormat format) {
    const std::size_t row_bytes = format.stored_bytes();
    Table::Pieces pieces;
    std::int64_t left = record.rows;
    for (const records::SegmentFile& segment : record.segments) {
      const std::int64_t rows = std::min(left, record.segment_rows);
      auto& piece = pieces_[key_of(segment)];
      if (!piece) piece = std::make_shared<TablePiece>(path_of(segment), segment, rows, row_bytes);
      pieces.push_back(piece);
      left -= rows;
    }
    std::shared_ptr<const TablePatch> patch = patches_[key_of(record.patch.segment)];
    if (!patch && record.__isset.patch)
      patch = std::make_shared<TablePatch>(path_of(record.patch.segment), record.patch);
    return {std::move(pieces), std::move(patch), static_cast<std::uint64_t>(record.segment_rows),
            format, shard_of(contents_.manifest, record)};
  }

  Words words(const records::Column& record, const Column& column) const {
    std::vector<std::shared_ptr<const IdRun>> runs;
    runs.reserve(record.words.size());
    for (const records::IdRun& run : record.words)
      runs.push_back(std::make_shared<const IdRun>(path_of(run.segment), run));
    return {std::move(runs), column.kind == ColumnKind::kCategory};
  }

 private:
  // A store that was put back to an older copy gives out the same ids again.
  using SegmentKey = std::pair<std::int64_t, std::uint32_t>;
  static SegmentKey key_of(const Segment& segment) {
    return {segment.id(), segment.table_checksum()};
  }
  static SegmentKey key_of(const records::SegmentFile& segment) {
    return {segment.id, segment.table_checksum};
  }

  Location path_of(const records::SegmentFile& segment) const {
    return store_ / contents_.path_of(segment);
  }

  std::shared_ptr<const Adjacency> adjacency(AdjacencyKey key) {
    Adjacency::Partitions partitions;
    std::int64_t next_vertex = 0;
    const auto found = contents_.partitions.find(key);
    for (const auto& record : found != contents_.partitions.end()
                                  ? std::span(found->second)
                                  : std::span<const records::Partition>()) {
      if (record.first_vertex != next_vertex) break;
      next_vertex += record.vertices;
      auto& partition = partitions_[key_of(record.segment)];
      if (!partition)
        partition = std::make_shared<const Partition>(path_of(record.segment), record);
      partitions.push_back(partition);
    }
    auto lists = std::make_shared<const Adjacency>(std::move(partitions));
    const bool is_counted =
        key.direction == Direction::kOut || shard_of(contents_.manifest).is_whole();
    if (is_counted &&
        std::cmp_not_equal(lists->edge_count(), contents_.manifest.edge_types[key.edge_type].edges))
      fail_damaged(store_, "its partitions do not add up to the graph");
    return lists;
  }

  const Location& store_;
  const CatalogContents& contents_;
  std::map<SegmentKey, std::shared_ptr<const Partition>> partitions_;
  std::map<SegmentKey, std::shared_ptr<const TablePiece>> pieces_;
  std::map<SegmentKey, std::shared_ptr<const TablePatch>> patches_;
};

// A new id is in its commit, and in the id map's list and table.
std::uint64_t id_and_row_bytes(const Commit& commit) {
  std::uint64_t bytes = 0;
  for (const Id& id : commit.new_ids | std::views::join) {
    const auto* text = std::get_if<std::string>(&id);
    bytes += 4 * sizeof(Id) + (text != nullptr ? 3 * text->size() : 0);
  }
  for (const RowUpdates& column : commit.row_updates) {
    bytes += column.values.size() + column.erased.size() * 3 * sizeof(Table::ChangedRow);
    for (const auto& [code, word] : column.words) bytes += 3 * (sizeof(std::string) + word.size());
  }
  return bytes;
}

// Format 1 did not record whether its times were dates, so its first one has to tell.
TimeUnit unit_of_first_time(std::span<const EdgeSet> edge_sets, int digits) {
  for (const EdgeSet& edges : edge_sets) {
    for (const auto& partition : edges.out->partitions()) {
      if (!edges.columns.times || partition->edge_count() == 0) continue;
      try {
        const double time = static_cast<double>(partition->edges().times[0]) / std::pow(10, digits);
        return are_epoch_seconds(time, time) ? TimeUnit::kSeconds : TimeUnit::kUnknown;
      } catch (const Error& error) {
        if (error.code() != ErrorCode::kCorruption) throw;
      }
    }
  }
  return TimeUnit::kUnknown;
}

}  // namespace

Graph::Graph(const Location& store, const CatalogContents& contents, const Graph* earlier)
    : key_(contents), commit_(contents.manifest.sealed_commit) {
  const records::Manifest& manifest = contents.manifest;
  Sealed sealed{.store_id = manifest.store_id,
                .generation = manifest.generation,
                .commit = commit_,
                .digest = key_.digest(),
                .chunk_bytes = static_cast<std::uint64_t>(manifest.chunk_bytes),
                .bytes = 0,
                .schema = schema_of(manifest),
                .drives = contents.drives(),
                .has_early_times = manifest.has_early_times,
                .shard = shard_of(manifest)};
  Loader loader(store, contents, earlier);
  for (const records::VertexType& type : manifest.vertex_types)
    vertex_sets_.push_back(loader.vertices(type));
  for (int type = 0; type < std::ssize(manifest.edge_types); ++type)
    edge_sets_.push_back(loader.edges(type));
  for (int number = 0; number < std::ssize(manifest.columns); ++number) {
    const Column& column = sealed.schema.columns[number];
    tables_.push_back(loader.table(manifest.columns[number], RowFormat(column)));
    if (column.has_words()) words_.emplace(number, loader.words(manifest.columns[number], column));
  }
  if (!manifest.__isset.time_unit)
    sealed.schema.time_unit = unit_of_first_time(edge_sets_, manifest.time_digits);
  for (const Segment* segment : segments()) sealed.bytes += segment->file_bytes();
  sealed_ = std::make_shared<const Sealed>(std::move(sealed));
  mirror_reverses();
}

void Graph::mirror_reverses() {
  for (EdgeSet& set : edge_sets_) {
    if (set.reverse_of < 0) continue;
    const int forward = set.reverse_of;
    set = edge_sets_[forward];
    set.reverse_of = forward;
    std::swap(set.source_type, set.target_type);
    std::swap(set.out, set.in);
    std::swap(set.out_edits, set.in_edits);
  }
}

std::shared_ptr<const Graph> Graph::with_only(std::span<const int> edge_types) const {
  static const auto no_lists = std::make_shared<const Adjacency>();
  auto view = std::make_shared<Graph>(*this);
  view->whole_ = this;
  for (int type = 0; type < std::ssize(edge_sets_); ++type) {
    if (std::ranges::count(edge_types, type) != 0) continue;
    view->edge_sets_[type] = {.source_type = edges(type).source_type,
                              .target_type = edges(type).target_type,
                              .columns = edges(type).columns,
                              .out = no_lists,
                              .in = no_lists};
  }
  return view;
}

void Graph::check_time(DecimalTime number) const {
  check_plausible(number, schema(), sealed_->has_early_times);
}

Table load_table(const Location& store, const CatalogContents& contents, int column) {
  const records::Column& record = contents.manifest.columns[column];
  return Loader(store, contents, nullptr).table(record, RowFormat(column_of(record)));
}

void add_words(WordsByColumn& words, const Commit& commit) {
  for (auto& [column, own] : words) {
    if (column < std::ssize(commit.row_updates)) own.add(commit.row_updates[column]);
  }
}

bool Graph::is_generation_of(const records::Manifest& manifest) const {
  return sealed_->store_id == manifest.store_id && sealed_->generation == manifest.generation;
}

void Graph::absorb(const Commit& commit) {
  advance(vertex_sets_, commit, schema());
  add_words(words_, commit);
  for (std::size_t type = 0; type < commit.edge_id_counts.size(); ++type) {
    EdgeSet& set = edge_sets_[type];
    set.id_count = commit.edge_id_counts[type];
    if (set.columns.id_bytes != 0) set.columns.id_bytes = EdgeColumns::id_bytes_for(set.id_count);
  }
  pending_edits_ += commit.edit_count();
  pending_bytes_ += pending_bytes_of(commit);
  ids_and_rows_->add(id_and_row_bytes(commit));
  key_.add(commit);
  commit_ = commit.number;
}

std::shared_ptr<const Graph> Graph::after(std::span<const std::shared_ptr<const Commit>> log,
                                          const Runtime& runtime) const {
  const auto first =
      std::ranges::upper_bound(log, commit_, {}, [](auto& commit) { return commit->number; });
  const std::span commits(first, log.end());
  if (commits.empty()) return shared_from_this();

  // Edits lie on the heap in small pieces. Where they are much of the budget, what they leave must
  // go back to the system, since the pool lends that room to others.
  const std::shared_ptr<Graph> next(new Graph(*this),
                                    [much = runtime.memory().limit() / 16](const Graph* dropped) {
                                      const bool trims = dropped->pending_bytes_ > much;
                                      delete dropped;
                                      if (trims) malloc_trim(0);
                                    });
  if (!ids_and_rows_) next->ids_and_rows_ = std::make_shared<Charge>(runtime.memory());
  for (const auto& commit : commits) next->absorb(*commit);
  const NetChanges changes(*this, commits, runtime.workers());
  std::uint64_t changed_edges = 0;  // a removed vertex brings one for each of its edges
  for (const std::vector<ListChange>& own : changes.out) changed_edges += own.size();
  next->pending_bytes_ =
      std::max(next->pending_bytes_, pending_bytes_ + changed_edges * kBytesPerEdit);

  for (std::size_t type = 0; type < edge_sets_.size(); ++type) {
    EdgeSet& set = next->edge_sets_[type];
    if (!changes.out[type].empty())
      set.out_edits = set.out_edits.after(changes.out[type], *set.out, set.columns, runtime);
    if (!changes.in[type].empty())
      set.in_edits = set.in_edits.after(changes.in[type], *set.in, set.columns, runtime);
    const Overlay& whole = set.out_edits.is_damaged() ? set.in_edits : set.out_edits;
    set.edge_count = set.out->edge_count() + whole.edge_surplus();
  }
  for (std::size_t column = 0; column < tables_.size(); ++column)
    next->tables_[column] = tables_[column].after(commits, column);
  next->mirror_reverses();
  return next;
}

std::uint64_t Graph::vertex_count() const {
  std::uint64_t count = 0;
  for (const VertexSet& set : vertex_sets_) count += set.vertex_count();
  return count;
}

std::uint64_t Graph::edge_count() const {
  std::uint64_t count = 0;
  for (const EdgeSet& set : edge_sets_) count += set.edge_count;
  return count;
}

std::vector<Vertex> Graph::type_starts() const {
  std::vector<Vertex> starts{0};
  for (const VertexSet& set : vertex_sets_) {
    if (std::uint64_t{starts.back()} + set.index_count > kMaxVertices) {
      fail(ErrorCode::kUnsupported, "a query takes at most {} vertices of all types", kMaxVertices);
    }
    starts.push_back(starts.back() + set.index_count);
  }
  return starts;
}

std::vector<const Segment*> Graph::segments() const {
  std::vector<const Segment*> segments;
  for (const VertexSet& set : vertex_sets_) {
    for (const auto& run : set.ids->runs()) {
      if (run->segment() != nullptr) segments.push_back(run->segment());
    }
  }
  for (const EdgeSet& set : edge_sets_) {
    if (set.reverse_of >= 0) continue;
    for (const auto& adjacency : {set.out, set.in}) {
      for (const auto& partition : adjacency->partitions())
        segments.push_back(&partition->segment());
    }
  }
  for (const Table& table : tables_) {
    for (const auto& piece : table.pieces()) segments.push_back(&piece->segment);
    if (table.patch()) segments.push_back(&table.patch()->segment);
  }
  for (const auto& [column, own] : words_) {
    for (const auto& run : own.runs()) {
      if (run->segment() != nullptr) segments.push_back(run->segment());
    }
  }
  return segments;
}

std::uint64_t pending_bytes_of(const Commit& commit) {
  return commit.edit_count() * kBytesPerEdit + id_and_row_bytes(commit) +
         commit.edge_data.size() * (sizeof(EdgeData) + 2 * sizeof(EditData));
}

}  // namespace edgeloam::storage
