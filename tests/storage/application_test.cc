// What an application writes: values with their edges, upserts, removals, conditions and schemas.
#include <atomic>
#include <future>
#include <random>
#include <thread>

#include "tests/crash/unreliable_disks.h"
#include "tests/reference/edit_model.h"
#include "tests/reference/story.h"
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class ApplicationTest : public StoreTest {
 protected:
  Database open_writer() const {
    return Database::open(store(), {.access = Access::kWrite, .background_compaction = false});
  }

  Database create_bank() {
    return Database::create(
        next_store(),
        {.schema =
             {.edge_types = {{.has_times = true, .has_ids = true}},
              .columns = {{.name = "balance", .value_type = ValueType::kInt64},
                          {.name = "cents", .value_type = ValueType::kInt64, .of_edges = true}}}},
        {.max_pending_edits = 500});
  }

  static std::int64_t value_of(const Snapshot& graph, const std::string& column, Index row) {
    return graph.gather(column, std::array{row}).values<std::int64_t>()[0];
  }

  static bool holds_bytes(const Path& folder, std::string_view bytes) {
    return std::ranges::any_of(files_under(folder), [&](const Path& file) {
      return read_file(file).find(bytes) != std::string::npos;
    });
  }

  static std::string lists_of(const Snapshot& graph) {
    std::string text;
    for (const Index vertex : graph.vertices()) {
      for (const Neighbor& edge : graph.edges(vertex))
        text += to_string(graph.id_of(vertex)) + ">" + to_string(graph.id_of(edge.vertex)) + " ";
    }
    return text;
  }
};

TEST_F(ApplicationTest, StoriesAgreeWithTheModel) {
  const QuickDisk disk;
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    Story story(seed);
    Story::create(next_store());
    std::optional<Database> writer = open_writer();
    const Database reader = Database::open(store());
    std::mt19937 random(seed);
    std::vector<Snapshot> held;
    for (std::int64_t commit = 0; commit < 70;) {
      const std::int64_t next = story.number_after(commit);
      ASSERT_EQ(story.commit_after(commit, *writer), next);
      commit = next;
      const auto dice = random() % 12;
      if (dice < 2) writer->compact();
      if (dice == 2) writer.reset();
      if (dice == 2) writer = open_writer();
      if (dice == 3) held.push_back(reader.snapshot());
      if (dice % 3 != 0) continue;
      ASSERT_EQ(text_of((dice < 6 ? *writer : reader).snapshot()), story.at(commit).text())
          << commit;
    }
    for (const Snapshot& graph : held)
      EXPECT_EQ(text_of(graph), story.at(graph.commit_number()).text());
    EXPECT_THAT(verify(store()), IsEmpty());
  }
}

TEST_F(ApplicationTest, ConcurrentTransfersKeepTheirSumAndEachPaymentItsAmount) {
  constexpr int kAccounts = 6;
  constexpr int kThreads = 8;
  constexpr int kEach = 40;
  Database bank = create_bank();
  WriteBatch opening;
  for (int account = 0; account < kAccounts; ++account)
    opening.add_vertex(account, "", {{"balance", 1000}});
  bank.commit(opening);
  const Server server(bank, {.listen = "127.0.0.1:0"});
  std::atomic<int> conflicts = 0;
  const auto transfer = [&](Database database, int thread) {
    std::mt19937 random(thread);
    for (int done = 0; done < kEach;) {
      const Index from = random() % kAccounts;
      const Index to = (from + 1 + random() % (kAccounts - 1)) % kAccounts;
      const std::int64_t cents = 1000 * thread + done + 1;
      const Snapshot graph = database.snapshot();
      WriteBatch batch;
      batch.require_unchanged(graph, Read::kVertex, from)
          .require_unchanged(graph, Read::kVertex, to);
      batch.add_vertex(from, "", {{"balance", value_of(graph, "balance", from) - cents}});
      batch.add_vertex(to, "", {{"balance", value_of(graph, "balance", to) + cents}});
      batch.add_edge(from, to, {.time = cents, .rows = {{"cents", cents}}});
      try {
        std::vector<EdgeId> ids;
        database.commit(batch, {.edge_ids = &ids});
        EXPECT_EQ(value_of(database.snapshot(), "cents", ids.at(0)), cents);
        ++done;
      } catch (const Error& error) {
        ASSERT_EQ(error.code(), ErrorCode::kConflict) << error.what();
        ++conflicts;
      }
    }
  };
  {
    std::vector<std::future<void>> threads;
    for (int thread = 0; thread < kThreads; ++thread)
      threads.push_back(std::async(std::launch::async, transfer,
                                   thread % 2 == 0 ? bank : Database::connect(server.address()),
                                   thread));
  }
  const Snapshot graph = reopen();
  EXPECT_EQ(graph.edge_count(), kThreads * kEach);
  EXPECT_GT(conflicts, 0);
  for (Index account = 0; account < kAccounts; ++account) {
    std::int64_t balance = 1000;
    for (const Neighbor& edge : graph.edges(account, Direction::kOut)) balance -= edge.time;
    for (const Neighbor& edge : graph.edges(account, Direction::kIn))
      balance += value_of(graph, "cents", edge.id);
    EXPECT_EQ(value_of(graph, "balance", account), balance);
  }
}

TEST_F(ApplicationTest, AConditionFailsForJustTheCommitsThatChangeWhatItRead) {
  struct Reading {
    Read read;
    Id id;
  };
  const std::vector<Reading> readings{{Read::kVertex, "a"},   {Read::kVertex, "new"},
                                      {Read::kOutEdges, "a"}, {Read::kInEdges, "a"},
                                      {Read::kEdge, 0},       {Read::kEverything, {}}};
  // A letter for each reading: whether it conflicts.
  const std::vector<std::pair<WriteBatch, std::string>> cases{
      {WriteBatch(), "------"},
      {WriteBatch().add_edge("b", "c", {.time = 1}), "-----x"},
      {WriteBatch().set_row("balance", "a", std::array{1}), "x----x"},
      {WriteBatch().add_edge("new", "a", {.time = 1}), "-x-x-x"},
      {WriteBatch().set_row("cents", 0, std::array{1}), "----xx"},
      {WriteBatch().upsert_edge("a", "b", {.time = 9}), "--x-xx"},
      {WriteBatch().remove_edge("a", "b"), "--x-xx"},
      {WriteBatch().remove_vertex("a").add_vertex("a"), "xxxxxx"},
      {WriteBatch().alter({.name = "more"}), "xxxxxx"}};
  const QuickDisk disk;
  for (const auto& [between, expected] : cases) {
    for (const bool compacts : {false, true}) {
      Database bank = create_bank();
      bank.commit(WriteBatch().add_edge("a", "b", {.time = 1}));
      const Snapshot graph = bank.snapshot();
      bank.commit(between);
      if (compacts) bank.compact();
      std::string found;
      for (const Reading& one : readings) {
        const auto attempt = [&] {
          bank.commit(WriteBatch().require_unchanged(graph, one.read, one.id));
        };
        found += fails(ErrorCode::kConflict, {"commit 1", "retry"}, attempt) ? 'x' : '-';
      }
      EXPECT_EQ(found, expected) << &between - &cases[0].first;
    }
  }
}

TEST_F(ApplicationTest, ASnapshotOfAnotherHistoryConflicts) {
  const auto set_balance = [](int value) {
    return WriteBatch().add_vertex("a", "", {{"balance", value}});
  };
  const Snapshot dropped = [&] {
    Database bank = create_bank();
    bank.backup(path("copy"));
    bank.commit(set_balance(1000));
    return bank.snapshot();
  }();
  Database copy = Database::open(path("copy"), {.access = Access::kWrite});
  for (const WriteBatch& batch : {set_balance(0), WriteBatch().add_vertex("b")}) {
    copy.commit(batch);
    EXPECT_TRUE(fails(ErrorCode::kConflict, {"another store"}, [&] {
      copy.commit(set_balance(995).require_unchanged(dropped, Read::kVertex, "a"));
    }));
  }
}

TEST_F(ApplicationTest, ARemovedEdgeTakesNoRowThoughItsDirectionsSharedAnId) {
  Database bank = create_bank();
  bank.append_files({{write("both", "1 2 5\n2 3 5\n")}}, {.time_column = "3", .undirected = true});
  bank.commit(WriteBatch().remove_edge_by_id(0));
  EXPECT_TRUE(fails(ErrorCode::kNotFound, {"was removed"},
                    [&] { bank.commit(WriteBatch().set_row("cents", 0, std::array{42})); }));
}

TEST_F(ApplicationTest, AConversionRoundsNoWholeNumber) {
  Database bank = create_bank();
  const WriteBatch to_floats = WriteBatch().alter(
      {.action = SchemaAction::kConvert, .name = "balance", .value_type = ValueType::kFloat32});
  bank.commit(WriteBatch().add_vertex("a", "", {{"balance", 16'777'217}}));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"16777217"}, [&] { bank.commit(to_floats); }));
  bank.commit(WriteBatch().add_vertex("a", "", {{"balance", 16'777'216}}));
  bank.commit(to_floats);
  EXPECT_EQ(bank.snapshot().gather("balance", std::array<Index, 1>{0}).values<float>()[0], 1 << 24);
}

TEST_F(ApplicationTest, ThreadsThatShareASyncThatFailsLeaveNothingBehind) {
  // It outlives the writer, whose own threads use it too.
  FailingDisk disk(/*changes_before=*/INT_MAX, std::errc::io_error, /*lasting=*/false);
  Database bank = create_bank();
  bank.commit(WriteBatch().add_vertex("bank"));
  std::atomic<int> made = 0;
  std::atomic<int> failed = 0;
  const auto pay = [&](int thread) {
    for (int i = 0; i < 30; ++i) {
      const std::string id = std::to_string(thread) + "-" + std::to_string(i);
      try {
        bank.commit(WriteBatch().add_edge(id, "bank", {.time = i}));
        ++made;
      } catch (const Error& /*error*/) {
        EXPECT_EQ(bank.snapshot().find(id), std::nullopt);
        ++failed;
      }
    }
  };
  {
    disk.fail_after(20);
    std::vector<std::jthread> threads;
    for (int thread = 0; thread < 8; ++thread) threads.emplace_back(pay, thread);
  }
  for (const Snapshot& graph : {bank.snapshot(), reopen()}) {
    EXPECT_EQ(graph.edge_count(), made);
    EXPECT_EQ(graph.edge_id_count(), made);
    EXPECT_EQ(graph.index_count(), made + 1);
    for (const Index vertex : graph.vertices()) EXPECT_EQ(graph.find(graph.id_of(vertex)), vertex);
  }
  EXPECT_EQ(made + failed, 240);
}

TEST_F(ApplicationTest, RemovalErasesUnlessATagOrASnapshotHoldsIt) {
  const auto mark = [](const char* text) {
    return std::bit_cast<std::int64_t>(
        std::array{text[0], text[1], text[2], text[3], text[0], text[1], text[2], text[3]});
  };
  const auto left_in = [](const Path& folder) {
    std::string left;
    for (const char* bytes : {"ann@mail", "OLD!OLD!", "CARDCARD", "CENTCENT"})
      left += holds_bytes(folder, bytes) ? 'x' : '-';
    return left;
  };
  Database bank = create_bank();
  WriteBatch all;
  for (int i = 0; i < 3000; ++i) all.add_vertex("user" + std::to_string(i), "", {{"balance", i}});
  bank.commit(all.add_vertex("ann@mail", "", {{"balance", mark("OLD!")}}));
  bank.compact();
  bank.commit(WriteBatch()
                  .add_vertex("ann@mail", "", {{"balance", mark("CARD")}})
                  .add_edge("user1", "ann@mail", {.time = 1, .rows = {{"cents", mark("CENT")}}}));
  bank.compact();
  std::optional<Snapshot> held = bank.snapshot();
  bank.tag("audit", *held);
  bank.commit(WriteBatch().remove_vertex("ann@mail"));
  EXPECT_EQ(value_of(bank.snapshot(), "balance", 3000) | value_of(bank.snapshot(), "cents", 0), 0);
  EXPECT_TRUE(fails(ErrorCode::kNotFound, {"id 0 was removed"},
                    [&] { bank.commit(WriteBatch().set_row("cents", 0, std::array{5})); }));
  bank.compact();
  bank.backup(path("copy"));
  EXPECT_EQ(left_in(path("copy")), "----");
  EXPECT_EQ(left_in(store()), "xxxx");
  EXPECT_THAT(bank.info().holds, ElementsAre(testing::Field(&Hold::name, "audit"),
                                             testing::Field(&Hold::kind, HoldKind::kSnapshot)));

  bank.drop_tag("audit");
  EXPECT_EQ(value_of(*held, "balance", 3000), mark("CARD"));
  held.reset();
  bank.compact();
  EXPECT_THAT(bank.info().holds, IsEmpty());
  EXPECT_EQ(left_in(store()), "----");
  bank.commit(WriteBatch().add_vertex("ann@mail"));
  EXPECT_EQ(bank.snapshot().find("ann@mail"), 3001);
  EXPECT_EQ(value_of(bank.snapshot(), "balance", 3001), 0);
  EXPECT_EQ(value_of(bank.snapshot(), "balance", bank.snapshot().index_of("user2999")), 2999);
}

TEST_F(ApplicationTest, AnImportedColumnKeepsNoRowOfWhatWasRemoved) {
  import_text("5 7\n7 9\n", {.edge_ids = true});
  Database writer = open_writer();
  writer.commit(WriteBatch().remove_vertex(5));
  writer.import_column("x", write("x", "1\n2\n3\n"));
  bool has_removed = false;
  writer.import_column("y", write("y", "4\n5\n"),
                       {.of_edges = true, .on_progress = [&](const Progress& /*now*/) {
                          if (!std::exchange(has_removed, true))
                            writer.commit(WriteBatch().remove_edge(7, 9));
                        }});
  EXPECT_EQ(column_text(reopen(), "x"), "int64|-1|2|3");
  EXPECT_EQ(column_text(reopen(), "y"), "int64|-1|-1");
}

TEST_F(ApplicationTest, ScatteredRowsGoIntoAPatchUntilTheirPieceIsWorthRewriting) {
  constexpr Index kRows = 4000;
  std::vector<std::int64_t> rows(kRows * 8, 1);
  import_arrays(next_store(),
                {.edges = {{}},
                 .vertices = {{.count = kRows,
                               .columns = {{.name = "x",
                                            .value_type = ValueType::kInt64,
                                            .bytes = std::as_bytes(std::span(rows)),
                                            .shape = {8}}}}}},
                {.partition_bytes = 32 << 10});
  const std::vector<Path> pieces = files_under(store() / "segments");
  Database writer = open_writer();
  std::mt19937 random(1);
  for (int round = 0; round < 25; ++round) {
    WriteBatch batch;
    for (int i = 0; i < 20; ++i) {
      const auto row = static_cast<Index>(i == 0 ? rows.size() / 8 : random() % (rows.size() / 8));
      rows.resize(std::max<std::size_t>(rows.size(), 8 * row + 8));
      std::fill_n(&rows[8 * row], 8, 100 * round + i);
      batch.add_vertex(row, "", {{"x", std::span(rows).subspan(8 * row, 8)}});
    }
    writer.commit(batch);
    writer.compact();
    if (round == 4 || round == 24) {
      EXPECT_EQ(std::ranges::includes(files_under(store() / "segments"), pieces), round == 4);
    }
    for (const std::uint64_t memory : {0, 200 << 10}) {
      const Snapshot graph = reopen({.resources = {.memory_bytes = memory}});
      std::vector<std::int64_t> found(rows.size());
      graph.gather("x", graph.vertices(), std::as_writable_bytes(std::span(found)));
      ASSERT_EQ(found, rows);
    }
  }
}

TEST_F(ApplicationTest, AnUndirectedStoreStaysSo) {
  EXPECT_TRUE(import_text("1 2\n2 3\n", {.edge_ids = true, .undirected = true})
                  .schema()
                  .edge_types[0]
                  .undirected);
  Database writer = open_writer();
  writer.commit(WriteBatch().add_edge(3, 4).remove_edge(2, 1).add_edge(1, 1));
  EXPECT_EQ(writer.append_files({write("more", "4 5\n3 2\n5 4\n")}, {.dedup = true}).edges, 2);
  EXPECT_EQ(writer.append_files({write("both", "5 6\n")}, {.undirected = true}).edges, 2);
  writer.commit(WriteBatch().remove_edge_by_id(1));
  EXPECT_EQ(lists_of(writer.snapshot()), "1>1 3>4 4>3 4>5 5>4 5>6 6>5 ");
}

TEST_F(ApplicationTest, AStoreIsDeclaredUndirectedOnlyIfItIs) {
  import_text("a b\nb a\nb c\n");
  Database writer = open_writer();
  const WriteBatch declare = WriteBatch().alter(
      {.action = SchemaAction::kConvert, .part = SchemaPart::kEdgeType, .undirected = true});
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {R"(from "b" to "c" has no reverse)"},
                    [&] { writer.commit(declare); }));
  writer.commit(WriteBatch().add_edge("c", "b"));
  EXPECT_EQ(writer.commit(declare), 2);
  writer.commit(WriteBatch().remove_edge("a", "b"));
  EXPECT_EQ(lists_of(reopen()), "b>c c>b ");
}

TEST_F(ApplicationTest, EdgesThatGainIdsHaveTheSameInBothDirections) {
  for (const bool undirected : {false, true}) {
    std::string text;
    std::mt19937 random(1);
    for (int edge = 0; edge < 3000; ++edge)
      text += std::to_string(random() % 30) + " " + std::to_string(random() % 30) + " " +
              std::to_string(edge + 1) + " " + std::to_string(random() % 3) + "\n";
    import_text(text, {.weight_column = "3",
                       .time_column = "4",
                       .undirected = undirected,
                       .chunk_bytes = 4096,
                       .partition_bytes = 4096});
    open_writer().commit(WriteBatch().alter(
        {.action = SchemaAction::kConvert, .part = SchemaPart::kEdgeType, .has_ids = true}));
    const Snapshot graph = reopen();
    std::map<EdgeId, float> weights;  // each edge has its own
    for (const Index vertex : graph.vertices()) {
      for (const Direction direction : {Direction::kOut, Direction::kIn}) {
        for (const Neighbor& edge : graph.edges(vertex, direction))
          ASSERT_EQ(weights.emplace(edge.id, edge.weight).first->second, edge.weight);
      }
    }
    EXPECT_EQ(weights.size(), 3000);
    EXPECT_LT(weights.rbegin()->first, graph.edge_id_count());
  }
}

TEST_F(ApplicationTest, ATextIdIsRefusedUntilItsTypeIsConverted) {
  import_text("1 2\n");
  Database writer = open_writer();
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"N/A", "are integers"},
                    [&] { writer.commit(WriteBatch().add_edge("N/A", 1)); }));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"Total"},
                    [&] { writer.append_files({write("more", "1 2\n2 Total\n")}); }));
  EXPECT_EQ(writer.snapshot().id_of(0), Id(1));
  EXPECT_EQ(
      writer.commit(WriteBatch().add_edge("x", 1).alter(
          {.action = SchemaAction::kConvert, .part = SchemaPart::kVertexType, .text_ids = true})),
      2);
  writer.compact();
  EXPECT_THAT(reopen().ids_of(std::array<Index, 2>{0, 2}), ElementsAre(Id("1"), Id("x")));
}

TEST_F(ApplicationTest, AVertexWithNoTimeIsInNoTemporalSample) {
  import_text("1 0\n2 0\n");
  Database writer = open_writer();
  writer.import_column("at", write("at", "5\n0\n9\n"));
  writer.commit(
      WriteBatch().add_edge(3, 0).add_edge(4, 0).add_vertex(4, "", {{"at", 0}}).add_edge(5, 0));
  for (int round = 0; round < 2; ++round, writer.compact()) {
    EXPECT_THAT(reopen().sample({0}, {.fanouts = {-1}, .before = 5, .vertex_times = "at"}).vertices,
                ElementsAre(0, 1, 4));
  }
  const Snapshot joined = import_text(
      "1 0\n2 0\n3 0\n", {.vertex_files = {{write("times", "id,at\n0,1\n1,0\n3,2\n")}}});
  EXPECT_THAT(joined.sample({0}, {.fanouts = {-1}, .before = 5, .vertex_times = "at"}).vertices,
              ElementsAre(0, 1, 3));
}

TEST_F(ApplicationTest, BadChangesAreRefusedByNameAndChangeNothing) {
  using enum SchemaAction;
  Database bank = create_bank();
  bank.commit(WriteBatch()
                  .add_edge("a", "b", {.time = 1, .rows = {{"cents", 300}}})
                  .add_edge("a", "b", {.time = 2}));
  const std::vector<std::pair<WriteBatch, std::string_view>> cases{
      {WriteBatch().upsert_edge("a", "b"), "has 2 edges"},
      {WriteBatch().add_vertex("a", "", {{"cents", 1}}), "the vertices have no column"},
      {WriteBatch().add_vertex("a", "", {{"balance", 0.5}}), R"(the column "balance": 0.5)"},
      {WriteBatch().remove_edge_by_id(2), "no edge id"},
      {WriteBatch().alter({.name = "cents", .of_edges = true}), "already a column"},
      {WriteBatch().alter({.name = "x", .shape = {0}}), "from one value"},
      {WriteBatch().alter({.part = SchemaPart::kVertexType, .name = "shop"}), "first rename"},
      {WriteBatch().alter({.action = kDrop, .part = SchemaPart::kVertexType}), "drop it first"},
      {WriteBatch().alter({.action = kDrop, .name = "cents", .new_name = "x"}),
       "takes no new_name"},
      {WriteBatch().alter({.action = kConvert, .name = "cents"}), "converted to"},
      {WriteBatch().alter({.action = kConvert, .name = "cents", .value_type = ValueType::kInt8}),
       "row 0 of"},
      {WriteBatch().alter({.name = "x"}).add_edge("a", "c"), "needs one"}};
  const Snapshot before = bank.snapshot();
  for (const auto& [batch, cause] : cases) {
    const auto commit = [&, &edits = batch] { bank.commit(edits); };
    EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {cause}, commit) ||
                fails(ErrorCode::kNotFound, {cause}, commit))
        << cause;
    EXPECT_EQ(reopen().key(), before.key());
  }
}

TEST_F(ApplicationTest, AnEditFileHasEveryKindOfWrite) {
  Database bank = create_bank();
  const auto apply = [&](std::string_view text) {
    return bank.commit(WriteBatch::from_file(write("edits", text)));
  };
  EXPECT_EQ(
      apply("alter add column \"my x\" dtype=int8 shape=2\n+v a balance=5 \"my x=1,2\"\n+ a "
            "b time=1 cents=7\n"
            "+ a b time=4\n+ b a time=6\n+= b a cents=9\n+ a c time=8\n-e 1\n-older-than 2\n"),
      2);
  EXPECT_EQ(lists_of(bank.snapshot()), "a>c b>a ");
  EXPECT_EQ(column_text(bank.snapshot(), "cents"), "int64|0|0|9|0");
  EXPECT_EQ(column_text(bank.snapshot(), "my x"), "int8|1 2|0 0|0 0");
  EXPECT_EQ(apply("require 2\nrequire 2 vertex a\n= balance a 6\n"), 3);
  EXPECT_TRUE(fails(ErrorCode::kConflict, {R"(the vertex "a")"},
                    [&] { apply("require 2 vertex a\n+v d\n"); }));
  for (const auto& [line, cause] : {std::pair("alter add column y dtyp=int8", "is none of"),
                                    {"alter drop column z", "no column"},
                                    {"+v a balance=x", "not a number"},
                                    {"-e 0 cents=1", "only +"},
                                    {"require 2 vertex", "expected require"}})
    EXPECT_TRUE(fails(ErrorCode::kBadInput, {"line 2", cause}, [&, text = line] {
      apply(std::string("+v e\n") + text);
    })) << line;
}

TEST_F(ApplicationTest, ARequestThatIsSentAgainGetsItsEdgeIdsAndAnAppendAppliesOnce) {
  std::optional<Database> bank = create_bank();
  bank->commit(WriteBatch().add_edge("a", "b", {.time = 1}));
  const WriteBatch batch = WriteBatch()
                               .add_edge("a", "c", {.time = 1})
                               .upsert_edge("a", "b", {.time = 2})
                               .add_edge("a", "d", {.time = 1});
  for (int round = 0; round < 3; ++round) {
    std::vector<EdgeId> ids;
    EXPECT_EQ(bank->commit(batch, {.request_id = "once", .edge_ids = &ids}), 2);
    EXPECT_THAT(ids, ElementsAre(1, 0, 2));
    EXPECT_EQ(
        bank->append_files({write("day", "x y 5\n")}, {.time_column = "3", .dedup = true}, "monday")
            .edges,
        round == 0 ? 1 : 0);
    if (round == 1) bank->compact();
    bank.reset();
    bank = open_writer();
  }
  EXPECT_EQ(bank->snapshot().commit_number(), 3);
  EXPECT_TRUE(fails(ErrorCode::kAlreadyExists, {"monday"}, [&] {
    bank->append_files({write("day", "x y 6\n")}, {.time_column = "3", .dedup = true}, "monday");
  }));
}

TEST_F(ApplicationTest, ALongEpochMergesThePendingEditsAndAnswersAsOnceTheyAreCompacted) {
  constexpr int kVertices = 2000;
  import_text(edge_list_text(random_edges(1, kVertices, 20 * kVertices)));
  Database writer = open_writer();
  writer.commit(to_batch(random_edits(1, 1, kVertices))
                    .add_edge(kVertices + 5, 7)
                    .add_edge(7, kVertices + 6));
  for (int number = 2; number < 20; ++number)
    writer.commit(to_batch(random_edits(1, number, kVertices)));
  const Snapshot pending = writer.snapshot();
  writer.compact();
  const auto epoch_of = [&](const Snapshot& graph, int fanout) {
    std::vector<Subgraph> batches;
    for (Subgraph& batch : graph.sample_epoch(pending.vertices(),
                                              {.fanouts = {fanout, 3}, .device = DeviceKind::kCpu},
                                              {.batch_size = 16}))
      batches.push_back(std::move(batch));
    return batches;
  };
  for (const int fanout : {5, 100, -1})
    EXPECT_TRUE(epoch_of(pending, fanout) == epoch_of(writer.snapshot(), fanout)) << fanout;
}

TEST_F(ApplicationTest, AHubWithManyPendingEdgesAnswersAsOnceItIsCompacted) {
  import_text("1 0 2 0\n2 0 2 0\n", {.weight_column = "3", .time_column = "4", .edge_ids = true});
  Database writer = open_writer();
  std::mt19937 random(1);
  std::vector<Snapshot> held;
  for (Time round = 1, time = 0; round < 24; ++round) {
    WriteBatch batch;
    for (int i = 0; i < (round == 1 ? 5000 : 200); ++i)
      batch.add_edge(
          static_cast<Index>(random() % 900), 0,
          {.weight = round == 15 ? 70 : 1 + random() % 3, .time = round == 9 ? 7 : ++time});
    if (round % 7 == 0) batch.remove_edge_by_id(round == 7 ? 1 : round);
    writer.commit(batch);
    held.push_back(writer.snapshot());
  }
  const QuickDisk disk;
  for (const Snapshot& graph : held) {
    const Path copy = path("copy" + std::to_string(graph.commit_number()));
    writer.backup(copy, {}, {.as_of = {.commit = graph.commit_number()}});
    Database::open(copy, {.access = Access::kWrite}).compact();
    const Snapshot sealed = Database::open(copy).snapshot();
    ASSERT_EQ(graph.edges(0, Direction::kIn), sealed.edges(0, Direction::kIn));
    for (const bool weighted : {false, true}) {
      const SampleOptions options{
          .fanouts = {400}, .replace = true, .weighted = weighted, .edge_ids = true};
      ASSERT_TRUE(graph.sample({0}, options) == sealed.sample({0}, options));
    }
  }
}

}  // namespace
}  // namespace edgeloam::test
