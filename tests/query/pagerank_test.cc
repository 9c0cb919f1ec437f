// What a rank means. Each test runs on every device that can rank.
#include <hwy/targets.h>

#include <numeric>
#include <random>

#include "query/pagerank/update_ranks.h"
#include "query/traverse/source_order.h"
#include "tests/reference/plain_pagerank.h"
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

class PageRankTest : public StoreTest, public testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override { SKIP_WITHOUT_DEVICE(device().kind); }

  static Device device() { return parse_device(GetParam()); }
  static PageRankResult rank(const Snapshot& graph, PageRankOptions options = {}) {
    options.device = device();
    return graph.pagerank(options);
  }
};

INSTANTIATE_TEST_SUITE_P(Devices, PageRankTest, testing::Values("cpu", "gpu", "gpu:0,0,0"),
                         device_test_name);

// Each input shows a fault that another graph system had. Scores are in the order of the ids.
TEST_P(PageRankTest, InputsThatBrokeOtherSystems) {
  struct Case {
    const char* text;
    int edges;
    std::vector<double> scores;
    bool dedup = false;
  };
  for (const Case& known : std::vector<Case>{
           {"doc#a doc#b\ndoc#b doc#c\ndoc#a doc#c\n", 3, {0.197580, 0.281551, 0.520869}},
           {"\xEF\xBB\xBFsrc,dst\nx,y\ny,x\ny,z\n", 3, {0.303191, 0.393617, 0.303191}},
           {"4294967297 1\n1 2147483648\n", 2, {0.341171, 0.474412, 0.184417}},
           {"1 2\n2 3\n3 1\n1 3\n", 4, {0.387790, 0.214811, 0.397400}},
           {"10 500\n500 9000\n9000 500\n", 3, {0.050000, 0.486486, 0.463514}},
           {"p q\np q\np r\nq p\nr p\n", 5, {0.486486, 0.325676, 0.187838}},
           {"p q\np q\np r\nq p\nr p\n", 4, {0.486486, 0.256757, 0.256757}, true},
           {"a b\na c\nb c\nb d\n", 4, {0.164982, 0.235100, 0.335018, 0.264900}},
           {"%%MatrixMarket matrix coordinate pattern symmetric\n3 3 3\n1 1\n2 1\n3 2\n",
            5,
            {0.381718, 0.398795, 0.219488}},
           {"1 2 40\n2 3 50\n3 2 60\n", 3, {0.050000, 0.486486, 0.463514}},
           {"# roads\n# from, to, and nothing else\nu,v\n\nv,w\n",
            2,
            {0.184417, 0.341171, 0.474412}},
       }) {
    const Snapshot graph = import_text(known.text, {.dedup = known.dedup});
    EXPECT_EQ(graph.edge_count(), known.edges) << known.text;
    EXPECT_THAT(rank(graph).scores, testing::Pointwise(testing::DoubleNear(2e-6), known.scores))
        << known.text;
  }
}

TEST_P(PageRankTest, RandomGraphsMatchTheReferenceStepByStepAndTheCpuBitForBit) {
  for (int seed = 0; seed < 6; ++seed) {
    // The last has several windows of sources, and tiles that several blocks share.
    const Edges edges = random_edges(seed, 2 << (3 * seed + 2), 4 << (3 * seed + 1));
    const PlainGraph plain(edges);
    const Snapshot graph = seed % 2 == 0 ? import_edges(edges) : import_text(edge_list_text(edges));
    for (const int steps : {0, 1, 2, 35}) {
      const PageRankResult result = rank(graph, {.iterations = steps});
      EXPECT_EQ(result.iterations, steps);
      EXPECT_LT(l1_distance(result.scores, plain_pagerank(plain, steps)), 1e-7)
          << seed << " " << steps;
    }
    const PageRankResult result = rank(graph);
    const PageRankResult one_thread =
        reopen({.resources = {.threads = 1}}).pagerank({.device = DeviceKind::kCpu});
    EXPECT_TRUE(result.converged);
    EXPECT_EQ(result.device, device());
    EXPECT_EQ(result.iterations, one_thread.iterations);
    EXPECT_TRUE(result.scores == one_thread.scores) << seed;
    EXPECT_NEAR(std::accumulate(result.scores.begin(), result.scores.end(), 0.0), 1, 1e-11);
  }
}

// A budget of 16 MiB has no room for tiles, so the CPU then pulls along the stored lists.
TEST_P(PageRankTest, TilesOfALargeTypedGraphEqualItsListsThroughEditsAndCompaction) {
  constexpr int kUsers = 200'000;
  std::mt19937 random(1);
  std::ostringstream buys;
  std::ostringstream knows;
  for (int user = 0; user < kUsers; ++user) {
    buys << user << ' ' << user / 2 << '\n';
    knows << (random() % kUsers >> random() % 18) << ' ' << (random() % kUsers >> random() % 9)
          << '\n';
  }
  import_files(next_store(), {{write("buys", buys.str()), "user", "buys", "item"},
                              {write("knows", knows.str()), "user", "knows", "user"}});
  Database writer = Database::open(store(), {.access = Access::kWrite});
  const auto expect_same = [&](double tolerance) {
    writer.publish();
    const PageRankOptions options{
        .tolerance = tolerance, .iterations = 4, .device = DeviceKind::kCpu};
    const auto scores = rank(writer.snapshot(), options).scores;
    EXPECT_TRUE(scores ==
                reopen({.resources = {.memory_bytes = 16 << 20}}).pagerank(options).scores);
  };
  expect_same(1e-6);
  writer.commit(WriteBatch().add_edge(kUsers, 3, {.type = "knows"}).remove_vertex(7, "user"));
  expect_same(1e-12);
  writer.commit(WriteBatch().add_edge(5, kUsers, {.type = "buys"}));
  expect_same(1e-6);
  writer.compact();
  expect_same(1e-6);
}

TEST_P(PageRankTest, AFineToleranceOrAHighDampingIsMet) {
  const Edges edges = random_edges(7, 3000, 9000);
  const Snapshot graph = import_edges(edges);
  const PageRankResult fine = rank(graph, {.tolerance = 1e-13});
  EXPECT_TRUE(fine.converged);
  EXPECT_LT(l1_distance(fine.scores, plain_pagerank(PlainGraph(edges), 300)), 1e-12);
  EXPECT_LT(l1_distance(rank(graph, {.damping = 0.99, .iterations = 500}).scores,
                        plain_pagerank(PlainGraph(edges), 500, 0.99)),
            1e-10);
}

// All leaves round the same way, and rank swings between them and the hub.
TEST_P(PageRankTest, RoundingDoesNotKeepAStarFromConverging) {
  Edges edges;
  for (int leaf = 1; leaf < 87'000; ++leaf)
    edges.insert(edges.end(), {{"0", std::to_string(leaf)}, {std::to_string(leaf), "0"}});
  const PageRankResult result = rank(import_text(edge_list_text(edges)));
  EXPECT_TRUE(result.converged);
  EXPECT_LT(l1_distance(result.scores, plain_pagerank(PlainGraph(edges), 150)), 2e-6);
}

TEST_P(PageRankTest, StopsAtTheFirstSmallChangeOrSaysThatItDidNot) {
  const Snapshot graph = import_text("1 2\n2 1\n3 1\n");
  const int needed = rank(graph).iterations;
  ASSERT_GT(needed, 64);
  EXPECT_TRUE(rank(graph, {.max_iterations = needed}).converged);
  const PageRankResult capped = rank(graph, {.max_iterations = needed - 1});
  EXPECT_FALSE(capped.converged);
  EXPECT_EQ(capped.iterations, needed - 1);
  EXPECT_EQ(rank(graph, {.iterations = needed + 5}).iterations, needed + 5);
}

TEST_P(PageRankTest, AGraphWithNoEdgesIsUniform) {
  const Snapshot graph = import_text("%%MatrixMarket matrix coordinate pattern general\n4 4 0\n");
  EXPECT_THAT(rank(graph).scores, testing::ElementsAre(0.25, 0.25, 0.25, 0.25));
}

// Personalizing leaves many scores of 0, with which a removed vertex must not tie.
TEST_P(PageRankTest, TheTopIsThatOfAllTheScoresWithNoRemovedVertex) {
  import_edges(random_edges(2, 3000, 4000));
  Database writer = Database::open(store(), {.access = Access::kWrite});
  writer.commit(WriteBatch().remove_vertex(writer.snapshot().id_of(5)));
  PageRankOptions options{.tolerance = 1e-12, .personalize = {{.vertex = 0}}};
  const std::vector<double> scores = rank(writer.snapshot(), options).scores;
  std::vector<RankedVertex> all;
  for (const Index vertex : top_k(scores, scores.size())) {
    if (vertex != 5) all.push_back({.vertex = vertex, .score = scores[vertex]});
  }
  ASSERT_EQ(all.back().score, 0);
  for (const std::size_t count : {std::size_t{0}, std::size_t{7}, SIZE_MAX}) {
    options.top = count;
    const PageRankResult result = rank(writer.snapshot(), options);
    EXPECT_THAT(result.scores, testing::IsEmpty());
    EXPECT_TRUE(std::ranges::equal(result.top, std::span(all).first(count == 7 ? 7 : all.size())));
  }
}

TEST_P(PageRankTest, PartitionsAreUploadedOnce) {
  import_edges(random_edges(1, 2000, 30'000));
  const Database database = Database::open(store());
  const PageRankResult first = rank(database.snapshot());
  const PageRankResult second = rank(database.snapshot());
  EXPECT_EQ(first.bytes_uploaded > std::uint64_t{30'000} * 4, device().kind == DeviceKind::kGpu);
  EXPECT_EQ(second.bytes_uploaded, 0);
  EXPECT_TRUE(first.scores == second.scores);
}

TEST_P(PageRankTest, BadOptionsAndDamageAreErrors) {
  const Snapshot graph = import_text("1 2\n2 3\n");
  for (const double damping : {-0.1, 1.0, double{NAN}}) {
    EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"damping"},
                      [&] { rank(graph, {.damping = damping}); }));
  }
  EXPECT_TRUE(
      fails(ErrorCode::kInvalidArgument, {"tolerance"}, [&] { rank(graph, {.tolerance = 0}); }));
  EXPECT_TRUE(
      fails(ErrorCode::kInvalidArgument, {"iterations"}, [&] { rank(graph, {.iterations = -1}); }));
  EXPECT_TRUE(fails(ErrorCode::kOutOfMemory, {"needs at least"},
                    [&] { rank(reopen({.resources = {.memory_bytes = 9}})); }));
  const Path in_edges = files_under(store() / "segments").back();
  flip_bit(in_edges, 0);
  EXPECT_TRUE(fails(ErrorCode::kCorruption, {in_edges.string()}, [&] { rank(reopen()); }));
}

TEST(UpdateRanksTest, EachInstructionSetFollowsTheRuleBitForBit) {
  constexpr std::size_t kCount = 1003;
  const query::RankRule rule{.total_units = 1ULL << 57, .vertices = kCount, .damping = 0.5};
  std::mt19937_64 random(1);
  std::vector<std::uint64_t> incoming;
  std::vector<std::uint32_t> degrees;
  std::vector<query::CompactWord> old_ranks;
  for (std::size_t i = 0; i < kCount; ++i) {
    // All ones rounds up to the next power of two.
    incoming.push_back((i % 3 == 0 ? UINT64_MAX : random()) >> (7 + random() % 57));
    degrees.push_back(static_cast<std::uint32_t>(random() >> 32 >> (random() % 40)));
    if (i % 50 == 0) degrees.back() = query::kRemovedVertex;
    old_ranks.push_back(query::pack<query::CompactWord>(random() >> (12 + random() % 50)));
  }
  query::RankTotals expected;
  std::vector<query::CompactWord> expected_ranks = old_ranks;
  std::vector<query::CompactWord> expected_shares;
  for (std::size_t i = 0; i < kCount; ++i) {
    expected_shares.push_back(rule.update(0, incoming[i], degrees[i], expected_ranks[i], expected));
  }

  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    query::RankTotals totals;
    std::vector<query::CompactWord> ranks = old_ranks;
    std::vector<query::CompactWord> shares(kCount);
    update_ranks(rule, 0,
                 query::VertexRun<query::CompactWord>{kCount, incoming.data(), degrees.data(),
                                                      ranks.data(), shares.data()},
                 totals);
    EXPECT_EQ(ranks, expected_ranks);
    EXPECT_EQ(shares, expected_shares);
    EXPECT_EQ(totals.change, expected.change);
    EXPECT_EQ(totals.dangling, expected.dangling);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(SourceOrderTest, BusySourcesComeFirstAndTiesKeepTheirOrder) {
  EXPECT_THAT(query::order_sources(std::vector<std::uint32_t>{0, 2, 900, 3, 1, 0}),
              testing::ElementsAre(4, 1, 0, 2, 3, 5));
}

TEST(TopKTest, OrdersByScoreThenIndex) {
  const std::vector<double> scores{0.1, 0.4, 0.1, 0.4};
  EXPECT_THAT(top_k(scores, 3), testing::ElementsAre(1, 3, 0));
  EXPECT_THAT(top_k(scores, 9), testing::ElementsAre(1, 3, 0, 2));
}

class TypedRankTest : public StoreTest {
 protected:
  // Users follow each other in a ring with one chord, and each buys one of three items.
  Database make_store() {
    Database writer = Database::create(
        store(), {.schema = {.vertex_types = {"user", "item"},
                             .edge_types = {{.relation = "follows"},
                                            {.relation = "buys", .target_type = 1}}}});
    WriteBatch batch;
    for (Index user = 0; user < 200; ++user) {
      batch.add_edge(user, (user + 1) % 200, {.type = "follows"});
      batch.add_edge(user, user % 3, {.type = "buys"});
    }
    writer.commit(batch.add_edge(0, 100, {.type = "follows"}));
    return writer;
  }
};

TEST_F(TypedRankTest, PersonalizationNamesItsType) {
  const Snapshot graph = make_store().snapshot();
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"`personalize` must name the type"},
                    [&] { graph.pagerank({.personalize = {{.vertex = 1}}}); }));
  EXPECT_EQ(graph.pagerank({.personalize = {{.vertex = 1, .type = "item"}}}).scores.at(201), 1);
  EXPECT_TRUE(fails(ErrorCode::kNotFound, {"index 3"},
                    [&] { graph.pagerank({.personalize = {{.vertex = 3, .type = "item"}}}); }));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"item", "chosen edge types"}, [&] {
    graph.pagerank({.personalize = {{.vertex = 1, .type = "item"}}, .edge_types = {"follows"}});
  }));
  EXPECT_EQ(graph.pagerank({.top = 500, .edge_types = {"follows"}}).top.size(), 200);
}

TEST_F(TypedRankTest, AWarmRunStartsFromTheLastRanksWithItsSettings) {
  Database writer = make_store();
  const PageRankOptions warm{.warm = true};
  const PageRankResult first = writer.snapshot().pagerank(warm);
  EXPECT_EQ(first.scores, writer.snapshot().pagerank({}).scores);
  EXPECT_EQ(writer.snapshot().pagerank(warm).iterations, 1);

  // A new user moves the items' scores.
  writer.commit(WriteBatch().add_edge(200, 0, {.type = "buys"}).remove_vertex(7, "user"));
  const PageRankResult second = writer.snapshot().pagerank(warm);
  const PageRankResult cold = writer.snapshot().pagerank({});
  EXPECT_LT(second.iterations, cold.iterations);
  EXPECT_LT(l1_distance(second.scores, cold.scores), 1e-5);

  const std::vector<double> other =
      writer.snapshot().pagerank({.damping = 0.5, .warm = true}).scores;
  EXPECT_EQ(other, writer.snapshot().pagerank({.damping = 0.5}).scores);
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"`warm` or `start`"},
                    [&] { writer.snapshot().pagerank({.start = {1}, .warm = true}); }));
}

}  // namespace
}  // namespace edgeloam::test
