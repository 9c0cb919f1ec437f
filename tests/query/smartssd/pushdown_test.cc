#include <functional>

#include "tests/query/smartssd/card_test.h"

namespace edgeloam::test {
namespace {

using PushdownTest = CardTest;

TEST_F(PushdownTest, ReadsEachNeededChunkOnceAHopAndAdjacentOnesInOneCall) {
  const Snapshot graph = import_complete_graph();
  const SampleStats sparse =
      checked_epoch(graph, {0, 3, 4, 11, 200}, on_card({5}), {.batch_size = 1});
  EXPECT_EQ(sparse.bytes_read, 4 * 4096);
  EXPECT_EQ(sparse.cards.reads, 2);
  const SampleStats dense =
      checked_epoch(graph, graph.vertices(), on_card({9, 9}), {.batch_size = 8});
  EXPECT_EQ(dense.bytes_read, 2 * 64 * 4096);
  EXPECT_EQ(dense.cards.reads, 2);
  EXPECT_EQ(checked_epoch(graph, graph.vertices(), on_card({0})).bytes_read, 0);
}

TEST_F(PushdownTest, ASmallBudgetTakesMoreWaves) {
  const std::vector<Index> seeds = import_complete_graph().vertices();
  const Snapshot graph = reopen({.resources = {.threads = 1, .memory_bytes = 800 << 10}});
  EXPECT_GT(checked_epoch(graph, seeds, on_card({9, 9}), {.batch_size = 8}).bytes_read,
            4 * 64 * 4096);
}

TEST_F(PushdownTest, TheBudgetThatARefusalNamesIsEnough) {
  import_complete_graph();
  const auto sample_within = [&](double mebibytes) {
    const Snapshot graph =
        reopen({.resources = {.threads = 1,
                              .memory_bytes = static_cast<std::uint64_t>(mebibytes * (1 << 20))}});
    graph.sample(std::vector<Index>(100'000, 3), on_card({1}));
  };
  std::string message;
  try {
    sample_within(2);
  } catch (const Error& error) {
    message = error.what();
  }
  ASSERT_THAT(message, testing::ContainsRegex("at least [0-9.]+ MiB"));
  EXPECT_NO_THROW(sample_within(std::stod(message.substr(message.find("at least ") + 9))));
}

TEST_F(PushdownTest, AChunkWithMoreDrawsThanOneRunHoldsIsStillReadOnce) {
  import_complete_graph();
  const Snapshot graph = reopen({.resources = {.threads = 1, .memory_bytes = 128 << 20}});
  SampleOptions options = on_card({100'000});
  options.replace = true;
  const SampleStats stats =
      checked_epoch(graph, std::vector<Index>(24, 1), options, {.batch_size = 1});
  EXPECT_EQ(stats.bytes_read, 4096);
  EXPECT_EQ(stats.cards.host_chosen_edges, 0);
  EXPECT_GT(stats.cards.pages_checked, 1);
}

TEST_F(PushdownTest, AHubThatSpansReadsComesBackInOrder) {
  std::string text;
  for (int leaf = 0; leaf < 70'000; ++leaf)
    text += std::to_string(leaf) + " " + std::to_string(leaf % 50 == 0 ? leaf : 5) + "\n";
  import_text(text, {.edge_ids = true, .chunk_bytes = 12 << 10});
  // Eight cards share the budget, so each one's slots are small.
  const Snapshot graph = reopen({.resources = {.threads = 1, .memory_bytes = 40 << 20}});
  for (const DeviceKind kind : {DeviceKind::kSmartSsdSim, DeviceKind::kSmartSsdRtl}) {
    if (!why_unavailable(kind).empty()) continue;
    for (const int fanout : {1, 64, kAllNeighbors}) {
      const SampleStats stats = checked_epoch(graph, {0, 5, 50},
                                              {.fanouts = {fanout},
                                               .edge_ids = fanout > 0,
                                               .device = {kind, {0, 1, 2, 3, 4, 5, 6, 7}}});
      EXPECT_EQ(stats.cards.host_chosen_edges, 0);
      EXPECT_TRUE(fanout == 1 || stats.cards.reads >= 3);
    }
  }
}

TEST_F(PushdownTest, TheKernelDrawsAllButWhatItLacksAndTheStatisticsSayHowMany) {
  import_complete_graph({.weight_column = "weight", .time_column = "time", .edge_ids = true});
  Database writer = Database::open(store(), {.access = Access::kWrite});
  const auto chosen_with = [&](int fanout, const std::function<void(SampleOptions&)>& set) {
    SampleOptions options = on_card({fanout});
    set(options);
    return checked_epoch(writer.snapshot(), {1, 2, 3}, options).cards.host_chosen_edges;
  };
  EXPECT_EQ(chosen_with(64, [](SampleOptions& one) { one.edge_ids = one.disjoint = true; }), 0);
  EXPECT_EQ(chosen_with(10, [](SampleOptions& one) { one.before = 500; }), 0);
  EXPECT_EQ(chosen_with(10, [](SampleOptions& one) { one.before = 500, one.latest = true; }), 0);
  EXPECT_EQ(chosen_with(65, [](SampleOptions& one) { one.replace = true; }), 0);
  EXPECT_EQ(chosen_with(65, [](SampleOptions& /*one*/) {}), 3 * 65);
  EXPECT_EQ(chosen_with(10, [](SampleOptions& one) { one.weighted = true; }), 30);
  EXPECT_EQ(chosen_with(
                10, [](SampleOptions& one) { one.excluded_edges = {{.source = 9, .target = 2}}; }),
            10);
  writer.commit(WriteBatch().remove_edge(7, 3));
  EXPECT_EQ(chosen_with(10, [](SampleOptions& /*one*/) {}), 10);
}

TEST_F(PushdownTest, AResultTakesTheBitsOfAVertexAndAWholeListCrossesTheLinkOnce) {
  const Snapshot graph = import_complete_graph();
  const CardStats drawn = checked_epoch(graph, graph.vertices(), on_card({64})).cards;
  EXPECT_EQ(drawn.kernel_edges, 256 * 64);
  EXPECT_THAT(drawn.link_bytes,
              testing::AllOf(testing::Gt(256 * 64), testing::Lt(256 * 64 + 2000)));
  EXPECT_EQ(
      checked_epoch(graph, std::vector<Index>(50, 7), on_card({kAllNeighbors}), {.batch_size = 1})
          .cards.kernel_edges,
      256);
}

TEST_F(PushdownTest, AStoreInFoldersTakesACardForEachThroughEditsAndCompaction) {
  for (const char* drive : {"a", "b"}) std::filesystem::create_directory(path(drive));
  import_complete_graph({.folders = {path("a"), path("b")}});
  std::string said;
  Database writer = Database::open(
      store(),
      {.access = Access::kWrite, .on_notice = [&](std::string_view text) { said += text; }});
  const Snapshot before = writer.snapshot();
  writer.commit(WriteBatch().add_edge(300, 1).remove_edge(4, 255));
  const Snapshot pending = writer.snapshot();
  writer.compact();
  for (const Snapshot& graph : {before, pending, writer.snapshot()})
    EXPECT_EQ(to_string(checked_epoch(graph, graph.vertices(), on_card({4, 4})).device),
              "smartssd-sim:0,1");
  EXPECT_EQ(said, "");
  checked_epoch(before, {1}, {.fanouts = {2}, .device = parse_device("smartssd-sim:5")});
  EXPECT_THAT(said, testing::HasSubstr("other cards' drives"));
}

}  // namespace
}  // namespace edgeloam::test
