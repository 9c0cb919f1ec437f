// The log and the catalog: nothing outgrows its field, and nothing grows with the writer's age.

#include "storage/catalog/new_store.h"
#include "storage/format/record_codec.h"
#include "storage/format/store_layout.h"
#include "storage/runtime/machine.h"
#include "storage/runtime/runtime.h"
#include "tests/crash/unreliable_disks.h"
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

using LogTest = StoreTest;

TEST_F(LogTest, ACommitOfMoreThan2GiBIsKept) {
  constexpr std::int64_t kRowBytes = 64 << 20;
  constexpr int kRows = 33;
  if (machine_share().memory_bytes < std::uint64_t{10} << 30)
    GTEST_SKIP() << "needs 10 GiB of memory";
  const QuickDisk disk;
  Database::create(
      next_store(),
      {.schema = {
           .columns = {{.name = "x", .value_type = ValueType::kUint64, .width = kRowBytes / 8}}}});
  {
    WriteBatch batch;
    std::vector<std::uint64_t> row(kRowBytes / 8);
    for (int vertex = 0; vertex < kRows; ++vertex) {
      row.back() = vertex;
      batch.add_vertex(vertex).set_row("x", vertex, row);
    }
    commit_and_crash(store(), batch);
  }
  EXPECT_EQ(reopen().gather("x", std::array<Index, 1>{kRows - 1}).values<std::uint64_t>().back(),
            kRows - 1);
}

TEST(RecordTest, OneThatCouldNotBeReadBackIsRefused) {
  storage::records::VertexType record;
  record.removed.resize(std::size_t{1} << 30);
  EXPECT_TRUE(fails(ErrorCode::kTooLarge, {"limit of 1 GiB"}, [&] { storage::encode(record); }));
}

TEST_F(LogTest, RemovedVerticesAreStoredInPieces) {
  constexpr std::int64_t kVertices = 600'000;
  import_arrays(next_store(), {.edges = {{}}, .vertices = {{.count = kVertices}}});
  WriteBatch batch;
  for (std::int64_t vertex = 1; vertex < kVertices - 1; ++vertex) batch.remove_vertex(vertex);
  Database writer = Database::open(store(), {.access = Access::kWrite});
  writer.commit(batch);
  writer.compact();
  EXPECT_THAT(reopen().vertices(), testing::ElementsAre(0, kVertices - 1));
}

// With more vertices than a test could import.
class FullStoreTest : public StoreTest {
 protected:
  void make_store(const std::vector<std::int64_t>& vertex_counts, std::int64_t edge_ids) {
    storage::CatalogContents catalog;
    storage::records::Manifest& manifest = catalog.manifest;
    manifest.folders = {storage::kSegmentsFolder};
    for (const std::int64_t count : vertex_counts) {
      manifest.vertex_types.emplace_back().id_runs.emplace_back().count = count;
      manifest.vertex_types.back().name = "t" + std::to_string(manifest.vertex_types.size());
    }
    manifest.edge_types.emplace_back().has_ids = true;
    manifest.edge_types.back().id_count = edge_ids;
    storage::NewStore(next_store()).finish({.catalog = catalog});
  }
};

TEST_F(FullStoreTest, ACommitThatWouldOutgrowACountIsRefusedUnwritten) {
  make_store({std::int64_t{1} << 31, (std::int64_t{1} << 31) - 2}, INT64_MAX - 1);
  Database writer = Database::open(store(), {.access = Access::kWrite});
  EXPECT_TRUE(fails(ErrorCode::kUnsupported, {"vertices of all types"}, [&] {
    writer.commit(WriteBatch().add_vertex(-1, "t1").add_vertex(-2, "t2"));
  }));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"used up its edge ids"},
                    [&] { writer.commit(WriteBatch().add_edge(0, 1).add_edge(1, 0)); }));
  EXPECT_EQ(writer.commit(WriteBatch().add_vertex(-1, "t1").add_edge(0, 1)), 1);
  EXPECT_EQ(reopen().edges(0)[0].id, INT64_MAX - 1);
}

class CountingDisk : public QuickDisk {
 public:
  void write(const storage::File& file, std::uint64_t offset,
             std::span<const std::byte> bytes) override {
    written += bytes.size();
    FileSystem::write(file, offset, bytes);
  }

  std::atomic<std::uint64_t> written = 0;
};

TEST_F(LogTest, AnOldWriterCostsWhatANewOneDid) {
  CountingDisk disk;
  import_text("0 1\n");
  Database writer =
      Database::open(store(), {.access = Access::kWrite, .background_compaction = false});
  const WriteBatch batch = WriteBatch().add_edge(0, 0).remove_edge(0, 0);
  const auto cost = [&] {
    writer.compact();
    const std::uint64_t before = disk.written;
    writer.commit(batch);
    writer.publish();
    return std::tuple(disk.written - before, files_under(store()).size(),
                      writer.info().bytes / 512);
  };
  cost();
  const auto early = cost();
  std::uint64_t most_bytes = 0;
  for (int commit = 1; commit <= 40'000; ++commit) {
    writer.commit(batch);
    if (commit % 10 == 0) writer.publish();
    if (commit % 1000 == 0) most_bytes = std::max(most_bytes, writer.info().bytes);
    if (commit % 250 == 0 && commit <= 10'000) writer.compact();
  }
  EXPECT_LT(most_bytes, 6 << 20) << "16,384 entries fill the log, though their edits do not";
  EXPECT_EQ(cost(), early);
}

TEST_F(LogTest, RequestsThatChangeNothingFillTheLogToo) {
  import_text("0 1\n");
  Database writer = Database::open(
      store(), {.access = Access::kWrite, .max_pending_edits = 10, .background_compaction = false});
  const WriteBatch removal = WriteBatch().remove_vertex(7);
  for (int request = 0; request < 35; ++request) {
    writer.commit(removal, {.request_id = std::to_string(request)});
    ASSERT_LT(storage::read_head(store() / "catalog")->bytes, 11 * 70);
  }
  writer.commit(WriteBatch().add_vertex(7));
  for (int request = 0; request < 35; ++request)
    EXPECT_EQ(writer.commit(removal, {.request_id = std::to_string(request)}), 0);
}

TEST(ReceiptsTest, KeepsThoseOfTheLastCommitsWhateverComesBetween) {
  storage::Receipts receipts;
  const auto commit = std::make_shared<const storage::Commit>();
  for (std::uint64_t number = 1; number <= 100'010; ++number)
    receipts.add({.number = number, .commit = commit, .request = {.id = std::to_string(number)}});
  for (int idle = 0; idle < 100'010; ++idle)
    receipts.add({.number = 100'010, .request = {.id = "idle " + std::to_string(idle)}});
  receipts.trim(100'010);
  EXPECT_EQ(receipts.record().receipts.size(), 200'001);
  for (const char* kept : {"10", "100010", "idle 10"}) EXPECT_NE(receipts.find(kept), nullptr);
  for (const char* dropped : {"9", "idle 9"}) EXPECT_EQ(receipts.find(dropped), nullptr);
}

TEST(TermsTest, TellsBranchesApartAndStaysSmall) {
  storage::History trunk(7);
  trunk.add_step(100);
  storage::History branch = trunk;
  const storage::History::Point common = trunk.end();
  trunk.add_step(100);
  branch.add_step(200);
  branch.add_step(200);
  EXPECT_TRUE(branch.includes(common));
  EXPECT_FALSE(branch.includes(trunk.end()));
  EXPECT_FALSE(trunk.includes(branch.end()));
  EXPECT_FALSE(storage::History(8).includes(storage::History(7).end()));

  for (std::int64_t term = 1; term <= 5000; ++term) trunk.add_step(term);
  storage::records::Manifest manifest;
  trunk.save_in(manifest);
  EXPECT_EQ(manifest.terms.size(), 512);
  EXPECT_TRUE(trunk.includes(common));
}

TEST_F(LogTest, TheCatalogsTablesHaveTheFormatThatOldRocksDbsRead) {
  import_text("0 1\n");
  int tables = 0;
  for (const Path& file : files_under(store() / "catalog")) {
    EXPECT_FALSE(file.filename().string().starts_with("OPTIONS"));
    if (file.extension() != ".sst") continue;
    const std::string table = read_file(file);
    const std::string_view footer = std::string_view(table).substr(table.size() - 53);
    EXPECT_THAT(storage::unpack_array<std::uint32_t>(footer.substr(41, 4)),
                testing::ElementsAre(5));
    EXPECT_EQ(footer[0], 1) << "CRC32C";
    ++tables;
  }
  EXPECT_EQ(tables, 1);
}

}  // namespace
}  // namespace edgeloam::test
