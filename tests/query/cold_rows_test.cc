// Under a budget that the columns do not fit, each batch has the bytes that it has in memory.
#include <fstream>
#include <numeric>
#include <random>

#include "tests/support/refusals.h"
#include "tests/support/service_test.h"

namespace edgeloam::test {
namespace {

class ColdRowsTest : public StoreTest {
 protected:
  static constexpr Index kUsers = 30'000;
  static constexpr Index kItems = 20'000;
  static constexpr std::int64_t kEdges = 150'000;
  static constexpr std::int64_t kWidth = 60;
  static constexpr std::uint64_t kMemory = 5 << 20;

  // 7.2 MB for users, 2.4 MB of float16 for items, and 4.8 MB for edges, with edits pending.
  ColdRowsTest() {
    std::array<std::vector<Index>, 4> ends;
    for (std::int64_t edge = 0; edge < kEdges; ++edge) {
      ends[0].push_back(skewed(kUsers));
      ends[1].push_back(edge % kUsers);
      ends[2].push_back(skewed(kItems));
      ends[3].push_back(edge % kUsers);
    }
    const auto column = [&](const char* name, Index rows, std::int64_t width) {
      std::vector<float>& values = values_[name];
      for (Index i = 0; i < rows * width; ++i)
        values.push_back(static_cast<float>(random_() % 2000));
      return ArrayColumn{.name = name, .bytes = std::as_bytes(std::span(values)), .shape = {width}};
    };
    import_arrays(
        next_store(),
        {.edges = {{"user", "follows", "user", ends[0], ends[1], {}, {}, {column("w", kEdges, 8)}},
                   {"item", "sold", "user", ends[2], ends[3]}},
         .vertices = {{"user", kUsers, {column("x", kUsers, kWidth), column("y", kUsers, 1)}},
                      {"item", kItems}}},
        {.partition_bytes = 512 << 10});
    Database writer = Database::open(store(), {.access = Access::kWrite});
    writer.import_column(column("z", kItems, kWidth),
                         {.type = "item", .stored_as = ValueType::kFloat16});
    WriteBatch edits;
    for (const Index user : {0, 7919, 29'999}) {
      std::fill_n(&values_["x"][user * kWidth], kWidth, -1.0F);
      edits.set_row("x", user, std::vector(kWidth, -1.0F));
    }
    for (Index user = 0; user < 500; ++user) edits.add_edge(-1, user, {.type = "follows"});
    values_["x"].resize((kUsers + 1) * kWidth);
    values_["y"].resize(kUsers + 1, std::numeric_limits<float>::quiet_NaN());
    values_["w"].resize((kEdges + 500) * 8);
    writer.commit(edits);
  }

  // The rows that are used most lie all over the column.
  Index skewed(Index count) {
    return static_cast<Index>((random_() % count >> random_() % 7) * 7919 % count);
  }

  OpenOptions small(std::uint64_t memory = kMemory) {
    return {.resources = {.threads = 2, .memory_bytes = memory}, .on_notice = notices_.handler()};
  }

  static Seeds users(Index count = 1600) {
    Seeds seeds(std::vector<Index>(count), "user");
    std::iota(seeds.vertices.begin(), seeds.vertices.end(), 0);
    return seeds;
  }

  using Begin = std::function<Epoch(const Snapshot&)>;
  static Epoch usual(const Snapshot& graph) {
    return graph.sample_epoch(users(), {.fanouts = {4, 4}, .columns = {"x"}},
                              {.batch_size = 16, .shuffle = true});
  }

  bool has_its_rows(const Subgraph& batch) const {
    return std::ranges::all_of(batch.columns, [&](const Rows& rows) {
      const Column& column = rows.column;
      const auto& indices = column.of_edges ? batch.edge_ids : batch.vertices;
      const auto& starts = column.of_edges ? batch.edge_type_starts : batch.vertex_type_starts;
      std::vector<float> expected;
      for (Index i = 0; i < rows.count(); ++i) {
        const float* row =
            &values_.at(column.name)[indices[starts[column.type] + i] * column.width];
        expected.insert(expected.end(), row, row + column.width);
      }
      return std::ranges::equal(rows.bytes, std::as_bytes(std::span(expected)));
    });
  }

  /// `between` runs after each batch, with its number.
  RowStats expect_same(const Snapshot& graph, const Begin& begin = usual,
                       const std::function<void(std::int64_t)>& between = {}) const {
    Epoch in_memory = begin(reopen());
    Epoch epoch = begin(graph);
    std::uint64_t rows = 0;
    for (std::int64_t number = 0; const Subgraph* expected = in_memory.next(); ++number) {
      const Subgraph* batch = epoch.next();
      if (batch == nullptr || *batch != *expected || !has_its_rows(*batch)) {
        ADD_FAILURE() << "batch " << number << " differs";
        return {};
      }
      for (const Rows& column : batch->columns) rows += column.count();
      if (between) between(number);
    }
    EXPECT_EQ(epoch.next(), nullptr);
    EXPECT_EQ(in_memory.stats().rows.from_memory, rows);
    const RowStats stats = epoch.stats().rows;
    EXPECT_EQ(stats.from_memory + stats.from_packs + stats.read_directly, rows);
    return stats;
  }

  // The link under /proc to a file with no name in that folder.
  static std::optional<Path> scratch_file_in(const Path& folder) {
    for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
      std::error_code gone;
      const Path file = std::filesystem::read_symlink(entry, gone);
      if (file.parent_path() == std::filesystem::canonical(folder) &&
          file.string().ends_with("(deleted)"))
        return entry;
    }
    return std::nullopt;
  }

  // The tests' own folder may lie in memory, where a scratch file goes only if it is told to.
  OpenOptions with_scratch(std::uint64_t memory = kMemory) {
    OpenOptions options = small(memory);
    std::filesystem::create_directory(options.scratch_folder = path("scratch"));
    return options;
  }

  void expect_direct_reads(const OpenOptions& options, const std::string& cause) {
    const RowStats rows = expect_same(reopen(options));
    EXPECT_EQ(rows.from_packs, 0);
    EXPECT_GT(rows.from_memory, rows.read_directly / 2);
    EXPECT_THAT(notices_.all(), testing::ElementsAre(testing::AllOf(
                                    testing::HasSubstr(cause), testing::HasSubstr("more slowly"))));
  }

  std::mt19937 random_{1};
  std::map<std::string, std::vector<float>> values_;
  Lines notices_;
};

TEST_F(ColdRowsTest, EachKindOfEpochIsPacked) {
  const SampleOptions typed{
      .fanouts = {4, 3}, .vertex_ids = true, .columns = {"x", "z"}, .seed_columns = {"y"}};
  const SampleOptions of_edges{.fanouts_by_type = {{"follows", {5, 5}}},
                               .disjoint = true,
                               .edge_ids = true,
                               .columns = {"w"},
                               .seed_columns = {"x"}};
  const Links links{.sources = users(600).vertices,
                    .targets = users(600).vertices,
                    .type = "follows",
                    .negatives = 1};
  const std::vector<Begin> epochs{
      usual,
      [&](const Snapshot& graph) { return graph.sample_epoch(users(), typed, {.batch_size = 16}); },
      [&](const Snapshot& graph) {
        return graph.sample_epoch(users(), of_edges, {.batch_size = 24, .skip = 3, .step = 2});
      },
      [&](const Snapshot& graph) { return graph.sample_links(links, typed, {.batch_size = 6}); }};
  for (std::size_t i = 0; i < epochs.size(); ++i) {
    for (const std::uint64_t memory : {kMemory * 3 / 4, kMemory}) {
      const RowStats rows = expect_same(reopen(with_scratch(memory)), epochs[i]);
      EXPECT_GT(rows.from_packs, memory < kMemory ? rows.read_directly : 0)
          << i << " in " << memory;
    }
  }
  EXPECT_THAT(notices_.all(), testing::IsEmpty());
}

TEST_F(ColdRowsTest, AnyBudgetThatHoldsABatchGivesTheSame) {
  const Begin brief = [](const Snapshot& graph) {
    return graph.sample_epoch(users(300), {.fanouts = {4, 4}, .columns = {"x", "y", "z"}},
                              {.batch_size = 10});
  };
  for (std::uint64_t memory = 1600 << 10; memory < 40 << 20; memory += memory / 3)
    expect_same(reopen(with_scratch(memory)), brief);
}

TEST_F(ColdRowsTest, HotRowsAreThoseMostUsedAndOutlastTheEpoch) {
  const Snapshot graph = reopen(with_scratch());
  const RowStats first = expect_same(graph);
  EXPECT_GT(first.from_memory, first.from_packs);
  Epoch again = usual(graph);
  again.next();
  EXPECT_GT(again.stats().rows.from_memory, again.stats().rows.read_directly);
}

TEST_F(ColdRowsTest, AThinSetIsReadDirectlyAndNothingIsWritten) {
  const RowStats rows = expect_same(reopen(with_scratch()), [](const Snapshot& graph) {
    return graph.sample_epoch(users(20), {.fanouts = {0}, .columns = {"x"}}, {.batch_size = 1});
  });
  EXPECT_EQ(rows.scratch_bytes_written, 0);
  EXPECT_LE(rows.column_bytes_read, 20 * 8192);
}

TEST_F(ColdRowsTest, TheScratchFileHasNoNameAndKeepsItsBound) {
  OpenOptions options = with_scratch();
  options.scratch_bytes = 1 << 20;
  std::uintmax_t largest = 0;
  const RowStats rows = expect_same(reopen(options), usual, [&](std::int64_t /*batch*/) {
    EXPECT_TRUE(std::filesystem::is_empty(path("scratch")));
    if (const auto file = scratch_file_in(path("scratch")))
      largest = std::max(largest, std::filesystem::file_size(*file));
  });
  EXPECT_THAT(largest, testing::AllOf(testing::Gt(0U), testing::Le(1U << 20)));
  EXPECT_GT(rows.scratch_bytes_written, 2 << 20);
  EXPECT_FALSE(scratch_file_in(path("scratch")));
  EXPECT_THAT(notices_.all(), testing::IsEmpty());
}

TEST_F(ColdRowsTest, ABoundTooSmallToUseIsSaid) {
  OpenOptions options = with_scratch();
  options.scratch_bytes = 64 << 10;
  expect_direct_reads(options, "may take only 64");
}

TEST_F(ColdRowsTest, AFullDriveSlowsTheEpochAndNoMore) {
  if (!with_full_drives([&] { expect_direct_reads(with_scratch(), "No space left"); }))
    GTEST_SKIP() << "needs seccomp";
}

TEST_F(ColdRowsTest, SoDoesAFolderThatTakesNoFile) {
  OpenOptions options = small();
  options.scratch_folder = "/proc/self";
  expect_direct_reads(options, "cannot create a temporary file in /proc/self");
  options.scratch_folder = path("missing");
  EXPECT_TRUE(fails(ErrorCode::kNotFound, {"missing"}, [&] { reopen(options); }));
}

TEST_F(ColdRowsTest, PacksNeedNeitherIoUringNorDirectAccess) {
  if (!without_io_uring_and_direct_access(
          [&] { EXPECT_GT(expect_same(reopen(with_scratch())).from_packs, 0); }))
    GTEST_SKIP() << "needs seccomp";
}

TEST_F(ColdRowsTest, ADamagedScratchFileIsNeverUsed) {
  expect_same(reopen(with_scratch()), usual, [&](std::int64_t batch) {
    if (batch != 3) return;
    const Path file = scratch_file_in(path("scratch")).value();
    std::fstream(file) << std::string(std::filesystem::file_size(file), 'x');
  });
  EXPECT_THAT(notices_.all(), testing::ElementsAre(testing::HasSubstr("fails its checksum")));
}

TEST_F(ColdRowsTest, ADamagedPageFailsTheFirstBatchThatAsksForIt) {
  const auto in_order = [](const Snapshot& graph) {
    return graph.sample_epoch(users(kUsers), {.fanouts = {0}, .columns = {"x"}},
                              {.batch_size = 256});
  };
  const std::vector<Subgraph> expected = all_batches(in_order(reopen()));
  const std::string_view row(
      reinterpret_cast<const char*>(&values_["x"][(20 * 256 + 100) * kWidth]),
      kWidth * sizeof(float));
  for (const Path& file : files_under(store() / "segments")) {
    if (const std::size_t at = read_file(file).find(row); at != std::string::npos)
      flip_bit(file, at);
  }
  Epoch epoch = in_order(reopen(with_scratch()));
  for (int batch = 0; batch < 20; ++batch) ASSERT_TRUE(*epoch.next() == expected[batch]);
  EXPECT_TRUE(fails(ErrorCode::kCorruption, {".seg", "checksum"}, [&] { epoch.next(); }));
  EXPECT_THAT(notices_.all(), testing::ElementsAre(testing::HasSubstr("is damaged")));
}

TEST_F(ColdRowsTest, OtherWorkMayTakeTheMemoryMidway) {
  const Snapshot graph = reopen(with_scratch());
  const std::vector<Index> some = users(2000).vertices;
  expect_same(graph, usual, [&](std::int64_t batch) {
    if (batch % 30 != 9) return;
    EXPECT_TRUE(graph.gather("z", some) == reopen().gather("z", some));
    EXPECT_TRUE(graph.gather("x", some) == reopen().gather("x", some));
  });
}

TEST_F(ColdRowsTest, RanksAndEpochsRunSideBySide) {
  const Snapshot shared = reopen(with_scratch(kMemory * 3 / 2));
  const Snapshot own = reopen(with_scratch());
  std::vector<std::jthread> ranks;
  for (int rank = 0; rank < 3; ++rank) {
    ranks.emplace_back([&, rank] {
      expect_same(rank == 0 ? own : shared, [rank](const Snapshot& graph) {
        return graph.sample_epoch(users(2400), {.fanouts = {4, 4}, .columns = {"x"}},
                                  {.batch_size = 16, .rank = rank, .ranks = 3});
      });
    });
  }
}

TEST_F(ColdRowsTest, AServerPacksAndSaysSo) {
  const Server server(Database::open(store(), with_scratch()), {.listen = "127.0.0.1:0"});
  const RowStats rows = expect_same(Database::connect(server.address()).snapshot());
  EXPECT_GT(rows.from_packs, 0);
  EXPECT_GT(rows.scratch_bytes_written, 0);
}

TEST_F(ColdRowsTest, GatherAndSingleSamplesLearnWhichRowsAreHot) {
  for (const bool samples : {false, true}) {
    const Database database = Database::open(store(), small());
    const Server server(database, {.listen = "127.0.0.1:0"});
    const auto misses = [&] {
      const std::vector<CacheStats> caches = server.stats().caches;
      return std::ranges::find(caches, "rows", &CacheStats::name)->misses;
    };
    std::vector<Index> rows(400);
    std::vector<std::uint64_t> missed;
    for (int call = 0; call < 40; ++call) {
      for (Index& row : rows) row = static_cast<Index>(random_() % 1000 * 29);
      const std::uint64_t before = misses();
      const Snapshot graph = database.snapshot();
      const Rows found =
          samples ? graph.sample({rows, "user"}, {.fanouts = {0}, .columns = {"x"}}).columns[0]
                  : graph.gather("x", rows);
      ASSERT_TRUE(
          has_its_rows({.vertices = rows, .vertex_type_starts = {0, 0}, .columns = {found}}));
      missed.push_back(misses() - before);
    }
    EXPECT_GT(missed.front(), 300);
    EXPECT_LT(missed.back(), 100);
  }
}

}  // namespace
}  // namespace edgeloam::test
