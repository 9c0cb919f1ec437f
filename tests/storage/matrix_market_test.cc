#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

using MatrixMarketTest = StoreTest;

std::string banner(const std::string& kind) {
  return "%%MatrixMarket matrix coordinate " + kind + "\n";
}

TEST_F(MatrixMarketTest, EveryIndexUpToTheLargerDimensionIsAVertex) {
  const PlainGraph expected({{"1", "3"}, {"2", "1"}}, {"4"});
  for (const std::string& text : {
           banner("pattern general") + "2 4 2\n1 3\n2 1\n",
           banner("real general") + "% note\n\n 2  4 2 \n1 3 0\n% between\n2\t1\t-1e3",
           banner("complex general") + "4 3 2\n1 3 0 1\n2 1 1 0\n",
           std::string("\xEF\xBB\xBF%matrixmarket MATRIX Coordinate Integer General\r\n4 4 2\r\n1 "
                       "3 7\r\n02 1 7\r\n"),
       }) {
    EXPECT_TRUE(same_graph(import_text(text), expected)) << text;
    EXPECT_EQ(notices(), "");
  }
  EXPECT_TRUE(
      same_graph(import_text(banner("pattern general") + "2 2 0\n"), PlainGraph({}, {"1", "2"})));
}

TEST_F(MatrixMarketTest, ASymmetricFileIsMirroredOnce) {
  const PlainGraph expected({{"1", "1"}, {"1", "2"}, {"2", "1"}});
  for (const char* symmetry : {"symmetric", "skew-symmetric", "hermitian"}) {
    const std::string text = banner(std::string("pattern ") + symmetry) + "2 2 2\n1 1\n2 1\n";
    EXPECT_TRUE(same_graph(import_text(text), expected));
    EXPECT_TRUE(same_graph(import_text(text, {.undirected = true}), expected));
  }
}

TEST_F(MatrixMarketTest, FaultsNameTheLineAndTheCause) {
  const std::string pattern = banner("pattern general");
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {pattern + "3 3 4\n1 2\n2 3\n", "line 2: 4 entries declared, 2 found"},
           {pattern + "3 3 1\n1 2\n2 3\n", "line 2: 1 entries declared, 2 found"},
           {pattern + "3 3 900000000000000\n1 2\n", "900000000000000 entries declared, 1 found"},
           {pattern + "2 3 1\n3 1\n", "line 3, column 1: the row must be from 1 to 2, not \"3\""},
           {pattern + "2 3 1\n1 0\n", "line 3, column 2: the column must be from 1 to 3"},
           {pattern + "2 3 1\n1 x\n", "line 3, column 2: the column must be from 1 to 3"},
           {pattern + "% only this\n", "ends before its size line"},
           {pattern + "%\n3 3\n", "line 3: expected the numbers of rows, columns and entries"},
           {pattern + "9000000000 1 0\n", "line 2: a matrix may have at most"},
           {banner("real general") + "3 3 2\n1 2 0.5\n2 3\n",
            "line 4, column 3: expected 3 numbers, found 2"},
           {banner("real general") + "3 3 1\n1 2 abc\n",
            "line 3, column 3: the value \"abc\" is not a number"},
           {banner("real symmetric") + "2 3 0\n", "line 2: a symmetric matrix is square"},
           {"%%MatrixMarket matrix array real general\n1 1\n1\n",
            "line 1: the banner says \"array\""},
           {"3 3 1\n1 2\n", "line 1: expected a banner"},
       }) {
    const Path file = write("matrix.mtx", text);
    EXPECT_TRUE(fails(ErrorCode::kBadInput, {"matrix.mtx", cause}, [&] { import_file(file); }));
    EXPECT_FALSE(exists(store()));
  }
}

}  // namespace
}  // namespace edgeloam::test
