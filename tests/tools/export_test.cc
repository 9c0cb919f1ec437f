// What export writes, import reads back.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>
#include <set>

#include "storage/import/importer.h"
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

TEST_F(ExportTest, EachOfManyTypesKeepsItsEdges) {
  constexpr int kTypes = 200;
  std::string text;
  for (int type = 0; type < kTypes; ++type) {
    for (const int source : {type % 7, 7 + type % 11})
      text += fmt::format("{}\t{}\tr{}\n", source, type % 13, type);
  }
  import_text(text, {.header = false, .type_column = "3"});
  EXPECT_EQ(output("edgeloam export store1 - --edge-data"), text);
  EXPECT_EQ(output("edgeloam export store1 - --type r199"), "3\t4\n8\t4\n");
}

TEST_F(ExportTest, GatherFitsItsBudgetInAnyOrderOfColumns) {
  constexpr std::int64_t kRows = 5000;
  constexpr std::int64_t kWidth = 512;  // so that all the rows take 20 MB
  std::string edges;
  std::vector<std::int64_t> narrow(kRows);
  std::vector<std::int64_t> wide(kRows * kWidth);
  std::string narrow_first;
  std::string wide_first;
  for (std::int64_t row = 0; row < kRows; ++row) {
    edges += fmt::format("{} 0\n", row);
    narrow[row] = -row;
    std::fill_n(&wide[row * kWidth], kWidth, row % 10);
    const auto values = fmt::join(std::span(wide).subspan(row * kWidth, kWidth), "\t");
    narrow_first += fmt::format("{}\t{}\t{}\n", row, -row, fmt::to_string(values));
    wide_first += fmt::format("{}\t{}\t{}\n", row, fmt::to_string(values), -row);
  }
  import_text(edges);
  write("y.npy", npy<std::int64_t>("<i8", "(5000,)", narrow));
  write("x.npy", npy<std::int64_t>("<i8", "(5000, 512)", wide));
  output("edgeloam import-column store1 y y.npy; edgeloam import-column store1 x x.npy");
  EXPECT_TRUE(output("edgeloam gather store1 y,x --all --memory 16MiB") == narrow_first);
  EXPECT_TRUE(output("edgeloam gather store1 x,y --all --memory 16MiB") == wide_first);
}

TEST_F(ExportTest, EachEdgeKeepsItsIdAndSoItsValues) {
  output(R"(
    printf 'a b r\nb c s\nc a r\na a r\nc b s\nb a r\n' | edgeloam import old - --type 3 --edge-ids --undirected --no-header
    printf '10\n20\n30\n40\n' | edgeloam import-column old cents - --of-edges --type r
    printf -- '- c a\n+ d a type=r\n= cents 4 50 type=r\n' | edgeloam apply old -
    edgeloam gather old cents --all --type r > cents.tsv)");
  const auto with_values = [&](const std::string& store) {
    const Snapshot graph = Database::open(path(store)).snapshot();
    std::set<std::tuple<Id, Id, std::string, EdgeId, std::string>> edges;
    for (const std::string type : {"r", "s"}) {
      for (const Index vertex : graph.vertices()) {
        for (const Neighbor& edge : graph.edges(vertex, Direction::kOut, type)) {
          edges.emplace(graph.id_of(vertex), graph.id_of(edge.vertex), type, edge.id,
                        type == "r" ? graph.gather("cents", std::array{edge.id}).text(0, 0) : "");
        }
      }
    }
    return edges;
  };
  for (const std::string extension : {"csv", "tsv", "parquet"}) {
    if (extension == "parquet" && arrow_folder().empty()) continue;
    const std::string advice = shell("edgeloam export old --edge-data e." + extension).err;
    const std::string flags = advice.substr(advice.rfind("pass") + 4);
    output("edgeloam import " + extension + " e." + extension + flags + "edgeloam import-column " +
           extension + " cents cents.tsv --of-edges --type r --id-column 1");
    EXPECT_TRUE(with_values(extension) == with_values("old")) << extension;
  }
  EXPECT_THAT(shell("edgeloam export old e.txt").err,
              testing::HasSubstr("ids, columns are not written"));
}

TEST_F(ExportTest, GivenEdgeIdsAreCheckedAndSurviveTheDisk) {
  write("given.csv", "source,target,edgeloam_edge_id\n1,2,5000000000\n");
  write("counted.csv", "source,target\n3,4\n");
  EXPECT_EQ(import_file(path("given.csv")).edges(0)[0].id, 5'000'000'000);
  for (const std::string header : {"EDGELOAM_EDGE_ID", "Edgeloam Edge Id"})
    EXPECT_EQ(
        import_file(write("saved.csv", "a,b," + header + "\n1,2,137438953471\n")).edges(0)[0].id,
        137'438'953'471);
  expect_failure(
      "(echo -n 0; printf ' 1%.0s' $(seq 9999)) | edgeloam import-column store3 x - --of-edges "
      "--id-column 1 --no-header",
      1, "each of the 137438953472 edge ids");
  expect_failure("edgeloam import g given.csv counted.csv --edge-ids", 1, "unlike an earlier file");
  expect_failure("edgeloam import store1 given.csv --append --edge-id-column 3", 2, "new ids");
  for (const std::string bad : {"-1", "1.5", "x", "137438953472"})
    expect_failure("printf '1 2 0\\n1 2 " + bad + "' | edgeloam import g - --edge-id-column 3", 1,
                   "line 2");

  std::string text;
  for (int edge = 0; edge < 5000; ++edge)
    text += std::to_string(edge) + " 0 " + std::to_string(edge * 7 % 5000) + "\n";
  storage::import_store(next_store(), std::array{EdgeFile(write("large", text))},
                        {.edge_id_column = "3"},
                        storage::ImportLimits{.block_bytes = 1, .sort_bytes = 1 << 12});
  const Snapshot graph = reopen();
  for (Index vertex = 0; vertex < 5000; ++vertex)
    ASSERT_EQ(graph.edges(vertex)[0].id, vertex * 7 % 5000);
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
