// Graphalytics, KONECT, triples, and folders of shards.
#include "tests/support/files.h"
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

using PublishedFormatsTest = StoreTest;

TEST_F(PublishedFormatsTest, GraphalyticsGivesItsVerticesDirectionAndWeights) {
  write("g/g.v", "1\n2\n3\n9\n");
  write("g/g.e", "1 2 0.5\n2 3 4\n");
  write("g/g.properties",
        "# about\ngraph.g.directed = false\ngraph.g.meta.vertices = 4\ngraph.g.meta.edges = 2\n"
        "graph.g.edge-properties.names = weight\n");
  for (const char* name : {"g/g.e", "g"}) {
    const Snapshot graph = import_file(path(name), {.weight_column = "weight"});
    EXPECT_TRUE(
        same_graph(graph, PlainGraph({{"1", "2"}, {"2", "1"}, {"2", "3"}, {"3", "2"}}, {"9"})));
    EXPECT_EQ(graph.edges(2)[0].weight, 4);
  }
  write("g/g.e", "1 2 0.5\n");
  EXPECT_TRUE(fails(ErrorCode::kBadInput, {"g.e: 2 edges declared", "truncated"},
                    [&] { import_file(path("g/g.e")); }));
}

TEST_F(PublishedFormatsTest, KonectsBannerDecidesDirectionAndSides) {
  EXPECT_TRUE(same_graph(import_text("% asym unweighted\n1 2\n3\t1 \n"),
                         PlainGraph(Edges{{"1", "2"}, {"3", "1"}})));
  EXPECT_TRUE(same_graph(import_text("% sym unweighted\n% 1 3 3\n1\t2\n"),
                         PlainGraph(Edges{{"1", "2"}, {"2", "1"}}, {"3"})));
  const Snapshot sides = import_text("% bip posweighted\n% 2 2 3\n1 1 5 100\n2 1 6 200\n",
                                     {.weight_column = "3", .time_column = "4"});
  EXPECT_EQ(sides.vertex_count("left"), 2);
  EXPECT_EQ(sides.vertex_count("right"), 3);
  EXPECT_THAT(sides.edges(0, Direction::kIn),
              testing::ElementsAre(Neighbor{0, 5, 100}, Neighbor{1, 6, 200}));
  EXPECT_TRUE(fails(ErrorCode::kBadInput, {"5 edges declared", "truncated"},
                    [&] { import_text("% sym\n% 5 3 3\n1 2\n"); }));
  EXPECT_TRUE(fails(ErrorCode::kBadInput, {"line 2", "limit"},
                    [&] { import_text("% sym\n% 1 4000000000 3\n1 2\n"); }));
}

TEST_F(PublishedFormatsTest, TriplesGiveATypeForEachRelation) {
  for (const char* text : {"New York\tin\tUSA\nAnn\tlikes\tNew York\n",
                           "Tail,Head,Relation\nUSA,New York,in\nNew York,Ann,likes\n"}) {
    const Snapshot graph = import_text(text, {.format = FileFormat::kTriples});
    EXPECT_TRUE(same_graph(graph, PlainGraph(Edges{{"New York", "USA"}, {"Ann", "New York"}})));
    EXPECT_THAT(graph.neighbors(graph.index_of("Ann"), Direction::kOut, "likes"),
                testing::ElementsAre(graph.index_of("New York")));
    EXPECT_EQ(graph.edge_count("in"), 1);
  }
}

TEST_F(PublishedFormatsTest, AFolderIsItsShardsLessWhatWritersLeaveBeside) {
  write("edges/day=1/part-0.csv", "src,dst\n1,2\n");
  write("edges/day=2/part-0.csv.gz", gzipped("src,dst\n2,3\n"));
  write("edges/part-1.csv", "src,dst\n");
  for (const char* name : {"_SUCCESS", ".part-1.csv.crc", "README.md"})
    write(std::string("edges/") + name, "8 9\n");
  EXPECT_TRUE(same_graph(import_file(path("edges")), PlainGraph(Edges{{"1", "2"}, {"2", "3"}})));
  write("by/src=1/part.csv", "dst,w\n2,3\n");
  EXPECT_TRUE(
      fails(ErrorCode::kBadInput, {"partitioned by \"src\""}, [&] { import_file(path("by")); }));
  write("edges/notes.txt", "8 9\n");
  EXPECT_TRUE(fails(ErrorCode::kBadInput, {"several kinds", "notes.txt"},
                    [&] { import_file(path("edges")); }));
}

}  // namespace
}  // namespace edgeloam::test
