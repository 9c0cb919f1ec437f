// Columns of words and dates, reverse relations, and appends, through each path that stores them.
#include <fmt/format.h>

#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

class TableTest : public StoreTest {
 protected:
  Database writer(std::uint64_t memory_bytes = 0) {
    return Database::open(store(),
                          {.access = Access::kWrite, .resources = {.memory_bytes = memory_bytes}});
  }
  Snapshot with_users(std::string_view users) {
    return import_text("1 2\n2 3\n", {.vertex_files = {{.path = write("users.csv", users)}}});
  }
  bool store_holds(std::string_view text) const {
    return std::ranges::any_of(contents_under(store()), [&](const auto& file) {
      return file.second.find(text) != std::string::npos;
    });
  }
};

// A dash stands for no word.
std::string words_of(const Snapshot& graph, const std::string& column) {
  const Rows rows = graph.gather(column, graph.vertices());
  std::string text;
  for (const auto& word : graph.words(column, rows.values<std::int64_t>()))
    text += word.value_or("-") + " ";
  return text;
}

TEST_F(TableTest, ACodeKeepsItsWordAsTheVocabularyGrows) {
  const Snapshot first = with_users("id,y\n1,pear\n2,fig\n");
  Database database = writer();
  database.commit(WriteBatch().set_row(3, {"y", "apple"}).add_vertex(4, "", {{"y", "fig"}}));
  database.append_files(
      {}, {.vertex_files = {{.path = write("more.csv", "id,y\n5,date\n2,\n6,fig\n")}}});
  for (int round = 0; round < 2; ++round, database.compact()) {
    EXPECT_EQ(column_text(reopen(), "y"), "int64|1|-1|2|0|3|0");
    EXPECT_THAT(reopen().categories("y"), ElementsAre("fig", "pear", "apple", "date"));
  }
  EXPECT_EQ(words_of(first, "y"), "pear fig - ");
  EXPECT_THAT(verify(store()), testing::IsEmpty());
}

TEST_F(TableTest, AWordThatOnlyARemovedRowHadIsErased) {
  const std::string essay = "private" + std::string(300, 'x');
  with_users("id,city,bio\n1,Timbuktu," + essay + "\n2,Oslo,hello\n");
  ASSERT_TRUE(store_holds("Timbuktu") && store_holds("private"));
  {
    Database database = writer();
    database.commit(WriteBatch().remove_vertex(1));
    database.compact();
  }
  EXPECT_FALSE(store_holds("Timbuktu") || store_holds("private"));
  EXPECT_EQ(words_of(reopen(), "city") + words_of(reopen(), "bio"), "Oslo - hello - ");
}

TEST_F(TableTest, WordsReachABackupAFollowerAndARestore) {
  with_users("id,y\n1,a\n");
  Database database = writer();
  const Server server(database, {.listen = "127.0.0.1:0"});
  database.tag("first", database.snapshot());
  database.commit(WriteBatch().set_row(2, {"y", "b"}));
  database.compact();
  database.commit(WriteBatch().set_row(3, {"y", "c"}));
  database.backup(path("copy"));
  EXPECT_EQ(words_of(Database::open(path("copy")).snapshot(), "y"), "a b c ");
  EXPECT_EQ(words_of(Database::connect(server.address()).snapshot(), "y"), "a b c ");
  EXPECT_EQ(words_of(Database::follow(path("follower"), server.address()).snapshot(), "y"),
            "a b c ");
  database.restore_to({.tag = "first"});
  database.commit(WriteBatch().set_row(3, {"y", "d"}));
  EXPECT_EQ(words_of(reopen(), "y"), "a - d ");
}

TEST_F(TableTest, AnEditFileIsTypedAsATableIs) {
  with_users("id,y,ok,at,n\n1,a,true,2024-01-01,5\n");
  writer().commit(WriteBatch::from_file(
      write("edits", "= y 2 \"b c\"\n= ok 2 False\n= at 2 2024-01-02T00:00:00.5Z\n= n 1 NA\n")));
  EXPECT_EQ(words_of(reopen(), "y"), "a b c - ");
  EXPECT_EQ(column_text(reopen(), "at"), "int64|2024-01-01T00:00:00Z|2024-01-02T00:00:00.5Z|");
  EXPECT_THAT(reopen().nulls("ok", reopen().vertices()), ElementsAre(false, false, true));
  EXPECT_THAT(reopen().nulls("n", reopen().vertices()), testing::Each(true));
  EXPECT_TRUE(fails(ErrorCode::kBadInput, {"line 1", "give a date"}, [&] {
    writer().commit(WriteBatch::from_file(write("edits", "= at 1 soon\n")));
  }));
}

TEST_F(TableTest, ANumberAmongWordsThatAreNumbersIsNoCode) {
  import_text("1 2\n", {.vertex_files = {{.path = write("v.csv", "id,zip\n1,10\n2,30\n")}},
                        .column_types = {{"zip", "category"}}});
  writer().commit(WriteBatch::from_file(write("edits", "+v 3 zip=1\n")));
  EXPECT_EQ(words_of(reopen(), "zip"), "10 30 1 ");
}

TEST_F(TableTest, ALostRowHasNoValue) {
  with_users("id,ok\n1,true\n2,true\n3,true\n");
  flip_bit(files_under(store() / "segments").back(), 0);
  EXPECT_THAT(repair(store(), {.accept_loss = true}).lost, testing::SizeIs(1));
  EXPECT_THAT(reopen().nulls("ok", reopen().vertices()), testing::Each(true));
}

TEST_F(TableTest, AFinerTimeRaisesTheDigitsAndMovesNoEdge) {
  constexpr std::chrono::sys_days kDay = 2024y / 1 / 1;
  const Snapshot first = import_text("1 2 2024-01-01\n", {.time_column = "3"});
  writer().commit(WriteBatch().add_edge(1, 3, {.instant = kDay - 250ms}));
  const Snapshot graph = reopen();
  EXPECT_EQ(graph.instant_of(graph.edges(0)[0].time).to_sys_time(), kDay - 250ms);
  EXPECT_EQ(graph.instant_of(graph.edges(0)[1].time).to_sys_time(), kDay);
  EXPECT_EQ(first.time_of(kDay - 250ms), 1'704'067'199);
}

TEST_F(TableTest, AnAppendReadsAsTheImportDid) {
  import_text("cited,citing,w\n1,2,5\n",
              {.source_column = "citing", .target_column = "cited", .weight_column = "w"});
  Database database = writer();
  database.append_files(
      {write("a.csv", "w,citing,cited\n7,2,3\n"), write("b.csv", "cited,citing,w\n")});
  EXPECT_THAT(reopen().edges(1),
              ElementsAre(Neighbor{.vertex = 0, .weight = 5}, Neighbor{.vertex = 2, .weight = 7}));
  EXPECT_TRUE(fails(ErrorCode::kBadInput, {"c.csv", "citing"},
                    [&] { database.append_files({write("c.csv", "a,b,w\n1,2,3\n")}); }));
}

TEST_F(TableTest, AnAppendBeyondTheBudgetEqualsOneThroughTheLog) {
  std::string edges = "src,dst,at,kind\n";
  std::string users = "id,y\n";
  for (int i = 0; i < 60'000; ++i)
    edges += fmt::format("{},{},{},k{}\n", i * 7 % 5003, i % 401, 1'700'000'000 + i % 977, i % 5);
  for (int i = 0; i < 6000; i += 2) users += fmt::format("{},c{}\n", i, i % 7);
  std::vector<Snapshot> graphs;
  for (const std::uint64_t memory : {std::uint64_t{1} << 30, std::uint64_t{32} << 20}) {
    import_files(next_store(),
                 {{write("first", "src,dst,at,kind\n9,4,1700000500,k3\n4,6001,1700000000,z\n"), "v",
                   "r", "v"}},
                 {.time_column = "at",
                  .vertex_files = {{.path = write("first.csv", "id,y\n4,old\n9,kept\n")}},
                  .reverse = true});
    Database database = writer(memory);
    database.commit(WriteBatch().remove_vertex(6001));
    database.append_files({{write("edges.csv", edges), "v", "r", "v"}},
                          {.vertex_files = {{.path = write("users.csv", users)}}});
    EXPECT_EQ(database.info().pending_edits == 0, graphs.size() == 1);
    graphs.push_back(reopen());
  }
  ASSERT_EQ(graphs[0].schema(), graphs[1].schema());
  ASSERT_EQ(graphs[0].ids_of(graphs[0].vertices()), graphs[1].ids_of(graphs[1].vertices()));
  EXPECT_EQ(words_of(graphs[0], "y"), words_of(graphs[1], "y"));
  for (const Index vertex : graphs[0].vertices()) {
    for (const int type : {0, 1}) {
      const std::string name = edge_type_name(graphs[0].schema(), type);
      ASSERT_EQ(graphs[0].edges(vertex, Direction::kOut, name),
                graphs[1].edges(vertex, Direction::kOut, name));
    }
  }
  EXPECT_THAT(verify(store()), testing::IsEmpty());
}

TEST_F(TableTest, AnAppendWithColumnsGivesIdsToEdgesThatHadNone) {
  constexpr int kRows = 60'000;
  std::string edges = "src,dst,note\n";
  for (int i = 0; i < kRows; ++i) edges += fmt::format("{},{},{}\n", 10 + i / 7, i % 7, i);
  for (const bool undirected : {false, true}) {
    for (const std::uint64_t memory : {std::uint64_t{1} << 30, std::uint64_t{32} << 20}) {
      import_text("1 2\n2 3\n", {.undirected = undirected});
      Database database = writer(memory);
      database.commit(WriteBatch().add_edge(3, 1));
      database.append_files({write("a.csv", "src,dst,note\n1,4,5\n")},
                            {.column_types = {{"*", "skip"}}});
      ASSERT_FALSE(reopen().schema().edge_types[0].has_ids);
      database.append_files({write("b.csv", edges)});
      const Snapshot graph = reopen();
      EXPECT_EQ(graph.edge_count(), (undirected ? 2 : 1) * (kRows + 4));
      for (const Index vertex : graph.vertices()) {
        const std::int64_t source = std::get<std::int64_t>(graph.id_of(vertex));
        for (const Neighbor& edge : graph.edges(vertex)) {
          const std::int64_t target = std::get<std::int64_t>(graph.id_of(edge.vertex));
          const auto [low, high] = std::minmax(source, target);
          ASSERT_EQ(graph.gather("note", std::vector{edge.id}).text(0, 0),
                    std::to_string(high < 10 ? -1 : (high - 10) * 7 + low));
        }
      }
      EXPECT_THAT(verify(store()), testing::IsEmpty());
    }
  }
}

TEST_F(TableTest, TheFoldersOfAPartitionedTableGiveColumns) {
  write("run=7/edges/day=1/kind=a%2Fb%/part.csv", "src,dst\n1,2\n");
  write("run=7/edges/day=2/kind=__HIVE_DEFAULT_PARTITION__/part.csv", "src,dst\n2,3\n3,1\n");
  write("run=7/users/y=fig/part.csv", "id,age\n1,30\n3,31\n");
  write("run=7/users/y=NA/part.csv", "id,age\n2,40\n");
  const Snapshot graph =
      import_file(path("run=7/edges"), {.vertex_files = {{.path = path("run=7/users/")}}});
  EXPECT_EQ(graph.schema().columns.size(), 4);
  EXPECT_EQ(column_text(graph, "day"), "int64|1|2|2");
  EXPECT_EQ(column_text(graph, "kind"), "int64|0|-1|-1");
  EXPECT_THAT(graph.categories("kind"), ElementsAre("a/b%"));
  EXPECT_EQ(words_of(graph, "y"), "fig NA fig ");
  // The file's own column wins, and a folder that is no column of the store adds none.
  writer().append_files({write("run=8/day=3/kind=c/part.csv", "src,dst,kind\n1,3,d\n")});
  EXPECT_EQ(column_text(reopen(), "day"), "int64|1|2|2|3");
  EXPECT_THAT(reopen().categories("kind"), ElementsAre("a/b%", "d"));
  EXPECT_EQ(reopen().schema().columns.size(), 4);
}

TEST_F(TableTest, AFolderGivesAColumnToAllButALoneFile) {
  const auto first = write("day=1/part.csv", "src,dst\n1,2\n");
  const auto second = write("day=2/part.csv", "src,dst\n2,3\n");
  EXPECT_THAT(import_file(first).schema().columns, testing::IsEmpty());
  EXPECT_EQ(column_text(import_file(path("day=1/.")), "day"), "int64|1");
  import_files(next_store(), {first, second});
  EXPECT_EQ(column_text(reopen(), "day"), "int64|1|2");
  EXPECT_TRUE(fails(ErrorCode::kBadInput, {"a folder's name"},
                    [&] { import_file(path("day=1"), {.time_column = "day"}); }));
}

TEST_F(TableTest, EachGraphFormatGivesTheSameGraph) {
  for (
      const auto& [name, text] : std::vector<Edge>{
          {"a.graphml",
           R"(<?xml version="1.0"?><graphml><graph edgedefault="undirected"><node id="4"/><edge source="1" target="2"/><edge source="3" target="2"/></graph></graphml>)"},
          {"a.gexf",
           R"(<gexf><graph><nodes><node id="4"/></nodes><edges><edge source="1" target="2"/><edge source="2" target="3"/></edges></graph></gexf>)"},
          {"a.gml",
           "graph [ node [ id 1 ] node [ id 2 ] node [ id 3 ] node [ id 4 ]\nedge [ source 1 "
           "target 2 ] edge [ source 2 target 3 ] ]"},
          {"a.net", "*Vertices 4\r\n*Edges\r\n1 2\r\n*Arcs\r\n2 3\r\n3 2\r\n"},
          {"a.json",
           R"({"directed": false, "nodes": [{"id": 1}, {"id": 2}, {"id": 3}, {"id": 4}], "links": [{"source": 1, "target": 2}, {"source": 2, "target": 3}]})"},
          {"old.json",
           R"({"links": [{"source": 0, "target": 1}, {"source": 1, "target": 2}], "nodes": [{"id": 1}, {"id": 2}, {"id": 3}, {"id": 4}], "directed": false})"},
          {"ports.graphml",
           R"(<graphml><graph edgedefault="undirected"><node id="4"><port name="a"><data key="k">1</data></port><port name="b"><data key="k">2</data></port></node><edge source="1" target="2"/><edge source="3" target="2"/></graph></graphml>)"},
          {"a.adjlist", "1 2\n2 1 3\n3 2\n4\n"},
          {"a.graph", "% a path\n4 2\n2\n1 3\n2\n\n"},
          {"a.col", "c a path\np edge 4 2\ne 1 2\ne 2 3\n"},
          {"a.gr", "p sp 4 4\na 1 2 1\na 2 1 1\na 2 3 1\na 3 2 1\n"}}) {
    const Snapshot graph = import_file(write(name, text));
    EXPECT_EQ(graph.vertex_count(), 4) << name;
    EXPECT_EQ(graph.edge_count(), 4) << name;
    EXPECT_THAT(graph.neighbors(1), ElementsAre(0, 2)) << name;
    if (name.ends_with("adjlist") || name.ends_with("net")) continue;  // They declare no count.
    EXPECT_TRUE(fails(ErrorCode::kBadInput, {name}, [&, &file = name, &whole = text] {
      import_file(write(file, whole.substr(0, whole.size() - 7)));
    }));
  }
}

TEST_F(TableTest, AHeaderWithTypesIsObeyedEvenFromAFileOfItsOwn) {
  import_files(
      next_store(),
      {write("header.csv", "km:int,:END_ID,:START_ID\n"), write("1.csv", "5,2,1\n"),
       write("2.csv", "6,1,2\n")},
      {.vertex_files = {{.path = write("nodes.csv", "~id,country:String\n1,NA\n2,US\n")}}});
  EXPECT_THAT(reopen().edges(0), ElementsAre(Neighbor{.vertex = 1, .id = 0}));
  EXPECT_EQ(column_text(reopen(), "km"), "int64|5|6");
  EXPECT_EQ(words_of(reopen(), "country"), "NA US ");
  EXPECT_EQ(import_text("*Vertices 2 1\n*Matrix\n1\n").edge_count(), 2);
}

TEST_F(TableTest, AHeaderThatMarksOneEndNeedsBothNamed) {
  for (const std::string header : {"~id,~from,b", ":ID,a,:END_ID"}) {
    const std::string text = header + "\n7,1,2\n";
    EXPECT_TRUE(fails(ErrorCode::kBadInput, {"only one end"}, [&] { import_text(text); }));
    EXPECT_TRUE(same_graph(import_text(text, {.source_column = "2", .target_column = "3"}),
                           PlainGraph(Edges{{"1", "2"}})));
  }
}

TEST_F(TableTest, RowsThatAreNoEdgesAreRefusedWithWhatToPass) {
  for (const auto& [text, advice] :
       std::vector<Edge>{{"1 2 3 4\n2 3\n3 1 4\n", "kAdjacencyList"},
                         {",a,b\na,0,1\nb,1,0\n", "matrix"},
                         {"id,payer,payee\n1,a,b\n2,b,c\n", "`source_column`"},
                         {"id,name\n1,Ann\n", "`vertex_files`"},
                         {"src,dst\n1,NULL\n", "no value"}}) {
    EXPECT_TRUE(fails(ErrorCode::kBadInput, {advice}, [&, &rows = text] { import_text(rows); }));
  }
  EXPECT_EQ(import_text("user_id,item_id,event\n7,30,view\n7,31,buy\n").schema().columns.size(), 1);
  EXPECT_THAT(notices(), HasSubstr("user_id"));
}

class TableDeviceTest : public StoreTest, public testing::WithParamInterface<const char*> {};
INSTANTIATE_TEST_SUITE_P(Devices, TableDeviceTest, testing::Values("cpu", "smartssd-sim", "gpu"),
                         device_test_name);

TEST_P(TableDeviceTest, AReverseAnswersAsAStoredCopyAndMissingRowsAsOnTheCpu) {
  const Device device = parse_device(GetParam());
  SKIP_WITHOUT_DEVICE(device.kind);
  std::string buys;
  std::string bought;
  for (int i = 0; i < 500; ++i) {
    buys += fmt::format("{} {} {}\n", i * 7 % 61, i % 23, i % 50);
    bought += fmt::format("{} {} {}\n", i % 23, i * 7 % 61, i % 50);
  }
  const EdgeFile forward(write("buys", buys), "user", "buys", "item");
  ImportOptions options{.time_column = "3",
                        .vertex_files = {{.path = write("users.csv", "id,y,score\n1,a,0.5\n2,b,\n"),
                                          .type = "user"}}};
  import_files(path("copy"), {forward, {write("bought", bought), "item", "rev_buys", "user"}},
               options);
  options.reverse = true;
  import_files(path("view"), {forward}, options);
  Database copy = Database::open(path("copy"), {.access = Access::kWrite});
  Database view = Database::open(path("view"), {.access = Access::kWrite});
  WriteBatch edits =
      WriteBatch().add_edge(99, 3, {.type = "buys", .time = 7}).remove_edge(0, 0, "buys");
  view.commit(edits);
  copy.commit(edits.add_edge(3, 99, {.type = "rev_buys", .time = 7}).remove_edge(0, 0, "rev_buys"));

  for (int round = 0; round < 2; ++round, view.compact()) {
    const Seeds seeds(view.snapshot().vertices("user"), "user");
    SampleOptions sampling{
        .fanouts = {3, 3}, .before = 30, .columns = {"y", "score"}, .device = parse_device("cpu")};
    const Subgraph expected = copy.snapshot().sample(seeds, sampling);
    sampling.device = device;
    EXPECT_TRUE(view.snapshot().sample(seeds, sampling) == expected);
    EXPECT_EQ(expected.column("y").text(61, 0) + expected.column("score").text(61, 0), "-1nan");
    if (device.kind == DeviceKind::kSmartSsdSim) continue;
    EXPECT_EQ(view.snapshot().pagerank({.device = device}).scores,
              copy.snapshot().pagerank({.device = parse_device("cpu")}).scores);
  }
}

}  // namespace
}  // namespace edgeloam::test
