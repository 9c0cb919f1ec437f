// Types, weights, times and edge ids, from files and from edits.
#include "storage/format/partition_writer.h"
#include "storage/graph/partition.h"
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using EdgeDataTest = StoreTest;

TEST_F(EdgeDataTest, FilesAsPeopleSaveThemGiveTheSameEdges) {
  const ImportOptions by_name{.weight_column = "weight", .time_column = "when", .edge_ids = true};
  const ImportOptions by_number{
      .weight_column = "3", .time_column = "4", .edge_ids = true, .time_unit = TimeUnit::kSeconds};
  for (const auto& [text, options] : std::vector<std::pair<std::string, ImportOptions>>{
           {"1 2 0.5 86400.25\n1 3 2 60\n", by_number},
           {"src;dst;Weight;When\r\n1;2;0,5;86400,25\r\n1;3;2;60\r\n", by_name},
           {"1;2;0,5;86400,25\n1;3;2,0;60\n", by_number},
           {"when,weight,a,b\n1970-01-02T01:00:00.250+01:00,5e-1,1,2\n1970-01-01 00:01,+2,1,3",
            by_name},
           {"a,b,w,t\n1,2,.5,1970-01-02T00:00:00.25Z\n1,3,2.,6E1\n", by_number}}) {
    const Snapshot graph = import_text(text, options);
    EXPECT_THAT(graph.edges(0),
                ElementsAre(FieldsAre(2, 2, 60'000'000, 1), FieldsAre(1, 0.5, 86'400'250'000, 0)))
        << text;
  }
}

TEST_F(EdgeDataTest, TimesKeepEveryDigit) {
  const Snapshot graph = import_text("1 2 1700000000.123456789\n1 3 -0.5\n", {.time_column = "3"});
  EXPECT_EQ(graph.format_time(graph.edges(0)[1].time), "1700000000.123456789");
  EXPECT_EQ(graph.format_time(graph.edges(0)[0].time), "-0.5");
  const Snapshot whole = import_text("1 2 9223372036854775807\n1 3 -1\n", {.time_column = "3"});
  EXPECT_EQ(whole.edges(0)[1].time, INT64_MAX);
  EXPECT_EQ(whole.parse_time("-0.5"), -1);
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"no known unit"},
                    [&] { whole.parse_time("1969-12-31"); }));
  EXPECT_EQ(whole.format_time(100), "100");
}

TEST_F(EdgeDataTest, BadValuesNameTheLineAndTheCause) {
  for (const auto& [weight, cause] : std::vector<Edge>{{"-1", "negative"},
                                                       {"nan", "not a number"},
                                                       {"inf", "infinite"},
                                                       {"1e39", "float32"},
                                                       {"heavy", "not a number"}}) {
    EXPECT_TRUE(fails(
        ErrorCode::kBadInput, {"input.txt, line 2", weight, cause},
        [&, &value = weight] { import_text("1 2 1\n2 3 " + value, {.weight_column = "3"}); }));
  }
  for (const std::string time :
       {"soon", "2021-02-30", "1e19", "01/02/2021", "1.2.3", "2021-01-01T25:00"}) {
    EXPECT_TRUE(fails(ErrorCode::kBadInput, {"line 2", time},
                      [&] { import_text("1 2 1\n2 3 " + time, {.time_column = "3"}); }));
  }
  EXPECT_TRUE(fails(ErrorCode::kBadInput, {"line 2, column 3", "empty"},
                    [&] { import_text("1,2,1\n2,3,\n", {.weight_column = "3"}); }));
  EXPECT_TRUE(fails(ErrorCode::kBadInput, {"no column \"w\""},
                    [&] { import_text("a,b,c\n2,3,1\n", {.weight_column = "w"}); }));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"negative"},
                    [] { WriteBatch().add_edge(1, 2, {.weight = -1}); }));
}

TEST_F(EdgeDataTest, AnUndirectedEdgeHasOneIdAndDedupKeepsTheFirst) {
  const ImportOptions options{
      .weight_column = "3", .edge_ids = true, .undirected = true, .dedup = true};
  import_text("1 2 5\n2 1 6\n2 2 7\n", options);
  Database writer = Database::open(store(), {.access = Access::kWrite});
  writer.append_files({write("more", "1 2 8\n3 2 9\n")}, options);
  for (const Direction direction : {Direction::kOut, Direction::kIn}) {
    EXPECT_THAT(writer.snapshot().edges(1, direction),
                ElementsAre(FieldsAre(0, 5, 0, 0), FieldsAre(1, 7, 0, 2), FieldsAre(2, 9, 0, 3)));
  }
  EXPECT_THAT(import_text("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 1.5\n",
                          {.weight_column = "3"})
                  .edges(0),
              ElementsAre(FieldsAre(1, 1.5, 0, 0)));
}

TEST_F(EdgeDataTest, IdsPast32BitsTakeTwoWords) {
  create_directories(path("wide/segments"));
  const EdgeId id = (EdgeId{5} << 32) + 7;
  storage::PartitionWriter writer(path("wide"), 1, 0,
                                  {.id_bytes = storage::EdgeColumns::id_bytes_for(id + 1)});
  writer.append(4, {.id = 3});
  writer.append(9, {.id = id});
  writer.end_list();
  const storage::Partition partition(path("wide/segments/00000001.seg"), writer.seal(4096));
  EXPECT_EQ(partition.edges().id(0), 3);
  EXPECT_EQ(partition.edges().id(1), id);
}

TEST_F(EdgeDataTest, EachTypeHasItsOwnIdsAndNames) {
  const Snapshot triples =
      import_text("a\tlikes\tb\nb\thates\ta\na\thates\tc\n", {.type_column = "2"});
  EXPECT_THAT(triples.neighbors(0, Direction::kOut, "hates"), ElementsAre(2));
  EXPECT_THAT(triples.neighbors(0), ElementsAre(1, 2));
  EXPECT_TRUE(fails(ErrorCode::kNotFound, {"no edge type \"love\"", "\"likes\", \"hates\""},
                    [&] { triples.sample({0}, {.fanouts_by_type = {{"love", {1}}}}); }));

  import_files(next_store(),
               {{write("a", "7 7\n9 x\n"), "user", "to", "item"},
                {write("b", "x 7\n"), "item", "to", "user"}},
               {.header = false});
  const Snapshot graph = reopen();
  EXPECT_EQ(graph.vertex_count(), 4);
  EXPECT_EQ(graph.id_of(0, "user"), Id(7));
  EXPECT_EQ(graph.id_of(0, "item"), Id("7"));
  EXPECT_THAT(graph.neighbors(1, Direction::kOut, "item:to:user"), ElementsAre(0));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"user:to:item", "item:to:user"},
                    [&] { graph.edge_count("to"); }));
  EXPECT_TRUE(
      fails(ErrorCode::kInvalidArgument, {"give a type", "user"}, [&] { graph.index_of(7); }));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"joins two"},
                    [&] { graph.walk({}, {.type = "user:to:item"}); }));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"cannot be undirected"}, [&] {
    import_files(next_store(), {{path("a"), "user", "to", "item"}}, {.undirected = true});
  }));
}

TEST_F(EdgeDataTest, WhatAStoreLacksIsRefusedByNameAndLine) {
  const Snapshot plain = import_text("1 2\n");
  const auto refuses = [&](const SampleOptions& options, std::string_view cause) {
    return fails(ErrorCode::kInvalidArgument, {cause}, [&] { plain.sample({0}, options); });
  };
  EXPECT_TRUE(refuses({.fanouts = {1}, .weighted = true}, "no weights"));
  EXPECT_TRUE(refuses({.fanouts = {1}, .before = 5}, "no times"));
  EXPECT_TRUE(refuses({.fanouts = {1}, .edge_ids = true}, "no edge ids"));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"no weights"},
                    [&] { plain.pagerank({.weighted = true}); }));
  EXPECT_TRUE(fails(ErrorCode::kNotFound, {"no column \"x\""},
                    [&] { plain.sample({0}, {.fanouts = {1}, .columns = {"x"}}); }));

  import_text("1 2 5 a\n2 1 6 b\n", {.time_column = "3", .type_column = "4"});
  Database writer = Database::open(store(), {.access = Access::kWrite});
  for (const auto& [edit, cause] :
       std::vector<Edge>{{"+ 1 2 type=a", "needs one"},
                         {"+ 1 2 time=1", "give a type"},
                         {"+ 1 2 time=1 type=c", "no edge type"},
                         {"+ 1 2 time=1.5 type=a", "0 decimals"},
                         {"+ 1 2 time=1 type=a weight=2", "no column for a weight"},
                         {"+ 1 2 time=1 time=2", "twice"},
                         {"- 1 2 time=1", "only +"},
                         {"= x 1 5", "no column"}}) {
    EXPECT_TRUE(fails(ErrorCode::kBadInput, {"edits, line 2", cause}, [&, &line = edit] {
      writer.commit(WriteBatch::from_file(write("edits", "+v 9\n" + line)));
    }));
  }
  writer.commit(with_text_ids());
  writer.commit(WriteBatch::from_file(
      write("edits", "+ 1 2 type=b time=3.0\n- 2 1\n+ 1 \"time=4\" time=2 type=b")));
  EXPECT_THAT(writer.snapshot().edges(0),
              ElementsAre(FieldsAre(1, 1, 5, 0), FieldsAre(2, 1, 2, 0), FieldsAre(1, 1, 3, 0)));
  EXPECT_EQ(writer.snapshot().edge_count(), 3);
}

}  // namespace
}  // namespace edgeloam::test
