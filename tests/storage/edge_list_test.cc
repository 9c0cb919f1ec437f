// Edge lists as people save them.
#include <random>

#include "storage/import/parse/reading.h"
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

using EdgeListTest = StoreTest;
using testing::HasSubstr;
using namespace std::string_literals;

TEST_F(EdgeListTest, EverySpellingGivesTheSameGraph) {
  const PlainGraph expected({{"1", "2"}, {"2", "30"}, {"30", "1"}});
  for (const std::string text : {
           "1 2\n2 30\n30 1\n",
           "1\t2\n2\t30\n30\t1",
           "1,2\r\n2,30\r\n30,1\r\n",
           "1;2\r2;30\r30;1\r",
           "\xEF\xBB\xBF"
           "1,2\n2,30\n30,1\n",
           "\xEF\xBB\xBF# a \"comment, with; all\tkinds\n1 2\n% more\n  # indented\n2 30\n\n \n30 "
           "1\n\n",
           "  1    2 \t\n2 \t30\n\t30 1 \n",
           " 1 , 2 \n2,\t30\n,\n , ,\n30 ,1,,\n",
           "\"1\",\"2\"\n\"2\", \"30\" \n30,\"1\"\n",
           "1;2;0,5\n2;30;1,5\n30;1;2,5\n",
           "1 2 {'weight': 1, 'note': \"it's; odd\"}\n2 30 {}\n30 1 {'a': [1, 2]}\n",
           "1,2,{'weight': 1, 'note': \"x\"y}\n2,30,{}\n30,1,{}\n",
           "1,2,\"two\nlines, \"\"quoted\"\"\"\n2,30,x\n30,1,5\" nail\n",
           "Source,TARGET\n1,2\n2,30\n30,1\n",
           "FromNodeId\tToNodeId\n1\t2\n2\t30\n30\t1\n",
           "cites cited\n1 2\n2 30\n30 1\n",
           ",src,dst\n0,1,2\n1,2,30\n2,30,1\n",
           ",a,b\n0,1,2\n1,2,30\n2,30,1\n",
           "\"\",\"V1\",\"V2\"\n\"1\",1,2\n\"2\",2,30\n\"3\",30,1\n",
           "from,to,source\n1,2,web\n2,30,app\n30,1,app\n",
           "u,v,start,end\n1,2,100,200\n2,30,100,200\n30,1,100,200\n",
           "id,source,target\n7,1,2\n8,2,30\n9,30,1\n",
           "u,v\n1,2\nu,v\n2,30\n30,1\n",
           "sep=|\n1|2\n2|30\n30|1\n",
           "Who follows whom\nExported "
           "2024-01-31\n\nSOURCE;Target;Weight\n1;2;0,5\n2;30;1\n30;1;2\n",
           "Follows,,\nsource,target,weight\n1,2,1\n2,30,1\n30,1,1\n",
           "Our follower graph\nuser\titem\n1\t2\n2\t30\n30\t1\n",
           "Follower graph\n1,2\n2,30\n30,1\n",
           "target,source\n2,1\n30,2\n1,30\n",
           "src,dst\n1,2\n\xEF\xBB\xBFsrc,dst\n2,30\n30,1\n",
       }) {
    EXPECT_TRUE(same_graph(import_text(text), expected)) << text;
  }
}

TEST_F(EdgeListTest, IdsComeBackExactlyAsGiven) {
  for (const Edges& edges : std::vector<Edges>{
           {{"007", "7"}, {"7", "10"}, {"+7", "-0"}},
           {{"-9223372036854775808", "9223372036854775807"},
            {"-1", "0"},
            {"268435455", "268435456"}},
           {{"9223372036854775808", "1"}, {"18446744073709551617", "4294967297"}},
           {{"1.0", "1"}, {"1e3", "0x10"}},
           {{"Zoë", "東京"}, {"a b", "a#b"}, {"{1-2}", "{3-4}"}, {"it's", "5\""}},
       }) {
    EXPECT_TRUE(same_graph(import_edges(edges), PlainGraph(edges))) << edge_list_text(edges);
  }
}

TEST_F(EdgeListTest, QuotedIdsKeepWhatIsInside) {
  EXPECT_TRUE(same_graph(import_text("\"a,b;c\td\",\" e \"\n\"#f\",\"g\"\"\nh\"\n"),
                         PlainGraph(Edges{{"a,b;c\td", " e "}, {"#f", "g\"\nh"}})));
}

TEST_F(EdgeListTest, AnIntegerAndItsTextAreOneId) {
  const Snapshot integers = import_text("5 70\n");
  EXPECT_EQ(integers.id_of(1), Id(70));
  EXPECT_EQ(integers.find("70"), 1);
  EXPECT_EQ(integers.find("070"), std::nullopt);
  EXPECT_EQ(integers.find(6), std::nullopt);
  const Snapshot text = import_text("5 x\n");
  EXPECT_EQ(text.id_of(0), Id("5"));
  EXPECT_EQ(text.find(5), 0);
}

TEST_F(EdgeListTest, AnOpenFirstRowIsAnEdgeWithANotice) {
  EXPECT_EQ(import_text("who,whom\nann,bo\n").edge_count(), 2);
  EXPECT_THAT(notices(), HasSubstr("pass `header = true`"));
  EXPECT_EQ(import_text("who,whom\nann,bo\n", {.header = true}).edge_count(), 1);
  EXPECT_EQ(notices(), "");
  EXPECT_EQ(import_text("who,whom,times\nann,bo,3\n").edge_count(), 1);
  EXPECT_THAT(notices(), HasSubstr("pass `header = false`"));
  EXPECT_EQ(import_text("ann,bo,NA\nbo,ann,3\n").edge_count(), 2);
  EXPECT_EQ(import_text("source,target\n1,2\n", {.header = false}).edge_count(), 2);
}

TEST_F(EdgeListTest, FlagsChooseColumnsAndTheSeparator) {
  const PlainGraph expected(Edges{{"c", "a"}});
  EXPECT_TRUE(same_graph(
      import_text("x,y,Z\na,b,c\n", {.source_column = "z", .target_column = "x"}), expected));
  EXPECT_TRUE(
      same_graph(import_text("a,b,c\n", {.source_column = "3", .target_column = "1"}), expected));
  EXPECT_TRUE(same_graph(import_text("c|a\n", {.delimiter = '|'}), expected));
  EXPECT_TRUE(same_graph(import_text("c;a;0,5\n", {.format = FileFormat::kCsv}), expected));
  EXPECT_TRUE(fails(ErrorCode::kBadInput, {"line 1", "no column \"w\""},
                    [&] { import_text("x,y\n1,2\n", {.source_column = "w"}); }));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"both the source and the target"},
                    [&] { import_text("1,2\n", {.source_column = "2"}); }));
}

TEST_F(EdgeListTest, WhatCouldBeAWrongEdgeOrALostOneIsRefused) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"src,dst\na,b\n#ml,ann\n", "line 3: \"#ml,ann\" may be a row or a comment"},
           {"src,dst\na,b\nSmith, Jo,Doe\n", "line 3: \"Smith, Jo,Doe\" has more cells"},
           {"% asym dynamic\n1 2 +1 5\n1 2 -1 6\n", "line 1: a dynamic network"},
       }) {
    const std::string& input = text;
    EXPECT_TRUE(fails(ErrorCode::kBadInput, {cause}, [&] { import_text(input); }));
  }
  EXPECT_EQ(import_text("src,dst\n\"#ml\",ann\n# ml,ann\na,b,\n").edge_count(), 2);
}

TEST_F(EdgeListTest, SurprisesGetANoticeWithTheirLine) {
  for (const auto& [text, notice] : std::vector<std::pair<std::string, std::string>>{
           {"1 2\n2 3 0.5\n", "line 2: only the source and the target"},
           {"1 2\n2 3\nTotal 2\n", "line 3: most ids are integers, but \"Total\""},
           {"src,dst\n1,2\n#3,4\n", "line 3: skipped \"#3,4\""},
           {"#ml,ann\n1,2\n", "skipped \"#ml,ann\" above it"},
           {"head tail\ntail body\n", "line 1: took \"head tail\" for a header"},
       }) {
    import_text(text);
    EXPECT_THAT(notices(), HasSubstr(notice));
  }
  EXPECT_EQ(import_text("a,b\n #c,d\n").edge_count(), 2);
  import_text("1,2,\n2,3,\n");
  EXPECT_EQ(notices(), "");
}

TEST_F(EdgeListTest, FaultsNameTheFileTheLineAndTheCause) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", " is empty"},
           {"# nothing\n\n", " holds no edges"},
           {"source,target\n", " holds no edges"},
           {"# c\n1 2\n\n3\n",
            ", line 4, column 2: expected 2 columns separated by spaces, found 1"},
           {"src,dst\r\n1,2\r\n3,", ", line 3, column 2: the cell is empty"},
           {"1\t2\n3 4\n", ", line 2, column 2: expected 2 columns separated by tabs"},
           {"src,dst,w\n1,22,3\n333,2", ", line 3: the last row, \"333,2\", is unfinished"},
           {"\"from\" \"to\"\n\"1\" 10 20\n",
            ", line 1: each row has one cell more than the header"},
           {"Ann Lee E1 {}\n", ", line 1: which columns are the edges' ends is not evident"},
           {"My graph\nsource target\n1 2\n", ", line 2: \"source target\" looks like a header"},
           {"1,2\nsrc,dst,w\n5,6,1\n", ", line 2: \"src,dst,w\" looks like a header"},
           {"Follower graph\nuser\titem\n1\t5\n", ", line 2: \"user\\titem\" looks like a table's"},
           {"1,2\n,4\n", ", line 2, column 1: the source is empty"},
           {"\"a\nb\",c\n\"d,e\nf,g\n", ", line 3, column 1: the quote before"},
           {"a,b\n\"c\"d,e\n", ", line 2, column 1: text follows the closing quote"},
           {"a,b\nZo\xEB,b\n", ", line 2, column 1: the source is not UTF-8"},
           {"a," + std::string(70'000, 'b'),
            ", line 1, column 2: the target is longer than the limit"},
           {std::string(5 << 20, 'a'), ": the line that starts with"},
           {"\xFF\xFE"
            "1\0,\0"
            "2\0"s,
            " holds NUL bytes, so it is binary or UTF-16"},
       }) {
    const std::string& input = text;
    EXPECT_TRUE(fails(ErrorCode::kBadInput, {"input.txt" + cause}, [&] { import_text(input); }));
    EXPECT_FALSE(exists(store()));
  }
}

TEST_F(EdgeListTest, UndirectedStoresASelfLoopOnceAndDedupFollowsIt) {
  EXPECT_TRUE(
      same_graph(import_text("1 1\n1 2\n2 1\n", {.undirected = true}),
                 PlainGraph(Edges{{"1", "1"}, {"1", "2"}, {"1", "2"}, {"2", "1"}, {"2", "1"}})));
  EXPECT_TRUE(same_graph(import_text("1 1\n1 2\n2 1\n", {.undirected = true, .dedup = true}),
                         PlainGraph(Edges{{"1", "1"}, {"1", "2"}, {"2", "1"}})));
}

TEST_F(EdgeListTest, EachFileHasItsOwnLayout) {
  import_files(store(), {write("a", "src,dst\n1,2\n"), write("b", "2\tx\n")});
  EXPECT_TRUE(same_graph(reopen(), PlainGraph(Edges{{"1", "2"}, {"2", "x"}})));
  EXPECT_TRUE(fails(ErrorCode::kBadInput, {"has no header", "from column 2 to column 1"}, [&] {
    import_files(next_store(), {write("a", "dst,src\n2,1\n"), path("b")});
  }));
}

class TinyBlocksTest : public StoreTest {
 protected:
  // The edges in the order of the file, parsed on three threads.
  Edges parse(const std::string& text, std::size_t block_bytes) {
    const ImportOptions options{.format = FileFormat::kEdgeList, .delimiter = ',', .header = false};
    storage::BlockReader reader(write("input.txt", text), {}, block_bytes);
    const Runtime runtime({.threads = 3});
    storage::ParsedInput input({}, {.workers = runtime.workers()});
    ProgressMeter progress(options.on_progress, "", 0);
    Reservation memory = runtime.memory().reserve("parsing", Demand());
    storage::Reading{.options = options, .memory = memory, .progress = progress, .input = input}
        .parse(reader, path("input.txt"), options);

    const auto interned = input.vertices[0].keys->interned();
    const auto id = [&](storage::IdKey key) {
      constexpr storage::IdKey kFirst = storage::IdKeys::kFirstInterned;
      return key < kFirst ? std::to_string(key) : std::string(interned[key - kFirst]);
    };
    Edges edges;
    input.read_blocks_in_order([&](const storage::EdgeBlock& block) {
      for (const auto edge : block.edges) edges.emplace_back(id(edge.source), id(edge.target));
    });
    return edges;
  }
};

TEST_F(TinyBlocksTest, WhereBlocksEndChangesNeitherEdgesNorLineNumbers) {
  const std::vector<Edge> cells{
      {"1", "1"},        {"23", " 23"},  {"456", "\"456\""},      {"a\nb", "\"a\nb\""},
      {"\"", R"("""")"}, {"5\"", "5\""}, {"c,\r\n", "\"c,\r\n\""}};
  const std::vector<std::string> endings{"\n", "\r\n", ",9\n", "\n\n", "\n# \"\n", ",\"\n\"\r\n"};
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    Edges expected;
    std::string text;
    for (int row = 0; row < 60; ++row) {
      const auto pick = [&] { return cells[random() % (seed % 4 == 0 ? 2 : cells.size())]; };
      const Edge source = pick();
      const Edge target = pick();
      expected.emplace_back(source.first, target.first);
      text += source.second + "," + target.second + endings[random() % endings.size()];
    }
    ASSERT_EQ(parse(text, 32 + seed), expected) << "seed " << seed;
    const std::string line = "line " + std::to_string(std::ranges::count(text, '\n') + 1) + ",";
    ASSERT_TRUE(
        fails(ErrorCode::kBadInput, {line}, [&] { parse(text + "7\n" + text + "8\n", 32 + seed); }))
        << "seed " << seed;
  }
}

TEST_F(EdgeListTest, ShardsMustNotSwapTheirEnds) {
  const Path first = write("a.csv", "user,page,note\n1,10,x\n");
  EXPECT_TRUE(
      fails(ErrorCode::kBadInput, {R"(from "page" to "user" in)", "b.csv", "`source_column`"},
            [&] { import_files(next_store(), {first, write("b.csv", "page,user\n20,2\n")}); }));
  std::string said;
  import_files(next_store(), {first, write("nodes.csv", "who,pet,note\n1,30,x\n")},
               {.on_notice = [&](std::string_view text) { said.append(text).append("\n"); }});
  EXPECT_THAT(said, testing::HasSubstr(R"(edges run from "who" to "pet" in)"));
  EXPECT_EQ(said.find("other columns are ignored"), said.rfind("other columns are ignored"));
}

TEST_F(EdgeListTest, TriplesAndPackedDatesAreNotMisreadInSilence) {
  EXPECT_TRUE(fails(ErrorCode::kBadInput, {"`format = FileFormat::kTriples`"},
                    [&] { import_text("Head,Relation,Tail\na,likes,b\n"); }));
  import_text("1 2 20241399\n2 3 20241399\n", {.time_column = "3"});
  EXPECT_EQ(notices(), "");
  import_text("1 2 20240131\n2 3 20250201\n", {.time_column = "3"});
  EXPECT_THAT(notices(), testing::HasSubstr("20250201 is read as a number"));
}

}  // namespace
}  // namespace edgeloam::test
