#include "tests/support/command_test.h"

namespace edgeloam::test {
namespace {

using testing::HasSubstr;

class ShardCommandTest : public CommandTest {
 protected:
  void SetUp() override {
    output("edgeloam generate - --scale 9 | edgeloam import g - && edgeloam shard g s --shards 3");
  }
};

TEST_F(ShardCommandTest, WritesShardsAndDealsThemAgain) {
  EXPECT_EQ(output("ls s | xargs"), "0 1 2\n");
  EXPECT_THAT(output("edgeloam info s/2 --json"), HasSubstr("\"shard\":2,\"shards\":3"));
  EXPECT_THAT(output("edgeloam shard s t --shards 2 --only 1 2>&1"), HasSubstr("Wrote 1 of 2"));
  output(
      "edgeloam shard s t --shards 2 --only 0; edgeloam verify t/0; edgeloam shard t u --shards 1");
  EXPECT_EQ(output("edgeloam export u/0 -"), output("edgeloam export g -"));
  expect_failure("edgeloam pagerank s/0", 2, "shard 0 of 3");
  expect_failure("edgeloam shard g s --shards 3", 1, "already holds a store");
  expect_failure("edgeloam shard g g --shards 3", 1, "is a store");
  expect_failure("edgeloam shard g v --shards 2000", 2, "--shards must be from 1 to 1024");
  expect_failure("edgeloam shard g v --shards 2 --only 2", 2, "no shard 2 of 2");
  expect_failure("rm -r s/1; edgeloam shard s v --shards 2", 1, "no store at s/1");
}

TEST_F(ShardCommandTest, TheMpiExampleGivesTheWholeStoresRanks) {
  if (shell("command -v rank_with_mpi && command -v mpiexec.mpich").status != 0)
    GTEST_SKIP() << "there is no MPICH";
  // MPICH's transport would patch the code of mmap(), and crashes on a sanitizer's.
  const std::string found = output("UCX_MEM_EVENTS=no mpiexec.mpich -n 3 rank_with_mpi s");
  const Snapshot graph = Database::open(path("g")).snapshot();
  Epoch epoch = graph.sample_epoch(graph.vertices(), {.fanouts = {10, 5}}, {.ranks = 3});
  std::ostringstream expected;
  expected << "rank 0 sampled " << epoch.next()->neighbors.size() << " edges\n";
  for (const auto [vertex, score] : graph.pagerank({.top = 3}).top)
    expected << to_string(graph.id_of(vertex)) << '\t' << score << '\n';
  EXPECT_EQ(found, expected.str());
}

}  // namespace
}  // namespace edgeloam::test
