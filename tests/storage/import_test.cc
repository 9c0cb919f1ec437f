// What import builds, and that it builds all of it or nothing.
#include <sys/wait.h>
#include <unistd.h>

#include <map>

#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

using ImportTest = StoreTest;

TEST_F(ImportTest, RandomGraphsEqualThePlainOnes) {
  for (int seed = 0; seed < 12; ++seed) {
    Edges edges = random_edges(seed, 1 << (seed + seed / 2), 1 + seed * seed * 400);
    for (auto& [source, target] : edges) {
      if (seed % 3 == 1) target += "000000007";
      if (seed % 3 == 2) source.insert(0, "v");
    }
    EXPECT_TRUE(same_graph(import_edges(edges), PlainGraph(edges))) << "seed " << seed;
  }
  EXPECT_GT(Database::open(store()).info().partitions, 10);
}

TEST_F(ImportTest, SegmentsDoNotDependOnThreads) {
  const Path file = write("edges", edge_list_text(random_edges(3, 90'000, 600'000)) + "a\tb\n");
  ASSERT_GT(file_size(file), 4U << 20) << "the file must fill more than one block";
  std::map<int, std::string> contents;
  for (const int threads : {1, 3}) {
    import_file(file, {.partition_bytes = 256 << 10, .resources = {.threads = threads}});
    for (const Path& segment : files_under(store() / "segments"))
      contents[threads] += read_file(segment);
  }
  EXPECT_TRUE(contents[1] == contents[3]);
}

TEST_F(ImportTest, RefusesToOverwriteAnything) {
  const Path file = write("edges", "1 2\n");
  import_text("5 6\n");
  EXPECT_TRUE(fails(ErrorCode::kAlreadyExists, {"already holds a store"},
                    [&] { import_files(store(), {file}); }));
  EXPECT_TRUE(same_graph(reopen(), PlainGraph(Edges{{"5", "6"}})));
  EXPECT_TRUE(fails(ErrorCode::kAlreadyExists, {"is a file"}, [&] { import_files(file, {file}); }));
  create_directories(path("mine/segments"));
  EXPECT_TRUE(
      fails(ErrorCode::kAlreadyExists, {"not empty"}, [&] { import_files(path("mine"), {file}); }));
  EXPECT_TRUE(exists(path("mine/segments")));
}

TEST_F(ImportTest, AnEmptyFolderIsUsedAndKeptOnFailure) {
  create_directory(store());
  EXPECT_TRUE(fails(ErrorCode::kNotFound, {"missing.csv"}, [&] {
    import_files(store(), {write("edges", "1 2\n"), path("missing.csv")});
  }));
  EXPECT_TRUE(is_empty(store()));
  EXPECT_EQ(import_files(store(), {path("edges")}).edges, 1);
}

TEST_F(ImportTest, AKilledImportIsNoStoreAndCanBeRunAgain) {
  const Path file = write("edges", "1 2\n");
  const auto die_while_writing = [](const Progress& progress) {
    if (progress.stage == "writing" && progress.done > 0) std::_Exit(9);
  };
  if (const pid_t child = fork(); child == 0) {
    import_files(store(), {file}, {.resources = {.threads = 1}, .on_progress = die_while_writing});
    std::_Exit(0);
  } else {
    waitpid(child, nullptr, 0);
  }
  EXPECT_TRUE(fails(ErrorCode::kNotFound, {"has not finished"}, [&] { reopen(); }));
  import_files(store(), {file});
  EXPECT_EQ(reopen().edge_count(), 1);
}

TEST_F(ImportTest, ASecondImportIsRefusedWhileTheFirstRuns) {
  const Path file = write("edges", "1 2\n");
  int refusals = 0;
  import_files(store(), {file}, {.on_progress = [&](const Progress&) {
                 refusals += fails(ErrorCode::kBusy, {"another process"},
                                   [&] { import_files(store(), {file}); })
                                 ? 1
                                 : 0;
               }});
  EXPECT_GT(refusals, 0);
  EXPECT_EQ(reopen().edge_count(), 1);
}

TEST_F(ImportTest, ProgressReachesEachTotalAndCanCancel) {
  std::map<std::string, Progress> last;
  import_text("1 2\n2 3\n",
              {.on_progress = [&](const Progress& now) { last[std::string(now.stage)] = now; }});
  EXPECT_EQ(last["reading"].done, 8);
  EXPECT_EQ(last["reading"].total, 8);
  EXPECT_EQ(last["writing"].done, last["writing"].total);
  const auto cancel = [](const Progress& now) {
    if (now.stage == "writing" && now.done > 0) throw std::domain_error("cancel");
  };
  EXPECT_THROW(import_text("1 2\n", {.on_progress = cancel}), std::domain_error);
  EXPECT_FALSE(exists(store()));
}

TEST_F(ImportTest, BadOptionsAndSmallBudgetsAreRefused) {
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"`chunk_bytes`", "5000"},
                    [&] { import_text("1 2", {.chunk_bytes = 5000}); }));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"cannot separate"},
                    [&] { import_text("1 2", {.delimiter = '"'}); }));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"thread count"},
                    [&] { import_text("1 2", {.resources = {.threads = -1}}); }));
  EXPECT_TRUE(fails(ErrorCode::kOutOfMemory, {"needs at least", "64 KiB"}, [&] {
    import_text(edge_list_text(random_edges(1, 100, 10'000)),
                {.resources = {.memory_bytes = 64 << 10}});
  }));
  EXPECT_FALSE(exists(store()));
}

}  // namespace
}  // namespace edgeloam::test
