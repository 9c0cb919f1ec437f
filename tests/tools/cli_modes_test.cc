// The commands and flags for types, weights, times, links, walks and columns.
#include <nlohmann/json.hpp>

#include "tests/support/command_test.h"

namespace edgeloam::test {
namespace {

using testing::HasSubstr;

class CliModesTest : public CommandTest {
 protected:
  CliModesTest() {
    write("edges.csv",
          "src,dst,kind,w,t\na,c,likes,1,10.5\nb,c,likes,0,20\nd,c,knows,3,30\nc,a,knows,1,5\n");
    output("edgeloam import g edges.csv --type kind --weight w --time t --edge-ids");
  }
};

TEST_F(CliModesTest, EachModeOfSampling) {
  const auto sample = [&](const std::string& flags) {
    return output("edgeloam sample g " + flags);
  };
  EXPECT_EQ(sample("--seeds c --fanout 5 --weighted"), "0\t1\ta\tc\n0\t1\td\tc\n");
  EXPECT_EQ(sample("--seeds c --fanout -1 --before 10.5 --edge-types --edge-ids"),
            "0\t1\ta\tc\tlikes\t0\n");
  EXPECT_EQ(sample("--seeds c --fanout likes=-1 --since 10.51"), "0\t1\tb\tc\n");
  EXPECT_EQ(sample("--timed-seeds <(printf 'id,time\\nc,11\\nc,12\\n') --fanout 9 --window 0.5"),
            "0\t1\ta\tc\n");
  expect_failure("edgeloam sample g --all --window 1", 2, "--timed-seeds");
  expect_failure("edgeloam sample g --all --since 5 --before 4", 2, "after the end of its window");
  EXPECT_EQ(sample("--seeds c --fanout likes=1 --latest"), "0\t1\tb\tc\n");
  EXPECT_EQ(sample("--seeds c --fanout 0 --fanout knows=1 --subgraph bidirectional"),
            "0\t1\td\tc\n0\t2\tc\td\n");
  EXPECT_EQ(sample("--seeds a,c --fanout 0 --subgraph induced"), "0\t1\ta\tc\n0\t1\tc\ta\n");
  EXPECT_EQ(sample("--seeds c --fanout 9 --excluded-edges <(echo a,c; echo d,c)"), "0\t1\tb\tc\n");
  EXPECT_EQ(sample("--timed-seeds <(printf 'id,time\\nc,10\\nc,11\\n') --fanout 9 --edge-seeds"),
            "0\t1\ta\tc\t1\n");
  EXPECT_THAT(sample("--links <(echo a c) --type likes --negatives 1 --fanout likes=9"),
              testing::MatchesRegex("0\t0\ta\tc\n0\t-1\ta\t[bd]\n0\t1\tb\tc\n"));
  EXPECT_EQ(sample("--seeds a,a,a,a,a --fanout 1 --batch-size 1 --ranks 2 --rank 1 --skip 1"),
            "3\t1\tc\ta\n5\t1\tc\ta\n");
  EXPECT_EQ(sample("--links <(printf ',ts,dst,src,label\\n0,20,c,b,1\\n1,1,zz,a,0\\n') --type "
                   "likes --fanout likes=9 --skip-unknown"),
            "0\t0\tb\tc\n0\t1\ta\tc\n");
  EXPECT_THAT(shell("edgeloam sample g --all --before 1").err, HasSubstr("no edge was admitted"));
  expect_failure("edgeloam sample g --all --fanout loves=1", 1, "no edge type \"loves\"");
  expect_failure("edgeloam sample g --all --before noon", 2, "the time \"noon\"");
  expect_failure("edgeloam sample g --links <(printf 'a c\\nzz c\\n') --type likes", 1,
                 "line 2: the graph has no vertex");
  expect_failure("edgeloam sample g --all --memory 100KiB", 1, "one batch needs at least");
}

TEST_F(CliModesTest, ColumnsAreImportedEditedGatheredAndAttached) {
  output(
      "printf 'id,f,g\\nd,7,8\\na,1,2\\nb,3,4\\nc,5,6\\n' | edgeloam import-column g x - "
      "--id-column id --dtype float16");
  output("printf '5\\n6\\n' | edgeloam import-column g cost - --of-edges --type knows");
  output("printf '+ e a type=knows time=1\\n= x e 0.5 -1\\n= cost 2 9\\n' | edgeloam apply g -");
  EXPECT_EQ(output("edgeloam gather g x --ids e,b"), "e\t0.5\t-1\nb\t3\t4\n");
  EXPECT_EQ(output("edgeloam gather g cost --all"), "0\t5\n1\t6\n2\t9\n");
  EXPECT_EQ(output("edgeloam gather g x --all --shuffle --run-rows 2 --buffer-rows 3 | sort"),
            output("edgeloam gather g x --all"));
  const auto batch = nlohmann::json::parse(
      output("edgeloam sample g --seeds a --fanout 9 --columns cost --seed-columns x --json"));
  EXPECT_EQ(batch["ids"].dump(), R"(["a","e","c"])");
  EXPECT_EQ(batch["columns"][0]["values"].dump(), "[9,6]");
  EXPECT_EQ(batch["columns"][1]["values"].dump(), "[1,2]");
  EXPECT_THAT(output("edgeloam info g"),
              testing::AllOf(HasSubstr("knows: 3 edges, weights, times, 3 ids"),
                             HasSubstr("x: 2 float16")));
  expect_failure("edgeloam gather g y --all", 1, "no column \"y\"");
}

TEST_F(CliModesTest, WalksRanksAndExport) {
  EXPECT_EQ(output("edgeloam walk g --seeds d,b --type knows --steps 5 --walks 2"),
            "d\tc\ta\nd\tc\ta\nb\nb\n");
  // b's only edge has no weight, so all of the rank stays there.
  EXPECT_EQ(output("edgeloam pagerank g --weighted --personalize b --top 2 --output -"),
            "b\t1\na\t0\n");
  output("edgeloam pagerank g --tolerance 1e-9 --output ranks.csv");
  EXPECT_EQ(
      nlohmann::json::parse(output("edgeloam pagerank g --start ranks.csv --json"))["iterations"],
      1);
  EXPECT_EQ(output("edgeloam export g - --edge-data --format csv"),
            "source,target,type,weight,time,edgeloam_edge_id\na,c,likes,1,10.5,0\nb,c,likes,0,20,"
            "1\nc,a,knows,1,5,1\nd,c,knows,3,30,0\n");
}

TEST_F(CliModesTest, SkippedLinesGoToASideFileThatCanBeMendedAndAppended) {
  write("e.csv", "dst,src\n2,1\n9\n5,4\n");
  expect_failure("edgeloam import h e.csv --src src --dst dst", 1, "e.csv, line 3, column 2");
  write("v.csv", "id,f\n1,5\n2,6,9\n");
  write("h.bad-lines.txt", "mine");
  EXPECT_THAT(output("edgeloam import h/ e.csv --vertices v.csv --skip-bad-lines"),
              testing::HasSubstr("skipped 2 bad lines, which are in "));
  EXPECT_EQ(read_file(path("h.bad-lines.txt")), "mine");
  EXPECT_THAT(read_file(path("h.bad-lines-2.txt")),
              testing::MatchesRegex(
                  "dst,src\n# e.csv, line 3, [^\n]*\n9\n# v.csv, line 3[^\n]*\n# 2,6,9\n"));
  EXPECT_EQ(output("sed 's/^9$/9,3/' h.bad-lines-2.txt | edgeloam import h - --append >&2; "
                   "edgeloam export h -"),
            "1\t2\n4\t5\n3\t9\n");
}

TEST_F(CliModesTest, ASplitGivesTheSeeds) {
  write("v.csv", "id,split\n1,test\n2,train\n3,test\n");
  output("printf '1 2\\n2 3\\n' | edgeloam import h - --vertices v.csv");
  EXPECT_EQ(output("edgeloam sample h --split train --fanout 5"), "0\t1\t1\t2\n");
  expect_failure("edgeloam sample h --split valid", 1, "\"train_mask\"");
}

TEST_F(CliModesTest, StatsAndTheProgressBarSayWhereRowsCameFrom) {
  output("edgeloam generate - --scale 15 | edgeloam import big -");
  const auto count = nlohmann::json::parse(output("edgeloam info big --json")).at("vertices");
  write("x.npy",
        npy_bytes("'descr': '<f4', 'fortran_order': False, 'shape': (" + count.dump() + ", 400)",
                  std::vector<std::byte>(count.get<std::size_t>() * 1600)));
  output("edgeloam import-column big x x.npy --stored-as bfloat16");
  EXPECT_THAT(output("edgeloam info big"), HasSubstr("400 float32, stored as bfloat16"));

  const std::string sample =
      "edgeloam sample big --all --fanout 2 --batch-size 200 --columns x --stats --threads 2 "
      "--memory 12MiB --scratch-folder .";
  const auto rows = nlohmann::json::parse(output(sample)).at("rows");
  EXPECT_THAT(rows.at("hit_share").get<double>(),
              testing::AllOf(testing::Gt(0.1), testing::Lt(0.9)));
  EXPECT_GT(rows.at("scratch_bytes_written"), rows.at("from_packs").get<std::int64_t>() * 800);
  EXPECT_GT(rows.at("from_packs"), rows.at("read_directly"));
  EXPECT_THAT(output("script -qec '" + sample + "' /dev/null"),
              testing::ContainsRegex("% hits, [0-9.]+ GB read, [0-9.]+ GB written"));
  EXPECT_THAT(shell(sample + " --scratch-size 1KiB").err,
              HasSubstr("--scratch-folder and --scratch-size set"));
}

TEST_F(CliModesTest, TypedFiles) {
  output(
      "edgeloam import h --edges user:buys:item=<(echo 1 1; echo 2 1) --edges "
      "item:rev_buys:user=<(echo 1 2)");
  output("edgeloam import h --append --edges user:buys:item=<(echo 3 1)");
  EXPECT_EQ(output("edgeloam sample h --seeds 1 --type item --fanout 9,9 --edge-types"),
            "0\t1\t1\t1\tbuys\n0\t1\t2\t1\tbuys\n0\t1\t3\t1\tbuys\n0\t2\t1\t2\trev_buys\n");
  EXPECT_EQ(output("edgeloam neighbors h 1 --type rev_buys"), "2\n");
  EXPECT_THAT(output("edgeloam pagerank h --top 1"), HasSubstr("1 (item)"));
  write("both.csv", "Item ID,user,price\n7,1,3\n7,2,4\n");
  output(
      "edgeloam import j --edges user:buys:item=both.csv --edges item:rev_buys:user=both.csv "
      "--edges user:knows:user=<(echo 1 2) --weight price");
  EXPECT_EQ(output("edgeloam sample j --links <(echo 1 7) --type buys --fanout -1 --weighted"),
            "0\t0\t1\t7\n0\t1\t2\t7\n");
  expect_failure("edgeloam sample h --seeds 1", 2, "give a type");
  expect_failure("edgeloam import i --edges user:item=edges.csv", 2,
                 "SOURCE_TYPE:RELATION:TARGET_TYPE=FILE");
}

}  // namespace
}  // namespace edgeloam::test
