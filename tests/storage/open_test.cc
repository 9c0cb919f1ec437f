// Opening what is not a store, is too new, or is damaged.
#include <random>

#include "storage/catalog/new_store.h"
#include "storage/format/page.h"
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

using OpenTest = StoreTest;

TEST(ChecksumTest, IsCrc32c) {
  EXPECT_EQ(storage::crc32c(std::as_bytes(std::span(std::string_view("123456789")))), 0xE3069283);
}

TEST_F(OpenTest, WhatIsNoStoreIsNamed) {
  EXPECT_TRUE(fails(ErrorCode::kNotFound, {"nowhere", "no such folder"},
                    [&] { Database::open(path("nowhere")); }));
  EXPECT_TRUE(
      fails(ErrorCode::kNotFound, {"not an Edgeloam store"}, [&] { Database::open(path("")); }));
  EXPECT_TRUE(fails(ErrorCode::kNotFound, {"it is a file"},
                    [&] { Database::open(write("edges", "1 2")); }));
}

TEST_F(OpenTest, ANewerFormatIsRefusedByName) {
  import_text("1 2\n");
  write("store1/EDGELOAM", "Edgeloam store, format 41\nwith more lines\n");
  EXPECT_TRUE(
      fails(ErrorCode::kNewerFormat, {"format version 41", "up to version 2"}, [&] { reopen(); }));

  storage::CatalogContents contents;
  contents.manifest.format_version = 42;
  storage::NewStore(path("newer")).finish({.catalog = contents});
  EXPECT_TRUE(fails(ErrorCode::kNewerFormat, {"format version 42"},
                    [&] { Database::open(path("newer")); }));
}

TEST_F(OpenTest, ReadersChangeNothingAndNeedNoLiveCatalog) {
  const Edges edges = random_edges(1, 300, 5000);
  import_edges(edges);
  remove_all(store() / "catalog");
  const std::vector<Path> before = files_under(store());
  EXPECT_TRUE(same_graph(reopen(), PlainGraph(edges)));
  EXPECT_EQ(files_under(store()), before);
}

TEST_F(OpenTest, AnOpenSnapshotIsPinned) {
  const auto is_pinned = [&] { return storage::StoreFolder(store()).is_pinned(1); };
  auto graph = std::make_unique<Snapshot>(import_text("1 2\n"));
  EXPECT_TRUE(is_pinned());
  graph.reset();
  EXPECT_FALSE(is_pinned());
}

TEST_F(OpenTest, AKeyFindsASnapshotForAsLongAsItIsHeld) {
  import_text("1 2\n");
  Database writer = Database::open(store(), {.access = Access::kWrite});
  const Database reader = Database::open(store());
  writer.commit(WriteBatch().add_edge(1, 3));
  const std::string key = writer.snapshot().key();
  writer.commit(WriteBatch().add_edge(1, 4));
  writer.publish();
  {
    const Snapshot held = reader.snapshot(key);
    writer.compact();
    EXPECT_THAT(Database::open(store()).snapshot(key).with_options({}).neighbors(0),
                testing::ElementsAre(1, 2));
    EXPECT_EQ(held.key(), key);
  }
  writer.compact();
  EXPECT_TRUE(fails(ErrorCode::kNotFound, {key}, [&] { reader.snapshot(key); }));
  import_text("1 2\n");
  EXPECT_TRUE(
      fails(ErrorCode::kNotFound, {"no snapshot"}, [&] { reader.snapshot(reopen().key()); }));
}

TEST_F(OpenTest, DamageToAnyFileThatReadersUseIsAnErrorThatNamesIt) {
  Edges edges = random_edges(2, 2000, 20'000);
  edges.emplace_back("text", "ids");
  const PlainGraph plain(edges);
  import_edges(edges);
  remove_all(store() / "catalog");
  std::mt19937 random(1);
  for (const Path& file : files_under(store())) {
    const std::string whole = read_file(file);
    if (whole.empty() || file.filename() == "HEAD" || file.filename() == "REQUESTS") continue;
    const auto expect_error = [&](const char* damage) {
      EXPECT_TRUE(fails(ErrorCode::kCorruption, {file.string()},
                        [&] { (void)same_graph(reopen(), plain); }))
          << damage << " " << file;
      write(file, whole);
    };
    flip_bit(file, file.filename() == "EDGELOAM" ? 3 : random() % whole.size());
    expect_error("a bit of");
    resize_file(file, whole.size() - 1);
    expect_error("the end of");
  }
  EXPECT_TRUE(same_graph(reopen(), plain));
}

TEST_F(OpenTest, ASegmentOfAnotherStoreOrNoneIsAnError) {
  import_text("1 2\n2 1\n");
  const Path other = files_under(store() / "segments").front();
  import_text("1 1\n2 2\n");
  const Path own = files_under(store() / "segments").front();
  copy_file(other, own, std::filesystem::copy_options::overwrite_existing);
  EXPECT_TRUE(fails(ErrorCode::kCorruption, {own.string()}, [&] { reopen().neighbors(0); }));
  remove(own);
  EXPECT_TRUE(
      fails(ErrorCode::kCorruption, {own.string(), "missing"}, [&] { reopen().neighbors(0); }));
}

}  // namespace
}  // namespace edgeloam::test
