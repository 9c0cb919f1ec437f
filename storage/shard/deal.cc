// Streams a graph into shards. What all shards have is copied, and the pending edits are sealed on
// the way. Lists and rows pass through in windows, of which each new shard takes its own on a
// thread, so the source is read once and only a window of it is resident.
#include "storage/shard/deal.h"

#include <algorithm>
#include <deque>
#include <numeric>
#include <set>

#include "storage/catalog/new_store.h"
#include "storage/catalog/undecided.h"
#include "storage/compaction/orphans.h"
#include "storage/format/segment_scan.h"
#include "storage/format/table_writer.h"
#include "storage/graph/schema.h"
#include "storage/history/past.h"
#include "storage/shard/agreement.h"
#include "storage/store/mirror.h"

namespace edgeloam::storage {
namespace {

// The buffers of a partition's writer.
constexpr std::uint64_t kBytesPerNewShard = 12 << 20;
// Each has several files open.
constexpr std::uint64_t kMostAtOnce = 64;

// A store, or all the shards of one, at one commit.
class Source {
 public:
  Source(const Path& path, const Runtime& runtime) {
    const bool has_shards =
        !path_exists(path / kMarkerFile) && path_exists(shard_folder(path, 0) / kMarkerFile);
    std::vector<Standing> standings;
    do {
      const Path own = has_shards ? shard_folder(path, standings.size()) : path;
      const StoreFolder& folder = folders_.emplace_back(own);
      read_marker(folder.marker());
      const StoreState& state = states_.emplace_back(state_as_of(folder, {}, runtime)).state;
      standings.push_back({own.string(), shard_of(state.catalog.manifest), key_of(state),
                           key_before_undecided(folder.location())});
    } while (has_shards && standings.size() < standings[0].shard.count);
    if (!has_shards && !standings[0].shard.is_whole())
      fail(ErrorCode::kInvalidArgument, "{} is one shard: name the folder of all", path.string());

    const std::string key = agreed_key(standings);
    for (std::size_t i = 0; i < standings.size(); ++i) {
      if (standings[i].key != key) states_[i] = state_with_key(folders_[i], key, runtime);
      graphs_.push_back(graph_of(folders_[i], states_[i], runtime));
    }
  }

  /// For what all shards have.
  const Graph& first() const { return *graphs_[0]; }
  const Location& first_folder() const { return folders_[0].location(); }
  StoreState& first_state() { return states_[0].state; }

  const std::vector<std::shared_ptr<const Graph>>& graphs() const { return graphs_; }
  LiveList list(AdjacencyKey key, Vertex vertex) const {
    const Graph& owner = *graphs_[first().shard().owner_of(vertex)];
    return owner.edges(key.edge_type).adjacency(key.direction).list(vertex);
  }
  /// The table that has the row, and its place there.
  std::pair<const Table&, std::uint64_t> row(int column, std::uint64_t number) const {
    const Shard shard = first().table(column).shard();
    if (shard.is_whole()) return {first().table(column), number};
    return {graphs_[shard.owner_of(number)]->table(column), shard.place_of(number)};
  }

 private:
  std::deque<StoreFolder> folders_;
  std::vector<PinnedState> states_;
  std::vector<std::shared_ptr<const Graph>> graphs_;
};

struct NewShard {
  NewShard(const Path& folder, Shard its_shard, const Location& original)
      : shard(its_shard), store(shard_folder(folder, shard.index), original) {}

  Shard shard;
  NewStore store;
  CatalogContents catalog;
};

// Writes some of the new shards, in one pass.
class Dealer {
 public:
  Dealer(Source& source, std::span<NewShard* const> shards, const Runtime& runtime,
         Reservation& room, ProgressMeter& progress)
      : source_(source),
        graph_(source.first()),
        shards_(shards),
        runtime_(runtime),
        room_(room),
        progress_(progress),
        window_bytes_(std::clamp<std::uint64_t>(room.bytes() / 8, 1 << 20, 64 << 20)) {}

  void deal() {
    for (NewShard* shard : shards_) copy_common(*shard);
    for (int type = 0; type < std::ssize(graph_.edge_sets()); ++type) {
      if (graph_.edges(type).reverse_of >= 0) continue;
      deal_lists({type, Direction::kOut});
      deal_lists({type, Direction::kIn});
    }
    for (int column = 0; column < std::ssize(graph_.schema().columns); ++column) {
      if (!is_copied(column)) deal_rows(column);
    }
  }

 private:
  bool is_copied(int column) const {
    return graph_.table(column).shard().is_whole() &&
           (shards_[0]->shard.is_whole() || is_whole_on_shards(graph_.schema().columns[column]));
  }

  void for_each_shard(const std::function<void(std::size_t)>& work) const {
    runtime_.workers().for_each(shards_.size(),
                                [&](std::size_t i, unsigned /*worker*/) { work(i); });
  }

  // The manifest with no lists, and with no rows in the columns that are dealt.
  CatalogContents common_catalog(Shard shard) const {
    CatalogContents common{.manifest = source_.first_state().catalog.manifest, .partitions = {}};
    records::Manifest& manifest = common.manifest;
    set_shard(manifest, shard);
    manifest.lineage = {};
    manifest.sealed_commit = static_cast<std::int64_t>(graph_.commit());
    manifest.__set_key_digest(static_cast<std::int64_t>(graph_.key().digest()));
    manifest.__set_time_unit(static_cast<std::int32_t>(graph_.schema().time_unit));
    for (int type = 0; type < std::ssize(manifest.edge_types); ++type) {
      records::EdgeType& record = manifest.edge_types[type];
      record.edges = 0;
      if (!record.__isset.reverse_of)
        record.id_count = static_cast<std::int64_t>(graph_.edges(type).id_count);
    }
    for (int column = 0; column < std::ssize(manifest.columns); ++column) {
      manifest.columns[column].input_digest = 0;
      if (is_copied(column)) continue;
      const bool may_hold_removed = manifest.columns[column].may_hold_removed;
      manifest.columns[column] = column_record(graph_.schema().columns[column], manifest);
      manifest.columns[column].may_hold_removed =
          may_hold_removed && !manifest.columns[column].of_edges;
    }
    return common;
  }

  void copy_common(NewShard& shard) {
    const Location& folder = shard.store.location();
    const auto fetch = [&](const records::SegmentFile& segment, const Location& to,
                           ProgressMeter& meter) {
      const Path name = source_.first_state().catalog.path_of(segment);
      copy_segment(Segment(source_.first_folder() / name, segment), to, meter);
    };
    Draft draft{
        .store = folder,
        .runtime = runtime_,
        .room = room_,
        .on_progress = {},
        .catalog = Mirror{folder}.run(common_catalog(shard.shard), fetch, runtime_.workers(), {})};
    for (int type = 0; type < std::ssize(graph_.vertex_sets()); ++type)
      seal_ids(draft, graph_, type);
    for (int column = 0; column < std::ssize(graph_.schema().columns); ++column) {
      if (is_copied(column)) seal_rows(draft, graph_, column);
    }
    shard.catalog = std::move(draft.catalog);

    // The copies that sealing has replaced may hold what was removed.
    std::set<std::string> named;
    for (const records::SegmentFile& segment : shard.catalog.segments()) named.insert(segment.name);
    for (const std::string& name : list_folder(folder / kSegmentsFolder)) {
      if (!named.contains(name)) FileSystem::current().remove(folder / kSegmentsFolder / name);
    }
  }

  void deal_lists(AdjacencyKey key) {
    const EdgeSet& edges = graph_.edges(key.edge_type);
    const Vertex count = graph_.vertices(edges.own_type(key.direction)).index_count;
    const records::Manifest& manifest = shards_[0]->catalog.manifest;
    const EdgeColumns columns = columns_of(manifest.edge_types[key.edge_type]);
    std::vector<std::optional<PartitionWriter>> writers(shards_.size());
    std::vector<std::uint64_t> filled(shards_.size());
    const auto write = [&](std::size_t i, Vertex vertex) {
      NewShard& shard = *shards_[i];
      const LiveList list = shard.shard.owns(vertex) ? source_.list(key, vertex) : kEmptyList;
      const auto seal = [&] {
        shard.catalog.partitions[key].push_back(writers[i]->seal(manifest.chunk_bytes));
        writers[i].reset();
        filled[i] = 0;
      };
      const std::uint64_t bytes = columns.partition_bytes(1, list.degree);
      if (writers[i] && std::cmp_greater(filled[i] + bytes, manifest.partition_bytes)) seal();
      if (!writers[i])
        writers[i].emplace(shard.store.location(), shard.catalog.manifest.next_segment_id++, vertex,
                           columns);
      if (list.degree != 0) copy_list(list, columns.any(), *writers[i]);
      writers[i]->end_list();
      filled[i] += bytes;
      if (vertex + 1 == count) seal();
    };
    for (Vertex first = 0, end = 0; first < count; first = end) {
      std::uint64_t bytes = 0;
      for (; end < count && bytes < window_bytes_; ++end)
        bytes += columns.partition_bytes(source_.graphs().size(), source_.list(key, end).degree);
      for_each_shard([&](std::size_t i) {
        for (Vertex vertex = first; vertex < end; ++vertex) write(i, vertex);
      });
      for (const auto& graph : source_.graphs())
        graph->edges(key.edge_type).adjacency(key.direction).sealed.release_pages(first, end - 1);
      progress_.advance(end - first);
    }
    for (NewShard* shard : shards_) {
      shard->catalog.manifest.edge_types[key.edge_type].edges =
          count_edges(shard->catalog.partitions[{key.edge_type, Direction::kOut}]);
    }
  }

  // Rows after the last that any table has stay unwritten, as they were.
  std::uint64_t rows_to_deal(int column) const {
    std::uint64_t end = 0;
    for (const auto& graph : source_.graphs()) {
      const Table& table = graph->table(column);
      const std::vector<Table::ChangedRow> changed = table.changed_rows();
      const std::uint64_t places =
          std::max(table.sealed_rows(), changed.empty() ? 0 : changed.back().row + 1);
      end = std::max(end, places * table.shard().count);
    }
    return std::min(end, graph_.row_count(graph_.schema().columns[column]));
  }

  // By id. It is empty unless the column may hold the rows of removed edges.
  std::vector<bool> live_edges_of(int column) {
    const records::Column& record = source_.first_state().catalog.manifest.columns[column];
    if (!record.of_edges || !record.may_hold_removed) return {};
    const std::uint64_t count = graph_.row_count(graph_.schema().columns[column]);
    room_.grow("erasing the rows of removed edges", count / 8);
    std::vector<bool> is_live(count);
    for (const auto& graph : source_.graphs())
      mark_edge_ids(*graph, record.type, runtime_.memory(), is_live);
    return is_live;
  }

  void deal_rows(int column) {
    const std::size_t row_bytes = graph_.table(column).row_bytes();
    std::deque<TableWriter> writers;
    for (NewShard* shard : shards_) {
      records::Manifest& manifest = shard->catalog.manifest;
      writers.emplace_back(shard->store.location(), manifest, manifest.columns[column], row_bytes);
    }
    const std::uint64_t count = rows_to_deal(column);
    const std::vector<bool> is_live = live_edges_of(column);
    for (std::uint64_t first = 0, end = 0; first < count; first = end) {
      end = std::min(count, first + window_bytes_ / row_bytes + 1);
      for_each_shard([&](std::size_t i) {
        const records::Manifest& manifest = shards_[i]->catalog.manifest;
        const Shard shard = shard_of(manifest, manifest.columns[column]);
        for (std::uint64_t place = shard.count_below(first), last = shard.count_below(end);
             place < last; ++place) {
          const std::uint64_t number = shard.number_at(place);
          const auto [table, row] = source_.row(column, number);
          const bool is_set = table.is_set(row) && (is_live.empty() || is_live[number]);
          if (!is_set) writers[i].leave_holes();
          writers[i].append(is_set ? std::span(table.row(row), row_bytes) : table.blank_row(),
                            is_set);
        }
      });
      for (const auto& graph : source_.graphs()) release_rows(graph->table(column), first, end);
      progress_.advance(end - first);
    }
    for_each_shard([&](std::size_t i) { writers[i].finish(); });
  }

  static void release_rows(const Table& table, std::uint64_t first, std::uint64_t end) {
    const std::uint64_t last = table.shard().place_of(end) / table.piece_rows();
    for (std::uint64_t piece = table.shard().place_of(first) / table.piece_rows();
         piece <= last && piece < table.pieces().size(); ++piece)
      table.pieces()[piece]->rows.release_pages();
  }

  Source& source_;
  const Graph& graph_;
  std::span<NewShard* const> shards_;
  const Runtime& runtime_;
  Reservation& room_;
  ProgressMeter& progress_;
  const std::uint64_t window_bytes_;
};

std::set<int> shards_to_write(const ShardOptions& options) {
  if (options.shards < 1 || std::cmp_greater(options.shards, kMaxShards)) {
    fail(ErrorCode::kInvalidArgument, "{} must be from 1 to {}, not {}",
         option(&ShardOptions::shards), kMaxShards, options.shards);
  }
  std::set<int> numbers(options.only.begin(), options.only.end());
  for (int number = 0; options.only.empty() && number < options.shards; ++number)
    numbers.insert(number);
  for (const int number : numbers) {
    if (number >= 0 && number < options.shards) continue;
    fail(ErrorCode::kInvalidArgument, "there is no shard {} of {}: shards count from 0", number,
         options.shards);
  }
  return numbers;
}

// In vertices of each direction, and rows.
std::uint64_t work_of(const Graph& graph) {
  std::uint64_t work = 0;
  for (const EdgeSet& edges : graph.edge_sets()) {
    if (edges.reverse_of < 0)
      work += std::uint64_t{graph.vertices(edges.source_type).index_count} +
              graph.vertices(edges.target_type).index_count;
  }
  for (const Column& column : graph.schema().columns)
    work += is_whole_on_shards(column) ? 0 : graph.row_count(column);
  return work;
}

ShardSummary deal_into(Source& source, const Path& folder, const std::set<int>& numbers,
                       const ShardOptions& options, const Runtime& runtime) {
  std::deque<NewShard> shards;
  std::vector<NewShard*> all;
  for (const int number : numbers) {
    const Shard shard{static_cast<std::uint32_t>(number),
                      static_cast<std::uint32_t>(options.shards)};
    all.push_back(&shards.emplace_back(folder, shard, source.first_folder()));
  }
  Reservation room = runtime.memory().reserve(
      "writing shards", {.least = 2 * kBytesPerNewShard, .wish = runtime.memory().limit() / 4 * 3});
  const std::size_t at_once = std::min(room.bytes() / 2 / kBytesPerNewShard, kMostAtOnce);
  ProgressMeter progress(options.on_progress, "dealing",
                         work_of(source.first()) * divide_up(all.size(), at_once));
  for (std::size_t first = 0; first < all.size(); first += at_once) {
    Dealer(source, std::span(all).subspan(first, std::min(at_once, all.size() - first)), runtime,
           room, progress)
        .deal();
  }

  ShardSummary summary{.commit = static_cast<std::int64_t>(source.first().commit())};
  const Receipts receipts =
      receipts_up_to(source.first_folder(), source.first_state(), source.first().commit());
  for (NewShard& shard : shards) {
    shard.store.finish({.catalog = std::move(shard.catalog), .receipts = receipts});
    summary.bytes.push_back(static_cast<std::int64_t>(bytes_under(shard.store.location())));
  }
  return summary;
}

}  // namespace

ShardSummary deal_shards(const Path& source, const Path& folder, const ShardOptions& options) {
  const std::set<int> numbers = shards_to_write(options);
  const Runtime runtime(options.resources);
  Source graph(source, runtime);
  make_shards_folder(folder);
  return deal_into(graph, folder, numbers, options, runtime);
}

}  // namespace edgeloam::storage
