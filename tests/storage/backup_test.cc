// Backups and restores, beside writers and readers.
#include "tests/reference/edit_model.h"
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

class BackupTest : public StoreTest {
 protected:
  static constexpr int kIds = 300;

  BackupTest() { import_edges(edges_); }

  static Database writer_in(const Path& folder) {
    return Database::open(folder, {.access = Access::kWrite, .background_compaction = false});
  }
  static std::int64_t send(Database writer, std::int64_t number) {
    return writer.commit(to_batch(random_edits(1, number, kIds)),
                         {.request_id = std::to_string(number)});
  }
  PlainGraph after(std::int64_t commits) const {
    return replay(PlainGraph(edges_), 1, commits, kIds);
  }
  void expect_at(const Path& folder, std::int64_t commits) const {
    EXPECT_THAT(verify(folder), testing::IsEmpty());
    for (std::int64_t number = 1; number <= commits; ++number)
      EXPECT_EQ(send(writer_in(folder), number), number);
    EXPECT_TRUE(same_graph(Database::open(folder).snapshot(), after(commits)));
  }

  std::vector<Path> back_up_a_store_on_two_drives() {
    std::vector<Path> drives{path("a"), path("b")};
    for (const Path& drive : drives) create_directory(drive);
    import_text(edge_list_text(edges_),
                {.header = false, .partition_bytes = 8 << 10, .folders = drives});
    send(writer_in(store()), 1);
    Database::open(store()).backup(path("backup"));
    return drives;
  }

  const Edges edges_ = random_edges(1, kIds, 9000);
};

TEST_F(BackupTest, AReadersBackupHasEveryCommitAndRequestId) {
  Database writer = writer_in(store());
  const Database reader = Database::open(store());
  for (std::int64_t number = 1; number <= 4; ++number) {
    if (number == 3) writer.compact();
    send(writer, number);
    reader.backup(path(std::to_string(number)));
    expect_at(path(std::to_string(number)), number);
  }
}

TEST_F(BackupTest, ItIsNoMoreOpenToOthersThanTheStore) {
  using std::filesystem::perms;
  permissions(store(), perms::owner_all);
  Database::open(store()).backup(path("backup"));
  EXPECT_EQ(status(path("backup")).permissions(), perms::owner_all);
}

TEST_F(BackupTest, ARestoreLeavesHeldSnapshotsWholeAndTellsTheirReaders) {
  send(writer_in(store()), 1);
  Database::open(store()).backup(path("backup"));
  const auto backup = contents_under(path("backup"));
  send(writer_in(store()), 2);
  writer_in(store()).compact();
  const Database reader = Database::open(store());
  std::optional<Snapshot> held = reader.snapshot();
  {
    const Database writer = writer_in(store());
    EXPECT_TRUE(
        fails(ErrorCode::kBusy, {"has a writer"}, [&] { restore(store(), path("backup")); }));
  }
  restore(store(), path("backup"));
  expect_at(store(), 1);
  EXPECT_EQ(reopen().key(), Database::open(path("backup")).snapshot().key());
  EXPECT_TRUE(fails(ErrorCode::kNotFound, {"open it again"}, [&] { reader.snapshot(); }));
  writer_in(store()).compact();
  EXPECT_TRUE(same_graph(*held, after(2)));
  EXPECT_TRUE(same_graph(Database::open(store()).snapshot(held->key()), after(2)));
  held.reset();
  EXPECT_EQ(writer_in(store()).info().reclaimable_bytes, 0);
  EXPECT_EQ(contents_under(path("backup")), backup);
}

TEST_F(BackupTest, WhateverIsLeftOfAStoreIsRestored) {
  send(writer_in(store()), 1);
  Database::open(store()).backup(path("backup"));
  for (const std::vector<std::string>& gone : std::vector<std::vector<std::string>>{
           {""}, {"EDGELOAM"}, {"segments"}, {"catalog", "snapshots"}}) {
    for (const std::string& name : gone) remove_all(store() / name);
    restore(store(), path("backup"));
    expect_at(store(), 1);
  }
}

TEST_F(BackupTest, ARestoreThatCannotBeDoneChangesNothing) {
  Database::open(store()).backup(path("backup"));
  send(writer_in(store()), 1);
  write("other/notes", "the user's");
  flip_bit(files_under(copy_tree(path("backup"), path("damaged")) / "segments").back(), 5);
  const auto before = contents_under(path(""));
  EXPECT_TRUE(
      fails(ErrorCode::kCorruption, {"damaged"}, [&] { restore(store(), path("damaged")); }));
  EXPECT_TRUE(fails(ErrorCode::kNotFound, {"other"}, [&] { restore(store(), path("other")); }));
  EXPECT_TRUE(
      fails(ErrorCode::kAlreadyExists, {"not empty"}, [&] { restore(path("other"), store()); }));
  EXPECT_TRUE(
      fails(ErrorCode::kInvalidArgument, {"itself"}, [&] { restore(store(), store() / "."); }));
  EXPECT_THROW(restore(store(), path("backup"), {},
                       [](const Progress& now) {
                         if (now.done > 0) throw std::domain_error("cancel");
                       }),
               std::domain_error);
  EXPECT_EQ(contents_under(path("")), before);
}

TEST_F(BackupTest, PartitionsGoBackToTheStoresDrives) {
  const std::vector<Path> drives = back_up_a_store_on_two_drives();
  remove(files_under(drives[0]).front());
  EXPECT_THAT(repair(store()).mended, testing::SizeIs(1));
  for (const Path& drive : drives) remove(files_under(drive).front());
  restore(store(), path("backup"));
  expect_at(store(), 1);
  EXPECT_THAT(files_under(store() / "segments"), testing::SizeIs(1)) << "the ids alone";
  for (const Path& drive : drives) EXPECT_GT(files_under(drive).size(), 4);
}

TEST_F(BackupTest, AStoreWhoseDriveIsLostIsRestoredOntoTheNewOne) {
  back_up_a_store_on_two_drives();
  const Path lost = Database::open(store()).info().folders[1].path;
  for (const bool repairs : {true, false}) {
    const auto mend = [&] {
      if (!repairs) return restore(store(), path("backup"));
      EXPECT_THAT(repair(store(), {.backup = path("backup")}).lost, testing::IsEmpty());
    };
    remove_all(lost);
    EXPECT_TRUE(fails(ErrorCode::kNotFound, {lost.string(), "make that folder again"}, mend));
    create_directory(lost);
    EXPECT_TRUE(fails(ErrorCode::kNotFound, {"repair or restore"}, [&] { writer_in(store()); }));
    mend();
    expect_at(store(), 1);
    EXPECT_GT(files_under(lost).size(), 4);
  }
}

}  // namespace
}  // namespace edgeloam::test
