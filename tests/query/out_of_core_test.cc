// Under a budget that the store does not fit, every answer is the one from memory.
#include <random>

#include "query/executor.h"
#include "storage/store/reader.h"
#include "tests/support/refusals.h"
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

constexpr int kVertices = 3000;
constexpr std::uint64_t kBudget = 1600 << 10;

class OutOfCoreTest : public StoreTest {
 protected:
  // 1.8 MB of edges each way, a hub among them, 2.4 MB of rows, and some pending edits.
  OutOfCoreTest() {
    std::mt19937 random(1);
    std::string text;
    for (int edge = 0; edge < 225'000; ++edge)
      text.append(std::to_string(edge % kVertices))
          .append(" ")
          .append(std::to_string(edge % 20 == 0 ? 7 : random() % kVertices))
          .append("\n");
    import_text(text, {.undirected = true, .partition_bytes = 512 << 10});
    std::vector<float> values(std::size_t{kVertices} * 200);
    for (float& value : values) value = static_cast<float>(random() % 1000);
    Database writer = Database::open(store(), {.access = Access::kWrite});
    writer.import_column(
        "x",
        write("x.npy", npy_bytes("'descr': '<f4', 'fortran_order': False, 'shape': (3000, 200)",
                                 std::as_bytes(std::span(values)))));
    writer.commit(WriteBatch().remove_edge(20, 7).add_edge(5, 7).add_edge(-1, 7).set_row(
        "x", 7, std::vector(200, 0.5)));
  }

  Snapshot within(std::uint64_t bytes) const {
    return reopen({.resources = {.threads = 2, .memory_bytes = bytes}});
  }

  void expect_same_epochs(std::uint64_t budget) const {
    const Snapshot small = within(budget);
    const Seeds seeds{7,  1,  2,  3,  4,  5,  6,  8,  9,  10,       11,
                      12, 13, 14, 15, 16, 17, 18, 19, 20, kVertices};
    for (const SampleOptions& options :
         {SampleOptions{.fanouts = {4, 3}},
          SampleOptions{.fanouts = {2, 2}, .vertex_ids = true, .columns = {"x"}}}) {
      ASSERT_TRUE(all_batches(small.sample_epoch(seeds, options, {.batch_size = 2})) ==
                  all_batches(reopen().sample_epoch(seeds, options, {.batch_size = 2})));
    }
    // Mapped pages count only the first time.
    for (const std::uint32_t epoch : {1, 2}) {
      Epoch again = small.sample_epoch(small.vertices(), {.fanouts = {1}, .epoch = epoch},
                                       {.batch_size = 500});
      while (again.next() != nullptr) {
      }
      EXPECT_GT(again.stats().bytes_read, 1'000'000);
    }
  }
};

TEST_F(OutOfCoreTest, EachQueryGivesTheAnswerFromMemory) {
  expect_same_epochs(kBudget);
  const Snapshot small = within(kBudget);
  const Snapshot large = reopen();
  EXPECT_TRUE(small.pagerank({.iterations = 3}).scores == large.pagerank({.iterations = 3}).scores);
  std::vector<Index> some{kVertices, 7, 7};
  for (Index vertex = 2999; vertex > 0; vertex -= 1 + vertex % 11) some.push_back(vertex);
  EXPECT_TRUE(small.gather("x", some) == large.gather("x", some));
  EXPECT_EQ(small.walk(some, {.steps = 3, .p = 2, .q = 0.5}),
            large.walk(some, {.steps = 3, .p = 2, .q = 0.5}));
  const Links links{.sources = {7, 1}, .targets = {2, 3}, .negatives = 2};
  const SampleOptions induced{.fanouts = {3}, .subgraph = SubgraphKind::kInduced};
  EXPECT_TRUE(all_batches(small.sample_links(links, induced)) ==
              all_batches(large.sample_links(links, induced)));
}

TEST_F(OutOfCoreTest, TheExecutorCountsItsCachesLookups) {
  const Runtime runtime({.threads = 2, .memory_bytes = kBudget});
  query::Executor executor(runtime, {});
  const query::SampleJob job(storage::Reader(store(), runtime, {}).latest(),
                             std::vector<Index>(40, 1), {.fanouts = {2}, .columns = {"x"}},
                             {.batch_size = 1});
  for (int epoch = 0; epoch < 2; ++epoch) {
    const auto source = executor.sample(job);
    query::Batch batch;
    for (std::size_t i = 0; i < job.batch_count(); ++i) source->next(batch);
  }
  const auto used = [](const char* name) {
    return testing::FieldsAre(name, testing::Gt(0U), testing::Gt(0U));
  };
  EXPECT_THAT(executor.cache_stats(),
              testing::ElementsAre(used("pages"), used("rows"), testing::FieldsAre("gpu", 0U, 0U)));
}

TEST_F(OutOfCoreTest, OrdinaryReadsServeWhereIoUringAndDirectReadsAreRefused) {
  if (!without_io_uring_and_direct_access([&] { expect_same_epochs(kBudget); }))
    GTEST_SKIP() << "needs seccomp";
}

TEST_F(OutOfCoreTest, ABatchThatOutgrowsThePlanGetsAnotherOrSaysWhatItNeeds) {
  std::vector<Index> seeds(40, 1);
  seeds[25] = 7;
  const SampleOptions options{.fanouts = {kAllNeighbors}};
  const auto expected = all_batches(reopen().sample_epoch(seeds, options, {.batch_size = 1}));
  for (const std::uint64_t budget : {2 * kBudget, kBudget}) {
    EXPECT_TRUE(all_batches(within(budget).sample_epoch(seeds, options, {.batch_size = 1})) ==
                expected);
  }

  const SampleOptions wide{.fanouts = {30, 30}, .columns = {"x"}};
  std::string message;
  try {
    within(kBudget).sample({1, 2, 3}, wide);
  } catch (const Error& error) {
    message = error.what();
  }
  ASSERT_THAT(message, testing::MatchesRegex("sampling one batch needs at least .* budget is 1.6 "
                                             "MiB; .* MiB is enough for any batch"));
  const double enough = std::stod(message.substr(message.find(';') + 1)) * (1 << 20);
  EXPECT_TRUE(within(static_cast<std::uint64_t>(enough)).sample({1, 2, 3}, wide) ==
              reopen().sample({1, 2, 3}, wide));
  EXPECT_TRUE(fails(ErrorCode::kOutOfMemory, {"PageRank", "needs at least"},
                    [&] { within(64 << 10).pagerank(); }));
  EXPECT_TRUE(fails(ErrorCode::kOutOfMemory, {"row loader", "needs at least"},
                    [&] { within(kBudget).load_rows({.columns = {"x"}}); }));
}

TEST_F(OutOfCoreTest, AnInducedSubgraphNearTheBudgetIsGivenOrRefused) {
  const SampleOptions options{.fanouts = {10, 10}, .subgraph = SubgraphKind::kInduced};
  const Seeds seeds{1, 2, 3, 4, 5, 6};
  EXPECT_TRUE(within(2 * kBudget).sample(seeds, options) == reopen().sample(seeds, options));
  EXPECT_TRUE(fails(ErrorCode::kOutOfMemory, {"needs at least"},
                    [&] { within(kBudget).sample(seeds, options); }));
}

TEST_F(OutOfCoreTest, ADamagedPageIsNeverUsed) {
  const Snapshot graph = within(kBudget);
  for (const Path& file : files_under(store() / "segments")) flip_bit(file, 4096);
  const auto is_caught = [](const std::function<void()>& call) {
    return fails(ErrorCode::kCorruption, {".seg", "page at byte 4096"}, call);
  };
  EXPECT_TRUE(
      is_caught([&] { all_batches(graph.sample_epoch(graph.vertices(), {.fanouts = {1}})); }));
  EXPECT_TRUE(is_caught([&] { graph.pagerank(); }));
  EXPECT_TRUE(is_caught([&] { graph.gather("x", std::array<Index, 1>{6}); }));
  EXPECT_TRUE(is_caught([&] {
    for (RowLoader rows =
             graph.load_rows({.columns = {"x"}, .batch_size = 100, .buffer_rows = 256});
         rows.next() != nullptr;) {
    }
  }));
}

}  // namespace
}  // namespace edgeloam::test
