// A handle stays with the store that it opened, whatever an operator does to the folder.
#include <sys/stat.h>

#include <fstream>

#include "tests/crash/hosts.h"
#include "tests/support/forks.h"
#include "tests/support/service_test.h"

namespace edgeloam::test {
namespace {

using testing::IsEmpty;

class HandleTest : public StoreTest {
 protected:
  HandleTest() { import_text("1 2\n"); }

  static Database writer_at(const Path& folder, const NoticeHandler& on_notice = {}) {
    return Database::open(
        folder, {.access = Access::kWrite, .background_compaction = false, .on_notice = on_notice});
  }
  static std::int64_t add(Database writer, std::int64_t target) {
    return writer.commit(WriteBatch().add_edge(1, target));
  }
  static std::vector<Id> targets(const Database& database) {
    const Snapshot graph = database.snapshot();
    return graph.ids_of(graph.neighbors(0));
  }
  static void expect_sound(const Path& folder, const std::vector<Id>& expected) {
    EXPECT_THAT(verify(folder), IsEmpty());
    EXPECT_TRUE(targets(Database::open(folder)) == expected);
    EXPECT_TRUE(targets(writer_at(folder)) == expected);
  }
  static void empty_out(const Path& folder) {
    for (const Path& entry : std::filesystem::directory_iterator(folder)) remove_all(entry);
  }

  void expect_refusals(Database writer, std::string_view cause) const {
    const auto refused = [&](const std::function<void()>& call) {
      return fails(ErrorCode::kNotFound, {store().string(), cause}, call);
    };
    EXPECT_TRUE(refused([&] { add(writer, 99); }));
    EXPECT_TRUE(refused([&] { writer.compact(); }));
    EXPECT_TRUE(refused([&] { writer.append_files({write("more", "8 9\n")}); }));
    EXPECT_TRUE(refused([&] { writer.import_column("x", write("rows", "1\n2\n3\n")); }));
    EXPECT_TRUE(refused([&] { writer.backup(path("refused")); }));
  }
};

TEST_F(HandleTest, AMovedStoreGoesOnWithItsWriterAndItsReaders) {
  const Database reader = Database::open(store());
  const Snapshot unread = reader.snapshot();
  {
    Database writer = writer_at(store());
    rename(store(), path("moved"));
    add(writer, 3);
    writer.compact();
    add(writer, 4);
    EXPECT_TRUE(targets(reader) == std::vector<Id>({2, 3, 4}));
    EXPECT_TRUE(fails(ErrorCode::kBusy, {}, [&] { writer_at(path("moved")); }));
  }
  EXPECT_THAT(unread.neighbors(0), testing::ElementsAre(1));
  EXPECT_FALSE(exists(store()));
  expect_sound(path("moved"), {2, 3, 4});
}

TEST_F(HandleTest, AStoreInItsPlaceIsLeftAloneAndBothAreWhole) {
  const Database reader = Database::open(store());
  {
    const Database writer = writer_at(store());
    writer.backup(path("backup"));
    add(writer, 3);
    rename(store(), path("old"));
    rename(path("backup"), store());
    const auto before = contents_under(store());
    expect_refusals(writer, "replaced");
    EXPECT_TRUE(fails(ErrorCode::kNotFound, {"replaced"}, [&] { reader.snapshot(); }));
    EXPECT_EQ(contents_under(store()), before);
    add(writer_at(store()), 7);
  }
  expect_sound(path("old"), {2, 3});
  expect_sound(store(), {2, 7});
}

TEST_F(HandleTest, AStoreThatIsMadeAgainGetsNothingOfTheOldWriter) {
  for (const bool keeps_folder : {false, true}) {
    std::optional<Database> old = writer_at(store());
    add(*old, 3);
    keeps_folder ? empty_out(store()) : (void)remove_all(store());
    EXPECT_TRUE(fails(ErrorCode::kNotFound, {"was removed"}, [&] { add(*old, 4); }));
    import_files(store(), {write("edges", "1 5\n")});
    add(writer_at(store()), 6);
    const auto before = contents_under(store());
    expect_refusals(*old, "replaced");
    old.reset();
    EXPECT_EQ(contents_under(store()), before);
    expect_sound(store(), {5, 6});
  }
}

TEST_F(HandleTest, FilesThatAreCopiedOverAWritersAreNotWrittenTo) {
  const Path other = store();
  for (const bool has_commits : {false, true}) {
    import_text("1 5\n");
    {
      const Database writer = writer_at(store());
      if (has_commits) add(writer, 6);
      copy_tree(other, store());
      EXPECT_TRUE(fails(ErrorCode::kNotFound, {"replaced"}, [&] { add(writer, 7); }));
      EXPECT_TRUE(fails(ErrorCode::kNotFound, {"replaced"}, [&] { writer.snapshot(); }));
    }
    expect_sound(store(), {2});
  }
}

TEST_F(HandleTest, OneStoreOverAnotherIsNotTakenForEither) {
  const Path other = store();
  import_text("1 5\n");
  Database writer = writer_at(store());
  add(writer, 6);
  writer.compact();
  copy_tree(other, store());
  EXPECT_TRUE(fails(ErrorCode::kCorruption, {"another store", "restore"}, [&] { reopen(); }));
}

TEST_F(HandleTest, AnOlderCopyThatWentOnIsAnotherHistory) {
  const auto put_back = [&] {  // as rsync does, which leaves the marker alone
    for (const char* name : {"catalog", "snapshots", "segments"}) {
      remove_all(store() / name);
      copy_tree(path("copy") / name, store() / name);
    }
  };
  add(writer_at(store()), 3);
  copy_tree(store(), path("copy"));
  const Database early = Database::open(store());
  for (const bool compacts : {false, true}) {
    add(writer_at(store()), 4);
    const Database late = Database::open(store());
    put_back();
    EXPECT_TRUE(fails(ErrorCode::kNotFound, {"older copy"}, [&] { late.snapshot(); }));
    add(writer_at(store()), 5);
    add(writer_at(store()), 6);
    if (compacts) writer_at(store()).compact();
    EXPECT_TRUE(fails(ErrorCode::kNotFound, {"older copy"}, [&] { late.snapshot(); }));
    for (const Access access : {Access::kRead, Access::kWrite}) {
      EXPECT_TRUE(fails(ErrorCode::kNotFound, {"older copy"},
                        [&] { reopen({.access = access, .identity = late.identity()}); }));
    }
    if (!compacts) put_back();
  }
  EXPECT_TRUE(targets(early) == std::vector<Id>({2, 3, 5, 6})) << "its history is in both";
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"identity"}, [&] { reopen({.identity = "x"}); }));
}

TEST_F(HandleTest, AWriterWhoseCatalogIsRemovedLosesNoCommit) {
  {
    const Database writer = writer_at(store());
    add(writer, 3);
    remove_all(store() / "catalog");
    EXPECT_TRUE(fails(ErrorCode::kNotFound, {"catalog/COMMITS"}, [&] { add(writer, 4); }));
  }
  EXPECT_THAT(repair(store()).lost, IsEmpty());
  expect_sound(store(), {2, 3});
}

TEST_F(HandleTest, AnIdentityHasAllThatItsHandleHasSeen) {
  copy_tree(store(), path("copy"));
  const Database writer = writer_at(store());
  const Database reader = Database::open(store());
  add(writer, 3);
  reader.snapshot();
  for (const Database& handle : {writer, reader}) {
    EXPECT_EQ(reopen({.identity = handle.identity()}).commit_number(), 1);
    EXPECT_TRUE(fails(ErrorCode::kNotFound, {"older copy"},
                      [&] { Database::open(path("copy"), {.identity = handle.identity()}); }));
  }
}

TEST_F(HandleTest, AClientFollowsItsServerThroughARestartButNotToAnotherHistory) {
  copy_tree(store(), path("copy"));
  std::optional<Server> server(std::in_place, writer_at(store()),
                               ServerOptions{.listen = "127.0.0.1:0"});
  const std::string address = server->address();
  const auto restart_on = [&](const Path& folder) {
    server.reset();
    server.emplace(writer_at(folder), ServerOptions{.listen = address});
  };
  const Database client = Database::connect(address);
  const Snapshot held = client.snapshot();
  add(client, 3);
  restart_on(store());
  EXPECT_EQ(add(client, 4), 2);
  restart_on(path("copy"));
  for (const Database& handle :
       {client, Database::connect(address, {.identity = client.identity()})}) {
    EXPECT_TRUE(fails(ErrorCode::kNotFound, {"connect again"}, [&] { add(handle, 5); }));
    EXPECT_TRUE(fails(ErrorCode::kNotFound, {"connect again"}, [&] { handle.snapshot(); }));
  }
  EXPECT_THAT(held.neighbors(0), testing::ElementsAre(1)) << "the copy has that very graph";
  EXPECT_TRUE(targets(Database::connect(address)) == std::vector<Id>{Id(2)});
}

TEST_F(HandleTest, AWriterWhoseMarkerIsRemovedStillKeepsOthersOut) {
  {
    const Database writer = writer_at(store());
    add(writer, 3);
    writer.backup(path("backup"));
    remove(store() / "EDGELOAM");
    EXPECT_TRUE(fails(ErrorCode::kBusy, {"has a writer"}, [&] { repair(store()); }));
    EXPECT_TRUE(fails(ErrorCode::kBusy, {}, [&] { restore(store(), path("backup")); }));
    copy(path("backup/EDGELOAM"), store());
    EXPECT_TRUE(fails(ErrorCode::kBusy, {}, [&] { writer_at(store()); }));
  }
  expect_sound(store(), {2, 3});
}

TEST_F(HandleTest, TheBackgroundSaysThatItsStoreIsGone) {
  Lines notices;
  const Database writer = writer_at(store(), notices.handler());
  remove_all(store());
  ASSERT_TRUE(eventually([&] { return !notices.all().empty(); }));
  EXPECT_THAT(notices.all()[0], testing::HasSubstr("was removed"));
  EXPECT_FALSE(exists(store()));
}

TEST_F(HandleTest, ACopyOfHardLinksGoesItsOwnWay) {
  const auto link_to = [&](const Path& folder) {
    using std::filesystem::copy_options;
    copy(store(), folder, copy_options::recursive | copy_options::create_hard_links);
  };
  add(writer_at(store()), 3);
  link_to(path("cold"));
  add(writer_at(path("cold")), 4);
  {
    const Database writer = writer_at(store());
    add(writer, 5);
    link_to(path("warm"));
    add(writer, 6);
  }
  expect_sound(path("cold"), {2, 3, 4});
  expect_sound(path("warm"), {2, 3, 5});
  expect_sound(store(), {2, 3, 5, 6});
}

TEST_F(HandleTest, AReaderHasEveryCommitOfACrashedWriterAndChangesNothing) {
  const Database open_before = Database::open(store());
  commit_and_crash(store(), WriteBatch().add_edge(1, 3));
  std::ofstream(store() / "catalog/COMMITS", std::ios::app) << "half of the next frame";
  const auto before = contents_under(store());
  EXPECT_TRUE(targets(open_before) == std::vector<Id>({2, 3}));
  EXPECT_EQ(Database::open(store()).info().unpublished_commits, 1);
  open_before.backup(path("backup"));
  EXPECT_THAT(verify(store()), IsEmpty());
  EXPECT_EQ(contents_under(store()), before);
  expect_sound(path("backup"), {2, 3});
  add(writer_at(store()), 4);
  expect_sound(store(), {2, 3, 4});
}

TEST_F(HandleTest, AReaderTakesNoCommitThatMayStillFail) {
  struct WatchedDisk : QuickDisk {
    void sync(const storage::File& file) override {
      if (!look) return;
      std::exchange(look, {})();
      storage::fail_io("sync", file.path(), make_error_code(std::errc::io_error));
    }
    std::function<void()> look;
  } disk;
  const Database writer = writer_at(store());
  const Database reader = Database::open(store());
  disk.look = [&] { EXPECT_EQ(reader.snapshot().commit_number(), 0); };
  EXPECT_THROW(add(writer, 3), Error);
  add(writer, 4);
  EXPECT_TRUE(targets(reader) == std::vector<Id>({2, 4}));
}

TEST_F(HandleTest, OnAnotherHostAReaderHarmsNothingAndASecondWriterIsRefused) {
  using Locks = SharedDisk::Locks;
  std::vector<Id> expected{2};
  for (const Locks locks : {Locks::kCrossHosts, Locks::kLocal, Locks::kNone}) {
    const SharedDisk disk(locks);
    const Database writer = writer_at(store());
    for (int round = 0; round < 3; ++round) {
      add(writer, std::get<std::int64_t>(expected.emplace_back(std::ssize(expected) + 2)));
      const SharedDisk::OnSecondHost second;
      EXPECT_TRUE(targets(Database::open(store())) == expected);
      const auto refused = [&](const std::function<void()>& call) {
        return locks == Locks::kCrossHosts
                   ? fails(ErrorCode::kBusy, {"already has a writer"}, call)
                   : fails(ErrorCode::kUnsupported, {"mount it with locks"}, call);
      };
      EXPECT_TRUE(refused([&] { writer_at(store()); }));
      EXPECT_TRUE(refused([&] { repair(store()); }));
      remove_all(path("backup"));
      Database::open(store()).backup(path("backup"));
      EXPECT_TRUE(refused([&] { restore(store(), path("backup")); }));
    }
  }
  expect_sound(store(), expected);
}

TEST_F(HandleTest, WhatRootWritesBelongsToTheStoresOwner) {
  if (geteuid() != 0) GTEST_SKIP() << "needs root";
  constexpr uid_t kOwner = 4321;
  const auto files = [&] { return contents_under(store()); };
  for (const auto& [file, bytes] : files()) ASSERT_EQ(chown(file.c_str(), kOwner, kOwner), 0);
  ASSERT_EQ(chown(store().c_str(), kOwner, kOwner), 0);
  Database writer = writer_at(store());
  add(writer, 3);
  writer.compact();
  writer.backup(path("backup"));
  restore(next_store(), path("backup"));
  for (const auto& [file, bytes] : contents_under(path(""))) {
    if (file.parent_path() / "" == path("") && !is_directory(file)) continue;
    EXPECT_EQ(storage::status_of(file)->st_uid, kOwner) << file;
    EXPECT_EQ(storage::status_of(file)->st_gid, kOwner) << file;
  }
}

TEST_F(HandleTest, NewFilesGetTheStoresModesWhateverTheUmask) {
  using std::filesystem::perms;
  for (const auto& [mask, file_mode, folder_mode] :
       {std::tuple(0, 0600, 0700), std::tuple(077, 0660, 0770)}) {
    const auto mode_for = [&](const Path& file) {
      return static_cast<perms>(is_directory(file) ? folder_mode : file_mode);
    };
    for (const auto& [file, bytes] : contents_under(store())) permissions(file, mode_for(file));
    const Path backup = path("backup" + std::to_string(mask));
    const mode_t before = umask(mask);
    add(writer_at(store()), 3);
    writer_at(store()).compact();
    Database::open(store()).backup(backup);
    umask(before);
    for (const Path& folder : {store(), backup}) {
      for (const auto& [file, bytes] : contents_under(folder))
        EXPECT_EQ(status(file).permissions(), mode_for(file)) << file;
    }
  }
}

TEST_F(HandleTest, SnapshotsShareADescriptor) {
  const auto descriptors = [] { return storage::list_folder(Path("/proc/self/fd")).size(); };
  for (const Database& database : {writer_at(store()), Database::open(store())}) {
    std::vector<Snapshot> held{database.snapshot()};
    const std::size_t before = descriptors();
    for (int i = 0; i < 50; ++i)
      held.push_back(i % 2 == 0 ? database.snapshot() : database.snapshot(held[0].key()));
    EXPECT_LE(descriptors(), before + 2) << "the writer's own thread may have two open";
  }
}

TEST_F(HandleTest, AWritersSnapshotIsFoundAfterACompactionThatItKnewNothingOf) {
  Database writer = writer_at(store());
  add(writer, 3);
  const Snapshot held = writer.snapshot();
  add(writer, 4);
  writer.compact();
  EXPECT_EQ(Database::open(store()).snapshot(held.key()).edge_count(), 2);
}

using ForkTest = HandleTest;

TEST_F(ForkTest, AChildUsesAndDropsWhatItInheritsWhileOtherThreadsWork) {
  std::optional<Database> writer = writer_at(store());
  std::optional<Snapshot> graph = writer->snapshot();
  std::optional<Epoch> epoch = graph->sample_epoch(graph->vertices(), {.fanouts = {2}});
  std::optional<Server> server(std::in_place, *writer, ServerOptions{.listen = "127.0.0.1:0"});
  const Database remote = Database::connect(server->address());
  std::vector<std::jthread> others;
  for (int thread = 0; thread < 3; ++thread) {
    others.emplace_back([&, thread](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        if (thread == 0) add(*writer, 3);
        if (thread == 0) writer->compact();
        if (thread == 1) Database::open(store()).snapshot().neighbors(0);
        if (thread == 2) remote.snapshot().neighbors(0);
        if (thread == 2) graph->sample(graph->vertices(), {.fanouts = {2}});
      }
    });
  }
  for (int round = 0; round < 30; ++round) {
    ASSERT_TRUE(succeeds_in_child([&] {
      EXPECT_EQ(graph->sample(graph->vertices(), {.fanouts = {2}}).neighbors.size(), 1);
      EXPECT_GE(writer->snapshot().edge_count(), 1);
      EXPECT_GE(remote.snapshot().edge_count(), 1);
      EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"forked child"}, [&] { add(*writer, 9); }));
      EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"forked child"}, [&] { epoch->next(); }));
      EXPECT_TRUE(fails(ErrorCode::kBusy, {}, [&] { writer_at(store()); }));
      epoch.reset();
      server.reset();
      graph.reset();
      writer.reset();
      Database own = Database::create(path("own" + std::to_string(round)));
      add(own, 2);
      EXPECT_EQ(own.compact().edits, 1);
    }));
  }
}

TEST_F(ForkTest, AChildLetsGoOfASnapshotThatItDrops) {
  const Database reader = Database::open(store());
  for (const bool uses_it : {false, true}) {
    std::optional<Snapshot> graph = reader.snapshot();
    std::array<int, 2> pipe_ends{};
    ASSERT_EQ(pipe(pipe_ends.data()), 0);
    const pid_t child = start_child([&] {
      if (uses_it) graph->neighbors(0);
      graph.reset();
      ASSERT_EQ(::write(pipe_ends[1], "d", 1), 1);
      pause();
    });
    graph.reset();
    char dropped = 0;
    ASSERT_EQ(read(pipe_ends[0], &dropped, 1), 1);
    EXPECT_EQ(reader.info().pinned_snapshots, 0);
    kill_child(child);
    for (const int end : pipe_ends) close(end);
  }
}

TEST_F(ForkTest, AChildKeepsNoLockOfAParentThatDied) {
  std::array<int, 2> pipe_ends{};
  ASSERT_EQ(pipe(pipe_ends.data()), 0);
  const pid_t parent = start_child([&] {
    const Database writer = writer_at(store());
    add(writer, 3);
    start_child([&] {
      const pid_t self = getpid();
      ASSERT_EQ(::write(pipe_ends[1], &self, sizeof self), sizeof self);
      pause();
    });
    pause();
  });
  pid_t worker = 0;
  ASSERT_EQ(read(pipe_ends[0], &worker, sizeof worker), sizeof worker);
  kill_child(parent);
  EXPECT_EQ(add(writer_at(store()), 4), 2);
  EXPECT_EQ(kill(worker, SIGKILL), 0) << "it was still there";
  for (const int end : pipe_ends) close(end);
}

}  // namespace
}  // namespace edgeloam::test
