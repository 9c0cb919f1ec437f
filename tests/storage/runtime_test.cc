#include "storage/runtime/runtime.h"

#include <future>
#include <latch>
#include <random>

#include "storage/runtime/crew.h"
#include "storage/runtime/machine.h"
#include "storage/runtime/prefetcher.h"
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

class MachineTest : public StoreTest {
 protected:
  MachineTest() { put("proc/meminfo", "MemTotal: 999 kB\nMemAvailable:   1000 kB\n"); }

  void put(const std::string& file, const std::string& text) {
    std::filesystem::create_directories(path("root/" + file).parent_path());
    write("root/" + file, text);
  }
  MachineShare share(unsigned cores = 16, unsigned job_cores = 16, unsigned ranks = 1) {
    return machine_share(path("root"), cores, job_cores, ranks);
  }
};

TEST_F(MachineTest, WithNoCgroupItIsTheCoresAndWhatIsAvailable) {
  EXPECT_THAT(share(), FieldsAre(16, 819'200));
}

TEST_F(MachineTest, TheTightestOfAVersion2GroupAndItsParentsCounts) {
  put("proc/self/cgroup", "0::/slurm/job/step\n");
  put("proc/self/mountinfo",
      "22 1 8:1 / / rw - ext4 /dev/a rw\n30 22 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 "
      "rw\n");
  put("sys/fs/cgroup/slurm/job/step/memory.max", "max\n");
  put("sys/fs/cgroup/slurm/job/step/cpu.max", "max 100000\n");
  put("sys/fs/cgroup/slurm/other/memory.max", "5\n");
  EXPECT_THAT(share(), FieldsAre(16, 819'200));
  put("sys/fs/cgroup/slurm/job/memory.max", "500000\n");
  put("sys/fs/cgroup/slurm/cpu.max", "250000 100000\n");
  EXPECT_THAT(share(), FieldsAre(3, 400'000));
  put("sys/fs/cgroup/slurm/job/step/memory.high", "100000\n");
  EXPECT_THAT(share(2), FieldsAre(2, 80'000));
}

TEST_F(MachineTest, Version1CountsOnAHostAndInAContainer) {
  put("proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/a\n3:memory:/docker/a\n0::/\n");
  const auto mount = [&](const std::string& top) {
    put("proc/self/mountinfo", "31 22 0:27 " + top +
                                   " /cg/cpu rw - cgroup cgroup rw,cpu,cpuacct\n32 22 0:28 " + top +
                                   " /cg/memory rw - cgroup cgroup rw,memory\n");
  };
  mount("/");
  put("cg/memory/memory.limit_in_bytes", "9223372036854771712\n");
  put("cg/memory/docker/memory.limit_in_bytes", "200000\n");
  put("cg/cpu/cpu.cfs_quota_us", "-1\n");
  put("cg/cpu/cpu.cfs_period_us", "100000\n");
  put("cg/cpu/docker/a/cpu.cfs_quota_us", "200000\n");
  put("cg/cpu/docker/a/cpu.cfs_period_us", "50000\n");
  EXPECT_THAT(share(), FieldsAre(4, 160'000));
  mount("/docker/a");
  EXPECT_THAT(share(), FieldsAre(16, 819'200));
  put("cg/memory/memory.limit_in_bytes", "50000\n");
  put("cg/cpu/cpu.cfs_quota_us", "1000\n");
  EXPECT_THAT(share(), FieldsAre(1, 40'000));
}

TEST_F(MachineTest, RanksDivideItUnlessEachHasItsOwnCores) {
  EXPECT_THAT(share(16, 16, 4), FieldsAre(4, 204'800));
  EXPECT_THAT(share(4, 16, 4), FieldsAre(4, 204'800));
  EXPECT_THAT(share(2, 2, 8), FieldsAre(1, 102'400));
}

TEST(RuntimeTest, DefaultsAndIdsAreSharedAndOtherSizesAreNot) {
  const Runtime usual({});
  EXPECT_EQ(&Runtime({.threads = 3}).memory(), &usual.memory());
  EXPECT_EQ(&Runtime({.memory_bytes = 9}).scheduler(), &usual.scheduler());
  EXPECT_NE(&Runtime({.memory_bytes = 9}).memory(), &Runtime({.memory_bytes = 9}).memory());
  const Runtime named({.threads = 2, .memory_bytes = 9, .runtime_id = 7});
  EXPECT_EQ(&Runtime(named.resources()).memory(), &named.memory());
  EXPECT_EQ(&Runtime(named.resources()).scheduler(), &named.scheduler());
}

TEST(SchedulerTest, EachTaskRunsOnceAndTheFirstErrorEndsTheRest) {
  Scheduler scheduler(3);
  const Workers workers{&scheduler, 3};
  std::vector<int> runs(1000);
  workers.for_each(10, [&](std::size_t outer, unsigned /*worker*/) {
    workers.for_each(100,
                     [&](std::size_t inner, unsigned /*worker*/) { ++runs[outer * 100 + inner]; });
  });
  EXPECT_THAT(runs, testing::Each(1));
  EXPECT_TRUE(fails(ErrorCode::kIo, {"second"}, [&] {
    workers.for_each(2, [](std::size_t task, unsigned /*worker*/) {
      if (task == 1) throw Error(ErrorCode::kIo, "the second");
      while (true) check_cancelled();
    });
  }));
}

TEST(SchedulerTest, ForegroundTasksGoFirstAndAWaitingTaskLendsItsSlot) {
  Scheduler scheduler(1);
  std::vector<int> order;
  std::latch started(1), queued(1), done(2), ended(1);
  TaskGroup background(scheduler);
  TaskGroup foreground(scheduler, CallContext::current());
  background.run([&] {
    started.count_down();
    queued.wait();
    const Blocking waiting;
    done.wait();
    ended.count_down();
  });
  started.wait();
  background.run([&] { order.push_back(2), done.count_down(); });
  foreground.run([&] { order.push_back(1), done.count_down(); });
  queued.count_down();
  ended.wait();
  EXPECT_THAT(order, ElementsAre(1, 2));
}

TEST(SchedulerTest, PrefetchersShareTheSlotsAndDeliverInOrderUpToAnError) {
  Scheduler scheduler(2);
  std::atomic<int> running = 0;
  const auto make = [&](std::size_t number, std::size_t& item) {
    EXPECT_LE(++running, 2);
    std::this_thread::yield();
    --running;
    if (number == 300) throw Error(ErrorCode::kIo, "the last");
    item = number * number;
  };
  Prefetcher<std::size_t> first(scheduler, 5, 999, 4, 8, make);
  Prefetcher<std::size_t> second(scheduler, 5, 999, 2, 3, make);
  std::size_t item = 0;
  for (std::size_t number = 5; number < 300; ++number) {
    for (auto* one : {&first, &second}) {
      one->next(item);
      ASSERT_EQ(item, number * number);
    }
  }
  EXPECT_TRUE(fails(ErrorCode::kIo, {"the last"}, [&] { first.next(item); }));
}

struct Releases {
  void release(unsigned part) { parts.push_back(part); }
  std::vector<unsigned> parts;
};

TEST(MemoryPoolTest, CachesCountOnceAndTheOldestIdleOneGoesFirst) {
  MemoryPool pool(1600);
  const auto owner = std::make_shared<Releases>();
  const auto use = [&](unsigned part) {
    return pool.reserve("it", {.caches = {{owner, 500, part}}});
  };
  const std::array pinned{use(1), use(1), use(1), use(1)};
  use(2), use(3), use(2);
  EXPECT_THAT(owner->parts, ElementsAre());
  use(4);
  EXPECT_THAT(owner->parts, ElementsAre(3));
  EXPECT_EQ(pool.reserve("it", {.wish = 9999}).bytes(), 1000);
  EXPECT_THAT(owner->parts, ElementsAre(3, 2, 4));
}

TEST(MemoryPoolTest, ItGrantsTheFirstPlanThatFitsAndRefusesWhatNeverCould) {
  MemoryPool pool(1600);
  const std::array plans{Demand{.least = 1200}, Demand{.least = 100, .wish = 300}};
  EXPECT_EQ(pool.reserve("it", plans).plan(), 0);
  Charge pending(pool, 800);
  EXPECT_EQ(pool.reserve("it", plans).bytes(), 300);
  EXPECT_TRUE(fails(ErrorCode::kOutOfMemory, {"it needs at least 2 KiB", "pending edits take 800"},
                    [&] { pool.reserve("it", plans[0]); }));
  pending.set(0);
  EXPECT_EQ(pool.reserve("it", plans).plan(), 0);
}

TEST(MemoryPoolTest, ARestingEpochYieldsToAFairShareButNotToAPointQuery) {
  MemoryPool pool(1600);
  const std::array greedy{Demand{.least = 100, .wish = 9999}};
  int stops = 0;
  Reservation first = pool.reserve("it", greedy, {.elastic = true});
  EXPECT_EQ(first.bytes(), 1500);
  first.park([&] { ++stops; });
  EXPECT_EQ(pool.reserve("it", {.least = 50, .wish = 200}).bytes(), 100);
  EXPECT_EQ(stops, 0);
  Reservation second = pool.reserve("it", greedy, {.elastic = true});
  second.park([&] { ++stops; });
  EXPECT_FALSE(first.resume());
  EXPECT_EQ(pool.reserve("it", greedy, {.elastic = true}).bytes(), 750);
  EXPECT_EQ(second.bytes(), 750);
  EXPECT_TRUE(second.resume());
  EXPECT_EQ(stops, 1);
}

TEST(MemoryPoolTest, AWaitEndsWithTheOtherCallOrWithItsToken) {
  MemoryPool pool(1600);
  Reservation held = pool.reserve("it", {.least = 1000});
  std::stop_source stop;
  std::latch waiting(2);
  const auto waiter = [&](const std::stop_token& token) {
    const CancelScope scope(token, [&, once = true]() mutable {
      if (std::exchange(once, false)) waiting.count_down();
    });
    return pool.reserve("it", {.least = 1000}).bytes();
  };
  auto patient = std::async(std::launch::async, waiter, std::stop_token());
  auto impatient = std::async(std::launch::async, waiter, stop.get_token());
  waiting.wait();
  stop.request_stop();
  EXPECT_TRUE(fails(ErrorCode::kCancelled, {}, [&] { impatient.get(); }));
  held = {};
  EXPECT_EQ(patient.get(), 1000);
}

TEST(MemoryPoolTest, AWaiterThatEpochsCannotHelpLeavesThemAlone) {
  MemoryPool pool(1600);
  Reservation running = pool.reserve("it", {.least = 1000});
  const std::array small{Demand{.least = 100}};
  Reservation epoch = pool.reserve("it", small, {.elastic = true});
  epoch.park([] {});
  std::latch waiting(1);
  auto waiter = std::async(std::launch::async, [&] {
    const CancelScope scope({}, [&, once = true]() mutable {
      if (std::exchange(once, false)) waiting.count_down();
    });
    return pool.reserve("it", {.least = 1000}).bytes();
  });
  waiting.wait();
  EXPECT_TRUE(epoch.resume());
  std::jthread([&] {
    EXPECT_EQ(pool.reserve("it", small, {.elastic = true}).bytes(), 100);
  }).join();
  running = {};
  EXPECT_EQ(waiter.get(), 1000);
}

TEST(SchedulerTest, RoundsLeaveTheirSlotsToOtherWork) {
  Scheduler scheduler(1);
  std::atomic<bool> ran = false;
  std::atomic<bool> helped = false;
  TaskGroup other(scheduler);
  const auto caller = std::this_thread::get_id();
  for (Crew crew({&scheduler, 2}); !ran;) {
    crew.for_each(2, [&](std::size_t /*task*/, unsigned /*worker*/) {
      if (std::this_thread::get_id() != caller && !helped.exchange(true))
        other.run([&] { ran = true; });
    });
  }
  EXPECT_TRUE(helped);
}

TEST(SchedulerTest, ACrewRunsEachTaskOnceAndGoesOnAfterAnError) {
  Scheduler scheduler(4);
  for (int crew = 0; crew < 500; ++crew) Crew({&scheduler, 4}).for_each(4, [](auto, auto) {});
  Crew crew({&scheduler, 4});
  std::vector<int> runs(40);
  for (int round = 1; round <= 300; ++round) {
    crew.for_each(runs.size(), [&](std::size_t task, unsigned /*worker*/) { ++runs[task]; });
    ASSERT_THAT(runs, testing::Each(round));
    if (round % 50 != 0) continue;
    EXPECT_TRUE(fails(ErrorCode::kIo, {"mine"}, [&] {
      crew.for_each(9, [](std::size_t, unsigned) { throw Error(ErrorCode::kIo, "mine"); });
    }));
  }
}

TEST(MemoryPoolTest, ThreadsThatEachHoldSomeAndNeedMoreAllFinish) {
  MemoryPool pool(1600);
  std::latch holding(2);
  const auto work = [&] {
    Reservation some = pool.reserve("it", {.least = 700});
    holding.arrive_and_wait();
    some.grow("it", 1200);
    return some.bytes();
  };
  auto other = std::async(std::launch::async, work);
  EXPECT_EQ(work() + other.get(), 2400);
}

TEST(MemoryPoolTest, ThreadsThatShareItNeverHoldMoreThanItsLimit) {
  constexpr std::uint64_t kLimit = 1600;
  MemoryPool pool(kLimit);
  std::atomic<std::uint64_t> working = 0;
  std::vector<std::jthread> threads;
  for (unsigned seed = 0; seed < 4; ++seed) {
    threads.emplace_back([&, seed] {
      std::mt19937 random(seed);
      Reservation memory;
      for (int step = 0; step < 500; ++step) {
        const std::array plans{Demand{.least = random() % kLimit, .wish = random() % 3000}};
        if (!memory.resume()) memory = pool.reserve("it", plans, {.elastic = seed % 2 == 0});
        memory.try_grow(random() % 800);
        EXPECT_LE(working += memory.bytes(), kLimit);
        std::this_thread::yield();
        working -= memory.bytes();
        seed % 2 == 0 ? memory.park([] {}) : (void)(memory = {});
      }
    });
  }
}

}  // namespace
}  // namespace edgeloam::test
