// Going on past rows that cannot be read.
#include <random>

#include "tests/support/files.h"
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

class BadLinesTest : public StoreTest {
 protected:
  BadLineHandler keep() {
    return [this](const BadLine& line) { skipped_.emplace_back(line.message, line.text); };
  }

  Members skipped_;
};

TEST_F(BadLinesTest, EachGoesToTheHandlerInOrderAndAddsNoVertex) {
  const std::vector<std::pair<std::string, int>> faults{
      {"lone", 2},           {"ghost,,1,1", 2},      {"ghost,b,-1,1", 3},
      {"ghost,b,1,noon", 4}, {"\"gho\"st,b,1,1", 1}, {"ghost,\xFF,1,1", 2}};
  const std::string padding(100, ' ');  // so that the file has several blocks
  std::mt19937 random(5);
  std::string text = "source,target,w,t\n";
  Edges good;
  Members bad;
  for (int line = 2; line < 110'000; ++line) {
    if (line > 2 && random() % 6 == 0) {
      const auto& [row, column] = faults[random() % faults.size()];
      bad.emplace_back("line " + std::to_string(line) + ", column " + std::to_string(column) + ":",
                       row);
      text += row + "\n";
    } else {
      const Edge& edge =
          good.emplace_back(std::to_string(random() % 50), std::to_string(random() % 50));
      text += edge.first + "," + edge.second + ",1,1" + padding + "\n";
    }
  }
  const ImportSummary summary = import_files(store(), {write("e.csv", text)},
                                             {.weight_column = "w",
                                              .time_column = "t",
                                              .resources = {.threads = 3},
                                              .on_bad_line = keep()});
  EXPECT_TRUE(same_graph(reopen(), PlainGraph(good)));
  EXPECT_EQ(summary.bad_lines, bad.size());
  ASSERT_EQ(skipped_.size(), bad.size());
  for (std::size_t i = 0; i < bad.size(); ++i) {
    ASSERT_THAT(skipped_[i].first, testing::HasSubstr(bad[i].first));
    ASSERT_EQ(skipped_[i].second, bad[i].second);
  }
}

TEST_F(BadLinesTest, AnUnclosedQuoteCostsOneLine) {
  EXPECT_EQ(import_text("1,2\n\"3,4\n5,6\n", {.on_bad_line = keep()}).edge_count(), 2);
  EXPECT_THAT(skipped_, testing::ElementsAre(testing::Pair(testing::_, "\"3,4")));
}

TEST_F(BadLinesTest, TruncationAndAFileOfNothingElseAreStillErrors) {
  const auto refused = [&](const std::string& text, std::string_view cause) {
    return fails(ErrorCode::kBadInput, {cause},
                 [&] { import_text(text, {.on_bad_line = keep()}); });
  };
  EXPECT_TRUE(
      refused(gzipped(edge_list_text(random_edges(1, 99, 999))).substr(0, 900), "truncated"));
  EXPECT_TRUE(refused("%%MatrixMarket matrix coordinate pattern general\n3 3 4\n1 2\n9 9\n",
                      "4 entries declared, 2 found"));
  EXPECT_TRUE(refused("1|2\n2|3\n", "every row is bad"));
  EXPECT_FALSE(exists(store()));
}

}  // namespace
}  // namespace edgeloam::test
