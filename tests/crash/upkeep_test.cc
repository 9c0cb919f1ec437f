// A migration, a repair and a restore are each all or nothing, wherever they are cut short.
#include <set>

#include "storage/format/store_layout.h"
#include "tests/crash/unreliable_disks.h"
#include "tests/support/forks.h"
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

class UpkeepTest : public StoreTest, public testing::WithParamInterface<std::string> {
 protected:
  UpkeepTest() {
    const QuickDisk disk;
    copy_tree(Path(EDGELOAM_SOURCE_DIR) / "tests/fixtures/format-1-created", start_);
    keys_ = {key_of(start_)};
    if (GetParam() == "Migration") return;
    Database::open(start_).backup(path("backup"));
    Database::open(start_, {.access = Access::kWrite}).compact();
    commit_and_crash(start_, WriteBatch().add_vertex("late"));
    keys_.push_back(key_of(start_));
    if (GetParam() == "Restore") return;
    keys_.erase(keys_.begin());
    flip_bit(files_under(start_ / "segments").back(), 0);
    remove(start_ / "catalog/CURRENT");
  }

  static std::string key_of(const Path& store) { return Database::open(store).snapshot().key(); }

  void do_work(const Path& store) const {
    if (GetParam() == "Migration") Database::open(store, {.access = Access::kWrite});
    if (GetParam() == "Repair") repair(store, {.resources = {.threads = 1}});
    if (GetParam() == "Restore") restore(store, path("backup"), {.threads = 1});
  }

  void expect_before_or_after(const Path& store) const {
    const QuickDisk disk;
    ASSERT_THAT(keys_, testing::Contains(key_of(store)));
    do_work(store);
    ASSERT_EQ(key_of(store), keys_.front());
    ASSERT_THAT(verify(store), testing::IsEmpty());
    const StoreInfo info = Database::open(store, {.access = Access::kWrite}).info();
    ASSERT_EQ(info.reclaimable_bytes, 0);
    ASSERT_EQ(Database::open(store).info().format_version, storage::kFormatVersion);
  }

  const Path start_ = path("start");
  std::vector<std::string> keys_;  // afterwards, and before if that is another
};

INSTANTIATE_TEST_SUITE_P(Kinds, UpkeepTest, testing::Values("Migration", "Repair", "Restore"),
                         [](const auto& test) { return test.param; });

TEST_P(UpkeepTest, APowerCutLeavesTheStoreAsBeforeOrAsAfter) {
  create_directory(path("disk"));
  std::set<DiskImage> cuts;
  {
    VolatileDisk disk(path("disk"), [&](DiskImage image) { cuts.insert(std::move(image)); });
    for (const auto& [file, contents] : contents_under(start_)) {
      const Path copy = path("disk") / file.lexically_relative(start_);
      is_directory(file) ? disk.make_folder(copy) : disk.write_synced(copy, contents);
      disk.sync_folder(copy.parent_path());
    }
    cuts.clear();
    do_work(path("disk"));
  }
  EXPECT_GT(cuts.size(), 30);
  for (const DiskImage& image : cuts) {
    lay_out(image, path("after"));
    ASSERT_NO_FATAL_FAILURE(expect_before_or_after(path("after")));
  }
}

TEST_P(UpkeepTest, SoDoesAKill) {
  for (int changes = 0;; ++changes) {
    SCOPED_TRACE("change " + std::to_string(changes));
    const Path store = copy_tree(start_, next_store());
    if (succeeds_in_child([&] {
          FailingDisk disk(changes, std::errc::io_error, /*lasting=*/true);
          disk.kill_instead();
          do_work(store);
        })) {
      EXPECT_GT(changes, 30);
      return;
    }
    ASSERT_NO_FATAL_FAILURE(expect_before_or_after(store));
    ASSERT_LT(changes, 1000) << "the work fails by itself";
  }
}

TEST_P(UpkeepTest, SoDoesAFailedWrite) {
  for (int changes = 0;; ++changes) {
    SCOPED_TRACE("change " + std::to_string(changes));
    const Path store = copy_tree(start_, next_store());
    try {
      const FailingDisk disk(changes, std::errc::io_error, /*lasting=*/true);
      do_work(store);
      if (!disk.has_failed()) {
        EXPECT_GT(changes, 30);
        return;
      }
    } catch (const Error& error) {
      ASSERT_EQ(error.code(), ErrorCode::kIo) << error.what();
    }
    ASSERT_NO_FATAL_FAILURE(expect_before_or_after(store));
  }
}

}  // namespace
}  // namespace edgeloam::test
