// The whole path on real graphs, where they are at hand.
#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/reference/plain_pagerank.h"
#include "tests/reference/plain_sampler.h"
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

constexpr const char* kSlashdot = "snap/soc-Slashdot0902.txt.gz";

class RealGraphsTest : public StoreTest {
 protected:
  void SetUp() override { SKIP_WITHOUT_DATA(); }

  void for_each_graph(const std::function<void(const Snapshot&, const nlohmann::json&)>& check) {
    const auto expected = nlohmann::json::parse(read_file(data_folder() / "expected.json"));
    int checked = 0;
    for (const auto& [name, known] : expected["graphs"].items()) {
      const std::string format = known["format"];
      if (format == "parquet" && arrow_folder().empty()) continue;
      SCOPED_TRACE(name);
      const Snapshot graph =
          import_file(data_folder() / name,
                      {.format = format == "triples" ? FileFormat::kTriples : FileFormat::kAuto,
                       .directed = name.starts_with("ogb/ogbl_ddi")});
      check(graph, known);
      ++checked;
    }
    EXPECT_GE(checked, arrow_folder().empty() ? 24 : 25);
  }

  void expect_reference_ranks(DeviceKind kind) {
    for (const char* name : {kSlashdot, "mtx/aug2d.mtx"}) {
      const auto scores = import_file(data_folder() / name).pagerank({.device = kind}).scores;
      EXPECT_LT(l1_distance(scores, plain_pagerank(read_plain_graph(data_folder() / name), 150)),
                1e-5)
          << name;
    }
  }

  // Compares an epoch on this device with one on a single thread and the default chunks.
  void expect_same_epoch(const Device& device, std::uint64_t chunk_bytes) {
    import_file(data_folder() / kSlashdot);
    const Snapshot baseline = reopen({.resources = {.threads = 1}});
    import_file(data_folder() / kSlashdot, {.chunk_bytes = chunk_bytes});
    const Snapshot graph = reopen({.resources = {.threads = 2}});
    Epoch expected = baseline.sample_epoch(graph.vertices(), {.fanouts = {20, 15, 10}});
    for (const Subgraph& batch :
         graph.sample_epoch(graph.vertices(), {.fanouts = {20, 15, 10}, .device = device})) {
      ASSERT_TRUE(batch == *expected.next()) << "batch " << batch.batch;
    }
    EXPECT_EQ(expected.stats().batches, 81);
  }
};

TEST_F(RealGraphsTest, CountsAndTopRanksAreTheExpectedOnes) {
  for_each_graph([](const Snapshot& graph, const nlohmann::json& known) {
    EXPECT_EQ(graph.vertex_count(), known["vertices"]);
    EXPECT_EQ(graph.edge_count(), known["edges"]);
    const std::vector<double> scores = graph.pagerank().scores;
    const std::vector<Index> top = top_k(scores, 5);
    for (std::size_t place = 0; place < top.size(); ++place) {
      const Index vertex = graph.index_of(known["top5"][place]["id"].get<std::string>());
      EXPECT_NEAR(scores[vertex], known["top5"][place]["score"], 2e-6);
      EXPECT_NEAR(scores[top[place]], scores[vertex], known["ties_in_top6"] ? 1e-9 : 0);
    }
  });
}

TEST_F(RealGraphsTest, GraphalyticsRanksAreWithinThatBenchmarksTolerance) {
  for (const auto& [name, iterations] :
       {std::pair("example-directed", 2), std::pair("example-undirected", 2),
        std::pair("test-pr-directed", 14), std::pair("test-pr-undirected", 26)}) {
    const std::string stem = data_folder() / "graphalytics" / name;
    const Snapshot graph = import_file(stem + ".e");
    const std::vector<double> scores = graph.pagerank({.iterations = iterations}).scores;
    std::istringstream reference(read_file(stem + "-PR"));
    std::size_t checked = 0;
    std::string id;
    for (double score = 0; reference >> id >> score; ++checked)
      EXPECT_NEAR(scores[graph.index_of(id)], score, 1e-4 * score) << name << " " << id;
    EXPECT_EQ(checked, scores.size());
  }
}

TEST_F(RealGraphsTest, CorasContentIsAVertexFile) {
  const Snapshot graph =
      import_file(data_folder() / "cora/cora.cites",
                  {.vertex_files = {{.path = data_folder() / "cora/cora.content.gz"}}});
  EXPECT_THAT(graph.schema().columns, testing::ElementsAre(Column{.name = "x", .width = 1433},
                                                           Column{.name = "y",
                                                                  .value_type = ValueType::kInt64,
                                                                  .kind = ColumnKind::kCategory,
                                                                  .missing = Missing::kMinusOne}));
  EXPECT_EQ(graph.gather("y", std::array{graph.index_of(31336)}).text(0, 0),
            "2");  // Neural_Networks
}

TEST_F(RealGraphsTest, CpuRanksMatchTheReference) { expect_reference_ranks(DeviceKind::kCpu); }

TEST_F(RealGraphsTest, GpuRanksMatchTheReference) {
  SKIP_WITHOUT_DEVICE(DeviceKind::kGpu);
  expect_reference_ranks(DeviceKind::kGpu);
}

TEST_F(RealGraphsTest, OnEachGraphTheGpusSamplesAndRanksAreTheCpus) {
  SKIP_WITHOUT_DEVICE(DeviceKind::kGpu);
  for_each_graph([](const Snapshot& graph, const nlohmann::json& /*known*/) {
    const std::vector<double> scores = graph.pagerank({.device = DeviceKind::kCpu}).scores;
    for (const Device& device : {parse_device("gpu"), parse_device("gpu:0,0")}) {
      EXPECT_TRUE(graph.pagerank({.device = device}).scores == scores);
      Epoch expected = graph.sample_epoch(graph.vertices(), {.fanouts = {15, 10, 5}});
      for (const Subgraph& batch :
           graph.sample_epoch(graph.vertices(), {.fanouts = {15, 10, 5}, .device = device}))
        ASSERT_TRUE(batch == *expected.next()) << "batch " << batch.batch;
      EXPECT_EQ(expected.next(), nullptr);
    }
  });
}

TEST_F(RealGraphsTest, AnEpochIsTheSameOnTwoThreads) {
  expect_same_epoch(DeviceKind::kCpu, 4 << 20);
  expect_same_epoch(DeviceKind::kCpu, 4096);
}

TEST_F(RealGraphsTest, AnEpochIsTheSameOnTheSimulatedCard) {
  SKIP_WITHOUT_DEVICE(DeviceKind::kSmartSsdSim);
  expect_same_epoch(DeviceKind::kSmartSsdSim, 4 << 20);
  expect_same_epoch(DeviceKind::kSmartSsdSim, 4096);
}

TEST_F(RealGraphsTest, AnEpochIsTheSameOnTheSimulatedRtl) {
  SKIP_WITHOUT_DEVICE(DeviceKind::kSmartSsdRtl);
  const Snapshot graph = import_file(data_folder() / kSlashdot);
  const BatchOptions batching{.shuffle = true, .ranks = 16};
  Epoch epoch = graph.sample_epoch(
      graph.vertices(), {.fanouts = {20, 15, 10}, .device = DeviceKind::kSmartSsdRtl}, batching);
  for (const Subgraph& expected :
       graph.sample_epoch(graph.vertices(), {.fanouts = {20, 15, 10}}, batching))
    ASSERT_TRUE(*epoch.next() == expected) << "batch " << expected.batch;
  EXPECT_GT(epoch.stats().sampled_edges, 500'000);
  EXPECT_GT(epoch.stats().cards.kernel_cycles, 0);
  EXPECT_EQ(epoch.stats().cards.host_chosen_edges, 0);
}

TEST_F(RealGraphsTest, EverySampledEdgeIsInTheFileAndTheDrawsAreUniform) {
  const PlainGraph plain = read_plain_graph(data_folder() / kSlashdot);
  const Snapshot graph = import_file(data_folder() / kSlashdot);
  ASSERT_TRUE(same_graph(graph, plain));
  const SampleOptions options{.fanouts = {20, 15, 10}};

  // Where in its list each drawn edge lies, of those lists that are longer than any fan-out. Only
  // a whole number of cells' worth of each list counts, so that all cells are equally likely.
  constexpr std::int64_t kCells = 50;
  std::vector<std::int64_t> counts(kCells);
  for (const Subgraph& batch : graph.sample_epoch(graph.vertices(), options)) {
    for (std::size_t edge = 0; edge < batch.neighbors.size(); ++edge) {
      const std::vector<Index>& list = plain.in[batch.vertices[batch.expanded[edge]]];
      const Index source = batch.vertices[batch.neighbors[edge]];
      const std::int64_t position = std::ranges::lower_bound(list, source) - list.begin();
      ASSERT_TRUE(position < std::ssize(list) && list[position] == source);
      const std::int64_t cell_width = std::ssize(list) / kCells;
      if (position < cell_width * kCells) ++counts[position / cell_width];
    }
    if (batch.batch == 40) {
      const std::vector<Index> seeds(batch.vertices.begin(), batch.vertices.begin() + 1024);
      EXPECT_TRUE(batch == plain_sample(plain, seeds, options, 40, 40 * 1024));
    }
  }
  EXPECT_GT(counts[0], 10'000);
  EXPECT_LT(std::abs(chi_square_z(counts)), 4);
}

}  // namespace
}  // namespace edgeloam::test
