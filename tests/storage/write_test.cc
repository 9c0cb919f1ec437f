// Edits, snapshots and compaction, against the plain model.
#include <future>
#include <random>
#include <thread>

#include "tests/reference/edit_model.h"
#include "tests/reference/plain_pagerank.h"
#include "tests/reference/plain_sampler.h"
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

using testing::ElementsAre;

class WriteTest : public StoreTest {
 protected:
  Database open_writer(OpenOptions options = {.background_compaction = false}) const {
    options.access = Access::kWrite;
    return Database::open(store(), options);
  }

  // Checks each query on the device, or on the CPU where the device lacks it.
  static void expect_answers(const Snapshot& graph, const PlainGraph& model, DeviceKind device) {
    ASSERT_TRUE(same_graph(graph, model));
    std::vector<Index> seeds = graph.vertices();
    seeds.resize(std::min<std::size_t>(seeds.size(), 40));
    for (const auto& fanouts : {std::vector{3, 70, -1}, std::vector{-1, 5}}) {
      const SampleOptions options{
          .fanouts = fanouts,
          .direction = graph.commit_number() % 2 == 0 ? Direction::kIn : Direction::kOut,
          .replace = graph.commit_number() % 3 == 0,
          .device = device};
      ASSERT_TRUE(graph.sample(seeds, options) == plain_sample(model, seeds, options, 0));
    }
    const auto scores = graph.pagerank({.iterations = 5, .device = DeviceKind::kCpu}).scores;
    ASSERT_LT(l1_distance(scores, plain_pagerank(model, 5)), 1e-7);
    if (device == DeviceKind::kGpu) {
      ASSERT_TRUE(graph.pagerank({.iterations = 5, .device = device}).scores == scores);
    }
  }

  void run_model(unsigned seed, DeviceKind device) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    std::mt19937 random(seed);
    const int ids = std::array{12, 300, 12'000}.at(seed % 3);
    const Edges edges = seed < 2 ? Edges() : random_edges(seed, ids, 3 * ids + 8000);
    PlainGraph model(edges);
    edges.empty() ? (void)Database::create(next_store()) : (void)import_edges(edges);

    std::optional<Database> writer = open_writer();
    const Database reader = Database::open(store());
    std::vector<std::pair<Snapshot, PlainGraph>> kept{{writer->snapshot(), model}};
    for (std::int64_t number = 1; number <= 40; ++number) {
      const PlainEdits edits = random_edits(seed, number, ids);
      apply_edits(model, edits);
      ASSERT_EQ(writer->commit(to_batch(edits)), number);
      const auto dice = random() % 10;
      if (dice == 0) writer->compact();
      if (dice == 1) {
        writer.reset();
        writer = open_writer();
      }
      if (dice == 2) writer->publish();
      if (dice <= 2) kept.emplace_back(reader.snapshot(), model);
      if (dice >= 7) expect_answers(writer->snapshot(), model, device);
    }
    writer->compact();
    expect_answers(writer->snapshot(), model, device);
    for (const auto& [snapshot, then] : kept) expect_answers(snapshot, then, device);
    EXPECT_THAT(verify(store()), ElementsAre());
  }
};

TEST_F(WriteTest, RandomHistoriesAgreeWithTheModel) {
  for (unsigned seed = 0; seed < 6; ++seed) run_model(seed, DeviceKind::kCpu);
}

TEST_F(WriteTest, RandomHistoriesAgreeOnTheSimulatedCard) {
  SKIP_WITHOUT_DEVICE(DeviceKind::kSmartSsdSim);
  for (const unsigned seed : {1, 7, 8}) run_model(seed, DeviceKind::kSmartSsdSim);
}

TEST_F(WriteTest, RandomHistoriesAgreeOnTheGpu) {
  SKIP_WITHOUT_DEVICE(DeviceKind::kGpu);
  for (const unsigned seed : {0, 7, 8}) run_model(seed, DeviceKind::kGpu);
}

TEST_F(WriteTest, TheGpuUploadsOnlyWhatCompactionRewrote) {
  SKIP_WITHOUT_DEVICE(DeviceKind::kGpu);
  import_edges(random_edges(1, 3000, 90'000));
  Database writer = open_writer();
  const auto uploaded = [&] {
    return writer.snapshot().pagerank({.device = DeviceKind::kGpu}).bytes_uploaded;
  };
  const std::uint64_t all = uploaded();
  writer.commit(WriteBatch().add_edge(1, -1));
  EXPECT_EQ(uploaded(), 0);
  writer.compact();
  EXPECT_THAT(uploaded(), testing::AllOf(testing::Gt(0), testing::Lt(all / 4)));
}

TEST_F(WriteTest, EditsApplyInOrderAndIndicesLast) {
  Database writer = Database::create(next_store());
  EXPECT_THAT(writer.snapshot().pagerank().scores, ElementsAre());
  writer.commit(
      WriteBatch().add_edge(7, 5).add_edge(7, 5).add_edge(5, 9).remove_edge("7", "5").add_edge(7,
                                                                                               5));
  EXPECT_THAT(writer.snapshot().neighbors(0), ElementsAre(1));
  EXPECT_EQ(writer.snapshot().id_of(1), Id(5));
  EXPECT_EQ(writer.commit(WriteBatch().remove_edge(1, 2).remove_vertex("x")), 1);

  writer.commit(with_text_ids().remove_vertex(5).add_vertex("x"));
  const Snapshot without = writer.snapshot();
  EXPECT_THAT(without.vertices(), ElementsAre(0, 2, 3));
  EXPECT_EQ(without.edge_count(), 0);
  EXPECT_EQ(without.id_of(0), Id("7"));
  EXPECT_TRUE(fails(ErrorCode::kNotFound, {"was removed"}, [&] { without.neighbors(1); }));
  writer.compact();
  writer.commit(WriteBatch().add_vertex(5));
  EXPECT_EQ(writer.snapshot().find(5), 4);
  EXPECT_EQ(without.find(5), std::nullopt);
}

TEST_F(WriteTest, BadWritesAreRefusedByName) {
  import_text("1 2\n");
  EXPECT_TRUE(
      fails(ErrorCode::kInvalidArgument, {"is empty"}, [] { WriteBatch().add_edge(1, ""); }));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"only to read"},
                    [&] { Database::open(store()).compact(); }));
  EXPECT_TRUE(
      fails(ErrorCode::kAlreadyExists, {store().string()}, [&] { Database::create(store()); }));
  {
    const Database first = open_writer();
    EXPECT_TRUE(fails(ErrorCode::kBusy, {store().string(), "already has a writer"},
                      [&] { open_writer(); }));
  }
  open_writer().commit(WriteBatch().add_edge(1, 3).add_edge(1, 4));
  EXPECT_TRUE(fails(ErrorCode::kOutOfMemory, {"pending edits", "needs at least"}, [&] {
    open_writer({.resources = {.memory_bytes = 200}, .background_compaction = false}).compact();
  }));
  for (const Path& snapshot : std::filesystem::directory_iterator(store() / "snapshots"))
    remove_all(snapshot);
  EXPECT_TRUE(fails(ErrorCode::kCorruption, {"no snapshot"}, [&] { open_writer(); }));
}

TEST_F(WriteTest, CompactionRewritesOnlyDirtyPartitionsAndSpaceComesBackWhenUnpinned) {
  const Edges edges = random_edges(1, 3000, 90'000);
  auto old = std::make_unique<Snapshot>(import_edges(edges));
  Database writer = open_writer();
  const std::size_t files = files_under(store() / "segments").size();
  writer.commit(WriteBatch().remove_edge(edges[0].first, edges[0].second));
  EXPECT_EQ(writer.info().pending_edits, 1);
  const std::vector<double> ranks = writer.snapshot().pagerank().scores;

  const std::int64_t written = writer.compact().partitions_written;
  EXPECT_THAT(written, testing::AllOf(testing::Ge(2), testing::Le(6)));
  EXPECT_TRUE(writer.snapshot().pagerank().scores == ranks);
  EXPECT_EQ(writer.info().pending_edits, 0);
  EXPECT_EQ(writer.info().pinned_snapshots, 1);
  EXPECT_GT(writer.info().reclaimable_bytes, 4 * 4096);
  EXPECT_TRUE(same_graph(*old, PlainGraph(edges)));

  old.reset();
  EXPECT_EQ(writer.compact().edits, 0);
  EXPECT_EQ(writer.info().reclaimable_bytes, 0);
  EXPECT_EQ(files_under(store() / "segments").size(), files - 2 + written);
}

TEST_F(WriteTest, APartitionThatGrowsIsSplit) {
  import_edges({{"0", "1"}});
  Database writer = open_writer();
  WriteBatch batch;
  for (int i = 0; i < 40'000; ++i) batch.add_edge(i % 1000, i % 999);
  writer.commit(batch);
  writer.compact();
  EXPECT_GE(writer.info().partitions, 10);
  EXPECT_EQ(writer.snapshot().edge_count(), 40'001);
}

TEST_F(WriteTest, ACancelledCompactionLeavesNothingAndCommitsDuringOneAreKept) {
  const Edges edges = random_edges(1, 300, 9000);
  import_edges(edges);
  Database writer = open_writer();
  std::int64_t commits = writer.commit(to_batch(random_edits(1, 1, 300)));
  const std::vector<Path> before = files_under(store() / "segments");
  EXPECT_THROW(writer.compact([](const Progress& now) {
    if (now.done > 0) throw std::domain_error("cancel");
  }),
               std::domain_error);
  EXPECT_EQ(files_under(store() / "segments"), before);

  writer.compact([&](const Progress&) {
    writer.commit(to_batch(random_edits(1, ++commits, 300)));
    writer.publish();
  });
  EXPECT_GT(writer.info().pending_edits, 0);
  EXPECT_TRUE(same_graph(writer.snapshot(), replay(PlainGraph(edges), 1, commits, 300)));
  EXPECT_TRUE(same_graph(reopen(), replay(PlainGraph(edges), 1, commits, 300)));
}

TEST_F(WriteTest, WritersWaitRatherThanLetEditsPileUp) {
  import_text("0 1\n");
  Database writer = open_writer({.max_pending_edits = 10, .background_compaction = false});
  for (int i = 0; i < 35; ++i) {
    writer.commit(WriteBatch().add_edge(0, i));
    ASSERT_EQ(writer.info().pending_edits, i % 10 + 1);
  }
}

TEST_F(WriteTest, TheBackgroundPublishesAndCompactsUnasked) {
  import_text("0 1\n");
  const Database reader = Database::open(store());
  Database writer = open_writer({.max_pending_edits = 4});
  // These wait for as long as it takes, so only CTest's limit can fail them.
  const auto await = [](auto holds) {
    while (!holds()) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  };
  writer.commit(WriteBatch().add_edge(0, 2));
  await([&] { return reader.snapshot().commit_number() == 1; });
  EXPECT_EQ(reader.info().pending_edits, 1);
  writer.commit(WriteBatch().add_edge(0, 3).add_edge(0, 4));
  await([&] { return reader.snapshot().commit_number() == 2 && reader.info().pending_edits == 0; });
  EXPECT_EQ(reader.snapshot().edge_count(), 4);
}

TEST_F(WriteTest, ThreadsSeeWholeSnapshotsBesideACompactingWriter) {
  constexpr int kCommits = 60;
  const Edges edges = random_edges(3, 300, 9000);
  std::vector<PlainGraph> history{PlainGraph(edges)};
  for (int number = 1; number <= kCommits; ++number) {
    history.push_back(history.back());
    apply_edits(history.back(), random_edits(3, number, 300));
  }
  import_edges(edges);
  Database writer = open_writer({.max_pending_edits = 500});
  const auto watch = [&](const Database& database) {
    for (std::int64_t seen = 0; seen < kCommits;) {
      const Snapshot graph = database.snapshot();
      EXPECT_GE(graph.commit_number(), seen);
      seen = graph.commit_number();
      expect_answers(graph, history.at(seen), DeviceKind::kCpu);
    }
  };
  const std::array watchers{std::async(std::launch::async, watch, writer),
                            std::async(std::launch::async, watch, writer),
                            std::async(std::launch::async, watch, Database::open(store()))};
  for (int number = 1; number <= kCommits; ++number) {
    writer.commit(to_batch(random_edits(3, number, 300)));
    if (number % 20 != 0) continue;
    writer.backup(path("copy" + std::to_string(number)));
    EXPECT_TRUE(same_graph(Database::open(path("copy" + std::to_string(number))).snapshot(),
                           history[number]));
  }
}

TEST_F(WriteTest, AppendAddsFilesAsOneCommit) {
  import_text("1 2\n1 2\n");
  Database writer = open_writer();
  EXPECT_TRUE(fails(ErrorCode::kBadInput, {"line 2"},
                    [&] { writer.append_files({write("bad", "5 6\n7\n")}); }));
  const ImportSummary summary =
      writer.append_files({write("more", "9 3\n2 1\n9 3\n")}, {.undirected = true, .dedup = true});
  EXPECT_EQ(summary.vertices, 2);
  EXPECT_EQ(summary.duplicates_dropped, 3);
  EXPECT_EQ(writer.snapshot().commit_number(), 1);
  EXPECT_TRUE(same_graph(writer.snapshot(),
                         PlainGraph({{"1", "2"}, {"1", "2"}, {"2", "1"}, {"3", "9"}, {"9", "3"}})));
}

TEST_F(WriteTest, AStoreThatWasReplacedIsNotMistakenForTheOldOne) {
  import_text("1 2\n");
  const Database reader = Database::open(store());
  reader.backup(path("copy"));
  remove_all(store());
  rename(path("copy"), store());
  EXPECT_TRUE(fails(ErrorCode::kNotFound, {"replaced"}, [&] { reader.snapshot(); }));
}

TEST_F(WriteTest, ARequestThatChangedNothingChangesNothingWhenItIsSentAgain) {
  import_text("1 2\n");
  const WriteBatch removal = WriteBatch().remove_edge(8, 9);
  EXPECT_EQ(open_writer().commit(removal, {.request_id = "early"}), 0);
  Database writer = open_writer();
  writer.commit(WriteBatch().add_edge(8, 9));
  EXPECT_EQ(writer.commit(removal, {.request_id = "early"}), 0);
  EXPECT_EQ(writer.snapshot().edge_count(), 2);
}

TEST_F(WriteTest, ARequestIdAppliesOnceThroughCompactionAndReopening) {
  import_text("1 2\n");
  const WriteBatch batch = WriteBatch().add_edge(1, -1);
  for (int round = 0; round < 3; ++round) {
    Database writer = open_writer();
    EXPECT_EQ(writer.commit(batch, {.request_id = "once"}), 1);
    EXPECT_EQ(writer.commit(batch), round + 2);
    EXPECT_EQ(writer.snapshot().edge_count(), round + 3);
    if (round == 1) writer.compact();
    EXPECT_TRUE(fails(ErrorCode::kAlreadyExists, {"commit 1", "other edits"}, [&] {
      writer.commit(WriteBatch().add_edge(1, -2), {.request_id = "once"});
    }));
  }
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"128 bytes"},
                    [&] { open_writer().commit(batch, {.request_id = std::string(129, 'x')}); }));
}

}  // namespace
}  // namespace edgeloam::test
