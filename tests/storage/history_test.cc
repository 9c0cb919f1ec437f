// Tags, the retention, the change feed and incremental backups.
#include <fmt/format.h>

#include <numeric>

#include "tests/crash/unreliable_disks.h"
#include "tests/reference/story.h"
#include "tests/support/service_test.h"

namespace edgeloam::test {
namespace {

using testing::IsEmpty;

class HistoryTest : public StoreTest {
 protected:
  HistoryTest() {
    Story::create(next_store());
    writer_ = Database::open(store(), {.access = Access::kWrite, .background_compaction = false});
  }

  // With a compaction now and then.
  void tell(Story& story, std::int64_t until) {
    while (commit_ < until) {
      commit_ = story.commit_after(commit_, *writer_);
      if (commit_ % 5 == 0) writer_->compact();
    }
  }

  const QuickDisk disk_;
  std::optional<Database> writer_;
  std::int64_t commit_ = 0;
};

TEST_F(HistoryTest, EveryRetainedCommitOpensByItsNumberAndItsTime) {
  Story story(1);
  writer_->set_retention(3600);
  tell(story, 60);
  const Server server(*writer_, {.listen = "127.0.0.1:0"});
  for (const Database& database : {Database::open(store()), Database::connect(server.address())}) {
    std::map<double, std::int64_t> commits_by_time;
    ChangeFeed feed = database.changes(0);
    for (std::int64_t commit = 1; commit <= commit_; ++commit) {
      const ChangeBatch batch = feed.next().value();
      ASSERT_EQ(batch.commit, commit);
      commits_by_time[batch.time] = commit;
    }
    EXPECT_FALSE(feed.next());
    for (std::int64_t commit = 0; commit <= commit_;
         commit += database.access() == Access::kRead ? 1 : 20)
      ASSERT_EQ(text_of(database.snapshot_at({.commit = commit})), story.at(commit).text())
          << commit;
    for (const auto& [time, commit] : commits_by_time)
      ASSERT_EQ(database.snapshot_at({.time = fmt::format("{:.6f}", time)}).commit_number(),
                commit);
    EXPECT_TRUE(fails(ErrorCode::kNotFound, {"does not go back to", "2001"},
                      [&] { database.snapshot_at({.time = "2001-01-01"}); }));
    EXPECT_TRUE(fails(ErrorCode::kNotFound, {"no commit 99"},
                      [&] { database.snapshot_at({.commit = 99}); }));
    EXPECT_TRUE(fails(ErrorCode::kNotFound, {"no commit 99"}, [&] { database.changes(99); }));
  }
  EXPECT_THAT(verify(store()), IsEmpty());
}

TEST_F(HistoryTest, WhatTheRetentionHeldIsFreedOnceItHasPassed) {
  Story story(2, /*alters=*/false);
  writer_->set_retention(3600);
  tell(story, 20);
  const StoreInfo full = writer_->info();
  ASSERT_EQ(full.holds.size(), 1);
  EXPECT_EQ(full.holds[0].commit, 0);
  EXPECT_EQ(full.reclaimable_bytes, 0);
  writer_->set_retention(0.3);
  EXPECT_TRUE(
      eventually([&] { return writer_->info().bytes + full.holds[0].bytes <= full.bytes + 4096; }));
  EXPECT_THAT(writer_->info().holds, IsEmpty());
  EXPECT_TRUE(fails(ErrorCode::kNotFound, {"only to commit 20"},
                    [&] { writer_->snapshot_at({.commit = 19}); }));
  EXPECT_TRUE(fails(ErrorCode::kNotFound, {"only to commit 20"}, [&] { writer_->changes(19); }));
}

TEST_F(HistoryTest, ATagGivesTheSameAnswersAfterCompactionsAndARestore) {
  Story story(3);
  tell(story, 13);
  const auto answers = [](const Snapshot& graph) {
    return std::tuple(graph.key(), graph.pagerank().scores,
                      graph.sample(Seeds(graph.vertices("user"), "user"),
                                   {.fanouts = {2, 2}, .weighted = true, .columns = {"amount"}}));
  };
  const auto then = answers(writer_->snapshot());
  const std::int64_t tagged = commit_;
  writer_->tag("run", writer_->snapshot());
  writer_->tag("run", writer_->snapshot());
  tell(story, 40);
  EXPECT_TRUE(
      fails(ErrorCode::kAlreadyExists, {"run"}, [&] { writer_->tag("run", writer_->snapshot()); }));
  EXPECT_TRUE(
      fails(ErrorCode::kNotFound, {"no tag", R"("run")"}, [&] { writer_->drop_tag("rn"); }));
  writer_->backup(path("now"));
  writer_->backup(path("then"), {}, {.as_of = {.tag = "run"}});
  writer_.reset();
  restore(store(), path("now"));
  const Database reader = Database::open(store());
  EXPECT_TRUE(answers(reader.snapshot_at({.tag = "run"})) == then);
  EXPECT_TRUE(answers(reader.snapshot(std::get<0>(then))) == then);
  EXPECT_TRUE(answers(Database::open(path("then")).snapshot()) == then);

  EXPECT_EQ(Database::open(store(), {.access = Access::kWrite}).restore_to({.tag = "run"}),
            commit_ + 1);
  PlainStore restored = story.at(tagged);
  for (auto& [name, relation] : restored.relations)
    relation.next_id = story.at(commit_).relations.at(name).next_id;  // none is given out twice
  EXPECT_EQ(text_of(reader.snapshot()), restored.text());
}

TEST_F(HistoryTest, DamageToATagIsFoundAndMendedOrGivenUp) {
  Story story(4, /*alters=*/false);
  tell(story, 10);
  writer_->tag("run", writer_->snapshot());
  const std::vector<Path> tagged = files_under(store() / "segments");
  writer_->commit(WriteBatch().add_edge("u1", "u2", {.type = "knows"}));
  writer_->compact();
  writer_.reset();
  int mended = 0;
  for (const Path& file : tagged) {
    const Path copy = copy_tree(store(), path(file.filename()));
    flip_bit(copy / "segments" / file.filename(), file_size(file) - 1);
    ASSERT_THAT(verify(copy), testing::ElementsAre(testing::HasSubstr(file.filename())));
    if (const RepairReport report = repair(copy); report.lost.empty()) {
      EXPECT_EQ(text_of(Database::open(copy).snapshot_at({.tag = "run"})), story.at(10).text());
      ++mended;
    } else {
      EXPECT_THAT(repair(copy, {.accept_loss = true}).lost,
                  testing::ElementsAre(testing::HasSubstr(R"(the tag "run")")));
    }
    EXPECT_THAT(verify(copy), IsEmpty());
  }
  EXPECT_THAT(mended, testing::AllOf(testing::Gt(0), testing::Lt(tagged.size())));

  // Only a return to the tag, or a backup of it, reads these.
  const Path copy = copy_tree(store(), path("requests"));
  flip_bit(files_under(copy / "snapshots")[0].parent_path() / "REQUESTS", 0);
  EXPECT_THAT(verify(copy), testing::ElementsAre(testing::HasSubstr("REQUESTS")));
}

TEST_F(HistoryTest, AFeedThatIsHeldMissesNothingAndRebuildsTheGraph) {
  Story story(5, /*alters=*/false);
  tell(story, 2);
  const Server server(*writer_, {.listen = "127.0.0.1:0"});
  std::vector<ChangeFeed> feeds;
  feeds.push_back(Database::open(store()).changes(2));
  feeds.push_back(Database::connect(server.address()).changes(2));
  tell(story, 50);
  for (ChangeFeed& feed : feeds) {
    PlainStore copy = story.at(2);
    for (std::int64_t commit = 3; commit <= 50; ++commit) {
      for (const ChangeBatch batch = feed.next().value(); const Change& change : batch.changes)
        copy.apply(change);
      ASSERT_EQ(copy.text(), story.at(commit).text()) << commit;
    }
  }

  WriteBatch large;
  for (int i = 0; i < 9000; ++i) large.add_vertex(std::to_string(i) + "x", "user");
  writer_->commit(large.alter({.action = SchemaAction::kDrop, .name = "memo"}));
  for (ChangeFeed& feed : feeds) {
    EXPECT_EQ(feed.next().value().changes.at(0).description, "alter drop column memo");
    std::vector<std::size_t> sizes;
    for (bool ends = false; !ends;) {
      const ChangeBatch batch = feed.next().value();
      sizes.push_back(batch.changes.size());
      ends = batch.ends_commit;
    }
    EXPECT_GT(sizes.size(), 1);
    EXPECT_EQ(std::accumulate(sizes.begin(), sizes.end(), std::size_t{0}), 9000);
  }
}

TEST_F(HistoryTest, AnIncrementalBackupCopiesOnlyWhatItLacks) {
  Story story(6);
  const BackupOptions incremental{.incremental = true};
  std::uint64_t kept = 0;
  while (commit_ < 40) {
    tell(story, commit_ + 3);
    kept += writer_->backup(path("copy"), {}, incremental).bytes_kept;
    ASSERT_EQ(text_of(Database::open(path("copy")).snapshot()), story.at(commit_).text());
    ASSERT_EQ(writer_->backup(path("copy"), {}, incremental).bytes_copied, 0);
  }
  EXPECT_GT(kept, 0);
  EXPECT_THAT(verify(path("copy")), IsEmpty());
  EXPECT_EQ(Database::open(path("copy")).info().reclaimable_bytes, 0);

  Story::create(path("other"));
  Database::open(path("copy"), {.access = Access::kWrite})
      .commit(WriteBatch().add_vertex("own", "user"));
  tell(story, commit_ + 2);
  for (const char* name : {"copy", "other"})
    EXPECT_TRUE(fails(ErrorCode::kAlreadyExists, {"not an earlier backup"},
                      [&] { writer_->backup(path(name), {}, incremental); }));
}

}  // namespace
}  // namespace edgeloam::test
