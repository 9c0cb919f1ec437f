// Limits, tokens and TLS, and clients that misbehave beside one that does not.
#include <arpa/inet.h>
#include <thrift/transport/TBufferTransports.h>

#include <random>

#include "engine/backend/store_backend.h"
#include "engine/service/wire/channel.h"
#include "engine/service/wire/codec.h"
#include "engine/service/wire/edits.h"
#include "engine/service/wire/failure.h"
#include "tests/support/service_test.h"

namespace edgeloam::test {
namespace {

namespace wire = service::wire;
using testing::HasSubstr;

std::string frame_header(std::size_t length) {
  const std::uint32_t word = htonl(static_cast<std::uint32_t>(length));
  return {reinterpret_cast<const char*>(&word), sizeof word};
}

std::string message_of(const std::string& call, const service::Record& request) {
  const auto buffer = std::make_shared<apache::thrift::transport::TMemoryBuffer>();
  apache::thrift::protocol::TBinaryProtocol protocol(buffer);
  protocol.writeMessageBegin(call, service::MessageType::T_CALL, 0);
  protocol.writeFieldBegin("request", apache::thrift::protocol::T_STRUCT, 1);
  request.write(&protocol);
  protocol.writeFieldStop();
  return buffer->getBufferAsString();
}

// Sends any bytes to the test's own server.
class RawClient {
 public:
  explicit RawClient(const Server& server)
      : channel_(
            service::Socket::connect(service::Resolved(service::Address::parse(server.address())),
                                     service::Seconds(60), {})) {}

  RawClient& send(std::string_view bytes) {
    channel_.socket().write_all(std::as_bytes(std::span(bytes)));
    return *this;
  }
  RawClient& send_frame(const std::string& bytes) {
    return send(frame_header(bytes.size()) + bytes);
  }

  // What the server said against it, or empty for a result.
  std::string objection(service::Record* result = nullptr) {
    const auto header = channel_.read_header(service::kLargestFrameBytes);
    if (!header) return "closed";
    if (header->type == service::MessageType::T_EXCEPTION) return channel_.read_refusal().what();
    service::FailureRecord failure;
    channel_.read_body({result, &failure});
    return failure.message;
  }

  std::int64_t pin() {
    wire::PinnedSnapshot pinned;
    EXPECT_EQ(send_frame(message_of("pin", wire::PinRequest())).objection(&pinned), "");
    return pinned.lease;
  }

 private:
  service::Channel channel_;
};

class ServedGuardsTest : public ServiceTest {
 protected:
  // A certificate for one name, which is its own authority.
  ServerOptions with_tls(const std::string& name, const std::string& host = "IP:127.0.0.1") const {
    const ServerOptions options{.tls_cert = path(name + ".pem"),
                                .tls_key = path(name + ".key"),
                                .token_file = write_token_,
                                .read_token_file = read_token_};
    const std::string command = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=" + name +
                                " -addext subjectAltName=" + host + " -out '" +
                                options.tls_cert.string() + "' -keyout '" +
                                options.tls_key.string() + "' 2>/dev/null";
    // NOLINTNEXTLINE(concurrency-mt-unsafe, bugprone-command-processor)
    EXPECT_EQ(std::system(command.c_str()), 0);
    return options;
  }

  Path write_token_ = write("write.token", "a-token-that-may-write\n");
  Path read_token_ = write("read.token", "a-token-that-may-only-read\n");
};

TEST_F(ServedGuardsTest, GarbledAndOversizedFramesHarmNoOtherClient) {
  const Server server = serve(Database::open(store()), {.max_request_bytes = 64 << 10});
  const Snapshot graph = Database::connect(server.address()).snapshot();
  const std::string info = message_of("info", wire::Nothing());
  const std::vector<std::pair<std::string, std::string>> cases{
      {frame_header(1 << 30), "a frame of 1 GiB is past the limit of 64 KiB"},
      {info, "use Thrift's framed transport"},
      {frame_header(12) + "not a message", "no message in Thrift's binary protocol"},
      {frame_header(0), "longer than its frame"},
      {frame_header(info.size() - 1) + info, "longer than its frame"},
      {frame_header(info.size() + 1) + info + "x", "shorter than its frame"}};
  for (const auto& [bytes, cause] : cases) {
    RawClient client(server);
    EXPECT_THAT(client.send(bytes).objection(), HasSubstr(cause));
    EXPECT_EQ(client.objection(), "closed");
    EXPECT_THAT(log_.all().back(), HasSubstr(cause));
    EXPECT_TRUE(epoch_of(graph) == epoch_of(reopen()));
  }
  EXPECT_EQ(log_.all().size(), cases.size());
  RawClient client(server);
  EXPECT_THAT(client.send_frame(message_of("open\nfile", wire::Nothing())).objection(),
              HasSubstr("has no call"));
  EXPECT_EQ(client.send_frame(info).objection(), "");
}

TEST_F(ServedGuardsTest, EveryMutationOfARequestIsAnswered) {
  const Server server = serve(open_to_write(), {.max_result_bytes = 1 << 20});
  const Snapshot graph = Database::connect(server.address()).snapshot();
  const std::vector<Subgraph> expected = epoch_of(graph);
  auto client = std::make_unique<RawClient>(server);
  wire::EpochRequest epoch;
  wire::SampleRequest sample;
  wire::WalkRequest walk;
  wire::RowsRequest rows;
  wire::GatherRequest gather;
  wire::FindRequest find;
  epoch.lease = sample.lease = walk.lease = rows.lease = gather.lease = find.lease = client->pin();
  service::to_wire(
      SampleOptions{
          .fanouts = {2, 2}, .excluded_edges = {{.source = 1, .target = 2}}, .columns = {"x"}},
      sample.options);
  service::to_wire(Seeds{1, 2}, sample.seeds);
  epoch.options = sample.options;
  epoch.__set_links(service::to_wire<wire::Links>(Links{.sources = {1}, .targets = {2}}));
  walk.starts = gather.indices = sample.seeds.vertices;
  rows.columns = {gather.column = "x"};
  service::pack_ids(std::vector<Id>{1, "two"}, find.ids);
  wire::CommitRequest commit;
  WriteBatch batch;
  batch.add_edge(1, "a").remove_vertex("a").set_row("x", 1, std::vector<std::uint8_t>(64));
  commit.edits = service::packed_edits(detail::EditList::of(batch));
  const std::vector messages{message_of("begin_epoch", epoch), message_of("sample", sample),
                             message_of("walk", walk),         message_of("begin_rows", rows),
                             message_of("gather", gather),     message_of("find", find),
                             message_of("commit", commit)};

  std::mt19937 random(7);
  std::size_t refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string message = messages[round % messages.size()];
    message[random() % message.size()] = static_cast<char>(
        std::array<unsigned, 4>{0, 1, 0xff, static_cast<unsigned>(random())}[random() % 4]);
    const std::int64_t dropped = server.stats().refused_connections;
    const std::string objection = client->send_frame(message).objection();
    ASSERT_NE(objection, "closed") << round;
    refused += objection.empty() ? 0 : 1;
    if (server.stats().refused_connections > dropped) client = std::make_unique<RawClient>(server);
  }
  EXPECT_GT(refused, 500);
  EXPECT_EQ(log_.all().size(), refused);
  EXPECT_TRUE(epoch_of(graph) == expected);
}

TEST_F(ServedGuardsTest, StalledAndDeadClientsAreDroppedAndHarmNoOther) {
  const Server server = serve(Database::open(store()), {.idle_timeout_seconds = 1});
  RawClient idle(server);
  RawClient half_sent(server);
  RawClient never_reads(server);
  wire::GatherRequest large;
  large.lease = idle.pin();
  large.column = "x";
  large.indices.resize(sizeof(Index) << 18);
  half_sent.send(frame_header(100) + "\x80");
  never_reads.send_frame(message_of("gather", large));
  EXPECT_TRUE(epoch_of(Database::connect(server.address()).snapshot()) == epoch_of(reopen()));

  EXPECT_THAT(idle.objection(), HasSubstr("idle for 1 s"));
  EXPECT_THAT(half_sent.objection(), HasSubstr("stalled for 1 s"));
  ASSERT_TRUE(
      eventually([&] { return server.stats().connections == 0 && log_.all().size() >= 3; }));
  EXPECT_EQ(server.stats().leases, 0);
  EXPECT_THAT(log_.all(), testing::UnorderedElementsAre(HasSubstr("stalled"), HasSubstr("stalled"),
                                                        HasSubstr("lease expired")));
  EXPECT_THAT(RawClient(server).send_frame(message_of("gather", large)).objection(),
              HasSubstr("lease has expired"));
}

TEST_F(ServedGuardsTest, StoppingAnswersEveryRequestThatWasSentAhead) {
  Server server = serve(Database::open(store()));
  RawClient client(server);
  wire::PageRankRequest slow;
  service::to_wire(PageRankOptions{.iterations = 2000}, slow);
  slow.lease = client.pin();
  constexpr int kAhead = 5;
  for (int i = 0; i < kAhead; ++i) client.send_frame(message_of("pagerank", slow));
  server.stop();
  for (int i = 0; i < kAhead; ++i) EXPECT_EQ(client.objection(), "");
  EXPECT_EQ(client.objection(), "closed");
}

TEST_F(ServedGuardsTest, AnyThreadSeesThatThePeerHasGoneAndNoByteIsLost) {
  using service::Socket;
  const ServerOptions files = with_tls("ours");
  const Socket listener = Socket::listen(service::Resolved(service::Address::parse("127.0.0.1:0")));
  for (const bool has_tls : {false, true}) {
    for (const bool resets : {false, true}) {
      std::optional<service::Channel> client(
          Socket::connect(service::Resolved(listener.own_address()), service::Seconds(60), {}));
      ASSERT_TRUE(listener.is_readable(std::chrono::minutes(1)));
      service::Channel served(*listener.accept());
      served.socket().allow(service::Seconds(60));
      if (has_tls) {
        const std::jthread other_end(
            [&] { served.socket().start_tls(service::server_tls(files.tls_cert, files.tls_key)); });
        client->socket().start_tls(service::client_tls(files.tls_cert), "127.0.0.1");
      }
      EXPECT_FALSE(served.peer_has_gone());
      client->send({.call = "ahead"}, 1, wire::Nothing(), 1 << 10);
      ASSERT_TRUE(eventually([&] { return served.has_input(); }));
      EXPECT_FALSE(served.peer_has_gone());
      if (resets) {  // as closing with bytes unread does
        served.send({.call = "unread"}, 1, wire::Nothing(), 1 << 10);
        ASSERT_TRUE(eventually([&] { return client->has_input(); }));
      }

      std::jthread watcher(
          [&] { EXPECT_TRUE(eventually([&] { return served.peer_has_gone(); })); });
      client.reset();
      watcher.join();
      if (!resets) {
        EXPECT_EQ(served.read_header(1 << 10).value().call, "ahead");
      }
      EXPECT_TRUE(served.peer_has_gone());
    }
  }
}

TEST_F(ServedGuardsTest, AnEpochRenewsItsLease) {
  const Server server = serve(Database::open(store()), {.idle_timeout_seconds = 1});
  RawClient client(server);
  wire::EpochRequest epoch;
  epoch.lease = client.pin();
  epoch.seeds.vertices.resize(sizeof(std::uint32_t) << 16);
  service::to_wire(SampleOptions{.fanouts = {1}}, epoch.options);
  epoch.batching.batch_size = 1;
  ASSERT_EQ(client.send_frame(message_of("begin_epoch", epoch)).objection(), "");
  client.pin();  // a later one, which nothing uses
  ASSERT_TRUE(eventually([&] {
    EXPECT_EQ(client.send_frame(message_of("next_batch", wire::Nothing())).objection(), "");
    return server.stats().leases < 2;
  }));
  EXPECT_EQ(client.send_frame(message_of("begin_epoch", epoch)).objection(), "");
}

TEST_F(ServedGuardsTest, ACommitWhoseAnswerIsLostStaysInDoubtWhateverTheRetryMeets) {
  std::optional listener =
      service::Socket::listen(service::Resolved(service::Address::parse("127.0.0.1:0")));
  const std::string address = listener->own_address().text();
  std::optional<Server> read_only;
  const std::jthread fails_at_the_commit([&] {
    while (!listener->is_readable(std::chrono::milliseconds(100))) {
    }
    service::Channel channel(*listener->accept());
    channel.socket().allow(service::Seconds(60));
    service::MessageHeader hello = *channel.read_header(1 << 20);
    channel.skip_body();
    hello.type = service::MessageType::T_REPLY;
    wire::Greeting greeting;
    greeting.may_write = true;
    greeting.max_request_bytes = 1 << 20;
    channel.send(hello, 0, greeting, 1 << 20);
    EXPECT_EQ(channel.read_header(1 << 20)->call, "commit");
    listener.reset();
    read_only = serve(Database::open(store()), {.listen = address});
  });
  Database client = Database::connect(address);
  EXPECT_TRUE(fails(ErrorCode::kUnreachable, {"read-only", "may have been made", "id \"7\""},
                    [&] { client.commit(WriteBatch().add_edge(1, 2), {.request_id = "7"}); }));
}

TEST_F(ServedGuardsTest, EachLimitIsARefusalThatNamesIt) {
  const Server server = serve(
      open_to_write(), {.max_request_bytes = 4096, .max_result_bytes = 4096, .max_connections = 3});
  Database client = Database::connect(server.address());
  const Snapshot graph = client.snapshot();
  const auto too_large = [](std::string_view limit, const std::function<void()>& call) {
    return fails(ErrorCode::kTooLarge, {limit}, call);
  };
  EXPECT_TRUE(too_large("max-request is 4 KiB", [&] { graph.walk(std::vector<Index>(2000), {}); }));
  EXPECT_TRUE(too_large("limit on a result is 4 KiB",
                        [&] { graph.walk(std::array<Index, 1>{}, {.steps = INT64_MAX}); }));
  EXPECT_TRUE(too_large("limit on a result is 4 KiB", [&] {
    graph.sample({0, 1, 2, 3}, {.fanouts = {9, 9}, .columns = {"x"}});
  }));
  EXPECT_TRUE(too_large("limit on a result is 4 KiB",
                        [&] { graph.sample({0}, {.fanouts = {1 << 29}, .replace = true}); }));
  EXPECT_TRUE(too_large("excluded edges take 9.4 KiB", [&] {
    graph.sample({0}, {.fanouts = {1}, .excluded_edges = std::vector<EdgeEnds>(200)});
  }));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"at most 64 GPUs or cards"}, [&] {
    graph.sample({0}, {.fanouts = {1}, .device = {DeviceKind::kSmartSsdSim, std::vector<int>(65)}});
  }));

  const std::array others{Database::connect(server.address()), Database::connect(server.address())};
  EXPECT_TRUE(fails(ErrorCode::kBusy, {"max-connections of 3"},
                    [&] { Database::connect(server.address()); }));
  EXPECT_EQ(graph.degree(0), 20);
}

TEST_F(ServedGuardsTest, OurClientSplitsWhatAnotherIsRefused) {
  const Server server =
      serve(open_to_write(), {.max_request_bytes = 4096, .max_result_bytes = 4096});
  const Snapshot graph = Database::connect(server.address()).snapshot();
  std::vector<Index> many(2000);
  for (std::size_t i = 0; i < many.size(); ++i) many[i] = static_cast<Index>(i % 7);
  EXPECT_EQ(graph.degrees(many), reopen().degrees(many));
  EXPECT_EQ(graph.gather("x", many), reopen().gather("x", many));
  EXPECT_EQ(graph.indices_of(graph.ids_of(many)), many);

  RawClient other(server);
  wire::GatherRequest large;
  large.lease = other.pin();
  large.column = "x";
  large.indices.resize(17 * sizeof(Index));
  EXPECT_THAT(other.send_frame(message_of("gather", large)).objection(),
              HasSubstr("limit on a result is 4 KiB"));
}

TEST_F(ServedGuardsTest, TokensDecideWhoReadsAndWhoWrites) {
  const ServerOptions options = with_tls("ours");
  const Server server = serve(open_to_write(), options);
  const auto connect = [&](const Path& token) {
    return Database::connect(server.address(), {.token_file = token, .tls_ca = options.tls_cert});
  };
  Database writer = connect(write("saved.token", "\xEF\xBB\xBF a-token-that-may-write \r\n\r\n"));
  Database reader = connect(read_token_);
  for (const char* wrong :
       {"a-token-that-may-writ", "a-token-that-may-write2", "b-token-that-may-write"})
    EXPECT_TRUE(fails(ErrorCode::kPermissionDenied, {"token is wrong"},
                      [&] { connect(write("wrong", wrong)); }));
  EXPECT_TRUE(fails(ErrorCode::kPermissionDenied, {"needs a token"}, [&] { connect({}); }));
  EXPECT_EQ(reader.access(), Access::kRead);
  EXPECT_TRUE(fails(ErrorCode::kPermissionDenied, {"token is read-only"},
                    [&] { reader.commit(WriteBatch().add_edge(1, 2)); }));
  EXPECT_TRUE(
      fails(ErrorCode::kPermissionDenied, {"token is read-only"}, [&] { reader.compact(); }));
  EXPECT_TRUE(
      fails(ErrorCode::kPermissionDenied, {"token is read-only"}, [&] { reader.publish(); }));
  EXPECT_TRUE(epoch_of(reader.snapshot()) == epoch_of(reopen()));
  EXPECT_EQ(writer.commit(WriteBatch().add_edge(1, 2)), 2);
  EXPECT_THAT(log_.all(), testing::AllOf(testing::SizeIs(7),
                                         testing::Each(testing::Not(HasSubstr("-token-that")))));
}

TEST_F(ServedGuardsTest, NoCallComesBeforeTheToken) {
  const Server server = serve(open_to_write(), {.read_token_file = read_token_});
  RawClient client(server);
  EXPECT_THAT(client.send_frame(message_of("pin", wire::PinRequest())).objection(),
              HasSubstr("call hello first"));
  EXPECT_EQ(client.objection(), "closed");
  EXPECT_THAT(RawClient(server).send(frame_header(5000)).objection(), HasSubstr("limit of 4 KiB"));
  EXPECT_TRUE(fails(ErrorCode::kPermissionDenied, {"needs a token"},
                    [&] { Database::connect(server.address()); }));
}

TEST_F(ServedGuardsTest, AClientSendsNoTokenToAServerThatItCannotTrust) {
  const ServerOptions elsewhere = with_tls("elsewhere", "DNS:elsewhere.invalid");
  const Server misnamed = serve(Database::open(store()), elsewhere);
  const Server server = serve(Database::open(store()), with_tls("ours"));
  const Server plain = serve(Database::open(store()));
  const auto connect = [&](const Server& to, const Path& trusted) {
    Database::connect(to.address(), {.token_file = read_token_, .tls_ca = trusted});
  };
  EXPECT_TRUE(fails(ErrorCode::kPermissionDenied, {"not trusted", "mismatch"},
                    [&] { connect(misnamed, elsewhere.tls_cert); }));
  EXPECT_TRUE(fails(ErrorCode::kPermissionDenied, {"not trusted"},
                    [&] { connect(server, elsewhere.tls_cert); }));
  EXPECT_TRUE(fails(ErrorCode::kUnreachable, {"TLS handshake"},
                    [&] { connect(plain, elsewhere.tls_cert); }));
  EXPECT_TRUE(fails(ErrorCode::kUnreachable, {"give `tls_ca`"}, [&] { connect(server, {}); }));
  for (const Server* one : {&misnamed, &server, &plain}) EXPECT_EQ(requests_of(*one, "hello"), 0);
}

TEST_F(ServedGuardsTest, BadSettingsAreRefusedBeforeItListens) {
  const auto refused = [&](ErrorCode code, std::string_view cause, const ServerOptions& options) {
    return fails(code, {cause}, [&] { serve(Database::open(store()), options); });
  };
  const ServerOptions tls = with_tls("ours");
  const ErrorCode usage = ErrorCode::kInvalidArgument;
  for (const char* open : {"0.0.0.0:0", "[::]:0"}) {
    EXPECT_TRUE(refused(usage, "not loopback", {.listen = open, .token_file = write_token_}));
    EXPECT_TRUE(refused(usage, "not loopback",
                        {.listen = open, .tls_cert = tls.tls_cert, .tls_key = tls.tls_key}));
  }
  for (const char* bad :
       {"7420", ":7420", "localhost", "::1:7420", "127.0.0.1:65536", "tcp://127.0.0.1:1"})
    EXPECT_TRUE(refused(usage, "no address such as", {.listen = bad}));
  EXPECT_TRUE(refused(usage, "go together", {.tls_cert = tls.tls_cert}));
  EXPECT_TRUE(
      refused(usage, "must differ", {.token_file = read_token_, .read_token_file = read_token_}));
  EXPECT_TRUE(refused(usage, "below 2 GiB", {.max_result_bytes = std::uint64_t{2} << 30}));
  EXPECT_TRUE(refused(ErrorCode::kBadInput, "other.key must hold",
                      {.tls_cert = tls.tls_cert, .tls_key = with_tls("other").tls_key}));
  EXPECT_TRUE(refused(ErrorCode::kBadInput, "line 1: a token is 16",
                      {.token_file = write("short", "secret")}));
  EXPECT_TRUE(refused(ErrorCode::kBadInput, "empty", {.token_file = write("empty", "\n")}));
  const Server first = serve(Database::open(store()));
  EXPECT_TRUE(refused(ErrorCode::kIo, "in use", {.listen = first.address()}));
}

}  // namespace
}  // namespace edgeloam::test
