// However shards come to be, and whatever their budgets, they answer as the whole store does.
#include <fmt/format.h>

#include <numeric>
#include <random>

#include "tests/support/job.h"
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

// All that a store holds, through a sample that takes every edge and row.
std::vector<Subgraph> everything_in(const Snapshot& graph) {
  SampleOptions options{.fanouts = {kAllNeighbors}, .edge_ids = true, .vertex_ids = true};
  for (const Column& column : graph.schema().columns) {
    if (std::ranges::count(options.columns, column.name) == 0)
      options.columns.push_back(column.name);
  }
  std::vector<Subgraph> all;
  for (const std::string& type : graph.schema().vertex_types) {
    for (const Direction direction : {Direction::kIn, Direction::kOut}) {
      options.direction = direction;
      all.push_back(graph.sample({graph.vertices(type), type}, options));
    }
  }
  return all;
}

EdgeList scanned(const Snapshot& graph, std::int64_t limit, const QueryOptions& options) {
  EdgeList all;
  for (std::optional<std::int64_t> cursor = 0; cursor;) {
    const EdgeRun run = graph.scan_edges(*cursor, limit, options);
    EXPECT_LE(std::ssize(run.edges.ids), limit);
    detail::for_each_field<EdgeList>([&](auto field) {
      std::ranges::copy(run.edges.*field.kMember, std::back_inserter(all.*field.kMember));
    });
    cursor = run.next_cursor;
  }
  return all;
}

class SameGraphTest : public StoreTest {
 protected:
  std::int64_t skewed(std::int64_t count) {
    return static_cast<std::int64_t>(random_() % count >> random_() % 6);
  }

  // Enough rows for several stripes, with ids that are text.
  std::vector<EdgeFile> write_edges(const std::string& name, int rows, int ids) {
    std::string text = "from,to,weight,time,price,note\n";
    for (int row = 0; row < rows; ++row)
      text += fmt::format("u{},u{},{},{},{}.5,n{}\n", skewed(ids), skewed(ids), random_() % 5,
                          random_() % 50, row % 97, row % 7);
    return {{write(name + ".csv", text), "user", "pays", "user"}};
  }
  ImportOptions options_for(const std::string& name, int ids) {
    std::string text = "id,age,height,town\n";
    for (int id = 0; id < ids; id += 2)
      text += fmt::format("u{},{},{}.25,t{}\n", id, random_() % 90, random_() % 200, id % 11);
    return {.weight_column = "weight",
            .time_column = "time",
            .edge_ids = true,
            .vertex_files = {{.path = write(name + "-users.csv", text), .type = "user"}},
            .chunk_bytes = 4096,
            .partition_bytes = 64 << 10,
            .resources = {.threads = 2}};
  }

  static void expect_same(const Snapshot& shards, const Snapshot& whole) {
    ASSERT_EQ(shards.schema(), whole.schema());
    ASSERT_EQ(shards.edge_count(), whole.edge_count());
    ASSERT_TRUE(everything_in(shards) == everything_in(whole));
    for (const QueryOptions& options : {QueryOptions{}, {.direction = Follow::kBoth, .since = 20}})
      ASSERT_TRUE(scanned(shards, 1999, options) == scanned(whole, 1 << 20, options));
    const EdgeRun first = shards.scan_edges(0, 2);  // fewer than there may be shards
    ASSERT_EQ(first.edges, whole.scan_edges(0, std::ssize(first.edges.ids)).edges);
    ASSERT_EQ(shards.scan_edges(first.next_cursor.value(), 1).edges.ids.at(0),
              whole.scan_edges(0, std::ssize(first.edges.ids) + 1).edges.ids.back());
    const std::vector<Index> users = whole.vertices();
    ASSERT_EQ(shards.nulls("height", users), whole.nulls("height", users));
    ASSERT_EQ(shards.categories("town"), whole.categories("town"));
  }

  // Ids are their own indices. The column "x" has that width.
  void import_large(std::int64_t vertices, std::int64_t edges, std::int64_t width) {
    std::vector<std::int64_t> sources(edges);
    std::vector<std::int64_t> targets(edges);
    for (auto* ends : {&sources, &targets})
      std::ranges::generate(*ends, [&] { return skewed(vertices); });
    std::vector<float> weights(edges);
    std::ranges::generate(weights, [&] { return static_cast<float>(random_() % 4); });
    std::vector<float> rows(vertices * width);
    std::iota(rows.begin(), rows.end(), 0.0F);
    import_arrays(next_store(),
                  {.edges = {{.sources = sources, .targets = targets, .weights = weights}},
                   .vertices = {{.count = vertices,
                                 .columns = {{.name = "x",
                                              .bytes = std::as_bytes(std::span(rows)),
                                              .shape = {width}}}}}},
                  {.edge_ids = true, .partition_bytes = 1 << 20});
  }

  void expect_same_ranks(const Device& device) {
    import_large(270'000, 600'000, 1);
    Database whole = Database::open(store(), {.access = Access::kWrite});
    write_shards(store(), path("shards"), {.shards = 3});
    const Job job(3);
    std::vector<Database> shards = job.open(path("shards"), {.access = Access::kWrite});
    WriteBatch batch;
    for (int i = 0; i < 300; ++i)
      batch.add_edge(skewed(270'010), 270'000 + i % 7).remove_edge(i, 0);
    batch.remove_vertex(1);
    const std::vector<PageRankOptions> runs{
        {.iterations = 5},
        {.iterations = 4, .personalize = {{7}, {200'001, 3}}},
        {.tolerance = 1e-9, .max_iterations = 4, .top = 10},
        {.iterations = 2, .weighted = true, .start = {1, 0, 3}}};
    for (const bool is_edited : {false, true}) {
      if (is_edited) whole.commit(batch);
      std::vector<PageRankResult> expected;
      for (PageRankOptions options : runs) {
        options.device = DeviceKind::kCpu;
        expected.push_back(whole.snapshot().pagerank(options));
      }
      job.together([&](int rank) {
        if (is_edited) shards[rank].commit(batch);
        const Snapshot graph = shards[rank].snapshot();
        for (std::size_t i = 0; i < runs.size(); ++i) {
          PageRankOptions options = runs[i];
          options.device = device;
          const PageRankResult found = graph.pagerank(options);
          EXPECT_TRUE(found.scores == expected[i].scores) << i;
          EXPECT_EQ(found.top, expected[i].top);
          EXPECT_EQ(found.device.kind, device.kind);
        }
      });
    }
    job.together([&](int rank) {
      const Snapshot graph = shards[rank].snapshot();
      const int cold = graph.pagerank({.tolerance = 1e-3, .device = device}).iterations;
      EXPECT_LT(graph.pagerank({.tolerance = 1e-3, .device = device, .warm = true}).iterations,
                cold);
    });
  }

  std::mt19937_64 random_{23};
};

TEST_F(SameGraphTest, RanksThatImportAndAppendTogetherGetTheWholeStoresGraph) {
  const std::vector<EdgeFile> files = write_edges("first", 36'000, 500);
  for (const int ranks : {1, 2, 3, 5}) {
    SCOPED_TRACE(ranks);
    ImportOptions options = options_for("first", 500);
    options.undirected = ranks == 3;
    options.reverse = ranks == 5;
    const ImportSummary expected = import_files(next_store(), files, options);
    const Job job(ranks);
    const Path folder = path(fmt::format("shards{}", ranks));
    job.together([&](int rank) {
      const ImportSummary found = job[rank].import_files(folder, files, options);
      EXPECT_EQ(found.edges, expected.edges);
      EXPECT_EQ(found.vertices, expected.vertices);
    });
    Database whole = Database::open(store(), {.access = Access::kWrite});
    std::vector<Database> shards = job.open(folder, {.access = Access::kWrite});
    ASSERT_NO_FATAL_FAILURE(expect_same(shards.back().snapshot(), whole.snapshot()));
    EXPECT_LE(shards[0].info().edges, expected.edges * 3 / 2 / ranks);

    // The first goes into the log, and the second is merged into the partitions.
    for (const int rows : {200, 9000}) {
      const std::vector<EdgeFile> more = write_edges("more", rows, 600);
      const ImportOptions append{.vertex_files = options_for("more", 600).vertex_files,
                                 .dedup = rows == 200,
                                 .resources = {.memory_bytes = 16 << 20}};
      const ImportSummary added = whole.append_files(more, append);
      job.together([&](int rank) {
        const ImportSummary found = shards[rank].append_files(more, append, std::to_string(rows));
        EXPECT_EQ(found.edges, added.edges);
        EXPECT_EQ(found.duplicates_dropped, added.duplicates_dropped);
        EXPECT_EQ(shards[rank].append_files(more, append, std::to_string(rows)).edges, 0);
      });
      EXPECT_EQ(shards[0].info().pending_edits != 0, rows == 200);
      ASSERT_NO_FATAL_FAILURE(expect_same(shards[0].snapshot(), whole.snapshot()));
    }
  }
}

TEST_F(SameGraphTest, RanksThatImportOtherFilesGetNoShards) {
  const std::array files{write("a", "1 2\n2 3\n3 1\n"), write("b", "1 2\n2 3\n1 3\n")};
  const Job job(2);
  EXPECT_THAT(
      job.errors_of([&](int rank) { job[rank].import_files(path("s"), {{files.at(rank)}}); }),
      testing::Each(testing::HasSubstr("differ in what they import")));
  EXPECT_THAT(files_under(path("s")), testing::IsEmpty());
}

TEST_F(SameGraphTest, ShardsAreDealtAgainWithTheirPendingEditsAndRequestIds) {
  import_files(next_store(), write_edges("first", 3000, 200), options_for("first", 200));
  Database whole = Database::open(store(), {.access = Access::kWrite});
  WriteBatch batch;
  batch.remove_vertex("u2").add_vertex("secret", "user", {{"town", "elsewhere"}, {"height", 3}});
  whole.commit(batch, {.request_id = "first"});
  whole.commit(WriteBatch().remove_vertex("secret").add_edge("u0", "new", {.time = 3}));
  Path from = store();
  for (const int count : {3, 5, 2, 1}) {
    const Path to = path(fmt::format("shards{}", count));
    write_shards(std::exchange(from, to), to, {.shards = count});
    const Job job(count);
    std::vector<Database> shards = job.open(to, {.access = Access::kWrite});
    ASSERT_EQ(shards[0].snapshot().key(), whole.snapshot().key());
    ASSERT_TRUE(everything_in(shards[0].snapshot()) == everything_in(whole.snapshot()));
    for (const Path& file : files_under(to / "0/segments"))
      EXPECT_EQ(read_file(file).find("secret"), std::string::npos);
    const WriteBatch next = WriteBatch().add_edge("u1", fmt::format("v{}", count), {.time = 9});
    whole.commit(next);
    job.together([&](int rank) {
      EXPECT_EQ(shards[rank].commit(batch, {.request_id = "first"}), 1);
      shards[rank].commit(next);
    });
  }
  EXPECT_TRUE(everything_in(Database::open(from / "0").snapshot()) ==
              everything_in(whole.snapshot()));
}

TEST_F(SameGraphTest, EpochsBeyondTheBudgetAndWithHotCopiesAreTheSame) {
  import_large(40'000, 900'000, 96);
  write_shards(store(), path("shards"), {.shards = 2, .resources = {.memory_bytes = 32 << 20}});
  const Snapshot whole = reopen();
  std::vector<Index> seeds(1600);
  std::ranges::generate(seeds, [&] { return skewed(40'000); });
  const auto epoch_of = [&](const Snapshot& graph, int rank, bool weighted) {
    return graph.sample_epoch(
        seeds, {.fanouts = {4, 3}, .weighted = weighted, .edge_ids = true, .columns = {"x"}},
        {.batch_size = 10, .rank = rank, .ranks = 2});
  };
  std::map<double, std::uint64_t> bytes_by_share;
  for (const auto& [memory, share] : {std::pair(8U << 20, 0.1), {0, 0.0}, {0, 0.1}}) {
    const Job job(2);
    const std::vector<Database> shards = job.open(
        path("shards"), {.resources = {.threads = 2, .memory_bytes = memory}, .hot_share = share});
    job.together([&, is_small = memory != 0](int rank) {
      const Snapshot graph = shards[rank].snapshot();
      for (const bool weighted : {false, true, false}) {
        EXPECT_TRUE(all_batches(epoch_of(graph, rank, weighted)) ==
                    all_batches(epoch_of(whole, rank, weighted)));
        if (is_small && weighted) break;
      }
      EXPECT_EQ(shards[rank].cache_stats()[1].misses != 0, is_small);
    });
    bytes_by_share[share] = job[0].traffic().bytes_received;
  }
  EXPECT_LT(bytes_by_share[0.1], bytes_by_share[0] * 7 / 10);
}

TEST_F(SameGraphTest, PageRankOnTilesHasTheBitsOfOneStore) { expect_same_ranks(DeviceKind::kCpu); }

TEST_F(SameGraphTest, PageRankOnEachRanksGpuHasTheBitsOfOneStore) {
  SKIP_WITHOUT_DEVICE(DeviceKind::kGpu);
  expect_same_ranks(DeviceKind::kGpu);
}

}  // namespace
}  // namespace edgeloam::test
