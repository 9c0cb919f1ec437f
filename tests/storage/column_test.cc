// Columns of features: from arrays and text, and through edits.
#include "tests/support/files.h"
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

using testing::ElementsAre;

class ColumnTest : public StoreTest {
 protected:
  Database open_writer() {
    import_text("10 20\n20 30\n");
    return Database::open(store(), {.access = Access::kWrite});
  }

  // The type and the values, as text.
  std::string imported(const std::string& file, std::string_view contents,
                       const ColumnOptions& options = {}) {
    const std::string name = "c" + std::to_string(++columns_);
    writer_.import_column(name, write(file, contents), options);
    return shown(name);
  }

  std::string shown(const std::string& name) const { return column_text(writer_.snapshot(), name); }

  Database writer_ = open_writer();
  int columns_ = 0;
};

TEST_F(ColumnTest, ArraysOfAnyLayoutGiveTheSameRows) {
  EXPECT_EQ(imported("a.npy", npy<float>("<f4", "(3, 2)", {1, 2, 3, 4, 5, 6.5})),
            "float32|1 2|3 4|5 6.5");
  EXPECT_EQ(imported("a.npy", npy<double>("<f8", "(3, 2)", {1, 3, 5, 2, 4, 6.5}, true)),
            "float64|1 2|3 4|5 6.5");
  EXPECT_EQ(imported("a.NPY", npy<std::uint16_t>(">i2", "(3,)", {0x0100, 0xFFFF, 1})),
            "int16|1|-1|256");
  EXPECT_EQ(imported("a.npy", npy<std::uint8_t>("|b1", "(3, 1, 2)", {1, 0, 0, 0, 0, 1})),
            "uint8|1 0|0 0|0 1");
  EXPECT_EQ(imported("a.npy", npy<std::uint16_t>("<f2", "(3,)", {0x3C00, 0xC100, 0x7C00})),
            "float16|1|-2.5|inf");
  EXPECT_EQ(imported("a.npy", npy<std::uint16_t>("<V2", "(3,)", {0x3F80, 0xC020, 0}),
                     {.value_type = ValueType::kBfloat16}),
            "bfloat16|1|-2.5|0");
  // Ties go to the even neighbor.
  EXPECT_EQ(imported("a.npy", npy<int>("<i4", "(3,)", {257, 259, 2049}),
                     {.value_type = ValueType::kBfloat16}),
            "bfloat16|256|260|2048");
  EXPECT_EQ(imported("a.npy", npy<int>("<i4", "(3,)", {257, 2051, 2049}),
                     {.value_type = ValueType::kFloat16}),
            "float16|257|2052|2048");
}

TEST_F(ColumnTest, ABatchOfColumnsIsOneCommitOrNoneAlsoThroughAServer) {
  const Server server(writer_, {.listen = "127.0.0.1:0"});
  const auto rows = [](const std::string& name, const std::vector<int>& values) {
    return ArrayColumn{.name = name,
                       .value_type = ValueType::kInt32,
                       .bytes = std::as_bytes(std::span(values)),
                       .shape = {2}};
  };
  for (Database database : {writer_, Database::connect(server.address())}) {
    const std::int64_t before = database.snapshot().commit_number();
    const int mark = static_cast<int>(before);
    ColumnBatch batch(store());
    batch.append(rows("a", {1, mark}));
    batch.append(rows("b", {7, 8}), {.stored_as = ValueType::kFloat16});
    batch.append(rows("a", {3, 4, 5, 6}));
    EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"\"b\" differ"},
                      [&] { batch.append(rows("b", {1, 2})); }));
    EXPECT_TRUE(
        fails(ErrorCode::kInvalidArgument, {"not whole"}, [&] { batch.append(rows("a", {1})); }));
    database.import_columns(batch);
    EXPECT_EQ(shown("a"), "int32|1 " + std::to_string(mark) + "|3 4|5 6");
    EXPECT_THAT(database.snapshot().nulls("b", {{0, 1, 2}}), ElementsAre(false, true, true));

    ColumnBatch too_long;
    too_long.append(rows("c", {1, 2}));
    too_long.append(rows("a", {0, 0, 0, 0, 0, 0, 0, 0}));
    EXPECT_TRUE(fails(ErrorCode::kBadInput, {"\"a\" has 4 rows"},
                      [&] { database.import_columns(too_long); }));
    EXPECT_EQ(database.snapshot().commit_number(), before + 1);
    EXPECT_EQ(database.snapshot().schema().columns.size(), 2);
  }
  EXPECT_THAT(verify(store()), testing::IsEmpty());
}

TEST_F(ColumnTest, PackedArraysAreStreamedOrCopiedAsTheirOrderNeeds) {
  const std::string by_rows = npy<int>("<i4", "(3, 2)", {1, 2, 3, 4, 5, 6});
  const std::string by_columns = npy<int>("<i4", "(3, 2)", {1, 3, 5, 2, 4, 6}, true);
  for (const std::string& array : {by_rows, by_columns}) {
    EXPECT_EQ(imported("a.npz", zipped({{"any.npy", array}})), "int32|1 2|3 4|5 6");
    EXPECT_EQ(imported("a.npy.gz", gzipped(array)), "int32|1 2|3 4|5 6");
    EXPECT_TRUE(fails(ErrorCode::kBadInput, {"truncated"},
                      [&] { imported("a.npy.gz", gzipped(array.substr(0, 140))); }));
  }
  const Path two =
      write("two.npz", zipped({{"x.npy", by_rows}, {"y.npy", npy<int>("<i4", "(3,)", {7, 8, 9})}}));
  writer_.import_column("y", two);
  EXPECT_EQ(shown("y"), "int32|7|8|9");
  EXPECT_TRUE(fails(ErrorCode::kBadInput, {"[x, y]"}, [&] { writer_.import_column("z", two); }));
}

TEST_F(ColumnTest, TextAsPeopleSaveItGivesTheSameRows) {
  const std::string expected = "float32|1 2|3 4|5 6.5";
  for (const char* text : {"1 2\n3 4\n5 6.5",
                           "\xEF\xBB\xBF"
                           "a,b\r\n1,2\r\n\r\n3, 4\r\n5,6.5\r\n",
                           "sep=;\nA;B\n1;2\n3;4\n5;6,5\n", ",0,1\n0,1,2\n1,3,4\n2,5,6.5\n",
                           "# from savetxt\n1.0e+00\t2\n3\t4\n5\t\"6.5\"\n"}) {
    EXPECT_EQ(imported("a.csv", text), expected) << text;
  }
  EXPECT_EQ(imported("a.csv", "b,Paper,a,note\n6.5,30,5,x\n2,10,1,\n4,20,3,z\n",
                     {.id_column = "paper", .value_columns = {"a", "1"}}),
            expected);
  EXPECT_EQ(imported("a.txt", "20 3 4 cat\n10 1 2 dog\n30 5 6.5 ant\n",
                     {.id_column = "1", .value_columns = {"2-3"}}),
            expected);
  EXPECT_EQ(imported("a.txt", "id kind\n20 cat\n10 dog\n30 ant\n", {.id_column = "1"}),
            "int64|2|1|0");
  EXPECT_EQ(imported("a.txt", "label\n9007199254740993\n-1\n0\n"), "int64|9007199254740993|-1|0");
}

TEST_F(ColumnTest, RowsFollowIdsWhereThatIsMeant) {
  EXPECT_EQ(imported("a.csv", "id,t\n30,1970-01-02\n40,2000-01-01\n10,1970-01-01T00:01\n20,\n",
                     {.id_column = "id", .skip_unknown = true}),
            "int64|1970-01-01T00:01:00Z||1970-01-02T00:00:00Z");
  import_text("0 1\n1 3\n");
  writer_ = Database::open(store(), {.access = Access::kWrite});
  const std::string array = npy<int>("<i4", "(4,)", {5, 6, 7, 8});
  EXPECT_TRUE(fails(ErrorCode::kBadInput, {"`order = RowOrder::kById`"},
                    [&] { imported("a.npy", array); }));
  EXPECT_EQ(imported("a.npy", array, {.order = RowOrder::kById}), "int32|5|6|8");
  writer_.commit(WriteBatch().add_vertex(2));
  EXPECT_TRUE(
      fails(ErrorCode::kBadInput, {"may follow either"}, [&] { imported("a.npy", array); }));
  EXPECT_EQ(imported("a.npy", array, {.order = RowOrder::kByIndex}), "int32|5|6|7|8");
  EXPECT_EQ(imported("a.txt", "5\n6\n7\n8\n9\n", {.order = RowOrder::kById}), "int64|5|6|8|7");
  EXPECT_TRUE(fails(ErrorCode::kBadInput, {"none for the id \"3\""}, [&] {
    imported("a.npy", npy<int>("<i4", "(3,)", {5, 6, 7}), {.order = RowOrder::kById});
  }));
}

TEST_F(ColumnTest, ABadTableNamesTheCauseAndLeavesNothing) {
  const auto refused = [&](const std::string& file, const std::string& contents,
                           std::string_view cause, const ColumnOptions& options = {}) {
    return fails(ErrorCode::kBadInput, {file, cause}, [&] { imported(file, contents, options); });
  };
  const std::vector<Path> before = files_under(store() / "segments");
  EXPECT_TRUE(refused("a.npy", npy<float>("<f4", "(2,)", {1, 2}),
                      "has 2 rows, and needs one for each of the 3 vertices"));
  EXPECT_TRUE(refused("a.npy", npy<float>("<f4", "(3, 999999999999)", {1, 2}), "truncated"));
  EXPECT_TRUE(refused("a.npy", npy<float>("|O", "(3,)", {1, 2, 3}), "not integers or floats"));
  EXPECT_TRUE(refused("a.npy", npy<float>("<f4", "(3,)", {1, 2.5, 3}), "2.5 does not fit int8",
                      {.value_type = ValueType::kInt8}));
  EXPECT_TRUE(refused("a.npy", "1 2 3 4 5 6 7 8", "numpy.save"));
  EXPECT_TRUE(refused("a.csv", "0,1\n1,2\n3,4\n5,6\n", "has 4 rows"));
  EXPECT_TRUE(refused("a.csv", "1,2\n3\n5,6\n", "line 2: expected 2 cells"));
  EXPECT_TRUE(refused("a.csv", "1,2\n3,x\n5,6\n", "line 2, column 2: \"x\" is not a number"));
  EXPECT_TRUE(refused("a.csv", "1\n70000\n3\n", "line 2, column 1: \"70000\" does not fit float16",
                      {.value_type = ValueType::kFloat16}));
  EXPECT_TRUE(refused("a.csv", "30,1\n10,2\n20,3\n", "looks like ids"));
  EXPECT_TRUE(refused("a.csv", "30,1\n10,2\n20,3\n", "looks like ids", {.value_columns = {"2"}}));
  EXPECT_TRUE(refused("a.csv", "10,1\n30,2\n", "the id \"20\" has none", {.id_column = "1"}));
  EXPECT_TRUE(refused("a.csv", "10,1\n10,2\n", "line 2: the id \"10\" has a row already",
                      {.id_column = "1"}));
  EXPECT_TRUE(
      refused("a.csv", "10,1\n40,2\n", "line 2: the graph has no vertex", {.id_column = "1"}));
  EXPECT_TRUE(refused("a.csv", "", "no rows"));
  EXPECT_THAT(writer_.snapshot().schema().columns, testing::IsEmpty());
  EXPECT_EQ(files_under(store() / "segments"), before);
}

TEST_F(ColumnTest, RowsChangeWithTheirCommitAndOldSnapshotsKeepTheirs) {
  writer_.import_column("y", write("y", "1\n2\n3\n"), {.value_type = ValueType::kUint8});
  const Snapshot before = writer_.snapshot();
  const auto refused = [&](ErrorCode code, std::string_view cause, WriteBatch batch) {
    return fails(code, {cause}, [&] { writer_.commit(batch.add_edge(10, 99)); });
  };
  EXPECT_TRUE(refused(ErrorCode::kInvalidArgument, "256 does not fit uint8",
                      WriteBatch().set_row("y", 10, std::array{256})));
  EXPECT_TRUE(refused(ErrorCode::kInvalidArgument, "has 1 values, not 2",
                      WriteBatch().set_row("y", 10, std::array{1, 2})));
  EXPECT_TRUE(
      refused(ErrorCode::kNotFound, "no vertex", WriteBatch().set_row("y", 11, std::array{1})));
  writer_.commit(WriteBatch()
                     .set_row("y", 50, std::array{7.0})
                     .add_edge(40, 50)
                     .set_row("y", 10, std::array{8})
                     .set_row("y", 10, std::array{9}));
  EXPECT_EQ(shown("y"), "uint8|9|2|3|0|7");

  write("y", "5\n4\n3\n2\n1\n");
  EXPECT_TRUE(fails(ErrorCode::kAlreadyExists, {"1 uint8"},
                    [&] { writer_.import_column("y", path("y")); }));
  writer_.import_column("y", path("y"), {.value_type = ValueType::kUint8});
  EXPECT_EQ(shown("y"), "uint8|5|4|3|2|1");
  std::array<std::byte, 2> two{};
  before.gather("y", std::array<Index, 2>{2, 0}, two);
  EXPECT_THAT(two, ElementsAre(std::byte{3}, std::byte{1}));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"take 1 bytes"},
                    [&] { before.gather("y", std::array<Index, 1>{0}, two); }));
  EXPECT_TRUE(fails(ErrorCode::kNotFound, {"no row 3"},
                    [&] { before.gather("y", std::array<Index, 2>{0, 3}, two); }));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"`edge_ids = true`"},
                    [&] { writer_.import_column("e", path("y"), {.of_edges = true}); }));
}

}  // namespace
}  // namespace edgeloam::test
