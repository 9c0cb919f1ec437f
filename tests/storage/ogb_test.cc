// The four layouts in which the Open Graph Benchmark publishes a graph.
#include "tests/support/files.h"
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

class OgbTest : public StoreTest {
 protected:
  void put_csv(const Members& files) {
    for (const auto& [name, text] : files) write("set/" + name + ".csv.gz", gzipped(text));
  }
  void put_npz(const std::string& name, Members arrays) {
    for (auto& array : arrays) array.first += ".npy";
    write("set/raw/" + name + ".npz", zipped(arrays));
  }
  static std::string list(const std::vector<std::int64_t>& values) {
    return npy("<i8", "(" + std::to_string(values.size()) + ",)", values);
  }

  void put_plain_csv() {
    put_csv({{"raw/edge", "0,1\n2,0\n"},
             {"raw/num-node-list", "4\n"},
             {"raw/num-edge-list", "2\n"},
             {"raw/node-feat", "1.0,2.0\n3.0,4.0\n5.0,6.0\n7.0,8.5\n"},
             {"raw/node-label", "3\n1\n4\n1\n"},
             {"raw/node_year", "2001\n2002\n2003\n2004\n"},
             {"raw/edge-feat", "0.5\n1.5\n"}});
    put_splits("split/time/");
  }
  void put_splits(const std::string& folder) {
    put_csv({{folder + "train", "3\n0\n"}, {folder + "valid", "1\n"}, {folder + "test", "2\n"}});
  }

  void expect_plain(const Snapshot& graph) const {
    EXPECT_TRUE(same_graph(graph, PlainGraph(Edges{{"0", "1"}, {"2", "0"}}, {"3"})));
    expect_columns(graph, "", "");
  }
  void expect_typed(const Snapshot& graph) const {
    EXPECT_EQ(graph.vertex_count("author"), 2);
    EXPECT_THAT(graph.neighbors(1, Direction::kOut, "writes"), testing::ElementsAre(3));
    EXPECT_THAT(graph.neighbors(2, Direction::kOut, "cites"), testing::ElementsAre(0));
    EXPECT_EQ(graph.split("train").type, "paper");
    expect_columns(graph, "paper", "cites");
  }
  void expect_columns(const Snapshot& graph, const std::string& vertices,
                      const std::string& edges) const {
    EXPECT_EQ(column_text(graph, "x", vertices), "float32|1 2|3 4|5 6|7 8.5");
    EXPECT_EQ(column_text(graph, "y", vertices), "int64|3|1|4|1");
    EXPECT_EQ(column_text(graph, "node_year", vertices), "int64|2001|2002|2003|2004");
    EXPECT_EQ(column_text(graph, "edge_attr", edges), "float32|0.5|1.5");
    EXPECT_THAT(graph.split("train").vertices, testing::ElementsAre(0, 3));
    EXPECT_THAT(graph.split("valid").vertices, testing::ElementsAre(1));
    EXPECT_EQ(graph.schema().columns.size(), 7);
    EXPECT_EQ(notices(), "");
  }

  const std::string features_ = npy<float>("<f4", "(4, 2)", {1, 3, 5, 7, 2, 4, 6, 8.5}, true);
  const std::string edge_features_ = npy<float>("<f4", "(2, 1)", {0.5, 1.5});
  const std::string edge_index_ = npy<std::int64_t>("<i8", "(2, 2)", {0, 2, 1, 0});
  const std::string years_ = list({2001, 2002, 2003, 2004});
};

TEST_F(OgbTest, TheCsvForm) {
  put_plain_csv();
  write("set/RELEASE_v1.txt", "notes");
  expect_plain(import_file(path("set")));
  expect_plain(import_file(path("set/raw/")));
  write("set/split/time/other.pt", "a pickle");
  import_file(path("set"));
  EXPECT_THAT(notices(), testing::HasSubstr("not imported: split/time/other.pt"));
}

TEST_F(OgbTest, TheArrayForm) {
  put_npz("data", {{"edge_index", edge_index_},
                   {"num_nodes_list", list({4})},
                   {"num_edges_list", list({2})},
                   {"node_feat", features_},
                   {"node_year", years_},
                   {"edge_feat", edge_features_}});
  put_npz("node-label", {{"node_label", list({3, 1, 4, 1})}});
  put_splits("split/time/");
  expect_plain(import_file(path("set")));
}

TEST_F(OgbTest, TheTypedCsvForm) {
  const std::string cites = "raw/relations/paper___cites___paper/";
  const std::string writes = "raw/relations/author___writes___paper/";
  put_csv({{"raw/num-node-dict", "author,paper\n2,4\n"},
           {"raw/triplet-type-list", "author,writes,paper\npaper,cites,paper\n"},
           {cites + "edge", "0,1\n2,0\n"},
           {cites + "num-edge-list", "2\n"},
           {cites + "edge-feat", "0.5\n1.5\n"},
           {cites + "edge_reltype", "1\n1\n"},
           {writes + "edge", "1,3\n"},
           {writes + "num-edge-list", "1\n"},
           {"raw/node-feat/paper/node-feat", "1.0,2.0\n3.0,4.0\n5.0,6.0\n7.0,8.5\n"},
           {"raw/node-feat/paper/node_year", "2001\n2002\n2003\n2004\n"},
           {"raw/node-label/paper/node-label", "3\n1\n4\n1\n"},
           {"raw/nodetype-has-label", "author,paper\nFalse,True\n"},
           {"split/time/nodetype-has-split", "author,paper\nFalse,True\n"}});
  put_splits("split/time/paper/");
  expect_typed(import_file(path("set")));
}

TEST_F(OgbTest, TheTypedArrayForm) {
  const std::string cites = "paper___cites___paper";
  const std::string writes = "author___writes___paper";
  put_npz("num_nodes_dict", {{"author", list({2})}, {"paper", list({4})}});
  put_npz("num_edges_dict", {{cites, list({2})}, {writes, list({1})}});
  put_npz("edge_index_dict", {{cites, edge_index_}, {writes, npy<int>("<i4", "(2, 1)", {1, 3})}});
  put_npz("node_feat", {{"paper", features_}});
  put_npz("node_year", {{"paper", years_}});
  put_npz("node-label", {{"paper", list({3, 1, 4, 1})}});
  put_npz("edge_feat", {{cites, edge_features_}});
  put_splits("split/time/paper/");
  expect_typed(import_file(path("set")));
}

TEST_F(OgbTest, FilesThatDisagreeAreRefusedAndLeaveNothing) {
  for (const auto& [file, cause] : std::vector<std::pair<Edge, std::string>>{
           {{"raw/edge", "0,1\n"}, "2 edges declared in num-edge-list.csv.gz, 1 found"},
           {{"raw/edge", "0,1\n4,0\n"}, "declares 4 vertices"},
           {{"raw/num-node-list", "4\n4\n"}, "several graphs"},
           {{"raw/num-node-list", "4000000000\n"}, "limit"},
           {{"raw/node-label", "1\n2\n3\n"}, "node-label.csv.gz has 3 rows"},
           {{"split/time/test", "2\n4\n"}, "test.csv.gz, line 2, column 1: \"4\" is no vertex"}}) {
    put_plain_csv();
    put_csv({file});
    EXPECT_TRUE(fails(ErrorCode::kBadInput, {cause}, [&] { import_file(path("set")); }));
    EXPECT_FALSE(exists(store()));
  }
}

}  // namespace
}  // namespace edgeloam::test
