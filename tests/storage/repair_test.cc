// Damage beside commits and compactions, and what repair makes of it.
#include <numeric>
#include <random>
#include <set>

#include "storage/catalog/store_state.h"
#include "tests/crash/unreliable_disks.h"
#include "tests/support/command_test.h"

namespace edgeloam::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class RepairTest : public CommandTest {
 protected:
  using EdgeSet = std::multiset<std::tuple<Index, Index, float, Time, EdgeId>>;
  static constexpr int kVertices = 3000;

  // Many parallel edges, in two or three partitions a direction. The ids are 0, 3, 6 and so on.
  void import_graph(bool with_data, const std::string& id_prefix = "") {
    std::string text;
    for (int edge = 0; edge < 6 * kVertices; ++edge) {
      const auto source = edge < kVertices ? edge : random_() % 40 * (random_() % 70);
      text += id_prefix + std::to_string(3 * source) + " " + id_prefix +
              std::to_string(3 * (random_() % 50 * (random_() % 50))) + " " +
              std::to_string(random_() % 9) + " " + std::to_string(random_() % 3) + "\n";
    }
    import_text(text, {.header = false,
                       .weight_column = with_data ? "3" : "",
                       .time_column = with_data ? "4" : "",
                       .edge_ids = with_data,
                       .chunk_bytes = 4096,
                       .partition_bytes = std::uint64_t{with_data ? 200U : 32U} << 10});
  }
  void add_column() const {
    std::vector<std::int64_t> rows(kVertices);
    std::iota(rows.begin(), rows.end(), 1);
    writer().import_column(
        {.name = "x", .value_type = ValueType::kInt64, .bytes = std::as_bytes(std::span(rows))});
  }

  Database writer() const {
    return Database::open(store(), {.access = Access::kWrite, .background_compaction = false});
  }
  storage::StoreState state() const {
    storage::StoreState found;
    storage::catch_up(storage::StoreFolder(store()), found);
    return found;
  }
  std::vector<storage::records::Partition> partitions(Direction direction) const {
    return state().catalog.partitions.at({.edge_type = 0, .direction = direction});
  }
  Path file_of(const storage::records::SegmentFile& segment) const {
    return store() / "segments" / segment.name;
  }
  Path latest(const char* name) const {
    return files_under(store() / "snapshots").back().parent_path() / name;
  }

  static EdgeSet edges_of(const Snapshot& graph, Direction direction) {
    EdgeSet edges;
    for (const Index vertex : graph.vertices()) {
      for (const Neighbor& edge : graph.edges(vertex, direction)) {
        const bool out = direction == Direction::kOut;
        edges.emplace(out ? vertex : edge.vertex, out ? edge.vertex : vertex, edge.weight,
                      edge.time, edge.id);
      }
    }
    return edges;
  }

  void damage_somehow(const Path& file) {
    const auto kind = random_() % 5;
    const std::uint64_t at = random_() % std::max<std::uint64_t>(file_size(file), 1);
    if (kind == 0 || is_empty(file)) return (void)remove(file);
    kind == 1 ? resize_file(file, at) : flip_bit(file, at);
  }

  const QuickDisk disk_;
  std::mt19937 random_{5};
};

TEST_F(RepairTest, ASoundStoreIsLeftAsItIs) {
  import_graph(true);
  commit_and_crash(store(), WriteBatch().add_vertex(1));
  const auto before = contents_under(store());
  const RepairReport report = repair(store());
  EXPECT_THAT(report.mended, IsEmpty());
  EXPECT_THAT(report.lost, IsEmpty());
  EXPECT_EQ(contents_under(store()), before);
}

TEST_F(RepairTest, EitherDirectionComesBackFromTheOtherBitForBit) {
  for (int round = 0; round < 16; ++round) {
    const bool with_data = round % 2 == 0;
    import_graph(with_data);
    const EdgeValues values{.time = with_data ? std::optional<Time>(1) : std::nullopt};
    Database(writer()).commit(
        WriteBatch().add_edge(0, 0, values).add_edge(0, 1, values).remove_vertex(6));
    if (round % 4 < 2) writer().compact();
    const Database reader = Database::open(store());
    const std::string key = reader.snapshot().key();
    const EdgeSet edges = edges_of(reopen(), Direction::kOut);
    std::size_t damaged = 0;
    for (const auto& partition : partitions(round < 8 ? Direction::kOut : Direction::kIn)) {
      if (damaged > 0 && random_() % 2 == 0) continue;
      damage_somehow(file_of(partition.segment));
      ++damaged;
    }
    const RepairReport report = repair(store(), {.resources = {.memory_bytes = 1 << 20}});
    EXPECT_EQ(report.mended.size(), damaged);
    EXPECT_THAT(report.lost, IsEmpty());
    EXPECT_THAT(verify(store()), IsEmpty());
    EXPECT_EQ(reader.snapshot().key(), key);
    for (const Direction direction : {Direction::kOut, Direction::kIn})
      EXPECT_TRUE(edges_of(reader.snapshot(), direction) == edges) << "round " << round;
  }
}

TEST_F(RepairTest, OnlyEdgesThatAreDamagedInBothDirectionsAreLostAndEachIsListed) {
  import_graph(true);
  const Snapshot whole = Database::open(copy_tree(store(), path("whole"))).snapshot();
  // The edges on the second page of each direction's first partition.
  std::array<std::set<EdgeId>, 2> on_page;
  for (const Direction direction : {Direction::kOut, Direction::kIn}) {
    int place = 0;
    for (const Index vertex : whole.vertices()) {
      for (const Neighbor& edge : whole.edges(vertex, direction)) {
        if (place++ / 1024 == 1) on_page.at(static_cast<int>(direction)).insert(edge.id);
      }
    }
    const auto first = partitions(direction)[0];
    flip_bit(file_of(first.segment),
             4096 + (direction == Direction::kOut ? 0 : first.times.offset + 4096));
    if (direction == Direction::kIn)
      flip_bit(file_of(first.segment), first.times.offset + 3 * 4096);
  }
  EdgeSet left = edges_of(whole, Direction::kOut);
  std::map<Index, int> lost_by_source;
  const std::size_t lost = std::erase_if(left, [&](const auto& edge) {
    const bool is_lost =
        on_page[0].contains(std::get<4>(edge)) && on_page[1].contains(std::get<4>(edge));
    if (is_lost) ++lost_by_source[std::get<0>(edge)];
    return is_lost;
  });
  ASSERT_GT(lost, 10);

  const auto before = contents_under(store());
  const RepairReport report = repair(store());
  EXPECT_EQ(contents_under(store()), before);
  EXPECT_THAT(report.lost[0], testing::StartsWith(std::to_string(lost) + " of the 18000 edges"));
  for (const auto& [source, count] : lost_by_source) {
    EXPECT_THAT(report.lost, testing::Contains(std::to_string(count) + " of the " +
                                               std::to_string(whole.degree(source)) +
                                               " out-edges of the vertex \"" +
                                               std::to_string(3 * source) + "\""));
  }
  EXPECT_EQ(repair(store(), {.accept_loss = true}).lost, report.lost);
  EXPECT_THAT(verify(store()), IsEmpty());
  for (const Direction direction : {Direction::kOut, Direction::kIn})
    EXPECT_TRUE(edges_of(reopen(), direction) == left);
}

TEST_F(RepairTest, WhateverIsLeftOfBothDirectionsBecomesOneGraph) {
  for (int round = 0; round < 16; ++round) {
    import_graph(round % 2 == 0);
    const EdgeSet edges = edges_of(reopen(), Direction::kOut);
    for (const Direction direction : {Direction::kOut, Direction::kIn}) {
      for (const auto& partition : partitions(direction)) {
        if (random_() % 3 != 0) damage_somehow(file_of(partition.segment));
      }
    }
    const RepairReport report = repair(store(), {.accept_loss = true});
    EXPECT_THAT(verify(store()), IsEmpty());
    const EdgeSet left = edges_of(reopen(), Direction::kOut);
    EXPECT_TRUE(left == edges_of(reopen(), Direction::kIn));
    EXPECT_TRUE(std::ranges::includes(edges, left));
    EXPECT_EQ(report.lost.empty() ? 0 : std::stoul(report.lost[0]), edges.size() - left.size());
  }
}

TEST_F(RepairTest, EachFileOfTheCatalogAndTheLogComesBackFromItsOtherCopy) {
  import_text("1 2\n");
  const auto request = [](int number) { return WriteBatch().add_edge(1, 10 + number); };
  for (int number = 1; number <= 3; ++number) {
    writer().commit(request(number), {.request_id = std::to_string(number)});
    if (number == 1) writer().compact();
  }
  const Path original = store();
  std::vector<Path> victims = files_under(original);
  victims.insert(victims.end(), {latest(""), original / "catalog", original / "snapshots"});
  for (const Path& victim : victims) {
    if (victim.extension() == ".seg") continue;
    SCOPED_TRACE(victim);
    const Path file = copy_tree(original, next_store()) / victim.lexically_relative(original);
    is_directory(file) || file.filename() == "EDGELOAM" ? (void)remove_all(file)
                                                        : damage_somehow(file);
    const RepairReport report = repair(store());
    EXPECT_THAT(report.lost, IsEmpty());
    EXPECT_THAT(report.mended, testing::Not(IsEmpty()));
    EXPECT_THAT(verify(store()), IsEmpty());
    for (int number = 1; number <= 3; ++number)
      EXPECT_EQ(writer().commit(request(number), {.request_id = std::to_string(number)}), number);
    EXPECT_EQ(reopen().edge_count(), 4);
  }
}

TEST_F(RepairTest, ACatalogThatACrashLeftComesBackFromTheSnapshotAndTheLog) {
  import_text("1 2\n");
  commit_and_crash(store(), WriteBatch().add_edge(1, 3));
  for (const Path& file : files_under(store() / "catalog")) {
    if (file.filename() != "COMMITS") remove(file);
  }
  EXPECT_THAT(repair(store()).lost, IsEmpty());
  EXPECT_EQ(reopen().edge_count(), 2);
}

TEST_F(RepairTest, CommitsThatWentWithACrashedWritersCatalogAreNotGivenUpSilently) {
  import_text("1 2\n");
  writer().commit(WriteBatch().add_edge(1, 3));
  const Path closed = copy_tree(store(), path("closed"));
  commit_and_crash(store(), WriteBatch().add_edge(1, 4));
  const Path crashed = store();
  for (int way = 0; way < 3; ++way) {
    const Path live = copy_tree(crashed, next_store()) / "catalog";
    if (way == 0) remove_all(live);
    if (way > 0) remove(live / "HEAD");
    if (way > 0) way == 1 ? (void)remove(live / "COMMITS") : resize_file(live / "COMMITS", 0);
    EXPECT_TRUE(fails(ErrorCode::kCorruption, {"after commit 1"}, [&] { reopen(); }));
    EXPECT_TRUE(fails(ErrorCode::kCorruption, {"after commit 1"}, [&] { writer(); }));
    EXPECT_THAT(repair(store(), {.accept_loss = true}).lost,
                ElementsAre(HasSubstr("any commits after commit 1")));
    EXPECT_EQ(reopen().commit_number(), 1);
  }
  remove_all(closed / "catalog");
  EXPECT_THAT(verify(closed), ElementsAre(HasSubstr("the folder is missing")));
  EXPECT_EQ(Database::open(closed).snapshot().commit_number(), 1);
}

TEST_F(RepairTest, TheNextWriterMendsTheRequestIds) {
  import_text("1 2\n");
  writer().commit(WriteBatch().add_edge(1, 3), {.request_id = "r"});
  writer().compact();
  flip_bit(latest("REQUESTS"), 2);
  writer();
  EXPECT_THAT(verify(store()), IsEmpty());
}

TEST_F(RepairTest, RowsThatLostOnlyTheirChecksumsAreKeptAndListed) {
  import_graph(false);
  add_column();
  resize_file(file_of(state().catalog.manifest.columns[0].segments[0]), 4 * 4096 + 10);
  EXPECT_THAT(repair(store(), {.accept_loss = true}).lost,
              ElementsAre(testing::MatchesRegex("the checksums, .* 0 to 2047"),
                          testing::MatchesRegex("the rows .* 2048 to 2999")));
  const Rows rows = reopen().gather("x", reopen().vertices());
  for (Index vertex = 0; vertex < kVertices; ++vertex)
    ASSERT_EQ(rows.values<std::int64_t>()[vertex], vertex < 2048 ? vertex + 1 : 0);
}

TEST_F(RepairTest, ALogIsWholeWhileEachFrameIsSoundInOneCopy) {
  import_text("1 2\n");
  for (int number = 1; number <= 4; ++number)
    writer().commit(WriteBatch().add_edge(1, 2), {.request_id = std::to_string(number)});
  const std::uint64_t frame = file_size(latest("COMMITS")) / 4;
  flip_bit(store() / "catalog/COMMITS", frame + 30);
  flip_bit(latest("COMMITS"), 2 * frame);
  EXPECT_EQ(reopen().commit_number(), 4);

  flip_bit(latest("COMMITS"), frame + 3);
  EXPECT_TRUE(fails(ErrorCode::kCorruption, {"COMMITS", "up to commit 1"}, [&] { reopen(); }));
  EXPECT_TRUE(fails(ErrorCode::kCorruption, {"COMMITS"}, [&] { writer(); }));
  const auto before = contents_under(store());
  const auto listed = ElementsAre("commit 2, which cannot be read", HasSubstr("request id \"3\""),
                                  HasSubstr("request id \"4\""));
  EXPECT_THAT(repair(store()).lost, listed);
  EXPECT_EQ(contents_under(store()), before);
  EXPECT_THAT(repair(store(), {.accept_loss = true}).lost, listed);
  for (int number = 1; number <= 4; ++number)
    EXPECT_EQ(writer().commit(WriteBatch().add_edge(1, 2), {.request_id = std::to_string(number)}),
              number);
  EXPECT_EQ(reopen().edge_count(), 5);
}

TEST_F(RepairTest, RowsAndIdsAreListedAndComeBackOnlyFromABackup) {
  for (const std::string prefix : {"", "v"}) {
    import_graph(false, prefix);
    add_column();
    const Path backup = path("backup" + prefix);
    writer().backup(backup);
    const Snapshot whole = Database::open(backup).snapshot();
    const storage::records::Manifest manifest = state().catalog.manifest;
    flip_bit(file_of(manifest.columns[0].segments[0]), 4096);
    flip_bit(file_of(manifest.vertex_types[0].id_runs[0].segment), 2 * 4096);
    const Path damaged = copy_tree(store(), path("damaged" + prefix));
    const Index first_lost = prefix.empty() ? 1024 : 1023;
    const auto listed = ElementsAre(HasSubstr("indices " + std::to_string(first_lost) + " to 1535"),
                                    "the rows of the column \"x\" for the indices 512 to 1023");
    EXPECT_THAT(repair(store()).lost, listed);
    EXPECT_EQ(verify(store()).size(), 2);

    EXPECT_THAT(repair(store(), {.backup = backup}).lost, IsEmpty());
    EXPECT_EQ(reopen().key(), whole.key());
    EXPECT_THAT(verify(store()), IsEmpty());

    EXPECT_THAT(repair(damaged, {.accept_loss = true}).lost, listed);
    const Snapshot graph = Database::open(damaged).snapshot();
    const Rows rows = graph.gather("x", graph.vertices());
    for (Index vertex = 0; vertex < kVertices; ++vertex) {
      ASSERT_EQ(rows.values<std::int64_t>()[vertex], vertex / 512 == 1 ? 0 : vertex + 1);
      ASSERT_EQ(graph.id_of(vertex) == whole.id_of(vertex), vertex < first_lost || vertex > 1535);
      ASSERT_EQ(graph.index_of(graph.id_of(vertex)), vertex);
    }
  }
}

TEST_F(RepairTest, ACommitThatWouldMeetADamagedPageIsRefused) {
  import_graph(false);
  const EdgeSet edges = edges_of(reopen(), Direction::kOut);
  flip_bit(file_of(partitions(Direction::kIn)[0].segment), 100);
  for (const WriteBatch& batch :
       {WriteBatch().add_edge(3, 0), WriteBatch().remove_edge(3, 0), WriteBatch().remove_vertex(0)})
    EXPECT_TRUE(fails(ErrorCode::kCorruption, {".seg"}, [&] { writer().commit(batch); }));
  EXPECT_TRUE(edges_of(reopen(), Direction::kOut) == edges);
  EXPECT_EQ(writer().commit(WriteBatch().add_edge(3, 1)), 1);
}

TEST_F(RepairTest, HoweverManyCommitsGoRoundADamagedPageTheStoreOpensWithThem) {
  import_graph(false);
  for (const Direction direction : {Direction::kOut, Direction::kIn})
    flip_bit(file_of(partitions(direction)[0].segment), 2 * 4096);
  Database open = writer();
  std::int64_t made = 0;
  for (int vertex = 0; vertex < kVertices; vertex += 7) {
    try {
      made = open.commit(WriteBatch().add_edge(3 * vertex, 3 * vertex));
    } catch (const Error& error) {
      ASSERT_EQ(error.code(), ErrorCode::kCorruption);
    }
  }
  EXPECT_GT(made, kVertices / 14);
  EXPECT_LT(made, kVertices / 7);
  const Snapshot graph = reopen();
  EXPECT_EQ(graph.edge_count(), 6 * kVertices + made);
  for (const Direction direction : {Direction::kOut, Direction::kIn})
    EXPECT_THAT(graph.neighbors(kVertices / 7 * 7, direction),
                testing::Contains(kVertices / 7 * 7));
}

TEST_F(RepairTest, AnIdThatIsDamagedUnderAWriterIsNotTakenForANewVertex) {
  for (const std::string prefix : {"", "v"}) {
    import_graph(false, prefix);
    const storage::records::IdRun run = state().catalog.manifest.vertex_types[0].id_runs[0];
    Database open = writer();
    const std::vector<Id> ids = open.snapshot().ids_of(open.snapshot().vertices());
    WriteBatch all;
    for (const Id& id : ids) all.add_edge(id, id);
    const Index victim = prefix.empty() ? 1000 : 0;
    flip_bit(file_of(run.segment),
             prefix.empty() ? run.values.offset + 8 * victim : run.text.offset + 1);
    for (const WriteBatch& batch : {WriteBatch().add_vertex(ids[victim]), all})
      EXPECT_TRUE(fails(ErrorCode::kCorruption, {run.segment.name}, [&] { open.commit(batch); }));
    EXPECT_EQ(open.commit(WriteBatch().add_edge(ids.back(), ids.back())), 1);
  }
}

TEST_F(RepairTest, DamageUnderPendingEditsLeavesTheOtherDirectionWhole) {
  for (const Direction damaged : {Direction::kOut, Direction::kIn}) {
    import_graph(false);
    writer().commit(WriteBatch().add_edge(3, 3).remove_vertex(0));
    const EdgeSet edges = edges_of(reopen(), Direction::kOut);
    flip_bit(file_of(partitions(damaged)[0].segment), 100);
    const Snapshot graph = reopen();
    EXPECT_EQ(graph.edge_count(), edges.size());
    EXPECT_TRUE(edges_of(graph, damaged == Direction::kOut ? Direction::kIn : Direction::kOut) ==
                edges);
    EXPECT_TRUE(
        fails(ErrorCode::kCorruption, {".seg"}, [&] { graph.neighbors(kVertices - 1, damaged); }));
    EXPECT_TRUE(fails(ErrorCode::kCorruption, {".seg"},
                      [&] { graph.pagerank({.device = DeviceKind::kCpu}); }));
    EXPECT_THAT(repair(store()).lost, IsEmpty());
    EXPECT_TRUE(edges_of(reopen(), damaged) == edges);
  }
}

TEST_F(RepairTest, CompactionDoesNotSealDamageThatCameAfterThePageWasChecked) {
  import_graph(false);
  add_column();
  const storage::records::Manifest manifest = state().catalog.manifest;
  Database open = writer();
  WriteBatch batch = WriteBatch().add_edge(0, 0);
  for (int vertex = 0; vertex < kVertices; ++vertex)
    batch.add_vertex(3 * vertex + 1).set_row("x", 3 * vertex, std::array{7});
  open.commit(batch);
  edges_of(open.snapshot(), Direction::kOut);
  open.snapshot().gather("x", open.snapshot().vertices());
  for (const auto& segment :
       {partitions(Direction::kOut)[0].segment, manifest.columns[0].segments[0],
        manifest.vertex_types[0].id_runs[0].segment}) {
    flip_bit(file_of(segment), 4096 + 7);
    EXPECT_TRUE(fails(ErrorCode::kCorruption, {segment.name}, [&] { open.compact(); }));
    flip_bit(file_of(segment), 4096 + 7);
  }
  EXPECT_GT(open.compact().edits, 0);
}

TEST_F(RepairTest, ADamagedPatchComesFromABackupOrItsRowsAreListed) {
  import_graph(false);
  add_column();
  Database(writer()).commit(WriteBatch().set_row("x", 30, std::array{-7}));
  writer().compact();
  Database::open(store()).backup(path("copy"));
  const auto rows = [&] {
    const Rows found = reopen().gather("x", std::vector<Index>{10, 11});
    return std::vector(found.values<std::int64_t>().begin(), found.values<std::int64_t>().end());
  };
  const auto damage = [&] {
    const storage::records::Patch patch = state().catalog.manifest.columns[0].patch;
    flip_bit(file_of(patch.segment), patch.values.offset);
    EXPECT_TRUE(fails(ErrorCode::kCorruption, {patch.segment.name}, rows));
  };
  damage();
  EXPECT_THAT(repair(store(), {.backup = path("copy")}).lost, IsEmpty());
  EXPECT_THAT(rows(), ElementsAre(-7, 12));
  damage();
  EXPECT_THAT(repair(store(), {.accept_loss = true}).lost, ElementsAre(HasSubstr("10 to 10")));
  EXPECT_THAT(rows(), ElementsAre(0, 12));
  EXPECT_THAT(verify(store()), IsEmpty());
}

TEST_F(RepairTest, TheCommandListsWhatIsMendedAndWhatIsLost) {
  if (!exists(Path(EDGELOAM_BINARY_DIR) / "bin/edgeloam"))
    GTEST_SKIP() << "this build has no command";
  import_graph(false);
  add_column();
  output("edgeloam backup store1 copy");
  remove(file_of(partitions(Direction::kIn)[0].segment));
  flip_bit(file_of(state().catalog.manifest.columns[0].segments[0]), 0);
  const Outcome first = shell("edgeloam repair store1");
  EXPECT_EQ(first.status, 4);
  EXPECT_THAT(first.out,
              testing::MatchesRegex("mended: .*other direction\nlost: the rows .* 0 to 511\n"));
  EXPECT_THAT(first.err, HasSubstr("--accept-loss"));
  EXPECT_THAT(output("edgeloam repair store1 --from copy"), HasSubstr("from the backup"));
  EXPECT_EQ(output("edgeloam repair store1; edgeloam verify store1"), "");
  EXPECT_THAT(
      output("echo -v 0 | edgeloam apply store1 - >&2; edgeloam restore store1 --from copy"),
      HasSubstr("commit 1, with 3000 vertices and 18000 edges"));
  expect_failure("edgeloam restore store1 copy", 2, "--from");
}

}  // namespace
}  // namespace edgeloam::test
