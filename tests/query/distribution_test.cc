// That each random mode draws what it should, as often as it should.
#include <map>
#include <numeric>

#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Outcome = std::vector<Index>;
using Chances = std::map<Outcome, double>;

constexpr int kTrials = 6000;

// The chances need not add up to 1, and an outcome that has none fails it.
testing::AssertionResult follow(const std::vector<Outcome>& outcomes, const Chances& chances) {
  std::map<Outcome, double> counts;
  for (const Outcome& outcome : outcomes) {
    if (!chances.contains(outcome))
      return testing::AssertionFailure() << testing::PrintToString(outcome) << " cannot be";
    ++counts[outcome];
  }
  double total = 0;
  for (const auto& [outcome, chance] : chances) total += chance;
  double statistic = 0;
  for (const auto& [outcome, chance] : chances) {
    const double expected = chance / total * static_cast<double>(outcomes.size());
    statistic += std::pow(counts[outcome] - expected, 2) / expected;
  }
  const auto freedom = static_cast<double>(chances.size() - 1);
  return testing::AssertionResult(!outcomes.empty() &&
                                  statistic < freedom + 6 * std::sqrt(2 * freedom))
         << "chi-square " << statistic;
}

class DistributionTest : public StoreTest {
 protected:
  // Vertex 0 has an in-edge from each of 1, 2, ..., with that number as its time.
  Snapshot import_star(const std::vector<std::string>& weights) {
    std::string text;
    for (std::size_t leaf = 1; leaf <= weights.size(); ++leaf)
      text.append(std::to_string(leaf))
          .append(" 0 ")
          .append(weights[leaf - 1])
          .append(" ")
          .append(std::to_string(leaf))
          .append("\n");
    return import_text(text, {.weight_column = "3", .time_column = "4"});
  }

  // What vertex 0 draws, many times over.
  static std::vector<Outcome> draws(const Snapshot& graph, SampleOptions options, bool in_order,
                                    int trials = kTrials) {
    options.disjoint = true;
    const Subgraph sample = graph.sample(std::vector<Index>(trials), options);
    std::vector<Outcome> outcomes(trials);
    for (std::size_t edge = 0; edge < sample.neighbors.size(); ++edge)
      outcomes[sample.expanded[edge]].push_back(sample.vertices[sample.neighbors[edge]]);
    for (Outcome& outcome : outcomes) {
      if (!in_order) std::ranges::sort(outcome);
    }
    return outcomes;
  }
};

TEST_F(DistributionTest, WeightedDrawsFollowTheWeightsAtAnyScale) {
  for (const std::string scale : {"", "e-30", "e30"}) {
    const Snapshot graph = import_star({"1" + scale, "2" + scale, "0", "3" + scale, "4" + scale});
    const std::map<Index, double> weights{{1, 1}, {2, 2}, {4, 3}, {5, 4}};
    Chances with;
    Chances without;
    for (const auto& [first, first_weight] : weights) {
      for (const auto& [second, weight] : weights) {
        with[{first, second}] = first_weight * weight;
        if (first != second) without[{first, second}] = first_weight * weight / (10 - first_weight);
      }
    }
    EXPECT_TRUE(
        follow(draws(graph, {.fanouts = {2}, .replace = true, .weighted = true}, true), with));
    EXPECT_TRUE(follow(draws(graph, {.fanouts = {2}, .weighted = true}, true), without));
  }
}

TEST_F(DistributionTest, TimesAndExclusionsLeaveTheRestEquallyLikely) {
  const Snapshot graph = import_star({"1", "1", "5", "2", "9", "9"});
  EXPECT_TRUE(follow(draws(graph, {.fanouts = {2}, .before = 3}, false),
                     {{{1, 2}, 1}, {{1, 3}, 1}, {{2, 3}, 1}}));
  SampleOptions options{
      .fanouts = {1}, .before = 4, .excluded_edges = {{.source = 2, .target = 0}}};
  EXPECT_TRUE(follow(draws(graph, options, false), {{{1}, 1}, {{3}, 1}, {{4}, 1}}));
  options.weighted = true;
  EXPECT_TRUE(follow(draws(graph, options, false), {{{1}, 1}, {{3}, 5}, {{4}, 2}}));
  EXPECT_THAT(draws(graph, {.fanouts = {2}, .before = 4, .latest = true}, true, 1)[0],
              ElementsAre(3, 4));
}

TEST_F(DistributionTest, VertexTimesLeaveTheRestEquallyLikely) {
  import_text("1 0 0.5\n2 0 1\n3 0 1\n4 0 1\n",
              {.time_column = "3"});  // the edges' decimals are not the column's
  Database writer = Database::open(store(), {.access = Access::kWrite});
  writer.import_column("year", write("years", "0\n2021\n2024\n2019\n2020\n"));
  SampleOptions options{
      .fanouts = {2}, .before = writer.snapshot().parse_time("2021"), .vertex_times = "year"};
  EXPECT_TRUE(
      follow(draws(writer.snapshot(), options, false), {{{1, 3}, 1}, {{1, 4}, 1}, {{3, 4}, 1}}));
  options.latest = true;
  EXPECT_THAT(draws(writer.snapshot(), options, false, 1)[0], ElementsAre(1, 4));
}

TEST_F(DistributionTest, InputsThatBrokeOtherSystems) {
  EXPECT_THAT(
      draws(import_star({"0", "1", "0", "0"}), {.fanouts = {2}, .weighted = true}, true, 1)[0],
      ElementsAre(2));
  EXPECT_THAT(draws(import_star({"0", "0"}), {.fanouts = {2}, .replace = true, .weighted = true},
                    true, 1)[0],
              IsEmpty());
  const Snapshot one = import_text("1 0 2\n", {.time_column = "3"});
  EXPECT_THAT(
      one.sample({0},
                 {.fanouts = {3}, .replace = true, .excluded_edges = {{.source = 1, .target = 0}}})
          .neighbors,
      IsEmpty());
  const Subgraph timed = one.sample(Seeds({0, 0}, "", {1, 2}), {.fanouts = {3}});
  EXPECT_THAT(timed.expanded, ElementsAre(1));
  EXPECT_THAT(timed.seed_of, ElementsAre(0, 1, 1));
}

TEST_F(DistributionTest, AnyPairsFollowTheirWeightsAmongTheVerticesThatExistInTime) {
  import_text("0 1\n2 3\n3 4\n");
  Database database = Database::open(store(), {.access = Access::kWrite});
  database.import_column("born", write("born.txt", "1\n1\n1\n1\n9\n"));
  database.commit(WriteBatch().remove_vertex(2));
  const auto pairs_of = [&](const Links& links, const SampleOptions& options) {
    const Subgraph batch = all_batches(database.snapshot().sample_links(links, options)).at(0);
    std::vector<Outcome> pairs;
    for (std::size_t i = links.sources.size(); i < batch.link_sources.size(); ++i)
      pairs.push_back(
          {batch.vertices[batch.link_sources[i]], batch.vertices[batch.link_targets[i]]});
    return pairs;
  };
  Links links{.sources = {0},
              .targets = {1},
              .negatives = kTrials,
              .negative_kind = NegativeKind::kAnyTarget};
  EXPECT_TRUE(follow(pairs_of(links, {.fanouts = {0}}),
                     {{{0, 0}, 1}, {{0, 1}, 1}, {{0, 3}, 1}, {{0, 4}, 1}}));

  links.times = {5};
  links.negative_kind = NegativeKind::kAnyPair;
  links.source_weights = {0, 1, 5, 2, 5};
  links.target_weights = {3, 0, 0, 1, 0};
  EXPECT_TRUE(follow(pairs_of(links, {.fanouts = {0}, .vertex_times = "born"}),
                     {{{1, 0}, 3}, {{1, 3}, 1}, {{3, 0}, 6}, {{3, 3}, 2}}));
  links.negatives = 1.5;
  EXPECT_EQ(pairs_of(links, {.fanouts = {0}, .vertex_times = "born"}).size(), 2);

  const auto refuses = [&](std::string_view cause) {
    return fails(ErrorCode::kInvalidArgument, {cause},
                 [&] { pairs_of(links, {.fanouts = {0}, .vertex_times = "born"}); });
  };
  links.target_weights = {0, 0, 1, 0, 0};
  EXPECT_TRUE(refuses("all 0"));
  links.source_weights = {1, -1, 1, 1, 1};
  EXPECT_TRUE(refuses("weight -1 of the vertex 1"));
  links.source_weights = {1};
  EXPECT_TRUE(refuses("1 weights for negatives, and 5 vertices"));
  links.negative_kind = NegativeKind::kAnyTarget;
  EXPECT_TRUE(refuses("a fraction only"));
}

TEST_F(DistributionTest, NegativesAreEquallyLikelyAmongWhatIsNoEdge) {
  for (const int linked : {2, 200}) {  // with the second, few tries succeed
    std::string text = "1000 1001\n1002 1003\n";
    for (int target = 1; target <= linked; ++target)
      text.append("0 ").append(std::to_string(target)).append("\n");
    const Snapshot graph = import_text(text);
    const Links many{.sources = std::vector<Index>(kTrials / 2),
                     .targets = std::vector<Index>(kTrials / 2, linked + 1),
                     .negatives = 1};
    const Subgraph batch =
        all_batches(graph.sample_links(many, {.fanouts = {0}}, {.batch_size = kTrials})).at(0);
    std::vector<Outcome> outcomes;
    for (std::size_t pair = kTrials / 2; pair < kTrials; ++pair)
      outcomes.push_back({batch.vertices[batch.link_targets.at(pair)]});
    EXPECT_TRUE(follow(outcomes, {{{linked + 2}, 1}, {{linked + 3}, 1}, {{linked + 4}, 1}}));
  }
  const Links hopeless{.sources = {0}, .targets = {1}, .negatives = 3};
  EXPECT_EQ(all_batches(import_text("0 1\n0 2\n").sample_links(hopeless, {.fanouts = {1}}))
                .at(0)
                .link_targets.size(),
            1);
}

TEST_F(DistributionTest, WalksFollowNode2vec) {
  // After 0 and 1: 0 goes back, 2 is near, and 3 is far, by two edges. 2 and 3 lead nowhere.
  const std::vector<Index> starts(kTrials);
  for (const bool timed : {false, true}) {
    const Snapshot graph = import_text("0 2 1\n0 1 2\n1 3 1\n1 0 2\n1 2 3\n1 3 4\n",
                                       {.time_column = timed ? "3" : ""});
    for (const auto& [p, q] : {std::pair(1.0, 1.0), {0.25, 2.0}, {4.0, 0.5}}) {
      const std::vector<Index> walks = graph.walk(starts, {.steps = 2, .p = p, .q = q});
      std::vector<Outcome> outcomes;
      for (auto walk = walks.begin(); walk != walks.end(); walk += 3)
        outcomes.emplace_back(walk, walk + 3);
      EXPECT_TRUE(follow(outcomes, {{{0, 2, kNoStep}, 1 / p + 1 + 2 / q},
                                    {{0, 1, 0}, 1 / p},
                                    {{0, 1, 2}, 1},
                                    {{0, 1, 3}, 2 / q}}));
    }
  }
  // With no way back, nearly every proposal is refused.
  const std::vector<Index> walks =
      import_text("0 1\n0 2\n1 2\n1 3\n").walk(starts, {.steps = 2, .p = 1e-4, .q = 3});
  std::vector<Outcome> outcomes;
  for (auto walk = walks.begin(); walk != walks.end(); walk += 3)
    outcomes.emplace_back(walk, walk + 3);
  EXPECT_TRUE(follow(outcomes, {{{0, 2, kNoStep}, 4}, {{0, 1, 2}, 3}, {{0, 1, 3}, 1}}));
}

TEST_F(DistributionTest, WalksFollowNode2vecAtHubsInMemoryAndFromDisk) {
  // 0 and 1 are hubs. Of 1's neighbors, one in four is 0's too. Times scramble both lists.
  constexpr int kLeaves = 100'000;
  std::string text = "2 0 5\n";
  for (int leaf = 3; leaf < 3 + kLeaves; ++leaf) {
    const std::string rest =
        " " + std::to_string(leaf) + " " + std::to_string(leaf * 7919 % 1000) + "\n";
    text += "1" + rest + (leaf % 4 == 0 ? "0" + rest + "0 1 5\n" : "");
  }
  const std::vector<Index> starts(kTrials, 2);
  for (const bool timed : {false, true}) {
    const Snapshot graph = import_text(text, {.time_column = timed ? "3" : ""});
    const WalkOptions options{.steps = 3, .p = 0.25, .q = 4};
    const std::vector<Index> walks = graph.walk(starts, options);
    std::vector<Outcome> outcomes;
    for (auto walk = walks.begin(); walk != walks.end(); walk += 4) {
      if (walk[2] == 1) outcomes.push_back({walk[3] % 4 == 0 ? 1 : 0});
    }
    EXPECT_TRUE(follow(outcomes, {{{1}, 1}, {{0}, 3.0 / 4}}));
    // The larger budget has room for a copy of the first hub's list, and the smaller has not.
    for (const std::uint64_t bytes : {4 << 20, 1500 << 10}) {
      const std::vector<Index> few = reopen({.resources = {.threads = 1, .memory_bytes = bytes}})
                                         .walk(std::span(starts).first(200), options);
      EXPECT_TRUE(std::equal(few.begin(), few.end(), walks.begin()));
    }
  }
}

TEST_F(DistributionTest, AShuffleMakesEachOrderEquallyLikely) {
  const Snapshot graph = import_text("0 1\n1 2\n");
  std::vector<Outcome> outcomes;
  for (std::uint32_t epoch = 0; epoch < 600; ++epoch)
    outcomes.push_back(
        graph.sample_epoch({0, 1, 2}, {.fanouts = {0}, .epoch = epoch}, {.shuffle = true})
            .next()
            ->positions);
  Chances chances;
  for (Outcome order{0, 1, 2}; chances.emplace(order, 1).second;)
    std::ranges::next_permutation(order);
  EXPECT_TRUE(follow(outcomes, chances));
}

}  // namespace
}  // namespace edgeloam::test
