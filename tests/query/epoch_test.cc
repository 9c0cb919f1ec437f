// How an epoch shares out its seeds, and how the row loader shares out a table.
#include <numeric>
#include <set>

#include "query/gather/run_order.h"
#include "query/sample/attach/placement.h"
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

using EpochTest = StoreTest;

std::vector<Index> up_to(std::int64_t count) {
  std::vector<Index> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

TEST_F(EpochTest, RanksGetEquallyManyBatchesAndEverySeedAppears) {
  const Snapshot graph = import_text("0 1\n");
  std::vector<std::tuple<int, int, int>> cases{{4097, 4, 1024}};
  for (int seeds = 1; seeds <= 13; ++seeds) {
    for (const int ranks : {1, 2, 4})
      cases.insert(cases.end(), {{seeds, ranks, 1}, {seeds, ranks, 3}});
  }
  for (const auto& [seeds, ranks, size] : cases) {
    for (const bool drop_last : {false, true}) {
      const int rounds =
          drop_last ? seeds / size / ranks : (seeds + size * ranks - 1) / (size * ranks);
      std::multiset<std::int64_t> seen;
      for (int rank = 0; rank < ranks; ++rank) {
        const auto batches =
            all_batches(graph.sample_epoch(std::vector<Index>(seeds), {.fanouts = {1}},
                                           {.batch_size = size,
                                            .shuffle = true,
                                            .drop_last = drop_last,
                                            .rank = rank,
                                            .ranks = ranks}));
        ASSERT_EQ(batches.size(), rounds);
        for (int round = 0; round < rounds; ++round) {
          ASSERT_EQ(batches[round].batch, round * ranks + rank);
          ASSERT_THAT(batches[round].positions.size(),
                      testing::AllOf(testing::Ge(drop_last ? size : 1), testing::Le(size)));
          seen.insert(batches[round].positions.begin(), batches[round].positions.end());
        }
      }
      const std::size_t distinct = std::set(seen.begin(), seen.end()).size();
      ASSERT_EQ(distinct, drop_last ? rounds * ranks * size : seeds);
      ASSERT_LT(seen.size() - distinct, ranks);
    }
  }
}

TEST_F(EpochTest, BatchesInAnAllocatorsMemoryEqualTheOthersAndStayValid) {
  std::string text;
  for (const auto& [source, target] : random_edges(1, 300, 3000))
    text.append(source).append(" ").append(target).append("\n");
  import_text(text, {.edge_ids = true});
  std::vector<float> rows(std::size_t{3} * reopen().index_count());
  std::iota(rows.begin(), rows.end(), 0.0F);
  Database::open(store(), {.access = Access::kWrite})
      .import_column({.name = "x", .bytes = std::as_bytes(std::span(rows)), .shape = {3}},
                     {.stored_as = ValueType::kFloat16});
  const Snapshot graph = reopen({.resources = {.threads = 3}});
  const SampleOptions options{
      .fanouts = {3, 3}, .disjoint = true, .edge_ids = true, .vertex_ids = true, .columns = {"x"}};
  const auto expected =
      all_batches(graph.sample_epoch(graph.vertices(), options, {.batch_size = 16}));

  std::atomic<int> alive = 0;
  const HostAllocator allocate = [&](std::size_t bytes) {
    ++alive;
    return std::shared_ptr<std::byte>(new std::byte[bytes], [&](const std::byte* memory) {
      delete[] memory;
      --alive;
    });
  };
  std::vector<GpuSubgraph> placed;
  {
    Epoch epoch = graph.sample_epoch(graph.vertices(), options, {.batch_size = 16});
    for (const Subgraph& batch : expected) {
      if (batch.batch % 5 == 3) {
        ASSERT_TRUE(*epoch.next() == batch);
      } else {
        placed.push_back(*epoch.next_in(allocate));
      }
    }
    EXPECT_EQ(epoch.next_in(allocate), nullptr);
  }
  const auto values = [](auto span) { return std::vector(span.data, span.data + span.size); };
  for (const GpuSubgraph& batch : placed) {
    EXPECT_EQ(batch.expanded.data, batch.neighbors.data + batch.neighbors.size);
    Subgraph whole = batch.host;
    for (const auto& [own, span] : query::kLargeArrays) whole.*own = values(batch.*span);
    whole.columns = {
        {.column = batch.columns.at(0).column, .bytes = values(batch.columns[0].bytes)}};
    EXPECT_TRUE(whole == expected.at(whole.batch));
  }
  const GpuMemory only_rows = placed[0].part(placed[0].columns[0].bytes.data);
  placed.clear();
  EXPECT_EQ(alive, 1);
  EXPECT_TRUE(fails(ErrorCode::kOutOfMemory, {"allocator"}, [&] {
    graph.sample_epoch({0}, options).next_in([](std::size_t) { return nullptr; });
  }));
}

TEST_F(EpochTest, ResumingGivesTheBatchesThatWereLeft) {
  const Snapshot graph = import_edges(random_edges(1, 300, 3000));
  const SampleOptions options{.fanouts = {3, 3}, .epoch = 7};
  BatchOptions batching{.batch_size = 16, .shuffle = true, .rank = 1, .ranks = 3};
  const auto whole = all_batches(graph.sample_epoch(graph.vertices(), options, batching));
  for (batching.skip = 0; batching.skip <= std::ssize(whole); ++batching.skip) {
    ASSERT_TRUE(all_batches(graph.sample_epoch(graph.vertices(), options, batching)) ==
                std::vector(whole.begin() + batching.skip, whole.end()));
  }
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"cannot skip"},
                    [&] { graph.sample_epoch(graph.vertices(), options, batching); }));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"no rank 3 of 3"},
                    [&] { graph.sample_epoch({0}, options, {.rank = 3, .ranks = 3}); }));
}

// Enough keys to start at each row, so that runs end at, before and after the last one.
TEST_F(EpochTest, RunsOfAllSmallSizesGiveEachRowOnceAndNoEmptyRead) {
  for (std::uint64_t rows = 0; rows <= 9; ++rows) {
    std::set<std::uint64_t> offsets;
    for (std::uint64_t key = 0; key < 60; ++key) {
      for (std::uint64_t run_rows = 1; run_rows <= rows + 2; ++run_rows) {
        for (std::uint64_t buffer_rows = 1; buffer_rows <= rows + 2; ++buffer_rows) {
          query::RunOrder order(rows, run_rows, key);
          std::uint64_t seen = 0;
          for (std::uint64_t given = 0; given < rows;) {
            const std::uint64_t wanted = std::min(given + buffer_rows, rows);
            for (const auto [first, count] : order.take(buffer_rows)) {
              const std::uint64_t bits = ((1U << count) - 1) << first;
              if (count == 0 || count > run_rows || first + count > rows || (seen & bits) != 0)
                FAIL() << rows << " " << run_rows << " " << buffer_rows;
              if (seen == 0 && run_rows > rows) offsets.insert(first);
              seen |= bits;
              given += count;
            }
            if (given != wanted) FAIL() << rows << " " << run_rows << " " << buffer_rows;
          }
          if (!order.take(buffer_rows).empty())
            FAIL() << rows << " " << run_rows << " " << buffer_rows;
        }
      }
    }
    EXPECT_EQ(offsets.size(), rows);
  }
}

TEST_F(EpochTest, TheRowLoaderGivesEachRowOnceWithItsValuesAtAllSmallSizes) {
  // A row is wider than a page, so that reads of neighbors overlap.
  const Schema schema{.columns = {{.name = "x", .value_type = ValueType::kInt32, .width = 1100},
                                  {.name = "y", .value_type = ValueType::kInt8}}};
  Database writer = Database::create(next_store(), {.schema = schema});
  for (int rows = 0; rows <= 6; ++rows) {
    for (int run_rows = 1; run_rows <= rows + 1; ++run_rows) {
      for (int buffer_rows = 1; buffer_rows <= rows + 1; ++buffer_rows) {
        std::vector<Index> seen;
        const RowLoaderOptions options{.columns = {"x", "y"},
                                       .batch_size = 4,
                                       .run_rows = run_rows,
                                       .buffer_rows = buffer_rows,
                                       .random_seed = static_cast<std::uint64_t>(buffer_rows)};
        for (const RowBatch& batch : writer.snapshot().load_rows(options)) {
          ASSERT_EQ(batch.indices.size(), std::min<std::size_t>(4, rows - seen.size()));
          for (std::size_t i = 0; i < batch.indices.size(); ++i) {
            ASSERT_EQ(
                std::ranges::count(batch.columns[0].values<std::int32_t>().subspan(i * 1100, 1100),
                                   batch.indices[i] + 1),
                1100);
            ASSERT_EQ(batch.columns[1].values<std::int8_t>()[i], -batch.indices[i]);
            seen.push_back(batch.indices[i]);
          }
        }
        ASSERT_THAT(seen, testing::UnorderedElementsAreArray(up_to(rows)));
      }
    }
    writer.commit(WriteBatch()
                      .add_vertex(rows)
                      .set_row("x", rows, std::vector(1100, rows + 1))
                      .set_row("y", rows, std::array{-rows}));
    if (rows % 3 != 1) writer.compact();
  }

  writer.commit(WriteBatch().remove_vertex(2));
  const auto order = [&](std::uint32_t epoch) {
    return writer.snapshot().load_rows({.columns = {"y"}, .epoch = epoch}).next()->indices;
  };
  EXPECT_THAT(order(0), testing::UnorderedElementsAre(0, 1, 3, 4, 5, 6));
  EXPECT_EQ(order(0), order(0));
  EXPECT_NE(order(0), order(1));
}

}  // namespace
}  // namespace edgeloam::test
