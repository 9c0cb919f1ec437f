// Parquet and Arrow files, with pyarrow as the other party.
#include "tests/support/command_test.h"

namespace edgeloam::test {
namespace {

class ParquetTest : public CommandTest {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_ARROW();
    if (!exists(arrow_folder() / "parquet/core.py"))
      GTEST_SKIP() << "this build's Arrow is not pyarrow's";
  }

  std::string python(const std::string& program) const {
    write("program.py",
          "import datetime as d, pyarrow as a, pyarrow.parquet as p, pyarrow.feather as f\n" +
              program);
    return output("PYTHONPATH='" + arrow_folder().parent_path().string() + "' python3 program.py");
  }
};

TEST_F(ParquetTest, EachContainerAndTypeGivesTheSameEdges) {
  python(R"(
t = a.table({'note': [{'a': 1}, None], 'SRC': a.array(['a,"b', '#c']).dictionary_encode(), 'dst': a.array([7, 8], a.uint16()),
             'w': [0.5, 2], 'at': a.array([d.datetime(1970, 1, 2), d.datetime(1970, 1, 1, 0, 0, 1, 500000)], a.timestamp('ms'))})
p.write_table(t, 'e.parquet', row_group_size=1)
p.write_to_dataset(t, 'shards')
f.write_feather(t, 'e.feather', compression='zstd')
with a.ipc.new_stream('e.arrows', t.schema) as s: s.write_table(t)
)");
  for (const std::string name : {"e.parquet", "shards", "e.feather", "e.arrows"}) {
    EXPECT_EQ(output("rm -rf g; edgeloam import g " + name +
                     " --weight w --time at >&2; edgeloam export g - --edge-data"),
              "\"#c\"\t8\t2\t1.5\na,\"b\t7\t0.5\t86400\n")
        << name;
    if (name != "shards")
      expect_failure("head -c -9 " + name + " >cut; edgeloam import h cut", 1, "cut is truncated");
  }
}

TEST_F(ParquetTest, ANullIsABadRowAndAListIsAFeature) {
  python(R"(
p.write_table(a.table({'u': [1, 2, None, 3], 'v': [2, None, None, 1]}), 'e.parquet')
p.write_table(a.table({'id': [3, 2, 1], 'emb': [[5, 6.5], [3, 4], [1, 2]], 'kind': ['b', 'a', None]}), 'v.parquet')
)");
  expect_failure("edgeloam import g e.parquet", 1, "e.parquet, row 2, column 2");
  EXPECT_THAT(output("edgeloam import g e.parquet --skip-bad-lines --vertices v.parquet"),
              testing::HasSubstr("3 vertices and 2 edges"));
  const Snapshot graph = Database::open(path("g")).snapshot();
  EXPECT_EQ(column_text(graph, "emb"), "float64|1 2|3 4|5 6.5");
  EXPECT_EQ(column_text(graph, "kind"), "int64|-1|0|1");
}

TEST_F(ParquetTest, PandasIndexGivesTheIds) {
  python(R"(
p.write_table(a.table({'f': [30, 10], '__index_level_0__': [3, 1]}), 'column.parquet')
about = {'pandas': '{"index_columns": [{"kind": "range", "name": "id", "start": 3, "stop": 0, "step": -2}]}'}
p.write_table(a.table({'f': [30, 10]}, metadata=about), 'range.parquet')
)");
  for (const char* name : {"column.parquet", "range.parquet"})
    EXPECT_EQ(column_text(import_text("1 3\n", {.vertex_files = {{.path = path(name)}}}), "f"),
              "int64|10|30");
}

TEST_F(ParquetTest, PyarrowReadsOurEdgesAndRanks) {
  output(
      "echo 1 2 0.5 | edgeloam import g - --weight 3; edgeloam export g e.parquet --edge-data; "
      "edgeloam pagerank g --iterations 0 --output r.parquet; edgeloam pagerank g --start "
      "r.parquet");
  EXPECT_EQ(
      python("for name in 'er': print(p.ParquetFile(name + '.parquet').read().to_pydict())"),
      "{'source': [1], 'target': [2], 'weight': [0.5]}\n{'id': [1, 2], 'score': [0.5, 0.5]}\n");
}

using WithoutArrowTest = CommandTest;

TEST_F(WithoutArrowTest, TheErrorSaysHowToGetIt) {
  import_text("1 2\n");
  output("mkdir bin; cp \"$(command -v edgeloam)\" bin; mkdir lib; cp -P '" EDGELOAM_BINARY_DIR
         "'/lib/libedgeloam.so* lib");
  expect_failure("printf 'PAR1\\0' >e.parquet; bin/edgeloam import g e.parquet", 1,
                 "-DEDGELOAM_ARROW");
  expect_failure("bin/edgeloam export store1 out.parquet", 1, "-DEDGELOAM_ARROW");
}

}  // namespace
}  // namespace edgeloam::test
