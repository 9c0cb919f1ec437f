// Edges from .npy and .npz files.
#include <sys/stat.h>

#include <array>
#include <random>
#include <thread>

#include "tests/support/files.h"
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

class ArrayImportTest : public StoreTest {
 protected:
  static std::string edge_array(const Edges& edges, const std::string& type, bool two_rows,
                                bool column_major) {
    std::vector<char> bytes;
    const int size = type[2] - '0';
    for (std::size_t i = 0; i < 2 * edges.size(); ++i) {
      const bool in_pairs = two_rows == column_major;
      const Edge& edge = edges[in_pairs ? i / 2 : i % edges.size()];
      const std::int64_t id =
          std::stoll((in_pairs ? i % 2 == 0 : i < edges.size()) ? edge.first : edge.second);
      for (int byte = 0; byte < size; ++byte)
        bytes.push_back(static_cast<char>(id >> 8 * (type[0] == '>' ? size - 1 - byte : byte)));
    }
    const std::string count = std::to_string(edges.size());
    return npy(type, two_rows ? "(2, " + count + ")" : "(" + count + ", 2)", bytes, column_major);
  }

  testing::AssertionResult refused(const std::string& name, const std::string& bytes,
                                   std::string_view cause) {
    return fails(ErrorCode::kBadInput, {name, cause}, [&] { import_file(write(name, bytes)); });
  }
};

TEST_F(ArrayImportTest, AColumnMajorArrayIsNotMisread) {
  const std::string array = npy<std::int64_t>("<i8", "(2, 3)", {0, 1, 0, 2, 1, 2}, true);
  EXPECT_TRUE(same_graph(import_file(write("e.npy", array)),
                         PlainGraph({{"0", "1"}, {"0", "2"}, {"1", "2"}})));
}

TEST_F(ArrayImportTest, EveryShapeOrderTypeAndPackingGivesTheSameGraph) {
  int round = 0;
  for (const auto& [type, large] : Members{{"|i1", "-128"},
                                           {"|u1", "255"},
                                           {"<i2", "-300"},
                                           {">i2", "-300"},
                                           {">u2", "65535"},
                                           {"<i4", "-70000"},
                                           {">u4", "4294967295"},
                                           {"<u4", "4294967295"},
                                           {"<i8", "-5000000000"},
                                           {">i8", "5000000000"},
                                           {">u8", "9223372036854775807"}}) {
    const Edges edges{{"0", "1"}, {large, "0"}, {"7", large}, {"7", "7"}, {"0", "1"}};
    for (int form = 0; form < 4; ++form) {
      const std::string array = edge_array(edges, type, form / 2 == 0, form % 2 == 0);
      const Members files{{"e.npy", array},
                          {"e.npy.gz", gzipped(array)},
                          {"e.npz", zipped({{"arr_0.npy", array}})}};
      const auto& [name, bytes] = files[round++ % 3];
      EXPECT_TRUE(same_graph(import_file(write(name, bytes)), PlainGraph(edges)))
          << type << name << form;
    }
  }
}

TEST_F(ArrayImportTest, ManyBatchesComeThroughAPipe) {
  const Edges edges = random_edges(1, 300, 140'000);
  ASSERT_EQ(mkfifo(path("pipe").c_str(), 0600), 0);
  const std::jthread writer([&] { write("pipe", edge_array(edges, "<i4", true, false)); });
  EXPECT_TRUE(
      same_graph(import_file(path("pipe"), {.format = FileFormat::kNumpy}), PlainGraph(edges)));
}

TEST_F(ArrayImportTest, AnArchiveGivesItsEdgeIndexAndNamesTheRest) {
  const std::string pairs = npy<int>("<i4", "(3, 2)", {1, 2, 3, 4, 5, 6});
  const std::string one = npy<int>("<i4", "(2, 1)", {8, 9});
  EXPECT_TRUE(
      same_graph(import_file(write("g.npz", zipped({{"x.npy", pairs}, {"edge_index.npy", one}}))),
                 PlainGraph(Edges{{"8", "9"}})));
  EXPECT_THAT(notices(), testing::HasSubstr("not imported: x"));
  EXPECT_TRUE(refused("g.npz", zipped({{"a.npy", pairs}, {"b.npy", one}}), "more than one array"));
}

TEST_F(ArrayImportTest, ABadArrayIsRefusedWithItsCause) {
  const std::string good = npy<int>("<i4", "(2, 3)", {1, 2, 3, 4, 5, 6});
  const std::string huge = npy<int>("<i4", "(2, 4611686018427387904)", {1, 2});
  EXPECT_TRUE(refused("e.npy", huge, "truncated"));
  EXPECT_TRUE(refused("e.npy.gz", gzipped(huge), "truncated"));
  EXPECT_TRUE(refused("e.npz", zipped({{"e.npy", huge}}), "truncated"));
  EXPECT_TRUE(refused("e.npy", good.substr(0, 50), "ends within its header"));
  EXPECT_TRUE(refused("e.npy", good + good, "more than one array"));
  EXPECT_TRUE(refused("e.npz", zipped({{"e.npy", good}}).substr(0, 150), "truncated or damaged"));
  EXPECT_TRUE(refused("e.npy", std::string("\x93NUMPY\2\0\xFF\xFF\xFF\xFF", 12), "limit of 1 MiB"));
  EXPECT_TRUE(refused("e.npy", npy<int>("<i4", "(6,)", {1, 2, 3, 4, 5, 6}), "shape is (6)"));
  EXPECT_TRUE(refused("e.npy", npy<float>("<f4", "(2, 1)", {1, 2}), "not integers"));
  EXPECT_TRUE(
      refused("e.npy", npy<std::int64_t>("<u8", "(2, 1)", {1, -1}), "18446744073709551615"));
  EXPECT_TRUE(refused("e.npy", npy<int>("<i4", "(2, 0)", {}), "no edges"));
  EXPECT_FALSE(exists(store()));
}

TEST_F(ArrayImportTest, ArraysInMemoryGiveTheSegmentsThatTextDoes) {
  std::mt19937_64 random(1);
  std::vector<std::int64_t> sources;
  std::vector<std::int64_t> targets;
  std::vector<float> weights;
  std::string text;
  for (int row = 0; row < 140'000; ++row) {  // more than a block
    const auto id = [&] { return static_cast<std::int64_t>(random() % 900) - 20; };
    text.append(std::to_string(sources.emplace_back(id()))).append(" ");
    text.append(std::to_string(targets.emplace_back(id()))).append(" ");
    text.append(std::to_string(weights.emplace_back(random() % 9))).append(" ");
    text.append(std::to_string(targets.back())).append("\n");
  }
  const ImportOptions options{
      .weight_column = "3", .time_column = "4", .edge_ids = true, .undirected = true};
  const Schema schema = import_text(text, options).schema();
  const std::vector<Path> expected = files_under(store() / "segments");
  import_arrays(
      next_store(),
      {.edges = {{.sources = sources, .targets = targets, .weights = weights, .times = targets}}},
      options);
  EXPECT_EQ(reopen().schema(), schema);
  ASSERT_EQ(files_under(store() / "segments").size(), expected.size());
  for (const Path& file : expected)
    EXPECT_TRUE(read_file(store() / "segments" / file.filename()) == read_file(file)) << file;
}

TEST_F(ArrayImportTest, ArraysInMemoryMustAgreeWithTheirCounts) {
  const std::array<std::int64_t, 2> ids{0, 2};
  const ArrayEdges edges{.sources = ids, .targets = ids};
  const ArrayColumn two_rows{
      .name = "x", .value_type = ValueType::kInt64, .bytes = std::as_bytes(std::span(ids))};
  for (const auto& [graph, cause] : std::vector<std::pair<ArrayGraph, std::string>>{
           {{.edges = {{.sources = ids}}}, "2 sources and 0 targets"},
           {{.edges = {edges}, .vertices = {{.count = 2}}}, "edge 1 of the graph has the source 2"},
           {{.edges = {edges}, .vertices = {{.count = std::int64_t{1} << 40}}},
            "declared vertices"},
           {{.edges = {edges}, .vertices = {{.count = 3, .columns = {two_rows}}}}, "has 2 rows"}}) {
    const auto import = [&, &arrays = graph] { import_arrays(next_store(), arrays); };
    EXPECT_TRUE(fails(ErrorCode::kBadInput, {cause}, import));
    EXPECT_FALSE(exists(store()));
  }
}

}  // namespace
}  // namespace edgeloam::test
