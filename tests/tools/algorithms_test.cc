#include "tests/support/command_test.h"

namespace edgeloam::test {
namespace {

class AlgorithmCommandsTest : public CommandTest {
 protected:
  void SetUp() override {
    write("e.csv", "from,to,w\nann,bob,0.5\nbob,cy,2\ncy,ann,1\ncy,dee,4\nx,y,1\n");
    output("edgeloam import g e.csv --weight w");
  }
};

TEST_F(AlgorithmCommandsTest, PrintAnIdAndItsValueOnEachLine) {
  EXPECT_EQ(output("edgeloam distances g --from bob --output -"),
            "ann\t2\nbob\t0\ncy\t1\ndee\t2\n");
  EXPECT_EQ(output("edgeloam distances g --from cy --weighted --direction in --output -"),
            "ann\t2.5\nbob\t2\ncy\t0\n");
  EXPECT_EQ(output("edgeloam components g --output - | cut -f2 | xargs"), "ann ann ann ann x x\n");
  EXPECT_EQ(output("edgeloam components g --strong --output - | cut -f2 | xargs"),
            "ann ann ann dee x y\n");
  EXPECT_EQ(output("edgeloam communities g --iterations 1 --output - | cut -f2 | xargs"),
            "bob ann ann cy y x\n");
  EXPECT_EQ(output("edgeloam clustering g --output - | head -2"), "ann\t0.5\nbob\t0.5\n");
  EXPECT_EQ(output("k_core g | cut -f2 | xargs"), "2 2 2 1 1 1\n");
  expect_failure("edgeloam distances g --from eve", 1, "eve");
  expect_failure("edgeloam distances g --from ann,bob", 2, "one id");
}

TEST_F(AlgorithmCommandsTest, SummarizeWriteFilesAndStoreColumns) {
  EXPECT_EQ(output("edgeloam components g --column part --output p.csv | head -3"),
            "vertices    6\ncomponents  2\nlargest     4\n");
  EXPECT_THAT(read_file(path("p.csv")), testing::StartsWith("id,component\nann,ann\n"));
  output("edgeloam components g --column part && echo '+v z' | edgeloam apply g -");
  EXPECT_EQ(output("edgeloam gather g part --all --raw | awk '{print $NF}' | xargs"),
            "0 0 0 0 4 4 -1\n");
  expect_failure("edgeloam clustering g --column part", 1, "choose another name");
  EXPECT_THAT(output("edgeloam distances g --from x --json --output d.json"),
              testing::HasSubstr("\"reached\":2,"));
  EXPECT_EQ(read_file(path("d.json")),
            "[\n{\"id\":\"x\",\"distance\":0},\n{\"id\":\"y\",\"distance\":1}\n]\n");
}

TEST_F(AlgorithmCommandsTest, NameTheTypesOfAVertexAndOfItsLabel) {
  import_files(path("t"), {{write("buys", "1 1\n2 3\n"), "user", "buys", "item"}});
  EXPECT_EQ(output("edgeloam components t --column part --output - | sort | head -2"),
            "1\t1\titem\tuser\n1\t1\tuser\tuser\n");
  EXPECT_EQ(Database::open(path("t")).snapshot().schema().columns.size(), 2);
}

TEST_F(AlgorithmCommandsTest, PointQueriesPrintRowsOfIds) {
  EXPECT_EQ(output("edgeloam has-edge g ann bob; edgeloam has-edge g bob ann"), "yes\nno\n");
  EXPECT_EQ(output("edgeloam edges-between g bob ann --direction both --json"),
            "[\n{\"source\":\"ann\",\"target\":\"bob\",\"weight\":0.5}\n]\n");
  EXPECT_EQ(output("edgeloam edge-page g cy --reverse --limit 1 2>&1"),
            "cy\tdee\t4\nedgeloam: the list has 2 edges; --offset 1 gives the next page\n");
  EXPECT_EQ(output("edgeloam common-neighbors g ann dee --direction in"), "cy\n");
  EXPECT_EQ(output("edgeloam within-hops g --ids bob,x --hops 1 | xargs"), "bob 0 x 0 cy 1 y 1\n");
  EXPECT_EQ(output("edgeloam subgraph g --ids ann --hops 1 --output s.csv; cat s.csv"),
            "source,target,weight\nann,bob,0.5\n");
  EXPECT_EQ(output("edgeloam shortest-path g ann dee --weighted | xargs"),
            "ann 0 bob 0.5 cy 2.5 dee 6.5\n");
  EXPECT_EQ(output("edgeloam local-pagerank g --ids x --damping 0.6 | cut -f2,3 | xargs printf "
                   "'%s %.3f '"),
            "x 0.625 y 0.375 ");
  EXPECT_EQ(output("edgeloam shortest-path g ann x --json 2>&1"),
            "[]\nedgeloam: there is no path from \"ann\" to \"x\"\n");
  expect_failure("edgeloam has-edge g ann eve", 1, "eve");
  expect_failure("edgeloam within-hops g --ids ann --hops 5 --max-edges 2", 1, "--max-edges");
}

}  // namespace
}  // namespace edgeloam::test
