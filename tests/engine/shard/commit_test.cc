// All ranks commit together, and come back at one commit whatever fails.
#include <thread>

#include "tests/crash/unreliable_disks.h"
#include "tests/reference/story.h"
#include "tests/support/job.h"
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

using testing::Each;
using testing::HasSubstr;

const OpenOptions kShardWriter{.access = Access::kWrite, .resources = {.threads = 1}};

class ShardCommitTest : public StoreTest {
 protected:
  void begin(int ranks, std::uint64_t seed) {
    Story::create(path("whole"));
    write_shards(path("whole"), path("shards"), {.shards = ranks});
    stories_.clear();
    for (int rank = 0; rank < ranks; ++rank) stories_.emplace_back(seed, true, /*returns=*/false);
  }

  std::vector<std::string> commit_after(std::int64_t commit, const Job& job,
                                        std::vector<Database>& writers) {
    return job.errors_of([&](int rank) { stories_[rank].commit_after(commit, writers[rank]); });
  }

  std::int64_t commit_up_to(std::int64_t last, const Job& job, std::vector<Database>& writers) {
    std::int64_t commit = writers[0].snapshot().commit_number();
    for (; commit < last && !HasFailure(); commit = stories_[0].number_after(commit))
      EXPECT_THAT(commit_after(commit, job, writers), Each("")) << commit;
    return commit;
  }

  // In one piece, which is far quicker to read through.
  void expect_at(std::int64_t commit) {
    write_shards(path("shards"), next_store(), {.shards = 1});
    const Snapshot graph = Database::open(store() / "0").snapshot();
    ASSERT_EQ(graph.commit_number(), commit);
    ASSERT_EQ(text_of(graph), stories_[0].at(commit).text());
  }

  std::deque<Story> stories_;
};

TEST_F(ShardCommitTest, EveryKindOfCommitEqualsTheModel) {
  const QuickDisk disk;
  for (const int ranks : {1, 2, 3, 5}) {
    SCOPED_TRACE(ranks);
    begin(ranks, ranks + std::stoi(setting("EDGELOAM_SEED", "0")));
    const Job job(ranks);
    std::vector<Database> writers = job.open(path("shards"), kShardWriter);
    std::int64_t commit = 0;
    for (int round = 1; round <= 3; ++round) {
      ASSERT_NO_FATAL_FAILURE(expect_at(commit = commit_up_to(12 * round, job, writers)));
      writers[round % ranks].compact();  // shards compact when each sees fit
    }
    EXPECT_EQ(text_of(writers.back().snapshot()), stories_[0].at(commit).text());
    writers.clear();
    EXPECT_THAT(verify(path("shards/0")), testing::IsEmpty());
    for (const char* name : {"whole", "shards"}) remove_all(path(name));
  }
}

TEST_F(ShardCommitTest, AFullDiskOnOneRankLeavesAllAtOneCommit) {
  begin(3, 7);
  const Job job(3);
  std::vector<Database> writers = job.open(path("shards"), kShardWriter);
  int refused = 0;
  for (std::int64_t commit = 0; commit < 7;) {
    for (int changes = 0;; changes += 1 + changes / 4) {
      FailingDisk disk(changes, std::errc::no_space_on_device, /*lasting=*/changes % 2 == 0);
      disk.spare({path("shards/0"), path("shards/2"), path("store")});
      const std::vector<std::string> errors = commit_after(commit, job, writers);
      disk.heal();
      disk.fail_after(INT32_MAX);
      if (errors[0].empty()) {
        ASSERT_THAT(errors, Each(""));
        break;
      }
      ++refused;
      ASSERT_THAT(errors, Each(HasSubstr("No space")));
      ASSERT_EQ(writers[2].snapshot().commit_number(), commit);
    }
    ASSERT_NO_FATAL_FAILURE(expect_at(commit = stories_[0].number_after(commit)));
  }
  EXPECT_GT(refused, 20);
}

// Cuts the job's links at one change of rank 1's files, and then changes those no more.
class DyingDisk : public FailingDisk {
 public:
  DyingDisk(int changes, Job& job)
      : FailingDisk(changes, std::errc::io_error, /*lasting=*/true), job_(job) {}

  void sync(const storage::File& file) override {
    dying([&] { FailingDisk::sync(file); });
  }
  void sync_folder(const storage::Location& folder) override {
    dying([&] { FailingDisk::sync_folder(folder); });
  }
  void write(const storage::File& file, std::uint64_t offset,
             std::span<const std::byte> bytes) override {
    dying([&] { FailingDisk::write(file, offset, bytes); });
  }

 private:
  void dying(const std::function<void()>& change) {
    try {
      change();
    } catch (const Error&) {
      std::this_thread::sleep_for(std::chrono::milliseconds(30));  // the others get ahead
      job_.cut();
      throw;
    }
  }

  Job& job_;
};

TEST_F(ShardCommitTest, AfterARankIsLostInACommitAllComeBackAtOne) {
  begin(3, 11);
  int found_apart = 0;
  std::int64_t commit = 0;
  for (int changes = 0; commit < 7; changes += 1 + changes / 2) {
    const std::int64_t next = stories_[0].number_after(commit);
    std::vector<std::string> errors;
    {
      Job job(3);
      std::vector<Database> writers = job.open(path("shards"), kShardWriter);
      ASSERT_EQ(writers[0].snapshot().commit_number(), commit);
      DyingDisk disk(changes, job);
      disk.spare({path("shards/0"), path("shards/2")});
      errors = commit_after(commit, job, writers);
      if (changes % 2 == 1) writers[0].compact();  // which must not lose the state before
      writers.clear();
    }
    const auto own_commit = [&](const char* name) {
      return Database::open(path(name)).info().commit;
    };
    found_apart += own_commit("shards/0") != own_commit("shards/1") ? 1 : 0;
    if (own_commit("shards/0") != own_commit("shards/1")) {
      EXPECT_TRUE(fails(ErrorCode::kBusy, {"middle of a commit"},
                        [&] { Database::open(path("shards/0")).backup(path("copy")); }));
    }
    const Job job(3);
    const std::int64_t found = job.open(path("shards"))[1].snapshot().commit_number();
    if (std::ranges::count(errors, "") != 0) {
      ASSERT_EQ(found, next) << "it was acknowledged";
    }
    ASSERT_THAT(found, testing::AnyOf(commit, next));
    ASSERT_NO_FATAL_FAILURE(expect_at(found));
    if (std::exchange(commit, found) != found) changes = 0;
  }
  EXPECT_GT(found_apart, 5);
}

TEST_F(ShardCommitTest, AnOldCopyOfAShardIsRefusedAndTakesNoCommitBack) {
  begin(2, 3);
  const Job job(2);
  {
    std::vector<Database> writers = job.open(path("shards"), kShardWriter);
    const std::int64_t commit = commit_up_to(8, job, writers);
    writers[1].backup(path("old"));
    commit_up_to(commit + 1, job, writers);
  }
  rename(path("shards/1"), path("new"));
  rename(path("old"), path("shards/1"));
  EXPECT_THAT(job.errors_of([&](int rank) { job[rank].open(path("shards"), kShardWriter); }),
              Each(HasSubstr("an old copy")));
  remove_all(path("shards/1"));
  rename(path("new"), path("shards/1"));
  expect_at(Database::open(path("shards/1")).info().commit);
}

TEST_F(ShardCommitTest, RanksThatCommitOtherThingsChangeNothing) {
  write_shards((import_text("1 2\n2 3\n3 4\n"), store()), path("shards"), {.shards = 2});
  const Job job(2);
  std::vector<Database> writers = job.open(path("shards"), kShardWriter);
  EXPECT_THAT(
      job.errors_of([&](int rank) { writers[rank].commit(WriteBatch().add_edge(1, rank)); }),
      Each(HasSubstr("differ in what they commit")));
  const std::array files{write("a", "5 6\n"), write("b", "5 7\n")};
  EXPECT_THAT(job.errors_of([&](int rank) { writers[rank].append_files({{files.at(rank)}}); }),
              Each(HasSubstr("differ in what they append")));
  EXPECT_THAT(job.errors_of([&](int rank) {
    const std::array<float, 4> rows{1, 2, 3, static_cast<float>(rank)};
    writers[rank].import_column({.name = "x", .bytes = std::as_bytes(std::span(rows))});
  }),
              Each(HasSubstr("differ in the rows that they import")));
  EXPECT_THAT(job.errors_of([&](int rank) {
    rank == 0 ? (void)writers[0].snapshot().pagerank() : (void)writers[1].commit(WriteBatch());
  }),
              Each(HasSubstr("came to run PageRank")));
  EXPECT_EQ(writers[0].snapshot().commit_number(), 0);
  job.together([&](int rank) { writers[rank].commit(WriteBatch().add_edge(4, 1)); });
  EXPECT_EQ(writers[1].snapshot().edge_count(), 4);
}

TEST_F(ShardCommitTest, ARequestThatChangedNothingOnOnlySomeShardsCanBeSentAgain) {
  begin(3, 5);
  const WriteBatch expiry = WriteBatch().remove_edges_older_than(-5, "pays");
  int refused = 0;
  for (int changes = 0; changes < 12; ++changes) {
    const Job job(3);
    std::vector<Database> writers = job.open(path("shards"), kShardWriter);
    const auto send = [&](int rank) {
      writers[rank].commit(expiry, {.request_id = std::to_string(changes)});
    };
    FailingDisk disk(changes, std::errc::no_space_on_device, /*lasting=*/false);
    disk.spare({path("shards/0"), path("shards/2")});
    refused += job.errors_of(send)[0].empty() ? 0 : 1;
    disk.fail_after(INT32_MAX);
    job.together(send);
  }
  EXPECT_GT(refused, 3);
}

TEST_F(ShardCommitTest, AnImportedColumnKeepsNoRowOfARemovedEdge) {
  import_text("1 2\n2 3\n3 4\n4 5\n5 6\n6 1\n", {.edge_ids = true});
  write_shards(store(), path("shards"), {.shards = 3});
  const Job job(3);
  std::vector<Database> writers = job.open(path("shards"), kShardWriter);
  const std::array<float, 6> rows{1, 2, 3, 4, 5, 6};
  job.together([&](int rank) {
    writers[rank].commit(WriteBatch().remove_vertex(3));
    writers[rank].import_column({.name = "x", .bytes = std::as_bytes(std::span(rows))},
                                {.of_edges = true});
  });
  EXPECT_THAT(writers[1].snapshot().nulls("x", std::vector<Index>{0, 1, 2, 3, 4, 5}),
              testing::ElementsAre(false, true, true, false, false, false));
}

TEST_F(ShardCommitTest, ASnapshotOutlastsCommitsAndAReaderSeesThem) {
  write_shards((import_text("1 2\n2 3\n3 1\n"), store()), path("shards"), {.shards = 3});
  const Job training(3);
  const Job updating(3);
  std::vector<Database> readers = training.open(path("shards"));
  const Snapshot before = readers[2].snapshot();
  std::vector<Database> writers = updating.open(path("shards"), kShardWriter);
  updating.together([&](int rank) {
    writers[rank].commit(WriteBatch().remove_vertex(2));
    writers[rank].compact();
  });
  EXPECT_EQ(readers[0].snapshot().edge_count(), 1);
  readers.clear();
  EXPECT_THAT(before.degrees(before.vertices()), testing::ElementsAre(1, 1, 1));
}

}  // namespace
}  // namespace edgeloam::test
