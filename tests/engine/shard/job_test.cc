// What a job refuses, and how it ends. Each fault is an error on every rank.
#include "tests/support/job.h"
#include "storage/base/shard.h"
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

using testing::Each;
using testing::HasSubstr;

TEST(ShardTest, EachNumberHasOneOwnerAndOnePlace) {
  for (const std::uint32_t count : {1U, 2U, 3U, 5U, 64U, 1024U}) {
    for (const std::uint64_t first : {std::uint64_t{0}, (std::uint64_t{1} << 32) - 2000}) {
      for (std::uint64_t number = first; number < first + 4000; ++number) {
        const storage::Shard owner{storage::Shard{0, count}.owner_of(number), count};
        ASSERT_EQ(owner.number_at(owner.place_of(number)), number);
        ASSERT_EQ(owner.count_below(number), owner.place_of(number));
        ASSERT_EQ(owner.count_below(number + 1), owner.place_of(number) + 1);
      }
    }
  }
}

// Shards on disk depend on these.
TEST(ShardTest, OwnersNeverChangeAndFollowNoPatternOfTheNumbers) {
  const storage::Shard four{0, 4};
  std::string owners;
  for (std::uint64_t number = 0; number < 24; ++number)
    owners += std::to_string(four.owner_of(number));
  EXPECT_EQ(owners, "012301233012301212301230");
  for (const std::uint64_t stride : {4, 16, 1000, 1 << 16}) {
    std::vector<std::int64_t> counts(4);
    for (std::uint64_t i = 0; i < 20'000; ++i) ++counts[four.owner_of(i * stride)];
    EXPECT_LT(chi_square_z(counts), 4) << stride;
  }
}

class JobTest : public StoreTest {
 protected:
  JobTest() {
    import_edges(random_edges(1, 300, 3000));
    write_shards(store(), shards_, {.shards = 3});
  }

  std::vector<std::string> errors_of_opening(int ranks) const {
    const Job job(ranks);
    return job.errors_of([&](int rank) { job[rank].open(shards_); });
  }

  const Path shards_ = path("shards");
};

TEST_F(JobTest, AWrongNumberOfRanksOrAWrongShardIsAnErrorOnAll) {
  EXPECT_THAT(errors_of_opening(2), Each(HasSubstr("is one of 3 shards, and not of 2")));
  EXPECT_THAT(errors_of_opening(4), Each(HasSubstr("shard 3 of 4 is missing")));
  rename(shards_ / "1", path("aside"));
  EXPECT_THAT(errors_of_opening(3), Each(HasSubstr("shard 1 of 3 is missing")));
  copy_tree(shards_ / "2", shards_ / "1");
  EXPECT_THAT(errors_of_opening(3), Each(HasSubstr("holds shard 2, and not 1")));
  remove_all(shards_ / "1");
  import_edges(random_edges(2, 300, 3000));
  write_shards(store(), shards_, {.shards = 3, .only = {1}});
  EXPECT_THAT(errors_of_opening(3), Each(HasSubstr("shards of different graphs")));
  EXPECT_TRUE(fails(ErrorCode::kConflict, {"different graphs"},
                    [&] { write_shards(shards_, path("again"), {.shards = 2}); }));
}

TEST_F(JobTest, OneShardAloneGivesNoPartialAnswer) {
  Database one = Database::open(shards_ / "1", {.access = Access::kWrite});
  EXPECT_EQ(one.info().shard, 1);
  EXPECT_EQ(one.info().shards, 3);
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"shard 1 of 3"}, [&] { one.snapshot(); }));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"commit together"},
                    [&] { one.commit(WriteBatch().add_edge(1, 2)); }));
  EXPECT_TRUE(fails(ErrorCode::kNotFound, {"it holds shards"}, [&] { Database::open(shards_); }));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"is one shard"},
                    [&] { write_shards(shards_ / "1", path("again"), {.shards = 2}); }));
  const Job job(3);
  const Snapshot graph = job.open(shards_)[0].snapshot();
  EXPECT_TRUE(fails(ErrorCode::kUnsupported, {"whole store"}, [&] { graph.has_edge(0, 1); }));
  EXPECT_TRUE(fails(ErrorCode::kUnsupported, {"whole store"}, [&] { graph.walk({{0}}); }));
  EXPECT_TRUE(fails(ErrorCode::kUnsupported, {"whole store"}, [&] { components(graph); }));
}

TEST_F(JobTest, DamageOnOneShardReachesTheAskerAndIsMendedOnlyFromABackup) {
  Database::open(shards_ / "1").backup(path("copy"));
  for (const Path& file : files_under(shards_ / "1/segments")) {
    if (file != files_under(shards_ / "1/segments")[0]) flip_bit(file, 0);  // all but the ids
  }
  const auto sample = [&] {
    const Job job(3);
    const Snapshot graph = job.open(shards_)[0].snapshot();
    graph.sample(graph.vertices(), {.fanouts = {-1}});
  };
  EXPECT_TRUE(fails(ErrorCode::kCorruption, {"on rank 1"}, sample));
  EXPECT_TRUE(fails(ErrorCode::kCorruption, {"from a backup"},
                    [&] { repair(shards_ / "1", {.accept_loss = true}); }));
  EXPECT_THAT(repair(shards_ / "1", {.backup = path("copy")}).lost, testing::IsEmpty());
  sample();
}

TEST_F(JobTest, ALostLinkFailsAnEpochOnEveryRank) {
  Job job(3);
  const std::vector<Database> stores = job.open(shards_);
  EXPECT_THAT(job.errors_of([&](int rank) {
    const Snapshot graph = stores[rank].snapshot();
    for (int batches = 0;;) {
      Epoch epoch = graph.sample_epoch(graph.vertices(), {.fanouts = {3, 3}}, {.batch_size = 4});
      while (epoch.next() != nullptr) {
        if (++batches == 10 && rank == 0) job.cut();
      }
    }
  }),
              Each(HasSubstr("has lost the other ranks: the link is cut")));
}

TEST_F(JobTest, ARankThatLeavesStillAnswersButJoinsNoCall) {
  const Job job(3);
  const Snapshot whole = reopen();
  const std::vector<Database> stores = job.open(shards_);
  job.together([&](int rank) {
    if (rank == 0) {
      const Snapshot graph = stores[0].snapshot();
      EXPECT_TRUE(fails(ErrorCode::kUnreachable, {"has ended"}, [&] { graph.pagerank(); }));
      EXPECT_TRUE(graph.sample({1, 2, 3}, {.fanouts = {4, 4}}) ==
                  whole.sample({1, 2, 3}, {.fanouts = {4, 4}}));
    }
    job[rank].leave();
  });
}

TEST_F(JobTest, ACallThatOneRankNeverJoinsEndsTheJob) {
  const Job job(3, /*timeout_seconds=*/1);
  const std::vector<Database> stores = job.open(shards_);
  EXPECT_TRUE(fails(ErrorCode::kUnreachable,
                    {"must run PageRank together", "waited 1 s for rank 1"},
                    [&] { stores[0].snapshot().pagerank(); }));
  EXPECT_TRUE(fails(ErrorCode::kUnreachable, {"waited 1 s"}, [&] { stores[2].snapshot(); }));
}

TEST_F(JobTest, ACallThatOneRankCancelsEndsOnAllAndTheNextWorks) {
  const Job job(3);
  const std::vector<Database> stores = job.open(shards_);
  EXPECT_THAT(job.errors_of([&](int rank) {
    stores[rank].snapshot().pagerank({.iterations = 50, .on_progress = [&](const Progress& done) {
                                        if (rank == 2 && done.done == 3)
                                          throw std::logic_error("enough");
                                      }});
  }),
              Each(HasSubstr("enough")));
  const std::vector<double> expected = reopen().pagerank({.device = DeviceKind::kCpu}).scores;
  job.together([&](int rank) { EXPECT_EQ(stores[rank].snapshot().pagerank().scores, expected); });
}

}  // namespace
}  // namespace edgeloam::test
