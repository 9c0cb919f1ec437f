#include "engine/service/client/replica_set.h"
#include "tests/support/service_test.h"

namespace edgeloam::test {
namespace {

class ServedReplicasTest : public ServiceTest {
 protected:
  ServedReplicasTest() { Database::open(store()).backup(path("copy")); }

  Database connect(const Server& first, const Server& second) {
    return Database::connect(first.address() + ", " + second.address(),
                             {.timeout_seconds = 2, .on_notice = notices_.handler()});
  }

  Lines notices_;
};

TEST_F(ServedReplicasTest, TheyShareTheBatchesOfAnyEpoch) {
  const Server first = serve(Database::open(store()));
  const Server second = serve(Database::open(path("copy")));
  const Snapshot graph = connect(first, second).snapshot();
  EXPECT_TRUE(epoch_of(graph) == epoch_of(reopen()));
  EXPECT_TRUE(eventually([&] {
    return requests_of(first, "next_batch") == 15 && requests_of(second, "next_batch") == 15;
  }));
  for (const BatchOptions& batching :
       {BatchOptions{.batch_size = 1000},
        BatchOptions{.batch_size = 7, .shuffle = true, .rank = 2, .ranks = 3, .skip = 4},
        BatchOptions{.batch_size = 11, .drop_last = true, .skip = 1, .step = 3},
        BatchOptions{.batch_size = 150, .skip = 2}})
    EXPECT_TRUE(epoch_of(graph, batching) == epoch_of(reopen(), batching));
  EXPECT_THAT(notices_.all(), testing::IsEmpty());
}

TEST_F(ServedReplicasTest, PassesSurviveTheLossOfEither) {
  for (const int lost : {0, 1}) {
    std::array servers{serve(Database::open(store())), serve(Database::open(path("copy")))};
    const Snapshot graph = connect(servers[0], servers[1]).snapshot();
    Epoch epoch = graph.sample_epoch(graph.vertices(), {.fanouts = {5, 5}, .columns = {"x"}},
                                     {.batch_size = 10});
    const RowLoaderOptions options{.columns = {"x"}, .batch_size = 10};
    std::array loaders{graph.load_rows(options), graph.load_rows(options)};
    RowLoader rows = reopen().load_rows(options);
    for (const Subgraph& expected : epoch_of(reopen())) {
      if (expected.batch == 3) servers.at(lost).stop();
      ASSERT_TRUE(*epoch.next() == expected);
      const RowBatch& expected_rows = *rows.next();
      for (RowLoader& loader : loaders) ASSERT_EQ(loader.next()->columns, expected_rows.columns);
    }
    ASSERT_THAT(notices_.all(), testing::SizeIs(lost + 1));
    EXPECT_THAT(notices_.all().back(),
                testing::HasSubstr("the replica " + servers.at(lost).address()));
  }
}

TEST(ReplicaSetTest, OnlyACallThatBeganAfterAFailureShowsThatItIsOver) {
  Lines notices;
  service::Endpoint never_dialed{};
  never_dialed.timeout = service::Seconds(3600);
  service::ReplicaSet replicas({never_dialed, never_dialed}, notices.handler());
  const auto lose_first = [&] {
    replicas.try_once(0, [](std::size_t /*replica*/) { throw service::Broken("gone"); });
  };
  replicas.attempt({}, [&](std::size_t /*replica*/) { lose_first(); });  // as by another thread
  replicas.attempt({}, [](std::size_t replica) { EXPECT_EQ(replica, 1); });
  lose_first();
  EXPECT_THAT(notices.all(), testing::SizeIs(1));

  replicas.attempt({.wants_latest = true}, [](std::size_t replica) { EXPECT_EQ(replica, 0); });
  replicas.attempt({}, [](std::size_t replica) { EXPECT_EQ(replica, 0); });
  lose_first();
  EXPECT_THAT(notices.all(), testing::SizeIs(2));
}

TEST_F(ServedReplicasTest, OneWithADamagedPageIsPassedOver) {
  for (const Path& file : files_under(path("copy") / "segments")) {
    const std::string bytes = read_file(file);
    std::filesystem::remove(file);  // it may be a link to the store's
    write(file, bytes);
    flip_bit(file, 0);
  }
  const Server first = serve(Database::open(path("copy")));
  const Server second = serve(Database::open(store()));
  EXPECT_TRUE(epoch_of(connect(first, second).snapshot()) == epoch_of(reopen()));
  EXPECT_THAT(notices_.all(), testing::ElementsAre(testing::HasSubstr("damaged")));
}

TEST_F(ServedReplicasTest, OneThatTookOtherWritesIsNeverAsked) {
  Database copy = Database::open(path("copy"), {.access = Access::kWrite});
  copy.commit(WriteBatch().add_edge(1, 2));
  Server first = serve(open_to_write());
  const Server second = serve(copy);
  Database client = connect(first, second);
  EXPECT_EQ(client.commit(WriteBatch().add_edge(1, 3)), 2);
  const Snapshot graph = client.snapshot();
  EXPECT_THAT(notices_.all(), testing::ElementsAre(testing::HasSubstr("lacks the snapshot")));
  epoch_of(graph);
  first.stop();
  EXPECT_TRUE(fails(ErrorCode::kUnreachable, {"cannot be reached", "lacks the snapshot"},
                    [&] { graph.neighbors(1); }));
  const auto commit = [&] { client.commit(WriteBatch().add_edge(1, 4)); };
  EXPECT_TRUE(fails(ErrorCode::kUnreachable, {"cannot be reached"}, commit));
  // It was never sent, so no doubt follows the cause.
  EXPECT_THAT(commit, testing::ThrowsMessage<Error>(testing::EndsWith("Connection refused")));
  client.snapshot();
  EXPECT_THAT(notices_.all().back(), testing::HasSubstr("commit 2 at " + second.address()));
  EXPECT_EQ(requests_of(second, "next_batch") + requests_of(second, "commit"), 0);
}

TEST_F(ServedReplicasTest, TheLatestSnapshotIsTheFirstOnesEvenAfterItFailed) {
  const Server first = serve(open_to_write());
  const Server second = serve(Database::open(path("copy")));
  Database client = connect(first, second);
  client.commit(WriteBatch().add_edge(1, 2));
  client.compact();
  const Snapshot old = client.snapshot(Database::open(path("copy")).snapshot().key());
  ASSERT_THAT(notices_.all(), testing::ElementsAre(testing::HasSubstr(first.address())));
  EXPECT_EQ(client.snapshot().edge_count(), old.edge_count() + 1);
}

TEST_F(ServedReplicasTest, AKeyFollowsTheContents) {
  const auto key_of = [&](std::string_view edges) { return import_text(edges).key(); };
  EXPECT_EQ(key_of("a b\nb c\n"), key_of("a,b\nb,c\n"));
  EXPECT_NE(key_of("a b\nb c\n"), key_of("a b\nb d\n"));
  EXPECT_NE(key_of("0 1\n1 2\n"), key_of("0 1\n2 1\n"));
  EXPECT_NE(key_of("0 1\n1 2\n"), key_of("1 2\n2 3\n"));
  Database writer = open_to_write();
  writer.commit(with_text_ids().add_edge("9", "new"));
  writer.publish();
  EXPECT_EQ(writer.snapshot().key(), reopen().key());
}

}  // namespace
}  // namespace edgeloam::test
