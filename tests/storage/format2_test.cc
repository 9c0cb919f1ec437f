// These were written with RocksDB 11. The store's writer was killed with commit 9 unpublished, and
// the shards were dealt from commit 8.
#include "storage/catalog/store_state.h"
#include "tests/storage/fixture_test.h"
#include "tests/support/job.h"

namespace edgeloam::test {
namespace {

// Each column's first and last values by row, as words where it has them, and - for a null.
std::string rows_of(const Snapshot& graph) {
  std::string text;
  for (const Column& column : graph.schema().columns) {
    const std::string type = column_type_name(graph.schema(), column);
    const std::vector<Index> keys =
        column.of_edges ? std::vector<Index>{1, 2, 3} : graph.vertices(type);
    const Rows rows = graph.gather(column.name, keys, type);
    const std::vector<bool> nulls = graph.nulls(column.name, keys, type);
    text += column.name;
    for (std::int64_t row = 0; row < rows.count(); ++row) {
      text += '|';
      if (nulls[row]) {
        text += '-';
      } else if (column.kind == ColumnKind::kCategory || column.kind == ColumnKind::kText) {
        text += graph.words(column.name, rows.values<std::int64_t>(), type)[row].value();
      } else {
        text += rows.text(row, 0);
        if (column.width > 1) text += ' ' + rows.text(row, column.width - 1);
      }
    }
    text += '\n';
  }
  return text;
}

constexpr std::string_view kListsOfCommit9 =
    "user 0 ann >buys:0,2@1706832000#1 >knows:1 <knows:1 <bought_by:0,2@1706832000#1\n"
    "user 1 bob >buys:1,3@1706918400#2 >knows:0 <knows:0 <bought_by:1,3@1706918400#2\n"
    "user 2 cy >buys:2,4@1709251200#3 >knows:4 <knows:4 <bought_by:2,4@1709251200#3\n"
    "user 4 al >knows:2 <knows:2\n"
    "item 0 1 <buys:0,2@1706832000#1 >bought_by:0,2@1706832000#1\n"
    "item 1 2 <buys:1,3@1706918400#2 >bought_by:1,3@1706918400#2\n"
    "item 2 3 <buys:2,4@1709251200#3 >bought_by:2,4@1709251200#3\n";

std::string expected_rows(const std::string& last_city) {
  return "city|Oslo|Rome|Oslo|" + last_city +
         "\n"
         "bio|likes, commas|-|zoë|-\n"
         "born|1990-01-02T00:00:00Z|1985-05-06T00:00:00Z|2000-12-31T00:00:00Z|-\n"
         "age|37|-|26|-\n"
         "cents|200|300|400\n"
         "half|0.5 1|1.5 2|2.5 3|-\n"
         "tiny|127 -1|254 2|-\n"
         "wide|1 1|9 9|3 3|-\n";
}

void expect_commit9(const Snapshot& graph) {
  EXPECT_EQ(graph.commit_number(), 9);
  EXPECT_EQ(lists_of(graph), kListsOfCommit9);
  EXPECT_EQ(rows_of(graph), expected_rows("Pune"));
}

TEST_F(FixtureTest, Format2OpensWholeWithItsHistoryAndTakesWrites) {
  copy_fixture("format-2");
  EXPECT_THAT(verify(store()), testing::IsEmpty());
  expect_commit9(reopen());

  Database writer = Database::open(store(), {.access = Access::kWrite});
  EXPECT_THAT(lists_of(writer.snapshot_at({.tag = "before"})),
              testing::HasSubstr("user 3 dee >knows:2 <knows:2\n"));
  EXPECT_EQ(writer.snapshot_at({.commit = 0}).edge_count(), 3);
  for (const std::string request : {"sealed", "pending", "nothing", "unpublished"}) {
    EXPECT_TRUE(fails(ErrorCode::kAlreadyExists, {request}, [&] {
      writer.commit(WriteBatch().add_vertex(9, "item"), {.request_id = request});
    }));
  }
  writer.compact();
  expect_commit9(writer.snapshot());

  // No option names these ends, so they come from the first import's recipe.
  const Path more = write("more.csv", "cents,since,strength,item,user\n5,2024-04-01,1,2,al\n");
  writer.append_files({EdgeFile(more, "user", "buys", "item")});
  EXPECT_THAT(reopen().neighbors(4, Direction::kOut, "buys"), testing::ElementsAre(1));
  EXPECT_THAT(verify(store()), testing::IsEmpty());
}

TEST_F(FixtureTest, Format2HasTheRecordsThatFormat1Lacks) {
  copy_fixture("format-2");
  storage::StoreState state;
  storage::catch_up(storage::StoreFolder(store()), state);
  const storage::records::Manifest& manifest = state.catalog.manifest;
  EXPECT_EQ(manifest.format_version, 2);
  EXPECT_FALSE(manifest.vertex_types[0].removed.empty());
  EXPECT_EQ(manifest.edge_types[0].recipe.source, "user");
  EXPECT_TRUE(manifest.edge_types[1].undirected);
  EXPECT_TRUE(manifest.edge_types[2].__isset.reverse_of);
  EXPECT_FALSE(manifest.columns[0].words.empty());
  EXPECT_TRUE(manifest.columns[5].__isset.stored_as);
  EXPECT_EQ(manifest.settings.tags.size(), 1);
  EXPECT_FALSE(manifest.settings.retained.empty());
  EXPECT_EQ(storage::commits_of(state.log).size(), 3);
}

TEST_F(FixtureTest, Format2ShowsTheRowsOfAPatch) {
  copy_fixture("format-2-patched");
  storage::StoreState state;
  storage::catch_up(storage::StoreFolder(store()), state);
  EXPECT_TRUE(state.catalog.manifest.columns[0].__isset.patch);
  const Rows rows = reopen().gather("x", std::vector<Index>{6, 7, 99});
  EXPECT_THAT(rows.values<double>(), testing::ElementsAre(6, 0.5, 99));
}

TEST_F(FixtureTest, Format2ShardsOpenTogetherAndJoinToOneStore) {
  copy_fixture("format-2-shards");
  write_shards(store(), path("one"), {.shards = 1});
  Database whole = Database::open(path("one/0"), {.access = Access::kWrite});
  EXPECT_EQ(rows_of(whole.snapshot()), expected_rows("-"));
  whole.commit(WriteBatch().add_edge("al", "cy", {.type = "knows"}));
  EXPECT_EQ(lists_of(whole.snapshot()), kListsOfCommit9);

  const Job job(2);
  const std::vector<Database> shards = job.open(store());
  EXPECT_EQ(rows_of(shards[1].snapshot()), expected_rows("-"));
  EXPECT_THAT(shards[1].snapshot().neighbors(2, Direction::kOut, "buys"), testing::ElementsAre(2));
}

}  // namespace
}  // namespace edgeloam::test
