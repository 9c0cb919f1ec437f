// Stores that released versions wrote. Neither they nor what this test expects may ever change.
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

using FixtureTest = StoreTest;

// Each vertex with its index, its rows and both of its lists.
std::string contents(const Snapshot& graph) {
  std::ostringstream text;
  const Schema& schema = graph.schema();
  const auto add_row = [&](const std::string& column, Index index) {
    const Rows rows = graph.gather(column, std::array{index});
    for (std::int64_t place = 0; place < rows.column.width; ++place)
      text << ' ' << rows.text(0, place);
  };
  for (int type = 0; type < std::ssize(schema.vertex_types); ++type) {
    const std::string& name = schema.vertex_types[type];
    for (const Index vertex : graph.vertices(name)) {
      text << name << ' ' << graph.index_of(graph.id_of(vertex, name), name) << ' '
           << to_string(graph.id_of(vertex, name));
      if (name == "user") add_row("x", vertex);
      for (const EdgeType& edges : schema.edge_types) {
        for (const bool out : {true, false}) {
          if ((out ? edges.source_type : edges.target_type) != type) continue;
          for (const Neighbor& edge :
               graph.edges(vertex, out ? Direction::kOut : Direction::kIn, edges.relation)) {
            text << (out ? " >" : " <") << edges.relation << ':' << edge.vertex << ','
                 << edge.weight << ',' << graph.format_time(edge.time) << ',' << edge.id;
            if (edges.relation == "buys" && out) add_row("price", edge.id);
          }
        }
      }
      text << '\n';
    }
  }
  return text.str();
}

TEST_F(FixtureTest, Format1OpensWholeAndTakesWrites) {
  std::filesystem::copy(Path(EDGELOAM_SOURCE_DIR) / "tests/fixtures/format-1", next_store(),
                        std::filesystem::copy_options::recursive);
  const std::string expected =
      "user 0 10 -1 0.5 >knows:1,1,1,1 >knows:6,3,2,5 >knows:1,0.5,2.5,0 >buys:0,3,7,0 5\n"
      "user 1 20 3 4 <knows:0,1,1,1 <knows:0,0.5,2.5,0 >buys:2,7,6,2 8 >buys:1,4,8,1 6\n"
      "user 3 4000000000 7 8\n"
      "user 4 9 9 9 >knows:5,1,5,4\n"
      "user 5 -3 0 0 <knows:4,1,5,4\n"
      "user 6 late 0 0 <knows:0,3,2,5\n"
      "item 0 1 <buys:0,3,7,0\n"
      "item 1 2 <buys:1,4,8,1\n"
      "item 2 zoë <buys:1,7,6,2\n"
      "item 4 3\n";
  const SampleOptions weighted{.fanouts = {2}, .direction = Direction::kOut, .weighted = true};
  const Seeds seeds({0, 1}, "user");

  EXPECT_THAT(verify(store()), testing::IsEmpty());
  EXPECT_EQ(contents(reopen()), expected);
  const Subgraph sample = reopen().sample(seeds, weighted);
  Database writer = Database::open(store(), {.access = Access::kWrite});
  EXPECT_EQ(writer.compact().edits, 6);
  EXPECT_EQ(contents(writer.snapshot()), expected);
  EXPECT_TRUE(writer.snapshot().sample(seeds, weighted) == sample);
  EXPECT_EQ(writer.commit(WriteBatch().add_vertex(35, "user")), 4);
}

}  // namespace
}  // namespace edgeloam::test
