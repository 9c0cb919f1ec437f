// A server's store behaves as one that is open here.
#include "tests/support/service_test.h"

namespace edgeloam::test {
namespace {

using ServedCallsTest = ServiceTest;
using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(ServedCallsTest, EachQueryGivesWhatItDoesHere) {
  Database writer = open_to_write();
  writer.commit(with_text_ids().add_edge(5, "zoë").remove_vertex(7));
  const Server server = serve(writer);
  const Database client = Database::connect(server.address());
  const Snapshot here = writer.snapshot();
  const Snapshot there = client.snapshot();
  const std::vector<Index> some{5, 0, kVertices, 5};

  EXPECT_EQ(client.access(), Access::kWrite);
  EXPECT_EQ(client.info().edges, here.edge_count());
  EXPECT_EQ(client.info().pending_edits, 2);
  EXPECT_EQ(there.key(), here.key());
  EXPECT_EQ(there.commit_number(), 3);
  EXPECT_EQ(there.schema(), here.schema());
  EXPECT_EQ(there.vertices(), here.vertices());
  EXPECT_FALSE(there.has_index(7));
  EXPECT_EQ(there.find(7), std::nullopt);
  EXPECT_EQ(there.find(""), std::nullopt);
  EXPECT_THAT(there.indices_of(std::vector<Id>{"zoë", 3, "4"}), ElementsAre(kVertices, 3, 4));
  EXPECT_THAT(there.ids_of(some), ElementsAre(Id("5"), Id("0"), Id("zoë"), Id("5")));
  EXPECT_EQ(there.degrees(some, Direction::kIn), here.degrees(some, Direction::kIn));
  EXPECT_EQ(there.neighbors(5), here.neighbors(5));
  EXPECT_EQ(there.gather("x", some), here.gather("x", some));
  EXPECT_EQ(there.walk(some, {.q = 2, .random_seed = UINT64_MAX}),
            here.walk(some, {.q = 2, .random_seed = UINT64_MAX}));
  EXPECT_EQ(read_vertices(there, write("seeds", "zoë\n5\n")), (std::vector<Index>{kVertices, 5}));

  const SampleOptions options{.fanouts = {3}, .random_seed = 9, .epoch = UINT32_MAX};
  EXPECT_TRUE(there.sample_hop(some, options, {}, 4) == here.sample_hop(some, options, {}, 4));
  const SampleOptions attached{.fanouts = {3, 2}, .vertex_ids = true, .seed_columns = {"x"}};
  EXPECT_TRUE(there.sample(some, attached, 2) == here.sample(some, attached, 2));
  EXPECT_TRUE(epoch_of(there) == epoch_of(here));
  EXPECT_THAT(all_batches(there.sample_epoch({}, options)), testing::IsEmpty());

  EXPECT_EQ(there.pagerank().scores, here.pagerank().scores);
  const PageRankOptions ranking{
      .iterations = 3, .personalize = {{.vertex = 4, .weight = 2}, {.vertex = 9}}, .top = 5};
  EXPECT_EQ(there.pagerank(ranking).top, here.pagerank(ranking).top);

  const RowLoaderOptions rows{.columns = {"x"}, .batch_size = 70, .run_rows = 8, .buffer_rows = 64};
  RowLoader expected = here.load_rows(rows);
  for (const RowBatch& batch : there.load_rows(rows)) {
    const RowBatch* same = expected.next();
    ASSERT_NE(same, nullptr);
    EXPECT_EQ(batch.indices, same->indices);
    EXPECT_EQ(batch.columns, same->columns);
  }
  EXPECT_EQ(expected.next(), nullptr);
  EXPECT_THAT(log_.all(), testing::IsEmpty());
}

TEST_F(ServedCallsTest, AFailureHasItsCodeAndOneLineInTheLog) {
  const Server server = serve(Database::open(store()));
  Database client = Database::connect(server.address());
  const Snapshot graph = client.snapshot();
  EXPECT_TRUE(fails(ErrorCode::kNotFound, {"index 300"}, [&] { graph.neighbors(kVertices); }));
  EXPECT_TRUE(fails(ErrorCode::kNotFound, {"\"y\""},
                    [&] { graph.sample_epoch({1}, {.fanouts = {1}, .columns = {"y"}}); }));
  EXPECT_TRUE(fails(ErrorCode::kPermissionDenied, {"server is read-only"},
                    [&] { client.commit(WriteBatch().add_edge(1, 2)); }));
  EXPECT_THAT(log_.all(), ElementsAre(HasSubstr("neighbors: index 300"), HasSubstr("begin_epoch: "),
                                      HasSubstr("commit: ")));

  EXPECT_TRUE(
      fails(ErrorCode::kNotFound, {"index -1"}, [&] { graph.sample({-1}, {.fanouts = {1}}); }));
  EXPECT_TRUE(fails(ErrorCode::kNotFound, {"lacks the snapshot"}, [&] { client.snapshot("0-0"); }));
  EXPECT_TRUE(fails(ErrorCode::kUnsupported, {"appending files"},
                    [&] { client.append_files({path("edges")}); }));
  EXPECT_TRUE(fails(ErrorCode::kUnsupported, {"GPU"},
                    [&] { graph.sample_epoch({1}, {.fanouts = {1}}).next_on_gpu(); }));
  EXPECT_EQ(graph.degree(0), 20);

  ASSERT_TRUE(eventually([&] { return requests_of(server, "degrees") == 1; }));
  const ServerStats stats = client.server_stats();
  const CallStats failed = *std::ranges::find(stats.calls, "neighbors", &CallStats::name);
  EXPECT_EQ(std::pair(failed.requests, failed.failures),
            std::pair(std::uint64_t{1}, std::uint64_t{1}));
  EXPECT_GT(failed.median_seconds, 0);
  EXPECT_EQ(failed.p99_seconds, failed.max_seconds);
  const Snapshot again = client.snapshot();
  EXPECT_EQ(std::pair(client.cache_stats()[0].name, client.cache_stats()[0].hits),
            std::pair(std::string("snapshots"), std::uint64_t{1}));
}

TEST_F(ServedCallsTest, ACommitIsAtomicAndNamesTheLineOfAFault) {
  const Server server = serve(open_to_write());
  Database client = Database::connect(server.address());
  const WriteBatch faulty = WriteBatch::from_file(write("edits", "+ 1 -1\n\n= x 1 2.5\n"));
  EXPECT_TRUE(
      fails(ErrorCode::kBadInput, {"edits, line 3", "64 values"}, [&] { client.commit(faulty); }));
  EXPECT_EQ(client.snapshot().find(-1), std::nullopt);

  EXPECT_EQ(client.commit(WriteBatch().add_edge(1, -1).set_row("x", -1, std::vector<int>(64, 3))),
            2);
  EXPECT_EQ(client.compact().edits, 2);
  const Snapshot graph = client.snapshot();
  EXPECT_THAT(graph.gather("x", std::array{graph.index_of(-1)}).values<float>(), testing::Each(3));
}

TEST_F(ServedCallsTest, ALeaseKeepsItsSnapshotThroughCompactionAndIsThenFreed) {
  Database writer = open_to_write();
  const Server server = serve(writer, {.idle_timeout_seconds = 1});
  const std::vector<Subgraph> expected = epoch_of(writer.snapshot());
  Database client = Database::connect(server.address());
  {
    const Snapshot pinned = client.snapshot();
    Epoch paused = pinned.sample_epoch(pinned.vertices(), {.fanouts = {5, 5}, .columns = {"x"}},
                                       {.batch_size = 10});
    client.commit(WriteBatch().remove_vertex(0));
    client.compact();
    // That is twice the lease's term, and the epoch's connection is closed by then.
    ASSERT_TRUE(eventually([&] { return requests_of(server, "renew") > 8; }));
    EXPECT_GT(writer.info().reclaimable_bytes, 0);
    EXPECT_TRUE(all_batches(std::move(paused)) == expected);
    EXPECT_EQ(requests_of(server, "begin_epoch"), 2);
  }
  EXPECT_TRUE(eventually([&] {
    writer.publish();
    return writer.info().reclaimable_bytes == 0;
  }));
  EXPECT_EQ(requests_of(server, "pin"), 1);
}

TEST_F(ServedCallsTest, ASnapshotOutlastsARestartOfItsServer) {
  Server server = serve(open_to_write());
  const std::string address = server.address();
  Database client = Database::connect(address);
  client.commit(WriteBatch().add_edge(1, 2));
  const Snapshot graph = client.snapshot();
  const std::vector<Subgraph> expected = epoch_of(graph);
  server.stop();
  server = serve(Database::open(store()), {.listen = address});
  EXPECT_TRUE(epoch_of(graph) == expected);
}

TEST_F(ServedCallsTest, StoppingAnswersTheRequestInFlight) {
  const Database database = Database::open(store());
  Server server = serve(database);
  const Snapshot graph = Database::connect(server.address(), {.timeout_seconds = 0.5}).snapshot();
  const PageRankOptions slow{.iterations = 20'000};
  PageRankOptions watched = slow;
  std::jthread stopper;
  watched.on_progress = [&](const Progress& /*progress*/) {  // first called once it has been sent
    if (!stopper.joinable()) stopper = std::jthread([&] { server.stop(); });
  };
  const PageRankResult result = graph.pagerank(watched);
  ASSERT_TRUE(stopper.joinable());
  stopper.join();
  EXPECT_EQ(result.iterations, slow.iterations);
  EXPECT_TRUE(fails(ErrorCode::kUnreachable, {server.address()}, [&] { graph.degree(0); }));
}

TEST_F(ServedCallsTest, ACancelledCallStopsOnTheServer) {
  const Server server = serve(Database::open(store()));
  const Snapshot graph = Database::connect(server.address()).snapshot();
  const auto cancel = [](const Progress& /*progress*/) { throw std::domain_error("enough"); };
  EXPECT_THROW(graph.pagerank({.iterations = INT32_MAX, .on_progress = cancel}), std::domain_error);
  ASSERT_TRUE(eventually([&] { return !log_.all().empty(); }));
  EXPECT_THAT(log_.all(), ElementsAre(HasSubstr("its call was cancelled")));
  EXPECT_EQ(graph.degree(0), 20);
}

TEST_F(ServedCallsTest, ThreadsShareOneClient) {
  const Server server = serve(open_to_write());
  Database client = Database::connect(server.address());
  const Snapshot graph = client.snapshot();
  const std::vector<Subgraph> expected = epoch_of(graph);
  {
    std::vector<std::jthread> threads;
    for (int number = 0; number < 8; ++number) {
      threads.emplace_back([&, number] {
        client.commit(WriteBatch().add_edge(number, -1));
        graph.sample_epoch(graph.vertices(), {.fanouts = {5}}, {.batch_size = 1})
            .next();  // dropped half-way
        EXPECT_TRUE(epoch_of(graph) == expected);
      });
    }
  }
  EXPECT_EQ(client.snapshot().degree(kVertices, Direction::kIn), 8);
}

}  // namespace
}  // namespace edgeloam::test
