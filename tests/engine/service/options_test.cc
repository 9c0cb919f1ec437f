// What follows from the lists of fields: the wire's structs, and the names of options in errors.
#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/transport/TBufferTransports.h>

#include "engine/service/server/hidden_paths.h"
#include "engine/service/wire/codec.h"
#include "tests/support/service_test.h"

namespace edgeloam::test {
namespace {

using ServedOptionsTest = ServiceTest;

std::string in_brackets(const Diagnostic& text) {
  return text.spelled(
      [](const OptionMention& one) { return fmt::format("[{}:{}]", one.field, one.value); });
}

TEST(DiagnosticTest, KeepsItsOptionsInsideAnotherAndLeavesOtherTextAlone) {
  const Diagnostic hint = diagnostic("pass {} or {}", option(&ImportOptions::header, false),
                                     option(&ColumnOptions::order, RowOrder::kById));
  EXPECT_EQ(hint, "pass `header = false` or `order = RowOrder::kById`");
  EXPECT_EQ(in_brackets(diagnostic("{{{:>3}}} {}: {}; {}", 7, "`header = false` --src", hint,
                                   option(&ImportOptions::weight_column, "3"))),
            "{  7} `header = false` --src: pass [header:false] or [order:id]; [weight_column:3]");
}

TEST(DiagnosticTest, KeepsItsOptionsWhenPathsAreHidden) {
  const Diagnostic text =
      diagnostic("no /opt/cards/k.xclbin: pass {}", option(&OpenOptions::xclbin));
  EXPECT_EQ(in_brackets(service::without_paths(text, {})), "no k.xclbin: pass [xclbin:]");
}

TEST(DiagnosticTest, IgnoresAMentionOutsideItsText) {
  Diagnostic text = "short";
  for (const auto& [at, size] : {std::pair(6UL, 0UL), {1, 5}, {1, SIZE_MAX}}) {
    text.options = {{.field = "x", .at = at, .size = size}};
    EXPECT_EQ(in_brackets(text), "short");
  }
}

template <class Ours, class Theirs>
void expect_same_defaults() {
  // Through bytes, since a field that should be `optional` and is not only then counts as set.
  apache::thrift::protocol::TBinaryProtocol bytes(
      std::make_shared<apache::thrift::transport::TMemoryBuffer>());
  Theirs sent;
  sent.write(&bytes);
  sent.read(&bytes);
  const auto received = service::from_wire<Ours>(sent);
  detail::for_each_field<Ours>([&](auto field) {
    const Ours usual{};
    const auto& value = received.*field.kMember;
    if constexpr (requires { value.empty(); }) {
      EXPECT_EQ(value.empty(), (usual.*field.kMember).empty()) << field.name;
    } else if constexpr (requires { value == value; }) {
      EXPECT_TRUE(value == usual.*field.kMember) << field.name;
    }
  });
}

TEST(WireTest, AnOptionHasTheSameDefaultForAStockClient) {
  namespace wire = service::wire;
  expect_same_defaults<SampleOptions, wire::SampleOptions>();
  expect_same_defaults<BatchOptions, wire::BatchOptions>();
  expect_same_defaults<Links, wire::Links>();
  expect_same_defaults<WalkOptions, wire::WalkRequest>();
  expect_same_defaults<RowLoaderOptions, wire::RowsRequest>();
  expect_same_defaults<PageRankOptions, wire::PageRankRequest>();
  expect_same_defaults<QueryOptions, wire::QueryOptions>();
  expect_same_defaults<PageOptions, wire::PageOptions>();
  expect_same_defaults<PathOptions, wire::PathOptions>();
  expect_same_defaults<LocalRankOptions, wire::LocalRankOptions>();
}

TEST(WireTest, AnArrayHasTheWidthOfItsTypedefAndAnUnsetOptionIsUnset) {
  const auto links = service::to_wire<service::wire::Links>(Links{.sources = {1}, .times = {2}});
  EXPECT_EQ(links.sources.size(), 4U);
  EXPECT_EQ(links.times.size(), 8U);

  auto sent = service::to_wire<service::wire::SampleOptions>(SampleOptions{.before = 0});
  EXPECT_EQ(service::from_wire<SampleOptions>(sent).before, 0);
  service::to_wire(SampleOptions(), sent);
  EXPECT_EQ(service::from_wire<SampleOptions>(sent).before, std::nullopt);
  sent.subgraph = "round";
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"subgraph is one of", "induced", "round"},
                    [&] { service::from_wire<SampleOptions>(sent); }));
}

TEST_F(ServedOptionsTest, AnErrorNamesTheSameOptionsThroughAServer) {
  const Database database = Database::open(store());
  const Server server = serve(database);
  for (const Snapshot& graph :
       {database.snapshot(), Database::connect(server.address()).snapshot()}) {
    try {
      graph.sample({0}, {.fanouts = {1}, .edge_ids = true});
      ADD_FAILURE() << "the graph has no edge ids";
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::EndsWith("import it with `edge_ids = true`"));
      EXPECT_THAT(in_brackets(error.message()), testing::EndsWith("with [edge_ids:true]"));
    }
  }
}

}  // namespace
}  // namespace edgeloam::test
