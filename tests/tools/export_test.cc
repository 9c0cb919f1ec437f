// What export writes, import reads back.
#include <random>

#include "tests/support/command_test.h"
#include "tests/support/files.h"

namespace edgeloam::test {
namespace {

class ExportTest : public CommandTest {
 protected:
  // Every edge with its data, and every vertex.
  static std::vector<std::string> contents(const Snapshot& graph) {
    std::vector<std::string> lines;
    for (const Index vertex : graph.vertices()) {
      const std::string source = to_string(graph.id_of(vertex));
      lines.push_back(source);
      for (const EdgeType& type : graph.schema().edge_types) {
        for (const Neighbor& edge : graph.edges(vertex, Direction::kOut, type.relation)) {
          lines.push_back(testing::PrintToString(
              std::tuple(source, to_string(graph.id_of(edge.vertex)), type.relation,
                         std::bit_cast<int>(edge.weight), graph.format_time(edge.time))));
        }
      }
    }
    std::ranges::sort(lines);
    return lines;
  }

  std::string odd_cell() {
    const std::vector<std::string> pieces{"a",
                                          "7",
                                          "0",
                                          " ",
                                          "\t",
                                          "\n",
                                          "\r\n",
                                          "\"\"",
                                          ",",
                                          ";",
                                          "#",
                                          "%",
                                          "{}",
                                          "{'",
                                          "=",
                                          "-",
                                          "+",
                                          "é",
                                          "\xEF\xBB\xBF",
                                          "source",
                                          "target",
                                          "id",
                                          "%sym",
                                          "%%MatrixMarket",
                                          "sep=;"};
    std::string cell;
    for (auto count = 1 + random_() % 2; count > 0; --count)
      cell += pieces[random_() % pieces.size()];
    return '"' + cell + '"';
  }

  void expect_round_trips(const std::string& extension, const std::string& vertex_extension) {
    const std::array<std::string, 4> times{"-3", "1700000000.25", "0.000000001", "12"};
    for (int round = 0; round < 8; ++round) {
      std::string edges = round % 2 == 0 ? "\"source\",\"target\",r,1,1\n" : "1,2,r,1,1\n";
      for (int row = 0; row < 40; ++row) {
        edges += odd_cell() + "," + odd_cell() + "," + odd_cell() + "," +
                 std::to_string(random_() % 1000) + "e-" + std::to_string(random_() % 30) + "," +
                 times.at(random_() % (1 + round % 4)) + "\n";
      }
      write("vertices", "id\n\"id\"\n" + odd_cell() + "\n");
      const auto options = [&](const std::string& vertices) {
        return ImportOptions{.weight_column = "4",
                             .time_column = "5",
                             .type_column = "3",
                             .vertex_files = {{.path = path(vertices)}}};
      };
      ImportOptions first = options("vertices");
      first.header = false;
      const auto expected = contents(import_text(edges, first));
      output("edgeloam export " + store().string() + " e." + extension +
             " --edge-data --vertices v." + vertex_extension);
      ImportOptions again = options("v." + vertex_extension);
      if (extension == "tsv") again.header = false;
      ASSERT_EQ(contents(import_file(path("e." + extension), again)), expected)
          << "round " << round;
    }
  }

  std::mt19937 random_{11};
};

TEST_F(ExportTest, OddIdsAndDataSurviveCsv) { expect_round_trips("csv", "csv"); }
TEST_F(ExportTest, OddIdsAndDataSurviveTsv) { expect_round_trips("tsv", "txt"); }
TEST_F(ExportTest, OddIdsAndDataSurviveParquet) {
  SKIP_WITHOUT_ARROW();
  expect_round_trips("parquet", "parquet");
}

TEST_F(ExportTest, AnArrayIsAsNumPyWritesIt) {
  import_text("5 -7\n5 9000000000\n9000000000 5\n");
  output("edgeloam export store1 e.npy");
  EXPECT_EQ(read_file(path("e.npy")),
            npy<std::int64_t>("<i8", "(2, 3)", {5, 5, 9000000000, -7, 9000000000, 5}));
  const auto expected = contents(reopen());
  EXPECT_EQ(contents(import_file(path("e.npy"))), expected);
}

TEST_F(ExportTest, RenumberingGivesArraysAndMatricesForAnyIds) {
  import_text("b a 0.5\nb c 2\n", {.weight_column = "3"});
  expect_failure("edgeloam export store1 e.npy", 1, "--renumber");
  EXPECT_EQ(output("edgeloam export store1 e.npy --renumber --vertices -"),
            "id,old_id\n0,a\n1,b\n2,c\n");
  EXPECT_EQ(output("edgeloam export store1 e.mtx --renumber --edge-data --vertices -; cat e.mtx"),
            "id,old_id\n1,a\n2,b\n3,c\n%%MatrixMarket matrix coordinate real general\n3 3 2\n2 1 "
            "0.5\n2 3 2\n");
  EXPECT_TRUE(same_graph(import_file(path("e.npy")), PlainGraph(Edges{{"1", "0"}, {"1", "2"}})));
  EXPECT_EQ(import_file(path("e.mtx"), {.weight_column = "3"}).edges(1)[0].weight, 0.5);
}

TEST_F(ExportTest, NoCellForASpreadsheetStartsAFormula) {
  import_text("=1+1\t@b\n\" -c\"\td;=e\n", {.header = false});
  EXPECT_EQ(output("edgeloam export store1 - --spreadsheet"),
            "\xEF\xBB\xBFsource,target\n' -c,\"d;=e\"\n'=1+1,'@b\n");
  EXPECT_THAT(output("edgeloam pagerank store1 --output - --spreadsheet"),
              testing::HasSubstr("\n'=1+1,0."));
}

}  // namespace
}  // namespace edgeloam::test
