// Columns that are stored in fewer bytes than the float32 that they deliver.
#include <hwy/targets.h>

#include <cmath>
#include <numeric>
#include <random>

#include "storage/graph/row_format.h"
#include "tests/support/files.h"

namespace edgeloam::test {
namespace {

constexpr std::array kNarrowTypes{ValueType::kFloat16, ValueType::kBfloat16, ValueType::kInt8};

float plain_float16(unsigned bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<float>(bits & 1023);
  const float size = exponent == 0   ? std::ldexp(fraction, -24)
                     : exponent < 31 ? std::ldexp(1024 + fraction, exponent - 25)
                     : fraction == 0 ? INFINITY
                                     : NAN;
  return bits >> 15 != 0 ? -size : size;
}

// To the nearest that has so many significant bits.
float with_bits(float value, int bits, int least_exponent) {
  const int step = std::max(value == 0 ? 0 : std::ilogb(value), least_exponent) - bits + 1;
  return std::ldexp(std::rint(std::ldexp(value, -step)), step);
}

std::vector<float> plainly_narrowed(std::vector<float> values, std::size_t width, ValueType type) {
  for (std::size_t first = 0; first < values.size(); first += width) {
    const std::span row(&values[first], width);
    const float scale =
        std::abs(std::ranges::max(row, {}, [](float x) { return std::abs(x); })) / 127;
    for (float& value : row) {
      value = type == ValueType::kFloat16    ? with_bits(value, 11, -14)
              : type == ValueType::kBfloat16 ? with_bits(value, 8, -126)
              : scale == 0                   ? 0
                                             : std::rint(value / scale) * scale;
    }
  }
  return values;
}

class NarrowColumnTest : public StoreTest {
 protected:
  static constexpr Index kRows = 300;

  NarrowColumnTest() { import_arrays(next_store(), {.edges = {{}}, .vertices = {{"", kRows}}}); }

  Database writer() const { return Database::open(store(), {.access = Access::kWrite}); }

  std::vector<float> some_values(std::size_t count) {
    std::vector<float> values(count);
    for (float& value : values)
      value = std::ldexp(std::normal_distribution<float>()(random_),
                         static_cast<int>(random_() % 30) - 20);
    return values;
  }

  static std::vector<float> all_values(const Snapshot& graph, const std::string& name) {
    std::vector<Index> rows(graph.vertex_count());
    std::iota(rows.begin(), rows.end(), 0);
    const Rows found = graph.gather(name, rows);
    return {found.values<float>().begin(), found.values<float>().end()};
  }

  std::mt19937 random_{1};
};

TEST(WidenTest, EachFloat16IsExactOnEachInstructionSet) {
  std::vector<std::uint16_t> halves(1 << 16);
  std::iota(halves.begin(), halves.end(), 0);
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    std::vector<float> wide(halves.size());
    storage::RowFormat({.stored_as = ValueType::kFloat16})
        .widener()(reinterpret_cast<const std::byte*>(halves.data()), halves.size(),
                   reinterpret_cast<std::byte*>(wide.data()));
    for (const std::uint16_t half : halves) {
      ASSERT_THAT(wide[half], testing::NanSensitiveFloatNear(plain_float16(half), 0)) << half;
      ASSERT_EQ(std::signbit(wide[half]), half >> 15 != 0) << half;
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_F(NarrowColumnTest, EachPathDeliversTheRoundedValues) {
  for (const ValueType type : kNarrowTypes) {
    for (const std::int64_t width : {1, 7, 8, 33}) {
      const std::string name = to_string(type) + "_" + std::to_string(width);
      std::vector<float> values = some_values(kRows * width);
      std::fill_n(values.begin(), width, 0.0F);
      Database database = writer();
      const Column column = database.import_column(
          {.name = name, .bytes = std::as_bytes(std::span(values)), .shape = {width}},
          {.stored_as = type});
      EXPECT_EQ(column.value_type, ValueType::kFloat32);
      const std::vector<float> row = some_values(width);
      database.commit(WriteBatch().set_row(name, 5, row));
      std::ranges::copy(row, &values[5 * width]);

      const std::vector<float> expected = plainly_narrowed(values, width, type);
      EXPECT_EQ(all_values(reopen(), name), expected) << name;
      database.compact();
      const Snapshot graph = reopen();
      EXPECT_EQ(graph.schema().columns.back().stored_as, type);
      EXPECT_EQ(all_values(graph, name), expected) << name;
      const Subgraph batch = graph.sample({5}, {.fanouts = {1}, .columns = {name}});
      EXPECT_TRUE(std::ranges::equal(batch.column(name).values<float>(),
                                     std::span(expected).subspan(5 * width, width)));
      RowLoader loader = graph.load_rows({.columns = {name}, .batch_size = 1});
      const RowBatch* one = loader.next();
      EXPECT_TRUE(std::ranges::equal(one->columns[0].values<float>(),
                                     std::span(expected).subspan(one->indices[0] * width, width)));
    }
  }
  EXPECT_THAT(verify(store()), testing::IsEmpty());
}

TEST_F(NarrowColumnTest, FilesOfAnyTypeAreNarrowedAndTakeLessRoom) {
  constexpr std::size_t kWidth = 400;
  const std::vector<float> values = some_values(kRows * kWidth);
  const Path doubles =
      write("x.npy", npy("<f8", "(300, 400)", std::vector<double>(values.begin(), values.end())));
  const std::uint64_t before = writer().info().bytes;
  writer().import_column("x", doubles, {.stored_as = ValueType::kInt8});
  EXPECT_EQ(all_values(reopen(), "x"), plainly_narrowed(values, kWidth, ValueType::kInt8));
  EXPECT_LT(writer().info().bytes - before, values.size() * 3 / 2);

  std::string text;
  for (Index row = 0; row < kRows; ++row) text += "2049\n";
  writer().import_column("y", write("y.txt", text), {.stored_as = ValueType::kFloat16});
  EXPECT_EQ(all_values(reopen(), "y"), std::vector<float>(kRows, 2048));
}

TEST_F(NarrowColumnTest, TheLargestFloatStaysFiniteAndANewVertexHasZeros) {
  const Column column{.name = "x", .width = 2, .stored_as = ValueType::kInt8};
  Database::create(next_store(), {.schema = {.columns = {column}}});
  constexpr float kLargest = std::numeric_limits<float>::max();
  writer().commit(
      WriteBatch().add_vertex("a").add_vertex("b").set_row("x", "a", std::array{kLargest, 1.0F}));
  EXPECT_THAT(all_values(reopen(), "x"), testing::ElementsAre(testing::FloatEq(kLargest), 0, 0, 0));
  EXPECT_TRUE(std::isfinite(all_values(reopen(), "x")[0]));
}

TEST_F(NarrowColumnTest, WhatDoesNotFitIsRefusedAndNothingChanges) {
  const auto import = [&](const std::string& last_line, const ColumnOptions& options) {
    std::string text;
    for (Index row = 1; row < kRows; ++row) text += "1 2\n";
    writer().import_column("x", write("x.txt", text + last_line), options);
  };
  EXPECT_TRUE(fails(ErrorCode::kBadInput, {"x.txt", "300", "70000 does not fit float16"},
                    [&] { import("70000 1", {.stored_as = ValueType::kFloat16}); }));
  EXPECT_TRUE(fails(ErrorCode::kBadInput, {"x.txt", "300", "nan does not fit scaled int8"},
                    [&] { import("1 nan", {.stored_as = ValueType::kInt8}); }));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"float16, bfloat16 or int8"},
                    [&] { import("1 2", {.stored_as = ValueType::kInt16}); }));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"delivered as float32"}, [&] {
    import("1 2", {.value_type = ValueType::kFloat64, .stored_as = ValueType::kFloat16});
  }));
  EXPECT_THAT(reopen().schema().columns, testing::IsEmpty());

  import("1 2", {.stored_as = ValueType::kFloat16});
  EXPECT_TRUE(fails(ErrorCode::kAlreadyExists, {"stored as float16"}, [&] { import("1 2", {}); }));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"does not fit float16"},
                    [&] { writer().commit(WriteBatch().set_row("x", 0, std::array{1e9, 0.0})); }));
}

}  // namespace
}  // namespace edgeloam::test
