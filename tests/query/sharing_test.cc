// Calls that share one budget give the answers that they give alone, and each can be cancelled.
#include <random>
#include <thread>

#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

class SharingTest : public StoreTest {
 protected:
  static constexpr int kCount = 3000;

  SharingTest() {
    std::string text;
    for (int edge = 0; edge < 300'000; ++edge)
      text +=
          "v" + std::to_string(edge % kCount) + " v" + std::to_string(random_() % kCount) + "\n";
    import_text(text, {.partition_bytes = 256 << 10});
    std::vector<float> values(std::size_t{kCount} * 200);
    for (float& value : values) value = static_cast<float>(random_() % 1000);
    Database::open(store(), {.access = Access::kWrite})
        .import_column(
            "x",
            write("x.npy", npy_bytes("'descr': '<f4', 'fortran_order': False, 'shape': (3000, 200)",
                                     std::as_bytes(std::span(values)))));
  }

  static Epoch epoch_of(const Snapshot& graph, std::uint32_t number) {
    std::vector<Index> seeds = graph.vertices();
    seeds.resize(120);
    return graph.sample_epoch(seeds,
                              {.fanouts = {6, 5},
                               .direction = number % 2 == 0 ? Direction::kIn : Direction::kOut,
                               .columns = {"x"},
                               .epoch = number},
                              {.batch_size = 8});
  }

  WriteBatch random_edges_to_add(int count) {
    WriteBatch batch;
    for (int i = 0; i < count; ++i)
      batch.add_edge("v" + std::to_string(random_() % kCount),
                     "v" + std::to_string(random_() % kCount));
    return batch;
  }

  Snapshot within(std::uint64_t bytes) const {
    return reopen({.resources = {.threads = 2, .memory_bytes = bytes}});
  }

  std::mt19937 random_{1};
};

TEST_F(SharingTest, OneThreadTakesTurnsAtMoreEpochsThanFit) {
  for (const std::uint64_t budget : {1 << 20, 3 << 20, 12 << 20}) {
    const Snapshot graph = within(budget);
    std::vector<Epoch> epochs;
    std::vector<std::vector<Subgraph>> expected;
    for (std::uint32_t number = 0; number < 8; ++number) {
      epochs.push_back(epoch_of(graph, number));
      expected.push_back(all_batches(epoch_of(reopen(), number)));
    }
    for (std::size_t batch = 0; batch < expected[0].size(); ++batch) {
      for (std::size_t i = 0; i < epochs.size(); ++i)
        ASSERT_TRUE(*epochs[i].next() == expected[i][batch]);
      ASSERT_TRUE(graph.gather("x", expected[0][batch].vertices) == expected[0][batch].columns[0]);
    }
  }
}

TEST_F(SharingTest, ThreadsThatShareASmallBudgetAllFinish) {
  const Snapshot graph = within(3 << 19);
  const Snapshot large = reopen();
  std::vector<std::jthread> threads;
  for (std::uint32_t number = 0; number < 6; ++number) {
    threads.emplace_back([&, number] {
      EXPECT_TRUE(all_batches(epoch_of(graph, number)) == all_batches(epoch_of(large, number)));
      EXPECT_EQ(graph.pagerank({.iterations = 2}).scores, large.pagerank({.iterations = 2}).scores);
      EXPECT_EQ(graph.walk(graph.vertices(), {.steps = 2}),
                large.walk(graph.vertices(), {.steps = 2}));
    });
  }
}

TEST_F(SharingTest, ARowLoaderThatHasEndedHoldsNoMemory) {
  const Snapshot graph = within(7 << 20);
  std::vector<RowLoader> loaders;
  for (int pass = 0; pass < 3; ++pass) {
    EXPECT_EQ(
        std::ssize(loaders.emplace_back(graph.load_rows({.columns = {"x"}, .batch_size = 1000}))
                       .next()
                       ->indices),
        1000);
    while (loaders.back().next() != nullptr) {
    }
  }
}

TEST_F(SharingTest, ACommitThatLacksRoomWaitsForACompaction) {
  Database writer = Database::open(store(), {.access = Access::kWrite,
                                             .resources = {.memory_bytes = 4 << 20},
                                             .background_compaction = false});
  writer.commit(random_edges_to_add(6000));
  const WriteBatch large = random_edges_to_add(14'000);
  EXPECT_EQ(writer.commit(large, {.request_id = "large"}),
            writer.commit(large, {.request_id = "large"}));
  EXPECT_EQ(writer.snapshot().edge_count(), 320'000);
}

TEST_F(SharingTest, IdsAndListsThatDoNotFitAreLookedUpAllTheSame) {
  const Snapshot graph = within(16 << 10);
  const Snapshot large = reopen();
  std::vector<Index> some(500);
  for (Index& vertex : some) vertex = static_cast<Index>(random_() % kCount);
  const std::vector<Id> ids = large.ids_of(some);
  EXPECT_EQ(graph.ids_of(some), ids);
  EXPECT_EQ(graph.indices_of(ids), some);
  EXPECT_EQ(graph.find(7), std::nullopt);
  EXPECT_EQ(graph.degrees(some, Direction::kIn), large.degrees(some, Direction::kIn));
  EXPECT_EQ(graph.neighbors(7, Direction::kOut), large.neighbors(7, Direction::kOut));
}

TEST_F(SharingTest, AStoppedTokenCancelsEachCallAndChangesNothing) {
  Database writer =
      Database::open(store(), {.access = Access::kWrite, .background_compaction = false});
  writer.commit(random_edges_to_add(10));
  const Snapshot small = within(2 << 20);
  const Snapshot graph = writer.snapshot();
  const std::vector<Index> all = graph.vertices();
  const std::vector<std::function<void()>> calls{
      [&] { graph.sample(all, {.fanouts = {2}}); },
      [&] { graph.walk(all, {.steps = 3}); },
      [&] { small.walk(all, {.steps = 3}); },
      [&] { graph.pagerank(); },
      [&] { small.pagerank(); },
      [&] { graph.gather("x", all); },
      [&] { small.gather("x", std::span(all).first(9)); },
      [&] { reopen(); },
      [&] { writer.commit(random_edges_to_add(1)); },
      [&] { writer.append_files({EdgeFile(write("more.txt", "a b\n"))}); },
      [&] { writer.compact(); },
      [&] { writer.backup(path("copy")); },
      [&] { verify(store()); },
      [&] { import_files(path("other"), {EdgeFile(path("more.txt"))}); }};
  std::stop_source stop;
  stop.request_stop();
  for (const auto& call : calls) {
    const CancelScope scope(stop.get_token());
    EXPECT_TRUE(fails(ErrorCode::kCancelled, {}, call)) << &call - calls.data();
  }
  EXPECT_EQ(reopen().key(), graph.key());
  EXPECT_FALSE(exists(path("copy")) || exists(path("other")));
  for (const auto& call : calls) EXPECT_NO_THROW(call()) << &call - calls.data();
}

// Each of these would run for minutes.
TEST_F(SharingTest, APollCancelsACallThatIsUnderWay) {
  struct Enough {};
  const Snapshot graph = reopen({.resources = {.threads = 2}});
  const CancelScope scope({}, [] { throw Enough(); });
  EXPECT_THROW(graph.pagerank({.iterations = 100'000'000}), Enough);
  const auto long_epoch = [&] {
    Epoch epoch = graph.sample_epoch(std::vector<Index>(10'000'000, 1),
                                     {.fanouts = {100, 100, 100}}, {.batch_size = 10});
    while (epoch.next() != nullptr) {
    }
  };
  EXPECT_THROW(long_epoch(), Enough);
}

TEST_F(SharingTest, ADefaultWriterLeavesNoMoreThanASmallReaderHolds) {
  Database::open(store(), {.access = Access::kWrite}).commit(random_edges_to_add(1000));
  EXPECT_EQ(Database::open(store()).info().pending_edits, 1000);
  Database::open(store(), {.access = Access::kWrite}).commit(random_edges_to_add(70'000));
  EXPECT_EQ(Database::open(store()).info().pending_edits, 0);
  EXPECT_EQ(within(1 << 20).edge_count(), 371'000);
}

TEST_F(SharingTest, AReaderWithNoRoomForTheEditsHasTheWriterCompactThem) {
  const Database reader = Database::open(store(), {.resources = {.memory_bytes = 1 << 20}});
  Database::open(store(), {.access = Access::kWrite, .background_compaction = false})
      .commit(random_edges_to_add(9000));
  EXPECT_TRUE(fails(ErrorCode::kOutOfMemory, {"pending edits", "compaction", "needs at least"},
                    [&] { reader.snapshot(); }));
  const Database writer = Database::open(store(), {.access = Access::kWrite});
  EXPECT_EQ(reader.snapshot().edge_count(), 309'000);
}

}  // namespace
}  // namespace edgeloam::test
