// Stores that released versions wrote. Neither they nor what this test expects may ever change.
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

using FixtureTest = StoreTest;

TEST_F(FixtureTest, Format1OpensWholeAndTakesWrites) {
  std::filesystem::copy(Path(EDGELOAM_SOURCE_DIR) / "tests/fixtures/format-1", next_store(),
                        std::filesystem::copy_options::recursive);
  PlainGraph expected(Edges{});
  expected.ids = {"10", "20", "35", "4000000000", "9", "-3", "zoë", "ann", "late"};
  expected.removed = {2, 7};
  expected.out = {{1, 1, 8}, {}, {}, {0}, {5}, {}, {6}, {}, {}};
  expected.in = {{3}, {0, 0}, {}, {}, {}, {4}, {6}, {}, {0}};

  EXPECT_THAT(verify(store()), testing::IsEmpty());
  EXPECT_TRUE(same_graph(reopen(), expected));
  Database writer = Database::open(store(), {.access = Access::kWrite});
  EXPECT_EQ(writer.compact().edits, 3);
  EXPECT_TRUE(same_graph(writer.snapshot(), expected));
  EXPECT_EQ(writer.commit(WriteBatch().add_vertex(35)), 4);
}

}  // namespace
}  // namespace edgeloam::test
