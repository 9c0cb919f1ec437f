// Power cuts, failed writes and kills during every kind of commit, on a primary and on its
// follower.
#include <fcntl.h>

#include <set>
#include <thread>

#include "tests/crash/unreliable_disks.h"
#include "tests/reference/story.h"
#include "tests/support/forks.h"
#include "tests/support/service_test.h"

namespace edgeloam::test {
namespace {

class StoryCrashTest : public StoreTest {
 protected:
  // These alter with edits and without, import a column, tag, and restore.
  static constexpr std::int64_t kEventfulCommits = 9;

  static Database open_writer(const Path& folder) {
    return Database::open(
        folder,
        {.access = Access::kWrite, .resources = {.threads = 1}, .background_compaction = false});
  }

  // Returns its commit. Each of its tags must be whole too.
  static std::int64_t expect_whole(const Path& folder, Story& story) {
    const Database reader = Database::open(folder);
    const Snapshot graph = reader.snapshot();
    EXPECT_EQ(text_of(graph), story.at(graph.commit_number()).text());
    for (const Hold& hold : reader.info().holds) {
      if (hold.kind != HoldKind::kTag) continue;
      EXPECT_EQ(text_of(reader.snapshot_at({.tag = hold.name})),
                story.at(std::stoi(hold.name)).text());
    }
    EXPECT_THAT(verify(folder), testing::IsEmpty());
    return graph.commit_number();
  }
};

TEST_F(StoryCrashTest, APowerCutLeavesEachCommitWholeOrAbsent) {
  Story story(1);
  create_directory(path("disk"));
  Story::create(path("store"));
  std::set<std::pair<std::int64_t, DiskImage>> cuts;
  {
    std::atomic<std::int64_t> acknowledged = -1;
    VolatileDisk disk(path("disk"), [&](DiskImage image) {
      if (acknowledged >= 0) cuts.emplace(acknowledged, std::move(image));
    });
    Database::open(path("store")).backup(path("disk/store"));
    Database writer = open_writer(path("disk/store"));
    writer.backup(path("disk/copy"));
    for (acknowledged = 0; acknowledged < kEventfulCommits; disk.cut_power())
      acknowledged = story.commit_after(acknowledged, writer);
    writer.backup(path("disk/copy"), {}, {.incremental = true});
  }
  EXPECT_GT(cuts.size(), 200);
  const QuickDisk disk;
  std::size_t place = 0;
  for (const auto& [acknowledged, image] : cuts) {
    if (place++ % std::stoi(setting("EDGELOAM_STRIDE", "4")) != 0) continue;
    lay_out(image, path("after"));
    const std::int64_t commit = expect_whole(path("after/store"), story);
    ASSERT_THAT(commit, testing::AnyOf(acknowledged, story.number_after(acknowledged)));
    ASSERT_THAT(expect_whole(path("after/copy"), story), testing::AnyOf(0, acknowledged));
    Database writer = open_writer(path("after/store"));
    ASSERT_EQ(story.commit_after(commit, writer), story.number_after(commit));
    ASSERT_FALSE(HasFailure());
  }
}

TEST_F(StoryCrashTest, AFailedWriteLeavesEachCommitWholeOrAbsent) {
  Story story(1);
  int errors = 0;
  for (int changes = 0; !HasFailure(); changes += std::stoi(setting("EDGELOAM_STRIDE", "11"))) {
    SCOPED_TRACE(changes);
    {
      const QuickDisk quick;
      remove_all(store());
      Story::create(store());
    }
    const FailingDisk disk(changes, std::errc::io_error, /*lasting=*/false);
    for (std::int64_t commit = 0; commit < kEventfulCommits;) {
      try {
        Database writer = open_writer(store());
        while (commit < kEventfulCommits) commit = story.commit_after(commit, writer);
      } catch (const Error& error) {
        ++errors;
        ASSERT_EQ(error.code(), ErrorCode::kIo) << error.what();
        ASSERT_EQ(expect_whole(store(), story), commit);
      }
    }
    expect_whole(store(), story);
    if (!disk.has_failed()) break;
  }
  EXPECT_GT(errors, 10);
}

// EDGELOAM_KILLS and EDGELOAM_SEED make a long run of it.
TEST_F(StoryCrashTest, APrimaryAndItsFollowerResumeAfterKills) {
  std::uint64_t seed = std::stoull(setting("EDGELOAM_SEED", "1"));
  for (int kills = std::stoi(setting("EDGELOAM_KILLS", "24")); kills > 0 && !HasFailure();
       kills -= 24, ++seed) {
    SCOPED_TRACE("EDGELOAM_SEED=" + std::to_string(seed));
    Story story(seed);
    Story::create(next_store());
    const Path follower = store().string() + "-follower";
    const std::string address =
        Server(Database::open(store()), {.listen = "127.0.0.1:0"}).address();
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK), 0);
    const std::array<std::function<void()>, 2> roles{
        [&] {
          Database writer =
              Database::open(store(), {.access = Access::kWrite, .max_pending_edits = 150});
          const Server server(writer, {.listen = address});
          for (std::int64_t commit = writer.snapshot().commit_number(); !HasFailure();) {
            commit = story.commit_after(commit, writer);
            ASSERT_EQ(::write(ends[1], &commit, sizeof commit), sizeof commit);
            std::this_thread::sleep_for(std::chrono::milliseconds(2));
          }
        },
        [&] {
          for (;; std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
            try {
              const Database database = Database::follow(follower, address);
              pause();
            } catch (const Error& error) {
              ASSERT_EQ(error.code(), ErrorCode::kUnreachable) << error.what();
            }
          }
        }};
    std::array children{start_child(roles[0]), start_child(roles[1])};
    std::mt19937_64 random(seed);
    std::int64_t acknowledged = 0;
    for (int round = 0; round < 24 && !HasFailure(); ++round) {
      std::this_thread::sleep_for(std::chrono::microseconds(random() % 120'000));
      const std::size_t victim = random() % 2;
      EXPECT_TRUE(kill_child(children.at(victim))) << "it ended by itself";
      while (read(ends[0], &acknowledged, sizeof acknowledged) > 0) {
      }
      if (victim == 0) {
        EXPECT_GE(expect_whole(store(), story), acknowledged);
      } else if (exists(follower / "EDGELOAM")) {
        expect_whole(follower, story);
      }
      children.at(victim) = start_child(roles.at(victim));
    }
    for (const pid_t child : children) kill_child(child);
    for (const int end : ends) close(end);

    const Server server(Database::open(store()), {.listen = "127.0.0.1:0"});
    const Database database = Database::follow(follower, server.address());
    EXPECT_TRUE(eventually([&] { return database.snapshot().key() == reopen().key(); }));
    EXPECT_GT(expect_whole(follower, story), 0);
  }
}

}  // namespace
}  // namespace edgeloam::test
