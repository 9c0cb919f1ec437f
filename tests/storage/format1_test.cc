#include <sys/file.h>

#include <map>
#include <set>

#include "storage/catalog/store_state.h"
#include "storage/store/reader.h"
#include "tests/crash/unreliable_disks.h"
#include "tests/storage/fixture_test.h"

namespace edgeloam::test {
namespace {

// The lists, and then each column with its rows.
std::string contents(const Snapshot& graph) {
  std::ostringstream text;
  text << lists_of(graph);
  const Schema& schema = graph.schema();
  for (const Column& column : schema.columns) {
    std::vector<Index> keys;
    if (column.of_edges) {
      keys = {0, 1, 4, 5, 6};  // The others were removed.
    } else {
      keys = graph.vertices(schema.vertex_types[column.type]);
    }
    const Rows rows = graph.gather(column.name, keys);
    text << column.name;
    for (std::int64_t value = 0; value < rows.count() * column.width; ++value)
      text << ' ' << rows.text(value / column.width, value % column.width);
    text << '\n';
  }
  return text.str();
}

constexpr std::string_view kFormat1 =
    "tag 0 0\n"
    "tag 1 a\n"
    "tag 2 b\n"
    "tag 3 c\n"
    "user 0 10 >knows:1,1@1#1 >knows:7,3@2#6 >knows:1,0.5@25#0 <knows:3,0@-6#4 >views:0*1030 "
    ">views:1*70\n"
    "user 1 20 <knows:0,1@1#1 <knows:0,0.5@25#0 >views:2 >views:7\n"
    "user 3 40 >knows:0,0@-6#4 >views:3\n"
    "user 4 4000000000\n"
    "user 5 9 >knows:6,1.5@5#5\n"
    "user 6 -3 <knows:5,1.5@5#5\n"
    "user 7 77 <knows:0,3@2#6\n"
    "item 0 1 <views:0*1030\n"
    "item 1 2 <views:0*70\n"
    "item 2 3 <views:1\n"
    "item 3 4 <views:3\n"
    "item 5 zoë\n"
    "item 6 late\n"
    "item 7 née <views:1\n"
    "e_int8 -6 -7 -10 0 0\n"
    "e_int16 -261 -262 -265 0 0\n"
    "e_int32 -16777221 -16777222 -16777225 0 0\n"
    "e_int64 -72057594037927941 -72057594037927942 -72057594037927945 0 0\n"
    "e_uint8 133 134 137 0 0\n"
    "e_uint16 32773 32774 32777 0 0\n"
    "e_uint32 2147483653 2147483654 2147483657 0 0\n"
    "e_uint64 9223372036854775813 9223372036854775814 9223372036854775817 0 0\n"
    "e_bfloat16 5.5 6.5 9.5 0 0\n"
    "e_float16 5.5 6.5 9.5 0 0\n"
    "e_float32 5.5 6.5 9.5 0 0\n"
    "e_float64 5.1 6.1 9.1 0 8\n"
    "v_int8 -1 -2 -4 -5 0 0 0\n"
    "v_int16 -256 -257 -259 -260 0 0 7\n"
    "v_int32 -16777216 -16777217 -16777219 -16777220 0 0 0\n"
    "v_int64 -72057594037927936 -72057594037927937 -72057594037927939 -72057594037927940 0 0 0\n"
    "v_uint8 1 0 0 1 0 0 0\n"
    "v_uint16 32768 32769 32771 32772 0 0 0\n"
    "v_uint32 2147483648 2147483649 2147483651 2147483652 0 0 0\n"
    "v_uint64 9223372036854775808 9223372036854775809 9223372036854775811 9223372036854775812 0 0 "
    "0\n"
    "v_bfloat16 0.5 1.5 3.5 4.5 0 0 0\n"
    "v_float16 0.5 1.5 3.5 4.5 0 0 0\n"
    "v_float32 0.5 1.5 2.5 3.5 6.5 7.5 8.5 9.5 0 0 0 0 0 0\n"
    "v_float64 0.1 1.1 3.1 4.1 0 0 0\n";

void expect_format1(const Snapshot& graph) {
  EXPECT_EQ(contents(graph), kFormat1);
  EXPECT_EQ(graph.edge_count("knows"), 5);
  EXPECT_EQ(graph.edge_count("views"), 1103);
  // These draws read the stored weight sums and scales, with pending edges and without.
  const Subgraph sample =
      graph.sample(Seeds({0, 3, 5}, "user"), {.fanouts_by_type = {{"knows", {8}}},
                                              .direction = Direction::kOut,
                                              .replace = true,
                                              .weighted = true,
                                              .edge_ids = true,
                                              .random_seed = 1});
  EXPECT_EQ(sample.vertices, std::vector<Index>({0, 3, 5, 7, 1, 6}));
  EXPECT_EQ(sample.edge_ids, std::vector<EdgeId>({6, 6, 6, 6, 1, 1, 6, 6, 5, 5, 5, 5, 5, 5, 5, 5}));
}

TEST_F(FixtureTest, Format1OpensWholeAndTakesWrites) {
  copy_fixture("format-1");
  EXPECT_THAT(verify(store()), testing::IsEmpty());
  expect_format1(reopen());
  EXPECT_EQ(reopen().key(), "3-c96d0c7460a51e62");

  Database writer = Database::open(store(), {.access = Access::kWrite});
  EXPECT_EQ(writer.compact().edits, 7);
  expect_format1(writer.snapshot());
  EXPECT_EQ(column_text(writer.snapshot(), "e_int8", "knows"), "int8|-6|-7|0|0|-10|0|0");
  EXPECT_EQ(writer.commit(WriteBatch().add_edge(35, 1, {.type = "views"})), 4);
  writer.compact();
  EXPECT_EQ(reopen().degree(0, Direction::kIn, "views"), 1031);
  EXPECT_THAT(verify(store()), testing::IsEmpty());
}

TEST_F(FixtureTest, AMigrationThatFindsTheDiskFullLeavesFormat1) {
  struct FullDisk : QuickDisk {
    storage::File create(const storage::Location& file) override {
      if (files_left-- == 0)
        storage::fail_io("create", file, make_error_code(std::errc::no_space_on_device));
      return QuickDisk::create(file);
    }
    int files_left = 0;
  } disk;
  copy_fixture("format-1");
  int failures = 0;
  while (fails(ErrorCode::kIo, {"No space"}, [&] { reopen({.access = Access::kWrite}); })) {
    EXPECT_EQ(read_file(store() / "EDGELOAM"), "Edgeloam store, format 1\n");
    EXPECT_EQ(Database::open(store()).info().format_version, 1);
    disk.files_left = ++failures;
  }
  EXPECT_GT(failures, 10);
  EXPECT_EQ(read_file(store() / "EDGELOAM"), "Edgeloam store, format 2\n");
  expect_format1(reopen());
}

TEST_F(FixtureTest, AMigrationLeavesACopyOfHardLinksAsItWas) {
  copy_fixture("format-1");
  using std::filesystem::copy_options;
  copy(store(), path("links"), copy_options::recursive | copy_options::create_hard_links);
  const auto before = contents_under(path("links"));
  Database::open(store(), {.access = Access::kWrite}).compact();
  EXPECT_EQ(contents_under(path("links")), before);
  expect_format1(reopen());
}

TEST_F(FixtureTest, Format1KeepsItsSchema) {
  copy_fixture("format-1");
  Schema expected{.vertex_types = {"tag", "user", "item"},
                  .edge_types = {{.relation = "knows",
                                  .source_type = 1,
                                  .target_type = 1,
                                  .has_weights = true,
                                  .has_times = true,
                                  .has_ids = true},
                                 {.relation = "views", .source_type = 1, .target_type = 2}},
                  .weight_name = "strength",
                  .time_name = "since"};
  for (const bool of_edges : {true, false}) {
    for (const std::string type : {"int8", "int16", "int32", "int64", "uint8", "uint16", "uint32",
                                   "uint64", "bfloat16", "float16", "float32", "float64"}) {
      expected.columns.push_back({.name = (of_edges ? "e_" : "v_") + type,
                                  .value_type = parse_value_type(type),
                                  .of_edges = of_edges,
                                  .type = of_edges ? 0 : 1});
    }
  }
  expected.columns[find_column(expected, "v_uint8")].is_boolean = true;
  Column& matrix = expected.columns[find_column(expected, "v_float32")];
  matrix.width = 2;
  matrix.shape = {1, 2};
  EXPECT_TRUE(reopen().schema() == expected);
}

TEST_F(FixtureTest, Format1KnowsTheCommitsThatAreSentAgain) {
  copy_fixture("format-1");
  WriteBatch sealed;
  sealed.add_edge(9, -3, {.type = "knows", .weight = 1.5, .time = 5})
      .add_vertex("zoë", "item")
      .add_vertex("late", "item")
      .add_vertex("a", "tag")
      .add_vertex("b", "tag")
      .remove_vertex(30, "user");
  WriteBatch pending;
  pending.set_row("v_int16", 77, std::vector<std::int64_t>{7}, "user")
      .set_row("e_float64", 6, std::vector<std::int64_t>{8}, "knows");

  Database writer = Database::open(store(), {.access = Access::kWrite});
  EXPECT_EQ(writer.commit(sealed, {.request_id = "sealed"}), 1);
  EXPECT_EQ(writer.commit(pending, {.request_id = "pending"}), 3);
  EXPECT_TRUE(fails(ErrorCode::kAlreadyExists, {},
                    [&] { writer.commit(pending, {.request_id = "sealed"}); }));
  EXPECT_EQ(writer.snapshot().commit_number(), 3);
  EXPECT_EQ(contents(writer.snapshot()), kFormat1);
}

TEST_F(FixtureTest, ColumnsOfFormat1StayInTheStoresFolderUntilTheyAreWritten) {
  copy_fixture("format-1");
  const auto drives = [&] {
    const auto graph = storage::Reader(store(), Runtime({}), {}).latest();
    std::set<std::optional<unsigned>> found;
    for (int column = 0; column < std::ssize(graph->schema().columns); ++column)
      for (const auto& piece : graph->table(column).pieces()) found.insert(piece->drive);
    return found;
  };
  EXPECT_THAT(drives(), testing::ElementsAre(std::nullopt));
  Database::open(store()).backup(path("backup"));
  restore(store(), path("backup"));
  EXPECT_THAT(drives(), testing::ElementsAre(0U));
  EXPECT_EQ(contents(reopen()), kFormat1);
}

// The tests above hold only as much of the format as the fixture has.
TEST_F(FixtureTest, Format1HasEveryKindOfRecord) {
  using storage::records::IdKind;
  using testing::ElementsAre;
  copy_fixture("format-1");
  EXPECT_TRUE(exists(store() / "catalog/SEAL"));
  EXPECT_TRUE(exists(store() / "snapshots/000000000015/SEAL"));
  const storage::StoreState state = storage::read_snapshot(store(), 15);
  const storage::CatalogContents& catalog = state.catalog;
  const storage::Commits commits = storage::commits_of(state.log);
  const storage::records::Manifest& manifest = catalog.manifest;
  EXPECT_EQ(manifest.format_version, 1);
  EXPECT_EQ(manifest.sealed_commit, 1);
  EXPECT_THAT(manifest.folders, ElementsAre("segments", testing::StartsWith("edgeloam-")));
  EXPECT_EQ(manifest.vertex_types[1].removed.size(), 4);

  std::vector<std::pair<int, bool>> runs;
  for (const auto& type : manifest.vertex_types)
    for (const auto& run : type.id_runs) runs.emplace_back(run.kind, run.__isset.order);
  EXPECT_EQ(runs, decltype(runs)({{IdKind::TEXT, false},
                                  {IdKind::INTEGER, false},
                                  {IdKind::INTEGER, true},
                                  {IdKind::RANGE, false},
                                  {IdKind::TEXT, true}}));

  ASSERT_EQ(manifest.columns.size(), 24);
  for (int column = 0; column < 24; ++column) {
    EXPECT_EQ(manifest.columns[column].value_type, column % 12);
    EXPECT_EQ(manifest.columns[column].segments.size(), 1);
  }

  ASSERT_EQ(catalog.partitions.size(), 4);
  for (const auto& [key, partitions] : catalog.partitions) {
    const bool is_plain = key.edge_type == 1;
    ASSERT_EQ(partitions.size(), is_plain ? 2 : 1);
    EXPECT_EQ(partitions[0].chunks.size(), is_plain ? 2 : 1);
    EXPECT_EQ(partitions[0].segment.folder, 1);
    const auto& has = partitions[0].__isset;
    for (const bool is_set :
         {has.weights, has.weight_sums, has.weight_scales, has.times, has.edge_ids})
      EXPECT_NE(is_set, is_plain);
  }

  ASSERT_EQ(commits.size(), 2);
  const storage::Commit& commit = *commits[0];
  std::set<int> kinds;
  for (const storage::Edit& edit : commit.edits) kinds.insert(static_cast<int>(edit.kind));
  EXPECT_THAT(kinds, ElementsAre(0, 1, 2, 3));
  EXPECT_TRUE(commit.new_ids == std::vector<std::vector<Id>>({{"c"}, {77}, {"née"}}));
  EXPECT_EQ(commit.edge_data.size(), 1);
  EXPECT_THAT(commit.edge_id_counts, ElementsAre(7, 0));
  EXPECT_EQ(commits[1]->edit_count() - commits[1]->edits.size(), 2);
}

// A store of its own, since import_arrays(), which made the other, has only whole times.
TEST_F(FixtureTest, Format1FromCreateKeepsFractionalTimes) {
  copy_fixture("format-1-created");
  const std::string expected = " 0 a >:1@2.5\n 1 b <:0@2.5\n";
  EXPECT_EQ(reopen().schema().time_digits, 6);
  EXPECT_THAT(verify(store()), testing::IsEmpty());
  EXPECT_EQ(contents(reopen()), expected);
  EXPECT_EQ(reopen().key(), "2-dafdbcda8b57451e");
  EXPECT_EQ(Database::open(store(), {.access = Access::kWrite}).compact().edits, 1);
  EXPECT_EQ(contents(reopen()), expected);
}

// Its writer was killed with commit 3 unpublished. It has edge ids of 32 and of 64 bits, a column
// of three segments, and a drive at the absolute path /proc/self/cwd/drive.
class CrashedFixtureTest : public FixtureTest {
 protected:
  CrashedFixtureTest() {
    copy_fixture("format-1-crashed");
    std::filesystem::current_path(store());
  }
  ~CrashedFixtureTest() override { std::filesystem::current_path(working_folder_); }

  void SetUp() override {
    try {
      Database::open("store").snapshot();
    } catch (const Error& error) {
      if (std::string_view(error.what()).find("RocksDB is too old") == std::string_view::npos)
        throw;
      GTEST_SKIP() << error.what();
    }
  }

  static void expect_whole(const Snapshot& graph) {
    constexpr EdgeId kFirstLate = UINT32_MAX;
    EXPECT_EQ(graph.commit_number(), 3);
    EXPECT_EQ(graph.edge_count(), 602);
    std::map<Index, std::vector<Neighbor>> out{{601, {{.vertex = 602, .id = kFirstLate + 3}}}};
    std::vector<std::int64_t> rows;
    for (Index vertex = 0; vertex < 600; ++vertex) {
      const Index target = (vertex * 7 + 1) % 600;
      if (vertex == 5) continue;
      if (target != 5) out[vertex].push_back({.vertex = target, .id = vertex});
      for (const int i : {0, 1, 2}) rows.push_back(vertex == 599 ? -1 - i : 3 * vertex + i);
    }
    out[0].insert(out[0].end(),
                  {{.vertex = 2, .id = kFirstLate}, {.vertex = 3, .id = kFirstLate + 1}});
    out[599].push_back({.vertex = 600, .id = kFirstLate + 2});
    std::map<Index, std::vector<Neighbor>> in;
    for (const auto& [source, edges] : out) {
      for (const Neighbor& edge : edges)
        in[edge.vertex].push_back({.vertex = source, .id = edge.id});
    }
    for (const Index vertex : graph.vertices()) {
      EXPECT_EQ(graph.edges(vertex), out[vertex]) << vertex;
      EXPECT_EQ(graph.edges(vertex, Direction::kIn), in[vertex]) << vertex;
    }
    rows.resize(rows.size() + 9);
    EXPECT_THAT(graph.gather("x", graph.vertices()).values<std::int64_t>(),
                testing::ElementsAreArray(rows));
  }

 private:
  const Path working_folder_ = std::filesystem::current_path();
};

TEST_F(CrashedFixtureTest, Format1HasEveryAcknowledgedCommitAndRequest) {
  const auto before = contents_under(".");
  expect_whole(Database::open("store").snapshot());
  EXPECT_EQ(Database::open("store").snapshot().key(), "3-724cdd9442587710");
  EXPECT_EQ(contents_under("."), before);

  const Database reader = Database::open("store");
  {
    const auto old_writer = storage::File::open_to_read(Path("store"));
    flock(old_writer.descriptor(), LOCK_EX);
    EXPECT_TRUE(fails(ErrorCode::kBusy, {"0.1"},
                      [&] { Database::open("store", {.access = Access::kWrite}); }));
    EXPECT_TRUE(fails(ErrorCode::kBusy, {"0.1"}, [] { repair("store"); }));
  }
  Database writer = Database::open("store", {.access = Access::kWrite});
  EXPECT_EQ(reader.snapshot().key(), "3-724cdd9442587710");
  EXPECT_EQ(writer.commit(WriteBatch().add_edge(0, 2).add_edge(0, 3), {.request_id = "sealed"}), 1);
  EXPECT_EQ(writer.commit(WriteBatch().remove_edge(1000, 1001), {.request_id = "nothing"}), 2);
  EXPECT_TRUE(fails(ErrorCode::kAlreadyExists, {"commit 3"},
                    [&] { writer.commit(WriteBatch().add_vertex(1), {.request_id = "logged"}); }));
  writer.compact();
  expect_whole(writer.snapshot());
  EXPECT_THAT(verify("store"), testing::IsEmpty());
}

TEST_F(CrashedFixtureTest, ADamagedFormat1LogIsRefusedAndItsLossIsListed) {
  flip_bit("store/catalog/000033.log", 200);
  EXPECT_TRUE(fails(ErrorCode::kCorruption, {"up to commit 2"}, [] { Database::open("store"); }));
  EXPECT_THAT(repair("store", {.accept_loss = true}).lost,
              testing::ElementsAre("commit 3, which cannot be read"));
  EXPECT_EQ(Database::open("store").snapshot().edge_count(), 601);
}

}  // namespace
}  // namespace edgeloam::test
