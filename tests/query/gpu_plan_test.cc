// The GPU path's cache policy, sharding, layout and choice, which need no GPU.
#include <numeric>
#include <random>

#include "query/gather/row_choice.h"
#include "query/gpu/plan/choice.h"
#include "query/gpu/plan/pinning_cache.h"
#include "query/gpu/plan/sharding.h"
#include "query/gpu/plan/tile_layout.h"
#include "storage/store/reader.h"
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

using query::PinningCache;
using testing::ElementsAre;

TEST(RowChoiceTest, TakesTheMostUsedRowsAndNumbersThemInOrder) {
  std::mt19937 random(1);
  std::vector<std::uint8_t> uses(300);
  for (std::uint8_t& count : uses) count = random() % 3 == 0 ? random() % 256 : random() % 2;
  std::vector<std::size_t> by_use(uses.size());
  std::iota(by_use.begin(), by_use.end(), 0);
  std::ranges::stable_sort(by_use, std::greater(), [&](std::size_t row) { return uses[row]; });
  for (const std::uint32_t capacity : {0, 1, 64, 150, 299, 300, 1000}) {
    const query::RowChoice choice(uses, capacity);
    ASSERT_EQ(choice.size(), std::min(capacity, 300U));
    for (std::size_t rank = 0; rank < by_use.size(); ++rank)
      ASSERT_EQ(choice.contains(by_use[rank]), rank < capacity);
    for (std::uint32_t row = 0, slot = 0; row < 400; ++row) {
      ASSERT_TRUE(!choice.contains(row) || choice.slot(row) == slot++);
    }
  }
}

class PinningCacheTest : public testing::Test {
 protected:
  PinningCacheTest() { cache_.begin_call(100); }

  // Null where there is no room.
  std::shared_ptr<int> add(const PinningCache::Key& key, std::uint64_t bytes) {
    if (!cache_.make_room(bytes)) return nullptr;
    auto value = std::make_shared<int>();
    cache_.insert(key, value, bytes, origin_);
    return value;
  }
  bool has(const PinningCache::Key& key) { return cache_.find<int>(key) != nullptr; }

  PinningCache cache_;
  std::shared_ptr<int> origin_ = std::make_shared<int>();
};

TEST_F(PinningCacheTest, TheLeastRecentlyUsedGoesFirst) {
  for (const std::uint64_t key : {1, 2, 3}) add({key}, 30);
  EXPECT_TRUE(has({1}));
  add({4}, 40);
  EXPECT_THAT((std::array{has({1}), has({2}), has({3}), has({4})}),
              ElementsAre(true, false, true, true));
  EXPECT_THAT((std::array{cache_.bytes(), cache_.hits(), cache_.insertions(), cache_.evictions()}),
              ElementsAre(100, 4, 4, 1));
}

TEST_F(PinningCacheTest, WhatIsPinnedStaysAndNothingIsEvictedInVain) {
  auto pin = add({1}, 60);
  add({2}, 30);
  EXPECT_EQ(cache_.room(), 40);
  EXPECT_EQ(add({3}, 41), nullptr);
  EXPECT_TRUE(has({2}));
  cache_.evict_all();
  EXPECT_EQ(cache_.bytes(), 60);
  pin.reset();
  EXPECT_NE(add({3}, 41), nullptr);
  EXPECT_FALSE(has({1}));
  EXPECT_EQ(add({4}, 101), nullptr);
}

TEST_F(PinningCacheTest, AValueGoesWithItsOriginOrForANewerVariant) {
  for (const PinningCache::Key& key : {PinningCache::Key{1, 5}, {2, 5}, {2, 6}, {3, 5}})
    add(key, 10);
  cache_.evict_variants({2, 6}, 1);
  EXPECT_THAT((std::array{has({1, 5}), has({2, 5}), has({2, 6}), has({3, 5})}),
              ElementsAre(true, false, true, true));
  origin_.reset();
  cache_.begin_call(100);
  EXPECT_EQ(cache_.bytes(), 0);
  EXPECT_FALSE(has({1, 5}));
}

using GpuPlanTest = StoreTest;

TEST_F(GpuPlanTest, EachPartitionHasOneShardAndTheShardsAreEven) {
  import_edges(random_edges(3, 5000, 120'000));
  const auto graph = storage::Reader(store(), Runtime({}), {}).latest();
  const storage::Adjacency& lists = *graph->edges().in;
  std::uint64_t largest = 0;
  for (const auto& partition : lists.partitions())
    largest = std::max<std::uint64_t>(largest, partition->edge_count());
  ASSERT_GT(lists.partitions().size(), 8);
  for (const std::size_t shards : {1, 2, 3, 7, 500}) {
    storage::Adjacency::Partitions dealt;
    storage::Vertex next = 0;
    const auto ranges = query::shard_vertices(*graph, Direction::kIn, shards);
    ASSERT_EQ(ranges.size(), shards);
    for (const query::VertexRange range : ranges) {
      ASSERT_EQ(range.first, std::exchange(next, range.end));
      std::uint64_t edges = 0;
      for (const auto& partition : query::partitions_in(lists, 0, range))
        edges += dealt.emplace_back(partition)->edge_count();
      EXPECT_LE(edges, 120'000 / shards + largest + 1);
    }
    EXPECT_EQ(next, graph->vertices().index_count);
    EXPECT_EQ(dealt, lists.partitions());
  }
}

TEST_F(GpuPlanTest, RunsStartAtGroupsAndKindsAtPieces) {
  EXPECT_THAT(query::place_runs(std::vector<std::uint32_t>{33, 0, 1, 64, 0, 129}, 2),
              ElementsAre(0, 8, 8, 10, 16, 16, 24));
}

// Degrees fall as the places rise, and the later seeds have more than 2^32 edges.
TEST_F(GpuPlanTest, TilesCoverEachPlaceAndPartsEachPieceOnce) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const std::uint32_t first = random() % 1000;
    const std::uint32_t end = first + seed * seed * 301;
    std::vector<std::uint64_t> before{std::uint64_t{random()} << 4};
    for (std::uint32_t place = first; place < end; place += query::kGranulePlaces)
      before.push_back(before.back() + (std::uint64_t{64} << seed / 2) / (1 + before.size() / 64));
    ASSERT_TRUE(seed < 38 || before.back() - before.front() > UINT32_MAX);
    const query::TileLimits limits{.blocks = static_cast<std::uint32_t>(1 + random() % 140),
                                   .slots = 4096};

    std::vector<query::Tile> tiles = query::cut_tiles(before, first, end, limits);
    std::uint32_t place = first;
    for (query::Tile& tile : tiles) {
      ASSERT_EQ(tile.first_place, place);
      ASSERT_EQ(tile.first_edge, before[(place - first) / query::kGranulePlaces]);
      place += tile.slots;
      ASSERT_EQ(tile.first_edge + tile.edges, before[(place - first + 31) / query::kGranulePlaces]);
      ASSERT_LE(tile.slots, limits.slots);
      ASSERT_LE(tile.edges, query::kRoundEdges);
      tile.pieces = tile.edges / 200;
    }
    ASSERT_EQ(place, end);
    ASSERT_TRUE(std::ranges::is_partitioned(tiles, &query::Tile::shared));

    std::vector<query::TilePart> parts = query::schedule_parts(tiles, limits.blocks);
    std::ranges::sort(parts, {}, [](auto part) { return std::pair(part.tile, part.first_piece); });
    std::vector<std::uint32_t> covered(tiles.size());
    std::vector<int> counts(tiles.size());
    for (const auto [tile, first_piece, end_piece] : parts) {
      ASSERT_EQ(first_piece, std::exchange(covered[tile], end_piece));
      ++counts[tile];
    }
    for (std::size_t tile = 0; tile < tiles.size(); ++tile) {
      ASSERT_EQ(covered[tile], tiles[tile].pieces);
      ASSERT_TRUE(tiles[tile].shared || counts[tile] == 1);
    }
  }
}

TEST_F(GpuPlanTest, AutoCountsTheStartTheUploadAndStreaming) {
  query::RankWork work{.edges = 1 << 26, .vertices = 1 << 21, .iterations = 20, .threads = 16};
  EXPECT_FALSE(gpu_ranks_sooner(work));
  work.iterations = 1000;
  EXPECT_TRUE(gpu_ranks_sooner(work));
  work.iterations = 2;
  work.gpu_started = true;
  EXPECT_FALSE(gpu_ranks_sooner(work));
  work.gpu_has_edges = true;
  EXPECT_TRUE(gpu_ranks_sooner(work));
  work.iterations = 1000;
  work.cache_bytes = 1 << 20;
  EXPECT_FALSE(gpu_ranks_sooner(work));
  work.threads = 2;
  work.pinnable_bytes = 1 << 30;
  EXPECT_TRUE(gpu_ranks_sooner(work));
  work.edges = work.vertices = 1000;
  EXPECT_FALSE(gpu_ranks_sooner(work));
}

}  // namespace
}  // namespace edgeloam::test
