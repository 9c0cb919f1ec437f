#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/support/command_test.h"

namespace edgeloam::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class CliTest : public CommandTest {
 protected:
  void SetUp() override {
    write("edges.csv", "source,target\n10,20\n20,30\n10,30\n40,10\n");
    ASSERT_THAT(output("edgeloam import db edges.csv"), HasSubstr("4 vertices and 4 edges"));
  }
};

TEST_F(CliTest, InfoAndNeighbors) {
  const json info = json::parse(output("edgeloam info db --json"));
  EXPECT_EQ(info["vertices"], 4);
  EXPECT_EQ(info["edges"], 4);
  EXPECT_EQ(info["pending_edits"], 0);
  EXPECT_GT(info["bytes"], 4 * 4096);
  EXPECT_EQ(output("edgeloam neighbors db 10"), "20\n30\n");
  EXPECT_EQ(output("edgeloam neighbors db 10 --direction in --threads 1 --memory 1.5GiB"), "40\n");
}

TEST_F(CliTest, ImportIntoFoldersClearsUpAfterAKill) {
  output(R"(mkdir a b; mkfifo never
            edgeloam import spread never --folders a,b &
            for _ in $(seq 3000); do compgen -G 'b/*/OWNER' && break; sleep 0.01; done
            kill -9 $!; wait $! || true; ls b/*/OWNER
            edgeloam import spread edges.csv --folders a,./b/)");
  EXPECT_EQ(output("ls -d a/* b/* | wc -l; cd a; edgeloam neighbors ../spread 10"), "2\n20\n30\n");
  const json folders = json::parse(output("edgeloam info spread --json"))["folders"];
  ASSERT_EQ(folders.size(), 2);
  const std::string subfolder = folders[1]["path"];
  EXPECT_EQ(Path(subfolder).parent_path(), canonical(path("b")));
  EXPECT_THAT(output("edgeloam info spread"),
              HasSubstr(subfolder + ": " + folders[1]["bytes"].dump() + " bytes"));
  expect_failure("edgeloam import spread edges.csv --append --folders a", 2, "--folders");
}

TEST_F(CliTest, SamplePrintsEdgesAsTheyAreStored) {
  EXPECT_EQ(output("edgeloam sample db --seeds 20,10 --fanout -1,5 --batch-size 1"),
            "0\t1\t10\t20\n0\t2\t40\t10\n1\t1\t40\t10\n");
  EXPECT_EQ(output("edgeloam sample db --seeds 40 --fanout 2 --replace --direction out"),
            "0\t1\t40\t10\n0\t1\t40\t10\n");
  write("seeds", "\xEF\xBB\xBF# my seeds\r\n 20 \r\n\r\n\"10\"");
  EXPECT_EQ(output("edgeloam sample db --seeds-file seeds"),
            output("edgeloam sample db --seeds '20, 10'"));

  const json stats =
      json::parse(output("edgeloam sample db --all --fanout 9 --batch-size 3 --stats"));
  EXPECT_EQ(stats["batches"], 2);
  EXPECT_EQ(stats["sampled_edges"], 4);
  EXPECT_EQ(stats["device"], "cpu");
  EXPECT_EQ(stats["bytes_read"], 4096);
}

TEST_F(CliTest, NoSeedsIsAnEmptyResult) {
  EXPECT_EQ(output("edgeloam sample db --seeds ''"), "");
  const json stats = json::parse(output("edgeloam sample db --seeds-file /dev/null --stats"));
  EXPECT_EQ(stats["batches"], 0);
  EXPECT_EQ(stats["bytes_read"], 0);
}

TEST_F(CliTest, PageRankPrintsAndWritesRanks) {
  const json ranks =
      json::parse(output("edgeloam pagerank db --json --top 1 --iterations 1 --damping 0.5"));
  EXPECT_EQ(ranks["iterations"], 1);
  EXPECT_EQ(ranks["converged"], false);
  EXPECT_EQ(ranks["top"], json::parse(R"([{"id": "30", "score": 0.34375}])"));
  EXPECT_THAT(output("edgeloam pagerank db --iterations 0 --output ranks.csv"), HasSubstr("0.25"));
  EXPECT_EQ(read_file(path("ranks.csv")), "id,score\n10,0.25\n20,0.25\n30,0.25\n40,0.25\n");
  EXPECT_THAT(shell("edgeloam pagerank db --max-iterations 2").err,
              HasSubstr("not converged after 2"));
}

TEST_F(CliTest, ExportsImportBackToTheSameGraph) {
  EXPECT_EQ(output("edgeloam export db -"), "10\t20\n10\t30\n20\t30\n40\t10\n");
  const Snapshot odd =
      import_text("\"#a\",\"b\tc\"\n\" d\",\"e,\"\"f\"\"\"\n\"g\nh\",007\n\"\"\"\",i;j\n");
  const PlainGraph plain({{"#a", "b\tc"}, {" d", "e,\"f\""}, {"g\nh", "007"}, {"\"", "i;j"}});
  for (const std::string name : {"odd.csv", "odd.tsv"}) {
    output("edgeloam export store1 " + name);
    EXPECT_TRUE(same_graph(import_file(path(name)), plain)) << name;
  }
  EXPECT_EQ(output(R"(edgeloam sample store1 --seeds '"e,""f""",007')"),
            "0\t1\t\" d\"\te,\"f\"\n0\t1\t\"g\nh\"\t007\n");

  const std::string matrix = "%%MatrixMarket matrix coordinate pattern general\n3 3 1\n2 1\n";
  import_text(matrix);
  EXPECT_EQ(output("edgeloam export " + store().filename().string() + " - --format mtx"), matrix);
}

TEST_F(CliTest, ApplyAppendCompactBackUpAndVerify) {
  write("edits",
        "# a day's changes\r\n+ 10 \"New York\"\r\n- 10\t20\r\n+ 20 30\r\n-v 40\r\n+v 50\r\n");
  expect_failure("edgeloam apply db edits", 1, "line 2: the id \"New York\" is text");
  output("edgeloam alter db convert vertex-type '' text-ids");
  EXPECT_THAT(output("edgeloam apply db edits"), HasSubstr("5 edits (+1 vertices, +0 edges)"));
  EXPECT_THAT(output("edgeloam apply db -"), HasSubstr("commit 2"));
  EXPECT_THAT(output("echo 50 10 | edgeloam import db - --append"),
              HasSubstr("0 vertices and 1 edges"));
  const std::string edges = "10\t30\n10\tNew York\n20\t30\n20\t30\n50\t10\n";
  EXPECT_EQ(output("edgeloam export db -"), edges);
  EXPECT_EQ(json::parse(output("edgeloam info db --json"))["pending_edits"], 6);
  EXPECT_EQ(json::parse(output("edgeloam pagerank db --json"))["top"].size(), 5);

  const std::string sample = output("edgeloam sample db --all --fanout 1,1");
  EXPECT_EQ(output("edgeloam backup db copy >&2; edgeloam export copy -"), edges);
  EXPECT_THAT(output("edgeloam compact db"), HasSubstr("6 edits"));
  EXPECT_EQ(output("edgeloam sample db --all --fanout 1,1"), sample);
  EXPECT_EQ(output("edgeloam verify db; edgeloam verify copy"), "");

  const Path segment = files_under(path("db/segments")).back();
  flip_bit(segment, 5000);
  const Outcome damaged = shell("edgeloam verify db");
  EXPECT_EQ(damaged.status, 4);
  EXPECT_THAT(damaged.out, HasSubstr(segment.filename().string()));
  expect_failure("edgeloam backup db second", 4, segment.filename());
  EXPECT_FALSE(exists(path("second")));
}

TEST_F(CliTest, AStoreIsCreatedAlteredTaggedAndListsItsChanges) {
  output(R"(edgeloam create bank --edge-type user:pays:user --edge-ids --has-times
            edgeloam alter bank add column cents dtype=int64 of-edges
            edgeloam retain bank 1h)");
  EXPECT_EQ(output("printf '+ 1 2 time=5 cents=70\\n+ 1 2 time=6 cents=80\\n' |"
                   "edgeloam apply bank - --edge-ids-file -"),
            "0\n1\n");
  output("edgeloam tag bank both; printf -- '-e 0' | edgeloam apply bank -");
  output("edgeloam compact bank");
  EXPECT_EQ(output("edgeloam tag bank"), "both\t2\n");
  EXPECT_THAT(output("edgeloam info bank"), HasSubstr("the tag \"both\", of commit 2"));
  EXPECT_EQ(output("edgeloam neighbors bank 1"), "2\n");
  EXPECT_EQ(output("edgeloam neighbors bank 1 --tag both"), "2\n2\n");
  expect_failure("echo require 2 out-edges 1 | edgeloam apply bank -", 3, "commit 2");
  expect_failure("edgeloam neighbors bank 1 --as-of-commit 9", 1, "no commit 9");
  expect_failure("edgeloam retain bank 7", 2, "7d");

  nlohmann::json removal = nlohmann::json::parse(output("edgeloam changes bank --after-commit 2"));
  EXPECT_EQ(removal.erase("commit_time"), 1);
  EXPECT_EQ(removal, nlohmann::json::parse(R"({"commit": 3, "kind": "remove-edge", "type": "pays",
      "source": "1", "target": "2", "edge_id": 0, "time": 5})"));
  EXPECT_EQ(output("edgeloam restore bank --as-of-commit 2 >&2; edgeloam neighbors bank 1"),
            "2\n2\n");
  EXPECT_EQ(output("edgeloam tag bank both --drop >&2; edgeloam tag bank"), "");
}

TEST_F(CliTest, WritesDoNotMisleadAScript) {
  expect_failure("echo + 10, 20 | edgeloam apply db -", 1, "the id \"10,\" is text");
  output("edgeloam alter db convert vertex-type '' text-ids; echo +v ann | edgeloam apply db -");
  EXPECT_THAT(output("printf 'ann bo\\n1 2\\n' | edgeloam import db - --append"),
              HasSubstr("2 edges"));
  expect_failure("echo + 1 2 | edgeloam import db - --append", 1, "for apply");
  EXPECT_EQ(output("echo + 7 8 | edgeloam apply db - >/dev/full; edgeloam neighbors db 7"), "8\n");
}

TEST_F(CliTest, ABadEditOrASecondWriterChangesNothing) {
  for (const std::string line :
       {"- 10", "+ 1 2 3", "* 1 2", "1 2", "+ 1 2 weight=3", "+ 5 weight=3", "+ \"\" 2"}) {
    write("edits", "+ 1 2\n" + line + "\n");
    expect_failure("edgeloam apply db edits", 1, "edits, line 2");
  }
  const Database writer = Database::open(path("db"), {.access = Access::kWrite});
  expect_failure("echo + 1 2 | edgeloam apply db -", 5, "already has a writer");
  EXPECT_THAT(output("edgeloam backup db copy"), HasSubstr("4 vertices and 4 edges"));
}

TEST_F(CliTest, ReadersWorkOnAReadOnlyMount) {
  const std::string mounted =
      "unshare -rm bash -ec 'mount --bind db db; mount -o remount,ro,bind db; ";
  if (shell(mounted + "! touch db/x'").status != 0) GTEST_SKIP() << "needs mount namespaces";
  output("echo + 10 99 | edgeloam apply db -");
  EXPECT_EQ(output(mounted + "edgeloam verify db; edgeloam info db >&2; edgeloam neighbors db 10'"),
            "20\n30\n99\n");
  expect_failure(mounted + "edgeloam compact db'", 1, "Read-only file system");
  commit_and_crash(path("db"), WriteBatch().add_edge(10, 100));
  EXPECT_EQ(output(mounted + "edgeloam neighbors db 10'"), "20\n30\n99\n100\n");
}

TEST_F(CliTest, GenerateIsRepeatableAndSkewed) {
  const std::string text = output("edgeloam generate - --scale 13 --threads 1");
  EXPECT_EQ(output("edgeloam generate k.tsv --scale 13 --threads 3; cat k.tsv"), text);
  EXPECT_NE(output("edgeloam generate - --scale 13 --seed 1"), text);
  std::map<int, int> degrees;
  std::istringstream lines(text);
  for (int source = 0, target = 0; lines >> source >> target;) ++degrees[source];
  EXPECT_LT(degrees.rbegin()->first, 1 << 13);
  const auto hub = *std::ranges::max_element(degrees, {}, [](auto& entry) { return entry.second; });
  EXPECT_NE(hub.first, 0);
  EXPECT_NEAR(hub.second, std::pow(0.76, 13) * (16 << 13), 250);
  EXPECT_THAT(output("edgeloam generate - --scale 9 | gzip | edgeloam import piped -"),
              HasSubstr("8192 edges"));
}

TEST_F(CliTest, TheCardCheckPassesOrNamesTheFaultAndLeavesNothing) {
  SKIP_WITHOUT_DEVICE(DeviceKind::kSmartSsdRtl);
  output("mkdir drive");
  EXPECT_THAT(
      output("edgeloam devices --check --folders drive,. --device smartssd-sim:0,7"),
      testing::ContainsRegex(
          "sim:0 +passed.* [1-9][0-9]* gathered rows.*simulated.*\nsmartssd-sim:7 +passed"));
  EXPECT_THAT(output("edgeloam devices --check --folders drive --device smartssd-rtl --json"),
              testing::HasSubstr(R"("passed":true)"));
  const Outcome failed = shell(
      "EDGELOAM_SIM_FAULT=bit-flip edgeloam devices --check --folders drive --device smartssd-sim");
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.out, testing::ContainsRegex("FAILED.*damaged copy"));
  EXPECT_THAT(shell("EDGELOAM_SIM_FAULT=bad-write edgeloam devices --check --folders drive "
                    "--device smartssd-sim")
                  .out,
              testing::ContainsRegex("FAILED.*wrote to its drive"));
  EXPECT_EQ(output("ls drive"), "");
  expect_failure("edgeloam devices --check --folders none --device smartssd-sim", 1, "none");
  expect_failure("edgeloam devices --check --folders drive --device smartssd-sim:0,1", 2,
                 "each of the 2");

  const auto stats =
      nlohmann::json::parse(output("edgeloam sample db --all --stats --device smartssd-rtl"));
  EXPECT_EQ(stats["simulated"], true);
  EXPECT_EQ(stats["host_chosen_edges"], 0);
  EXPECT_GT(stats["kernel_cycles"], 60);
}

TEST_F(CliTest, AnEpochThatACardBreaksOffResumesWhereTheErrorSays) {
  SKIP_WITHOUT_DEVICE(DeviceKind::kSmartSsdSim);
  output("edgeloam generate - --scale 11 | edgeloam import big -");
  for (const std::string format : {"", " --json"}) {
    const std::string sample =
        "edgeloam sample big --all --batch-size 16 --fanout 9,9 --ranks 2 --rank 1 --threads 1" +
        format;
    const Outcome broken =
        shell("EDGELOAM_SIM_FAULT=error-state=6 " + sample +
              " --skip 3 --memory 1200KiB --scratch-size 1KiB --device smartssd-sim");
    ASSERT_THAT(broken.err, testing::ContainsRegex("error state.* --skip [0-9]+\n"));
    EXPECT_NE(broken.out, "");
    EXPECT_TRUE(broken.out + output(sample + broken.err.substr(broken.err.rfind(" --skip"))) ==
                output(sample + " --skip 3"));
  }
}

TEST_F(CliTest, DevicesAndHelp) {
  const json devices = json::parse(output("edgeloam devices --json"))["devices"];
  EXPECT_EQ(devices[0]["device"], "cpu");
  EXPECT_GE(devices.size(), 4);
  for (const std::string command :
       {"", "import", "info", "neighbors", "sample", "pagerank", "apply", "compact", "verify",
        "backup", "export", "generate", "devices"}) {
    EXPECT_THAT(output("edgeloam " + command + " --help"),
                testing::ContainsRegex("Example:\n *edgeloam " + command));
  }
}

TEST_F(CliTest, FailuresAreOneLineAndAStatus) {
  expect_failure("edgeloam import new missing.csv", 1, "missing.csv: No such file");
  expect_failure("edgeloam import new .", 1, "is a folder");
  expect_failure("edgeloam import db edges.csv", 1, "already holds a store");
  expect_failure("ulimit -f 4; edgeloam import new edges.csv", 1, "File too large");
  expect_failure("edgeloam info .", 1, "not an Edgeloam store");
  expect_failure("edgeloam neighbors db $'a\\nb'", 1, R"("a\nb")");
  expect_failure("edgeloam sample db --seeds 10,7", 1, "\"7\"");
  expect_failure("printf '10\\n7\\n' | edgeloam sample db --seeds-file -", 1, "line 2");
  expect_failure("edgeloam sample db --all --device smartssd:9", 1, "not available");
  expect_failure("edgeloam sample db --all --device smartssd --xclbin k.xclbin", 1, "k.xclbin");
  expect_failure("edgeloam pagerank db --device gpu:99", 1, "not available");
  expect_failure("edgeloam export db /dev/full", 1, "No space left");
  expect_failure("edgeloam export db out.mtx", 1, "ids are others");
  for (const std::string fanout : {"''", "5,,5", "5,", "-2", "x", "1.5", "99999999999"}) {
    expect_failure("edgeloam sample db --all --fanout " + fanout, 2, "--fanout");
  }
  expect_failure("edgeloam sample db", 2, "--seeds");
  expect_failure("edgeloam sample db --all --device tpu", 2, "\"tpu\"");
  expect_failure("edgeloam pagerank db --damping 1", 2, "damping");
  expect_failure("edgeloam info db --memory lots", 2, "--memory");
  expect_failure("edgeloam export db out.gz", 2, "plain text");
  expect_failure("edgeloam rank db", 2, "rank is not a command");
  expect_failure("edgeloam sample db --seeds-file ''", 1, "No such file");
  expect_failure("echo '#N/A' | edgeloam sample db --seeds-file -", 1, "#N/A");
  EXPECT_EQ(output("ls"), "db\nedges.csv\nscript\nstderr\nstdout\n");
}

TEST_F(CliTest, TheLibrarysMessagesNameFlags) {
  write("edges.txt", "1 2\n");
  write("triples.csv", "head,relation,tail\na,b,c\n");
  write("rows.txt", "1.5\n2\n3\n4\n");
  expect_failure("edgeloam import new triples.csv", 1, "--format triples, or --src and --dst");
  expect_failure("edgeloam import new edges.txt --chunk-size 5000", 2, "--chunk-size must be");
  expect_failure("edgeloam import-column db x rows.txt --dtype int8", 1, "does not fit int8");
  expect_failure("edgeloam sample db --all --weighted", 2, "import it with --weight\n");
  expect_failure("edgeloam sample db --all --edge-ids", 2, "import it with --edge-ids\n");
  expect_failure("edgeloam sample db --all --fanout $(seq -s, 256)", 2, "--fanout takes 1 to 255");
  expect_failure("edgeloam serve db --max-result 1", 2, "--max-request and --max-result are");
  EXPECT_THAT(shell("edgeloam import new edges.txt --header").err,
              testing::HasSubstr("pass --no-header"));
}

TEST_F(CliTest, AnInterruptedImportLeavesNothing) {
  const Outcome outcome = shell(R"(
    mkfifo pipe
    edgeloam import new pipe &
    exec 3>pipe
    echo 1 2 >&3
    kill $!
    wait $!)");
  EXPECT_EQ(outcome.status, 128 + SIGTERM);
  EXPECT_FALSE(exists(path("new")));
}

TEST_F(CliTest, ProgressShowsOnlyOnATerminal) {
  EXPECT_EQ(shell("edgeloam import quiet edges.csv").err, "");
  EXPECT_THAT(output("script -qec 'edgeloam import loud edges.csv' /dev/null"),
              HasSubstr("\rwriting ["));
}

}  // namespace
}  // namespace edgeloam::test
