// A file of vertices, with their features.
#include "storage/import/importer.h"
#include "tests/support/files.h"
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

class VertexFileTest : public StoreTest {
 protected:
  Snapshot with_vertices(const std::string& text, const std::string& id_column = {},
                         const BadLineHandler& on_bad_line = {}) {
    return import_text("1 2\n",
                       {.vertex_files = {{.path = write("v.csv", text), .id_column = id_column}},
                        .on_bad_line = on_bad_line});
  }

  static std::string columns_of(const Snapshot& graph) {
    std::string text;
    for (const Column& column : graph.schema().columns)
      text += column.name + ":" + column_text(graph, column.name) + "\n";
    return text;
  }
};

TEST_F(VertexFileTest, AListOfIdsAddsIsolatedVertices) {
  for (const char* text : {"1\n9\n9\n", "ID\r\n9\r\n", "# vertices\nnode_id\n 9 \n\n"})
    EXPECT_TRUE(same_graph(with_vertices(text), PlainGraph(Edges{{"1", "2"}}, {"9"}))) << text;
  EXPECT_TRUE(same_graph(with_vertices("id\n10 Downing St\n"),
                         PlainGraph(Edges{{"1", "2"}}, {"10 Downing St"})));
  EXPECT_TRUE(same_graph(with_vertices("name\nNew York\nSan Juan\n"),
                         PlainGraph(Edges{{"1", "2"}}, {"New York", "San Juan"})));
}

TEST_F(VertexFileTest, TheFirstTextIdAmongIntegersIsNamed) {
  import_text("a 2\n", {.vertex_files = {{.path = write("text.csv", "id\nb\n")}}});
  with_vertices("id,x\n1,5\n2,6\nTotal,11\n");
  EXPECT_THAT(notices(),
              testing::HasSubstr(R"(v.csv, line 4: the ids so far are integers, but "Total")"));
  EXPECT_THAT(notices(), testing::Not(testing::HasSubstr("text.csv")));
}

TEST_F(VertexFileTest, AVertexWithNoRowHasNoLabel) {
  const Snapshot graph = with_vertices("id,kind,age\n1,cat,5\n");
  EXPECT_EQ(columns_of(graph), "kind:int64|0|-1\nage:int64|5|-1\n");
}

TEST_F(VertexFileTest, EverySpellingGivesTheSameColumns) {
  for (const char* text :
       {"id,x0,x1,y\n9,5,6.5,cat\n1,1,2,dog\n2,3,4,cat\n",
        "\xEF\xBB\xBFx_1;x_2;y;Node\r\n5;6,5;cat;9\r\n;;;\r\n1; 2;dog;1\r\n3;4;\"cat\";2",
        "My vertices\nuser_id,x0,x1,y\n9,5,6.5,cat\n1,1,2,dog\n2,3,4,cat\n",
        ",id,0,1,y\n0,9,5,6.5,cat\n1,1,1,2,dog\n2,2,3,4,cat\n",
        "id,x0,x1,y\n9,5,6.5,cat\nid,x0,x1,y\n1,1,2,dog\n2,3,4,cat\n",
        "9\t5\t6.5\tcat\n1\t1\t2\tdog\n2\t3\t4\tcat\n", "9 5 6.5 cat\n1 1 2 dog\n2 3 4 cat\n"}) {
    EXPECT_EQ(columns_of(with_vertices(text)), "x:float32|1 2|3 4|5 6.5\ny:int64|1|0|0\n") << text;
  }
  EXPECT_EQ(columns_of(with_vertices("age,paper\n30,2\n40,1\n", "Paper")), "age:int64|40|30\n");
}

TEST_F(VertexFileTest, AGuessedColumnOfIdsMustMeetTheEdges) {
  EXPECT_EQ(with_vertices("user_id,name\n1,Ann\n2,Bob\n").vertex_count(), 2);
  EXPECT_TRUE(fails(ErrorCode::kBadInput, {"its column 2", "`id_column`"},
                    [&] { with_vertices("key,name\n1,Ann\n2,Bob\n"); }));
}

TEST_F(VertexFileTest, EachColumnGetsATypeThatHoldsAllOfIt) {
  const Snapshot graph = with_vertices(
      "id,count,gap,far,day,ok,kind,split,text,blank\n"
      "1,9007199254740993,1,16777217.5,1970-01-02,True,,train," +
      std::string(300, 'a') +
      ",\n"
      "7,-1,NA,1,1970-01-01,false,b,test,b,\n");
  EXPECT_EQ(columns_of(graph),
            "count:int64|9007199254740993|-9223372036854775808|-1\ngap:int64|1|-1|-1\n"
            "far:float64|16777217.5|nan|1\nday:int64|1970-01-02T00:00:00Z||1970-01-01T00:00:00Z\n"
            "ok:uint8|1|0|0\nkind:int64|-1|-1|0\ntest_mask:uint8|0|0|1\ntrain_mask:uint8|1|0|0\n"
            "text:int64|0|-1|1\n");
  EXPECT_THAT(graph.split("test").vertices, testing::ElementsAre(2));
  for (const char* notice : {"\"blank\" is not imported", "no row for 1 vertices"})
    EXPECT_THAT(notices(), testing::HasSubstr(notice));
}

TEST_F(VertexFileTest, ABadRowIsNamedOrSkipped) {
  const std::string rows = "id,a\n1,1\n2,2\n";
  for (const auto& [row, cause] :
       Members{{"3,1.2.3", "line 4, column 2: \"1.2.3\" is not a number"},
               {"3", "line 4: expected 2 cells"},
               {",5", "line 4, column 1: the id is empty"},
               {"1,5", "line 4, column 1: the id \"1\" has a row already"}}) {
    const std::string text = rows + row + "\n";
    EXPECT_TRUE(fails(ErrorCode::kBadInput, {"v.csv, " + cause}, [&] { with_vertices(text); }));
    EXPECT_FALSE(exists(store()));
    std::string skipped;
    EXPECT_EQ(
        columns_of(with_vertices(text, "", [&](const BadLine& line) { skipped += line.text; })),
        "a:int64|1|2\n");
    EXPECT_EQ(skipped, row);
  }
  EXPECT_TRUE(
      fails(ErrorCode::kBadInput, {"no column \"key\""}, [&] { with_vertices(rows, "key"); }));
}

TEST_F(VertexFileTest, ShardsOfOneTypeJoinOnDiskAsInMemory) {
  constexpr int kItems = 500;
  std::array<std::string, 3> shards{"id,f0,f1,n\n", "ID,F0,F1,N\n", ""};
  std::string pairs = "float32";
  std::string numbers = "int64";
  for (int i = 0; i < kItems; ++i) {
    const std::string id = std::to_string(i * 7 % kItems);
    shards.at(i % 3) += id + "," + id + ",0.5,-" + id + "\n";
    pairs += "|" + std::to_string(i) + " 0.5";
    numbers += "|" + std::to_string(-i);
  }
  write("items/a.csv", shards[0]);
  write("items/b.csv.gz", gzipped(shards[1]));
  write("items/c.csv", shards[2]);
  for (const std::uint64_t memory : {100, 1 << 20}) {
    storage::import_store(
        next_store(), std::vector<EdgeFile>{{write("buys", "ann 1\n"), "user", "buys", "item"}},
        {.vertex_files = {{.path = path("items"), .type = "item"}}}, {{.sort_bytes = memory}});
    EXPECT_EQ(column_text(reopen(), "f", "item"), pairs);
    EXPECT_EQ(column_text(reopen(), "n", "item"), numbers);
    EXPECT_EQ(reopen().vertex_count("user"), 1);
  }
}

}  // namespace
}  // namespace edgeloam::test
