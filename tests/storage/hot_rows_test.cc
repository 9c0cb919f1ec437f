// Choosing hot rows, and scans that share their reads.
#include "storage/read/hot_rows.h"

#include <cstring>
#include <numeric>
#include <random>
#include <set>

#include "storage/read/hot_row_shelf.h"
#include "storage/read/table_scan.h"
#include "storage/store/reader.h"
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

class HotRowsTest : public StoreTest {
 protected:
  static constexpr Index kRows = 10'000;
  static constexpr Index kRoom = 500;

  HotRowsTest() : values_(kRows * 25) {
    std::iota(values_.begin(), values_.end(), 0);
    const ArrayColumn column{"x", ValueType::kInt32, std::as_bytes(std::span(values_)), {25}};
    import_arrays(next_store(), {.edges = {{}}, .vertices = {{"", kRows, {column}}}},
                  {.chunk_bytes = 4096, .partition_bytes = 128 << 10});
    graph_ = storage::Reader(store(), Runtime({}), {}).latest();
    hot_.emplace(table(), 1 << 20).grow(storage::HotRows::bytes_for(table(), kRoom));
  }

  const storage::Table& table() const { return graph_->table(0); }

  // Uses `count` rows from `first` on at random, and chooses again.
  void use(Index first, Index count, std::size_t uses) {
    std::vector<Index> rows(uses);
    for (Index& row : rows) row = first + static_cast<Index>(random_() % count);
    hot_->count_uses(rows);
    hot_->publish(hot_->choose(hot_->filled(), /*is_last=*/false).set);
  }

  std::map<Index, std::uint32_t> slots() const {
    std::map<Index, std::uint32_t> all;
    hot_->filled()->for_each(0, kRows, [&](Index row, std::uint32_t slot) { all[row] = slot; });
    return all;
  }

  std::vector<std::int32_t> values_;
  std::shared_ptr<const storage::Graph> graph_;
  std::optional<storage::HotRows> hot_;
  std::mt19937 random_{1};
};

TEST_F(HotRowsTest, FewUsesFillOnlyAPartAndEarlierRowsKeepTheirSlots) {
  use(0, kRows, 4000);
  const auto early = slots();
  EXPECT_EQ(early.size(), kRoom / 2);
  use(7000, 200, 5000);
  const auto later = slots();
  EXPECT_TRUE(std::ranges::includes(later, early));
  EXPECT_EQ(std::distance(later.lower_bound(7000), later.lower_bound(7200)), 200);
  std::set<std::uint32_t> distinct;
  for (const auto& [row, slot] : later) distinct.insert(slot);
  EXPECT_EQ(distinct.size(), later.size());
  EXPECT_LT(*distinct.rbegin(), kRoom);
}

TEST_F(HotRowsTest, TheyGoStaleWhenOtherRowsAreUsedAndNotByChance) {
  for (int round = 0; round < 4; ++round) use(0, kRows, 40 * kRoom);
  EXPECT_FALSE(hot_->is_stale());
  use(3000, 400, 40 * kRoom);
  EXPECT_TRUE(hot_->is_stale());
}

TEST_F(HotRowsTest, CallsThatBeginTogetherShareThemAndRewrittenFilesPassTheirRoomOn) {
  const Runtime runtime({.memory_bytes = 1 << 20});
  const auto shelf = std::make_shared<storage::HotRowShelf>();
  {
    const std::array claims{shelf->claim(table()), shelf->claim(table())};
    Reservation memory = runtime.memory().reserve("this test", {.least = 90'000});
    EXPECT_EQ(shelf->open(table(), claims[0], 60'000, memory, 1 << 20),
              shelf->open(table(), claims[1], 30'000, memory, 1 << 20));
  }
  EXPECT_EQ(runtime.memory().unused(), (1 << 20) - 90'000);
  Database writer = Database::open(store(), {.access = Access::kWrite});
  writer.commit(WriteBatch().set_row("x", 1, std::vector(25, 0)));
  writer.compact();
  graph_ = storage::Reader(store(), Runtime({}), {}).latest();
  EXPECT_EQ(shelf->claim(table()).bytes, 90'000);
}

TEST_F(HotRowsTest, AScanJoinsOneThatIsUnderWayAndStillSeesEachWindowOnce) {
  const storage::RowWindows windows(table(), 16 << 10);
  storage::ReadBuffers buffers(Workers(), windows.buffer_bytes);
  std::atomic<std::uint64_t> bytes_read = 0;
  const auto visit = [&](storage::TableScan& scan, std::size_t step) {
    std::size_t window = 0;
    buffers.for_each(1, bytes_read, [&](std::size_t /*task*/, storage::ReadBuffer buffer) {
      storage::TableScan::Visit pages(scan, step, buffer);
      pages.want(5);
      window = pages.window();
      EXPECT_EQ(
          std::memcmp(pages.read() + 500, &values_[(windows.first_row(window) + 5) * 25], 100), 0);
    });
    return window;
  };
  storage::TableScan early(table(), windows, /*is_shared=*/true);
  for (std::size_t step = 0; step < 20; ++step) EXPECT_EQ(visit(early, step), step);
  storage::TableScan late(table(), windows, /*is_shared=*/true);
  storage::TableScan alone(table(), windows, /*is_shared=*/false);
  EXPECT_EQ(visit(alone, 0), 0);
  for (std::size_t step = 0; step < windows.count; ++step) {
    if (step + 20 < windows.count) visit(early, step + 20);
    EXPECT_EQ(visit(late, step), (step + 20) % windows.count);
  }
}

}  // namespace
}  // namespace edgeloam::test
