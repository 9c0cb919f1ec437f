// Power cuts, failed writes and damaged files, at every point of a store's life.
#include <numeric>
#include <set>

#include "engine/backend/store_backend.h"
#include "storage/store/writer.h"
#include "tests/crash/unreliable_disks.h"
#include "tests/reference/edit_model.h"
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

constexpr int kLifeIds = 40;
constexpr int kSeed = 1;
// The first imports a column.
constexpr int kCommits = 6;

class DurabilityTest : public StoreTest {
 protected:
  DurabilityTest() {
    history_.assign(2, PlainGraph(edges_));
    for (int number = 2; number <= kCommits + 2; ++number) {
      history_.push_back(history_.back());
      apply_edits(history_.back(), random_edits(kSeed, number, kLifeIds));
    }
    create_directory(path("disk"));
    std::string rows;
    while (rows.size() < 3 * history_[0].ids.size()) rows += "-1\n";
    write("rows", rows);
  }

  static Database open_writer(const Path& folder) {
    return Database::open(
        folder,
        {.access = Access::kWrite, .resources = {.threads = 1}, .background_compaction = false});
  }

  // A store's life, as steps that may each be tried again. acknowledged_ is -1 until it exists.
  std::vector<std::function<void()>> life() {
    const auto open = [this] { writer_ = open_writer(folder_); };
    const auto commit = [this] {
      const PlainEdits edits = random_edits(kSeed, acknowledged_ + 1, kLifeIds);
      WriteBatch batch = to_batch(edits);
      if (row_set_by(acknowledged_ + 1))
        batch.set_row("x", edits[0].source, std::array{acknowledged_ + 1});
      acknowledged_ = writer_->commit(batch);
    };
    const auto close = [this] { writer_.reset(); };
    acknowledged_ = -1;
    return {[this] {
              import_files(folder_, {input_}, {.edge_ids = true, .resources = {.threads = 1}});
              acknowledged_ = 0;
            },
            open,
            [this] {
              writer_->import_column("x", rows_);
              acknowledged_ = 1;
            },
            commit,
            [this] { writer_->publish(); },
            commit,
            [this] { writer_->compact(); },
            commit,
            close,
            open,
            commit,
            commit,
            close};
  }

  testing::AssertionResult is_at(const Snapshot& graph, std::int64_t least,
                                 std::int64_t most) const {
    if (graph.commit_number() < least || graph.commit_number() > most) {
      return testing::AssertionFailure()
             << "at commit " << graph.commit_number() << ", with " << least << " acknowledged";
    }
    if (!has_rows_of_its_commit(graph)) return testing::AssertionFailure() << "the rows differ";
    return same_graph(graph, history_.at(graph.commit_number()));
  }

  // Each later commit sets the row of its first vertex, unless it also removes that.
  std::optional<Index> row_set_by(std::int64_t number) const {
    const PlainGraph& graph = history_.at(number);
    const std::string id = random_edits(kSeed, number, kLifeIds)[0].source;
    const Index last = graph.ids.rend() - std::find(graph.ids.rbegin(), graph.ids.rend(), id) - 1;
    return graph.removed.contains(last) ? std::nullopt : std::optional(last);
  }

  bool has_rows_of_its_commit(const Snapshot& graph) const {
    if (graph.schema().columns.empty()) return graph.commit_number() == 0;
    const PlainGraph& model = history_.at(graph.commit_number());
    std::vector<std::int64_t> expected(history_[0].ids.size(), -1);
    expected.resize(model.ids.size(), INT64_MIN);
    for (int number = 2; number <= std::min<std::int64_t>(graph.commit_number(), kCommits);
         ++number) {
      if (const auto row = row_set_by(number)) expected.at(*row) = number;
    }
    for (const Index removed : model.removed) expected.at(removed) = INT64_MIN;
    std::vector<Index> indices(model.ids.size());
    std::iota(indices.begin(), indices.end(), 0);
    return std::ranges::equal(graph.gather("x", indices).values<std::int64_t>(), expected);
  }

  // What a user may do next: read, verify, and write some more.
  void expect_usable(const Path& folder, std::int64_t least, std::int64_t most) const {
    ASSERT_TRUE(is_at(Database::open(folder).snapshot(), least, most));
    ASSERT_THAT(verify(folder), testing::IsEmpty());
    Database writer = open_writer(folder);
    ASSERT_TRUE(is_at(writer.snapshot(), least, most));
    const std::int64_t edges = writer.snapshot().edge_count();
    writer.commit(WriteBatch().add_edge(1, 2));
    writer.compact();
    ASSERT_EQ(writer.snapshot().edge_count(), edges + 1);
    ASSERT_EQ(writer.info().reclaimable_bytes, 0);
  }

  // Each kind of damage to each file, in a copy of the store.
  void expect_damage_is_caught(const Path& original) {
    const QuickDisk disk;
    const Path copy = path("damaged");
    for (const Path& file : files_under(original)) {
      const std::uint64_t size = file_size(file);
      for (std::uint64_t damage = 0; damage < 6 && size > 0; ++damage) {
        remove_all(copy);
        copy_tree(original, copy);
        const Path victim = copy / file.lexically_relative(original);
        const std::uint64_t at = std::array{std::uint64_t{0}, size / 2, size - 1}.at(damage / 2);
        damage % 2 == 0 ? flip_bit(victim, at) : resize_file(victim, at);
        SCOPED_TRACE(victim.string() + " damage " + std::to_string(damage));

        const std::vector<std::string> found = verify(copy);
        for (const Access access : {Access::kRead, Access::kWrite}) {
          try {
            EXPECT_TRUE(
                is_at(Database::open(copy, {.access = access}).snapshot(), kCommits, kCommits));
          } catch (const Error& error) {
            EXPECT_THAT(error.what(), testing::HasSubstr(victim.filename().string()));
          }
        }
        EXPECT_THAT(found, testing::Contains(testing::HasSubstr(victim.filename().string())));
      }
    }
  }

  const Edges edges_ = random_edges(kSeed, kLifeIds, 300);
  const Path input_ = write("edges", edge_list_text(edges_));
  const Path rows_ = path("rows");
  const Path folder_ = path("disk/store");
  std::vector<PlainGraph> history_;
  std::optional<Database> writer_;
  std::atomic<std::int64_t> acknowledged_ = -1;
};

TEST_F(DurabilityTest, APowerCutAtAnySyncLosesNoAcknowledgedCommit) {
  std::set<std::pair<std::int64_t, DiskImage>> cuts;
  {
    VolatileDisk disk(path("disk"),
                      [&](DiskImage image) { cuts.emplace(acknowledged_, std::move(image)); });
    for (const auto& step : life()) {
      step();
      disk.cut_power();
    }
    // A writer that dies, its recovery, a commit during a compaction, and a backup.
    acknowledged_ =
        commit_and_crash(folder_, to_batch(random_edits(kSeed, kCommits + 1, kLifeIds)));
    Database writer = open_writer(folder_);
    writer.compact([&](const Progress& now) {
      if (now.done == 1 && acknowledged_ == kCommits + 1)
        acknowledged_ = writer.commit(to_batch(random_edits(kSeed, kCommits + 2, kLifeIds)));
    });
    writer.backup(path("disk/copy"));
  }
  EXPECT_GT(cuts.size(), 200);
  const QuickDisk disk;
  const Path folder = path("after/store");
  for (const auto& [acknowledged, image] : cuts) {
    SCOPED_TRACE(testing::PrintToString(acknowledged) + " acknowledged, " +
                 std::to_string(image.size()) + " files");
    lay_out(image, path("after"));
    if (acknowledged < 0 && !exists(folder / "EDGELOAM")) import_files(folder, {input_});
    ASSERT_NO_FATAL_FAILURE(expect_usable(folder, acknowledged, acknowledged + 1));
    if (exists(path("after/copy/EDGELOAM")))
      expect_usable(path("after/copy"), kCommits + 2, kCommits + 2);
  }
}

class FailedWriteTest : public DurabilityTest, public testing::WithParamInterface<std::errc> {};

INSTANTIATE_TEST_SUITE_P(Causes, FailedWriteTest,
                         testing::Values(std::errc::no_space_on_device, std::errc::io_error),
                         [](const auto& test) {
                           return test.param == std::errc::io_error ? "OneIoError" : "FullDisk";
                         });

TEST_P(FailedWriteTest, LeavesTheOldStateWholeAndWritesGoOn) {
  const std::string cause = make_error_code(GetParam()).message();
  int errors = 0;
  for (int changes = 0;; ++changes) {
    SCOPED_TRACE("change " + std::to_string(changes));
    remove_all(folder_);
    FailingDisk disk(changes, GetParam(), /*lasting=*/GetParam() == std::errc::no_space_on_device);
    for (const auto& step : life()) {
      try {
        step();
      } catch (const Error& error) {
        ++errors;
        ASSERT_EQ(error.code(), ErrorCode::kIo) << error.what();
        ASSERT_THAT(error.what(), testing::HasSubstr(cause));
        if (std::string_view(error.what()).starts_with("commit 1 was made")) {
          disk.heal();
          acknowledged_ = 1;
          ASSERT_TRUE(is_at(Database::open(folder_).snapshot(), 1, 1));
          continue;
        }
        if (acknowledged_ >= 0) {
          ASSERT_TRUE(is_at((writer_ ? *writer_ : Database::open(folder_)).snapshot(),
                            writer_ ? acknowledged_.load() : 0, acknowledged_));
        }
        disk.heal();
        step();
      }
    }
    disk.heal();
    if (!disk.has_failed()) break;
    ASSERT_TRUE(is_at(Database::open(folder_).snapshot(), kCommits, kCommits));
    ASSERT_THAT(verify(folder_), testing::IsEmpty());
  }
  EXPECT_GT(errors, 100);
}

TEST_F(DurabilityTest, ACommitWhoseSyncFailedIsAbsentAfterACrash) {
  import_files(folder_, {input_});
  storage::EditRequest request;
  request.add(storage::EditKind::kAddEdge, 1, 2, "");
  auto writer = std::make_unique<storage::Writer>(folder_, Runtime({}));
  writer->commit(request);
  EXPECT_EQ(Database::open(folder_).info().unpublished_commits, 1);
  const FailingDisk disk(/*changes_before=*/1, std::errc::io_error, /*lasting=*/false);
  EXPECT_THROW(writer->commit(request), Error);
  writer.reset();
  EXPECT_EQ(Database::open(folder_).info().commit, 1);
}

TEST_F(DurabilityTest, ARequestWhoseSyncFailedAppliesOnceWhenItIsSentAgain) {
  import_files(folder_, {input_});
  storage::EditRequest request;
  request.add(storage::EditKind::kAddEdge, 1, 2, "");
  const auto writer = std::make_unique<storage::Writer>(folder_, Runtime({}));
  const std::uint64_t edges = writer->latest()->edge_count();
  writer->commit(request, "first");
  const FailingDisk disk(/*changes_before=*/1, std::errc::io_error, /*lasting=*/false);
  EXPECT_THROW(writer->commit(request, "second"), Error);
  for (const auto& [id, number] :
       {std::pair("second", 2), std::pair("first", 1), std::pair("second", 2)})
    EXPECT_EQ(writer->commit(request, id), number);
  EXPECT_EQ(writer->latest()->edge_count(), edges + 2);
}

// It is full for as long as one file exists.
class BlockedDisk : public QuickDisk {
 public:
  explicit BlockedDisk(Path filler) : filler_(std::move(filler)) {}
  storage::File create(const storage::Location& file) override {
    if (exists(filler_))
      storage::fail_io("create", file, make_error_code(std::errc::no_space_on_device));
    return FileSystem::create(file);
  }

 private:
  Path filler_;
};

TEST_F(DurabilityTest, LeftoversThatFillTheDiskDoNotLockWritersOut) {
  import_files(folder_, {input_});
  const BlockedDisk disk(write("disk/store/segments/00000099.seg", "of a killed compaction"));
  EXPECT_EQ(open_writer(folder_).commit(WriteBatch().add_edge(1, 2)), 1);
}

TEST_F(DurabilityTest, DamageToAClosedStoreIsNamedOrHarmless) {
  for (const auto& step : life()) step();
  expect_damage_is_caught(folder_);
}

TEST_F(DurabilityTest, DamageAfterACrashIsNamedOrHarmless) {
  const auto steps = life();
  for (const auto& step : std::span(steps).first(steps.size() - 2)) step();
  writer_.reset();
  const PlainEdits edits = random_edits(kSeed, kCommits, kLifeIds);
  commit_and_crash(folder_, to_batch(edits).set_row("x", edits[0].source, std::array{kCommits}));
  expect_damage_is_caught(folder_);
}

TEST_F(DurabilityTest, AHeadThatAPowerCutLeftBehindHidesNoDamageBeforeASoundFrame) {
  import_files(folder_, {input_});
  const std::string old_head = read_file(folder_ / "catalog/HEAD");
  for (const bool is_published : {true, false}) {
    const Path store = copy_tree(folder_, next_store());
    {
      storage::Writer writer(store, Runtime({}));
      for (const int number : {1, 2})
        writer.commit(detail::EditList::of(to_batch(random_edits(kSeed, number, kLifeIds))));
      if (is_published) writer.publish();
    }
    write(store / "catalog/HEAD", old_head);
    flip_bit(store / "catalog/COMMITS", 3);
    EXPECT_THAT(verify(store), testing::ElementsAre(testing::HasSubstr("catalog/COMMITS")));
    if (is_published) {
      EXPECT_EQ(open_writer(store).commit(WriteBatch().add_edge(1, 2)), 3);
    } else {
      EXPECT_TRUE(fails(ErrorCode::kCorruption, {"there were 2"}, [&] { open_writer(store); }));
    }
  }
}

TEST_F(DurabilityTest, ARemovedCatalogIsMadeAgainFromTheLastSnapshot) {
  for (const auto& step : life()) step();
  remove_all(folder_ / "catalog");
  open_writer(folder_);
  expect_usable(folder_, kCommits, kCommits);
}

}  // namespace
}  // namespace edgeloam::test
