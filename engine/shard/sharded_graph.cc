#include "engine/shard/sharded_graph.h"

#include <charconv>
#include "engine/local/local_graph.h"
#include "query/gather/gather.h"
#include "query/shard/answers.h"
#include "query/shard/shard_rows.h"
#include "query/shard/shard_scan.h"
#include "query/shard/shard_source.h"

namespace edgeloam::detail {
namespace {

using query::Ask;
using storage::Vertex;

// Every rank's promise to keep one graph.
class GraphHold {
 public:
  GraphHold(std::shared_ptr<const ShardUse> use, std::string_view key)
      : use_(std::move(use)), digest_(digest_in(key)) {}
  GraphHold(const GraphHold&) = delete;
  GraphHold& operator=(const GraphHold&) = delete;
  ~GraphHold() {  // NOLINT(bugprone-exception-escape): a release cannot be refused
    const Message release = Packer().put(Ask::kRelease).put(digest_).message();
    for (std::uint32_t rank = 0; rank < use_->peers->shard().count; ++rank) {
      rank == use_->peers->shard().index ? (void)use_->service->answer(release)
                                         : (void)use_->peers->ask(rank, use_->number, release);
    }
  }

  const ShardUse& use() const { return *use_; }
  std::shared_ptr<const storage::Graph> own_graph() const { return use_->service->held(digest_); }

  /// Asks for it, and returns the number of edges of each type.
  std::vector<std::int64_t> take(std::string_view key) const {
    std::vector<std::int64_t> counts;
    for (const Message& answer :
         use_->ask_all(Packer().put(Ask::kHold).put(digest_).put_all(key))) {
      const auto own = Unpacker(answer).all<std::int64_t>();
      counts.resize(own.size());
      std::ranges::transform(own, counts, counts.begin(), std::plus());
    }
    return counts;
  }

 private:
  static std::uint64_t digest_in(std::string_view key) {
    std::uint64_t digest = 0;
    std::from_chars(key.data() + key.find('-') + 1, key.data() + key.size(), digest, 16);
    return digest;
  }

  std::shared_ptr<const ShardUse> use_;
  std::uint64_t digest_;
};

// Ids, words and the schema are on every shard, so this rank's own graph answers for those.
class ShardedGraph final : public LocalGraph, public std::enable_shared_from_this<ShardedGraph> {
 public:
  ShardedGraph(std::unique_ptr<const GraphHold> hold, std::vector<std::int64_t> edge_counts)
      : LocalGraph(hold->own_graph(), hold->use().service->executor()),
        hold_(std::move(hold)),
        edge_counts_(std::move(edge_counts)),
        owners_{*hold_->use().peers, hold_->use().number, *graph_, executor_->runtime()},
        hot_(std::make_shared<query::HotCopies>(hold_->use().hot_share)) {}

  EdgeCounts edge_counts(int type) const override {
    return {.edges = edge_counts_[type], .ids = LocalGraph::edge_counts(type).ids};
  }

  std::shared_ptr<const GraphBackend> with_options(const OpenOptions& /*options*/) const override {
    fail(ErrorCode::kUnsupported, "shards keep the options that they were opened with");
  }
  std::shared_ptr<const GraphBackend> for_forked_child() const override { fail_in_forked_rank(); }

  void degrees(std::span<const Index> indices, Direction direction, std::string_view type,
               std::int64_t* into) const override {
    std::fill_n(into, indices.size(), 0);
    for (const int number : edge_types_meant(type)) {
      const storage::VertexSet& set = graph_->vertices(graph_->edges(number).own_type(direction));
      std::vector<Vertex> vertices;
      vertices.reserve(indices.size());
      for (const Index index : indices) vertices.push_back(set.checked(index));
      const auto own = owners_.ask_each<std::uint32_t, Vertex>(
          [&] { return owners_.request(Ask::kDegrees).put(query::ListChoice{number, direction}); },
          vertices, std::identity());
      std::transform(own.begin(), own.end(), into, into, std::plus());
    }
  }

  std::vector<Neighbor> edges(Index index, Direction direction,
                              std::string_view type) const override {
    std::vector<Neighbor> found;
    for (const int number : edge_types_meant(type)) {
      const Vertex vertex =
          graph_->vertices(graph_->edges(number).own_type(direction)).checked(index);
      const Message answer =
          owners_
              .ask(owners_.shard().owner_of(vertex), owners_.request(Ask::kEdges)
                                                         .put(query::ListChoice{number, direction})
                                                         .put(vertex))
              .wait();
      Unpacker from(answer);
      const auto neighbors = from.all<Vertex>();
      const auto data = from.all<storage::EdgeData>();
      for (std::size_t i = 0; i < neighbors.size(); ++i)
        found.push_back(neighbor_with(neighbors[i], data.empty() ? storage::EdgeData{} : data[i]));
    }
    return found;
  }

  std::vector<Index> neighbors(Index vertex, Direction direction,
                               std::string_view type) const override {
    std::vector<Index> found;
    for (const Neighbor& one : edges(vertex, direction, type)) found.push_back(one.vertex);
    return found;
  }

  EdgeRun scan_edges(std::int64_t cursor, std::int64_t limit,
                     const QueryOptions& options) const override {
    return query::scan_shards(owners_, cursor, limit, options);
  }

  void gather(int column, std::span<const Index> indices,
              std::span<std::byte> into) const override {
    const storage::Table& table = graph_->table(column);
    if (table.shard().is_whole()) return LocalGraph::gather(column, indices, into);
    query::check_buffer(schema().columns[column], indices.size(), into.size());
    check_rows(column, indices);
    const query::RowCopier copier(table.format());
    const std::size_t step =
        std::min<std::uint64_t>(memory_.limit() / 32, 64 << 20) / (table.row_bytes() + 32) + 1;
    for (std::size_t first = 0; first < indices.size(); first += step) {
      query::ShardRows(owners_, column,
                       indices.subspan(first, std::min(step, indices.size() - first)),
                       {.hot = nullptr, .direction = {}, .own_are_mapped = false})
          .copy_to(copier, into.subspan(first * copier.row_bytes()));
    }
  }

  std::vector<bool> nulls(int column, std::span<const Index> indices) const override {
    if (graph_->table(column).shard().is_whole()) return LocalGraph::nulls(column, indices);
    check_rows(column, indices);
    const auto are_null = owners_.ask_each<std::uint8_t, Index>(
        [&] { return owners_.request(Ask::kNulls).put(column); }, indices, std::identity());
    return {are_null.begin(), are_null.end()};
  }

  PageRankResult pagerank(const PageRankOptions& options) const override {
    return executor_->pagerank(*graph_, edge_counts_, options, owners_.peers, tiles_);
  }

  OnThisHost on_this_host(std::string_view work) const override { fail_on_shards(work); }
  const query::PointQueries& points() const override { fail_on_shards("a point query"); }
  std::vector<Index> walk(std::span<const Index> /*starts*/,
                          const WalkOptions& /*options*/) const override {
    fail_on_shards("a random walk");
  }
  RowSource load_rows(const RowLoaderOptions& /*options*/) const override {
    fail_on_shards("the row loader");
  }
  GpuHop sample_hop_on_gpu(GpuSpan<const Index> /*vertices*/, const SampleOptions& /*options*/,
                           std::string_view /*type*/, std::int64_t /*batch*/) const override {
    fail_on_shards("sampling on a GPU");
  }
  void gather_on_gpu(int /*column*/, GpuSpan<const Index> /*indices*/, GpuSpan<std::byte> /*into*/,
                     const Device& /*device*/) const override {
    fail_on_shards("gathering on a GPU");
  }

 private:
  void check_rows(int column, std::span<const Index> rows) const {
    const std::uint64_t count = graph_->row_count(schema().columns[column]);
    for (const Index row : rows) {
      if (static_cast<std::uint64_t>(row) >= count)
        query::fail_missing_row(schema().columns[column], row, count);
    }
  }

  Batches begin(query::SampleJob job) const override {
    const auto needs =
        std::make_shared<const std::pair<std::shared_ptr<const ShardedGraph>, query::SampleJob>>(
            shared_from_this(), std::move(job));
    return {.needs = needs,
            .source = query::shard_source(needs->second, owners_, *hot_),
            .count = static_cast<std::int64_t>(needs->second.batch_count())};
  }

  const std::unique_ptr<const GraphHold> hold_;
  const std::vector<std::int64_t> edge_counts_;  // of all shards
  const query::Owners owners_;
  const std::shared_ptr<query::HotCopies> hot_;
  const std::shared_ptr<query::KeptShardTiles> tiles_ = std::make_shared<query::KeptShardTiles>();
};

}  // namespace

std::vector<Message> ShardUse::ask_all(const Packer& request) const {
  std::vector<std::optional<query::Peers::Reply>> replies;
  for (std::uint32_t rank = 0; rank < peers->shard().count; ++rank)
    replies.emplace_back(peers->ask(rank, number, request.message()));
  return peers->wait_for(std::move(replies));
}

std::shared_ptr<const GraphBackend> sharded_graph(std::shared_ptr<const ShardUse> use,
                                                  std::string_view key) {
  if (!storage::GraphKey::commit_in(key) || key.find('-') == key.npos)
    fail(ErrorCode::kNotFound, "no snapshot has the key {}", quote(key));
  auto hold = std::make_unique<const GraphHold>(std::move(use), key);
  std::vector<std::int64_t> edge_counts = hold->take(key);
  return std::make_shared<const ShardedGraph>(std::move(hold), std::move(edge_counts));
}

void fail_on_shards(std::string_view work) {
  fail(ErrorCode::kUnsupported, "{} needs a whole store, and this graph is in shards", work);
}

void fail_in_forked_rank() {
  fail(ErrorCode::kUnsupported, "a forked child is no rank, and so cannot use shards");
}

}  // namespace edgeloam::detail
