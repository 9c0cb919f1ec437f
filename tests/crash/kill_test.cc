// Real processes, killed at random moments. EDGELOAM_KILLS and EDGELOAM_SEED make a long run of it.
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <random>
#include <thread>

#include "tests/reference/edit_model.h"
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

constexpr int kKilledIds = 200;

Edges first_edges(std::uint64_t seed) { return random_edges(seed, kKilledIds, 9000); }

// This program again, running one of the roles below. It reports numbers on descriptor 3.
class Child {
 public:
  Child(const std::string& role, const Path& store, std::uint64_t seed) {
    std::array<int, 2> ends{};
    EXPECT_EQ(pipe2(ends.data(), O_CLOEXEC), 0);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], 3);
    std::vector<std::string> words{"env",
                                   "EDGELOAM_STORE=" + store.string(),
                                   "EDGELOAM_SEED=" + std::to_string(seed),
                                   std::filesystem::read_symlink("/proc/self/exe"),
                                   "--gtest_brief=1",
                                   "--gtest_also_run_disabled_tests",
                                   "--gtest_filter=KillRole.DISABLED_" + role};
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    EXPECT_EQ(posix_spawnp(&pid_, "env", &actions, nullptr, arguments.data(), environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    reports_ = ends[0];
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    kill_it();
    close(reports_);
  }

  // Waits for its next number. False once it is dead.
  bool listen() { return read(reports_, &last_, sizeof last_) == sizeof last_; }

  // Returns its last number. It must have been running still.
  std::int64_t kill_it() {
    if (pid_ == 0) return last_;
    int status = 0;
    kill(pid_, SIGKILL);
    waitpid(std::exchange(pid_, 0), &status, 0);
    EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) << "a child ended by itself";
    while (listen()) {
    }
    return last_;
  }

 private:
  pid_t pid_ = 0;
  int reports_ = -1;
  std::int64_t last_ = -1;
};

void report(std::int64_t number) { ASSERT_EQ(::write(3, &number, sizeof number), sizeof number); }

TEST(KillRole, DISABLED_Writer) {
  const std::uint64_t seed = std::stoull(setting("EDGELOAM_SEED", ""));
  report(-1);
  while (!HasFailure()) {
    Database writer = Database::open(setting("EDGELOAM_STORE", ""),
                                     {.access = Access::kWrite, .max_pending_edits = 600});
    for (std::int64_t number = writer.snapshot().commit_number() + 1; !HasFailure(); ++number) {
      report(writer.commit(to_batch(random_edits(seed, number, kKilledIds))));
      if (number % 7 == 0) writer.publish();
      if (number % 23 == 0) break;
    }
  }
}

TEST(KillRole, DISABLED_Reader) {
  const std::uint64_t seed = std::stoull(setting("EDGELOAM_SEED", ""));
  const Database reader = Database::open(setting("EDGELOAM_STORE", ""));
  PlainGraph model(first_edges(seed));
  std::optional<Snapshot> held;
  for (std::int64_t number = 0;; std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
    held = reader.snapshot();
    ASSERT_GE(held->commit_number(), number);
    while (number < held->commit_number())
      apply_edits(model, random_edits(seed, ++number, kKilledIds));
    ASSERT_TRUE(same_graph(*held, model));
    report(number);
  }
}

class KillTest : public StoreTest {
 protected:
  void kill_writers(std::uint64_t seed, int kills) {
    SCOPED_TRACE("EDGELOAM_SEED=" + std::to_string(seed));
    import_edges(first_edges(seed));
    PlainGraph model(first_edges(seed));
    std::mt19937_64 random(seed);
    Child reader("Reader", store(), seed);
    ASSERT_TRUE(reader.listen());

    std::int64_t commits = 0;
    std::int64_t acknowledged = 0;
    for (int round = 0; round < kills; ++round) {
      Child writer("Writer", store(), seed);
      ASSERT_TRUE(writer.listen());
      for (auto awaited = random() % 3 * 6; awaited > 0; --awaited) ASSERT_TRUE(writer.listen());
      std::this_thread::sleep_for(std::chrono::microseconds(random() % 40'000));
      acknowledged = std::max(acknowledged, writer.kill_it());
      // Otherwise the next writer recovers the store, and may be killed while it does.
      if (random() % 2 == 0 && round + 1 < kills) continue;

      const Snapshot graph = reopen();
      ASSERT_GE(graph.commit_number(), acknowledged);
      while (commits < graph.commit_number())
        apply_edits(model, random_edits(seed, ++commits, kKilledIds));
      ASSERT_TRUE(same_graph(graph, model));
      ASSERT_THAT(verify(store()), testing::IsEmpty());
    }
    EXPECT_GT(reader.kill_it(), 0) << "the reader saw no commit";
  }
};

TEST_F(KillTest, NoAcknowledgedCommitIsLostAndReadersSeeWholeSnapshots) {
  constexpr int kKillsPerStore = 25;
  std::uint64_t seed = std::stoull(setting("EDGELOAM_SEED", "1"));
  for (int kills = std::stoi(setting("EDGELOAM_KILLS", "25")); kills > 0 && !HasFailure();
       kills -= kKillsPerStore) {
    kill_writers(seed++, kKillsPerStore);
  }
}

TEST_F(KillTest, AKilledReadersPinIsReleased) {
  import_edges(first_edges(1));
  Child reader("Reader", store(), 1);
  ASSERT_TRUE(reader.listen());
  const Database database = Database::open(store());
  EXPECT_EQ(database.info().pinned_snapshots, 1);
  reader.kill_it();
  EXPECT_EQ(database.info().pinned_snapshots, 0);
}

}  // namespace
}  // namespace edgeloam::test
