#include <random>
#include <sstream>

#include <fmt/format.h>
#include "tests/reference/plain_algorithms.h"
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

// Through point queries, which share no code with a Traversal.
ArcGraph arcs_of(const Snapshot& graph, const std::vector<std::string>& chosen = {}) {
  const Schema& schema = graph.schema();
  ArcGraph plain;
  std::vector<Index> starts;
  for (const std::string& type : schema.vertex_types) {
    for (const Index vertex : graph.vertices(type))
      plain.ids[plain.size + vertex] = {starts.size(), graph.id_of(vertex, type)};
    starts.push_back(std::exchange(plain.size, plain.size + graph.index_count(type)));
  }
  for (const EdgeType& type : schema.edge_types) {
    if (chosen.empty() ? type.reverse_of >= 0 : std::ranges::count(chosen, type.relation) == 0)
      continue;
    for (const Index vertex : graph.vertices(schema.vertex_types[type.source_type])) {
      for (const Neighbor& edge : graph.edges(vertex, Direction::kOut, type.relation)) {
        plain.arcs.push_back({.from = starts[type.source_type] + vertex,
                              .to = starts[type.target_type] + edge.vertex,
                              .weight = edge.weight});
      }
    }
  }
  return plain;
}

template <class T>
RawVector<T> values_of(const std::vector<T>& plain) {
  return {plain.begin(), plain.end()};
}

class AlgorithmsTest : public StoreTest {
 protected:
  int draw(int count) { return static_cast<int>(random_() % count >> random_() % 3); }
  std::string random_lines(int vertices, int edges, const char* prefix = "") {
    std::ostringstream text;
    for (int edge = 0; edge < edges; ++edge) {
      text << prefix << 2 * draw(vertices) << ' ' << prefix << 2 * draw(vertices) << ' '
           << draw(50) / 7.0 << '\n';
    }
    return text.str();
  }

  static void expect_the_definitions(const Snapshot& graph,
                                     const std::vector<std::string>& types = {}) {
    const ArcGraph plain = arcs_of(graph, types);
    const std::string& first_type = graph.schema().vertex_types[0];
    const Index source = graph.vertices(first_type).at(1);
    for (const Follow way : {Follow::kOut, Follow::kIn, Follow::kBoth}) {
      for (const bool weighted : {false, true}) {
        EXPECT_EQ(
            distances(
                graph, source,
                {.type = first_type, .weighted = weighted, .direction = way, .edge_types = types}),
            values_of(plain.with_arcs(way != Follow::kIn, way != Follow::kOut)
                          .distances(source, weighted)));
      }
    }
    for (const bool strong : {false, true})
      EXPECT_EQ(components(graph, {.strong = strong, .edge_types = types}),
                values_of(plain.components(strong)));
    EXPECT_EQ(communities(graph, {.iterations = 3, .edge_types = types}),
              values_of(plain.communities(3)));
    EXPECT_EQ(clustering(graph, {.edge_types = types}), values_of(plain.clustering()));
  }

  std::mt19937_64 random_{22};
};

TEST_F(AlgorithmsTest, FollowTheirDefinitionsWithPendingEditsAndAfterCompaction) {
  for (int round = 0; round < 6; ++round) {
    SCOPED_TRACE(round);
    const char* prefix = round == 4 ? "v" : "";
    const auto id = [&](int number) { return Id(prefix + std::to_string(number)); };
    const Snapshot imported =
        import_text(random_lines(300, 150 << round % 3 * 2, prefix), {.weight_column = "3",
                                                                      .undirected = round % 2 == 1,
                                                                      .chunk_bytes = 4096,
                                                                      .partition_bytes = 8192});
    expect_the_definitions(imported);
    Database writer =
        Database::open(store(), {.access = Access::kWrite, .background_compaction = false});
    WriteBatch batch;
    for (const Index vertex : {3, 40}) batch.remove_vertex(imported.id_of(vertex));
    writer.commit(batch);
    batch = {};
    for (int edit = 0; edit < 60; ++edit)
      batch.add_edge(id(draw(600)), id(draw(600)), {.weight = 0.25F * static_cast<float>(draw(9))});
    writer.commit(batch);
    expect_the_definitions(writer.snapshot());
    writer.compact();
    expect_the_definitions(writer.snapshot());
  }
}

TEST_F(AlgorithmsTest, TypesShareOneRangeAndEdgeTypesCanBeChosen) {
  const std::vector<EdgeFile> files{
      {write("knows", random_lines(90, 200)), "user", "knows", "user"},
      {write("buys", random_lines(90, 300)), "user", "buys", "item"},
      {write("names", random_lines(90, 40)), "item", "names", "user"}};
  import_files(next_store(), files, {.weight_column = "3"});
  Database::open(store(), {.access = Access::kWrite})
      .commit(WriteBatch().alter(
          {.part = SchemaPart::kEdgeType, .name = "sold", .reverse_of = "buys"}));
  expect_the_definitions(reopen());
  expect_the_definitions(reopen(), {"sold", "knows"});
  expect_the_definitions(reopen(), {"buys"});
  expect_the_definitions(reopen(), {"knows", "names"});
  EXPECT_TRUE(fails(ErrorCode::kNotFound, {"sells"},
                    [&] { components(reopen(), {.edge_types = {"sells"}}); }));
}

TEST_F(AlgorithmsTest, ThreadsAndABudgetBelowTheEdgesChangeNoBit) {
  std::string text = random_lines(6000, 300'000);
  for (int edge = 0; edge < 70'000; ++edge) text += "0 " + std::to_string(draw(9000)) + " 9\n";
  import_text(text, {.weight_column = "3", .partition_bytes = 1 << 20});
  Database::open(store(), {.access = Access::kWrite, .background_compaction = false})
      .commit(WriteBatch().add_edge(0, -1, {.weight = 2}).remove_vertex(8));
  const auto all_of = [&](int threads, std::uint64_t memory_bytes) {
    const Snapshot graph =
        reopen({.resources = {.threads = threads, .memory_bytes = memory_bytes}});
    return std::tuple(distances(graph, 5), distances(graph, 5, {.weighted = true}),
                      components(graph), components(graph, {.strong = true}),
                      communities(graph, {.iterations = 2}), clustering(graph));
  };
  const auto in_memory = all_of(1, 0);
  EXPECT_EQ(std::get<1>(in_memory), values_of(arcs_of(reopen()).distances(5, true)));
  EXPECT_TRUE(all_of(4, 0) == in_memory);
  EXPECT_TRUE(all_of(3, 3400 << 10) == in_memory);
  EXPECT_TRUE(fails(ErrorCode::kOutOfMemory, {"traversing"}, [&] { all_of(1, 256 << 10); }));
}

TEST_F(AlgorithmsTest, ALongChainOfCyclesHasAComponentForEach) {
  std::string text;
  for (int vertex = 0; vertex < 30'000; ++vertex) {
    text += std::to_string(vertex) + " " + std::to_string(vertex + 1) + "\n";
    if (vertex % 3 == 2) text += std::to_string(vertex) + " " + std::to_string(vertex - 2) + "\n";
  }
  const Snapshot graph = import_text(text);
  const RawVector<Index> labels = components(graph, {.strong = true});
  for (Index vertex = 0; vertex <= 30'000; ++vertex) ASSERT_EQ(labels[vertex], vertex / 3 * 3);
  EXPECT_EQ(distances(graph, 0).back(), 30'000);
}

// Each shortcut is longer than the way along the chain, so estimates keep falling.
TEST_F(AlgorithmsTest, AChainWithShortcutsHasTheDistancesAlongIt) {
  constexpr int kLength = 5003;
  const auto id_at = [](int place) { return place * 2711 % kLength; };
  std::ostringstream text;
  for (int place = 1; place < kLength; ++place) {
    text << "0 " << id_at(place) << ' ' << 2 * place << '\n'
         << id_at(place - 1) << ' ' << id_at(place) << " 1\n";
  }
  const RawVector<double> found =
      distances(import_text(text.str(), {.weight_column = "3"}), 0, {.weighted = true});
  for (int place = 0; place < kLength; ++place) ASSERT_EQ(found[id_at(place)], place);
}

TEST_F(AlgorithmsTest, WithAHubEachBudgetAboveOneThatWorksDoesToo) {
  std::string text;
  for (int edge = 0; edge < 300'000; ++edge) text += std::to_string(edge % 20'000) + " 7\n";
  import_text(text);
  int worked = 0;
  for (std::uint64_t bytes = 2 << 20; bytes < 10 << 20; bytes += 512 << 10) {
    try {
      communities(reopen({.resources = {.threads = 2, .memory_bytes = bytes}}), {.iterations = 3});
      ++worked;
    } catch (const Error& error) {
      EXPECT_EQ(worked, 0) << bytes << ": " << error.what();
    }
  }
  EXPECT_THAT(worked, testing::AllOf(testing::Gt(0), testing::Lt(16)));
}

TEST_F(AlgorithmsTest, GiveGraphalyticsOutputs) {
  SKIP_WITHOUT_DATA();
  for (const auto& [name, source] :
       {std::pair("example-directed", 1), std::pair("example-undirected", 2)}) {
    const std::string stem = data_folder() / "graphalytics" / name;
    const Snapshot graph = import_file(stem + ".e", {.weight_column = "3"});
    const auto expect = [&](const std::string& job, const auto& values) {
      std::istringstream reference(read_file(stem + job));
      std::size_t checked = 0;
      for (std::string id, text; reference >> id >> text; ++checked) {
        const auto value = values[graph.index_of(id)];
        if constexpr (std::is_integral_v<decltype(value)>) {
          EXPECT_EQ(value, graph.index_of(text)) << stem << job << id;
        } else if (std::stod(text) > 1e18) {
          EXPECT_EQ(value, INFINITY) << stem << job << id;
        } else {
          EXPECT_NEAR(value, std::stod(text), 1e-6) << stem << job << id;
        }
      }
      EXPECT_EQ(checked, values.size());
    };
    expect("-BFS", distances(graph, graph.index_of(source)));
    expect("-SSSP", distances(graph, graph.index_of(source), {.weighted = true}));
    expect("-WCC", components(graph));
    expect("-CDLP", communities(graph, {.iterations = 2}));
    expect("-LCC", clustering(graph));
  }
}

TEST_F(AlgorithmsTest, SumsOfSourcesEqualAScanWithPendingEdits) {
  import_text(random_lines(3000, 40'000), {.weight_column = "3", .partition_bytes = 1 << 16});
  Database::open(store(), {.access = Access::kWrite, .background_compaction = false})
      .commit(WriteBatch().add_edge(0, -1, {.weight = 2}).remove_vertex(8));
  Traversal graph(reopen());
  VertexArray<std::uint64_t> values = graph.array<std::uint64_t>();
  VertexArray<std::uint64_t> sums = graph.array<std::uint64_t>(1);
  std::ranges::generate(values.values(), std::ref(random_));
  graph.sum_sources(values, sums);
  RawVector<std::uint64_t> expected(graph.size(), 1);
  for (const auto& arc : arcs_of(reopen()).arcs) expected[arc.to] += values.get(arc.from);
  EXPECT_EQ(sums.release(), expected);
}

// The Python tests compare these with plain references. Here the sanitizers see them.
TEST_F(AlgorithmsTest, PointQueriesAndStreamsAgreeWithListsInTheOrderOfTime) {
  std::string text;
  for (int edge = 0; edge < 9000; ++edge)
    text += fmt::format("{} {} {} {}\n", draw(9) * draw(9), draw(9) * draw(9), draw(9), draw(999));
  import_text(text, {.weight_column = "3", .time_column = "4"});
  Database::open(store(), {.access = Access::kWrite, .background_compaction = false})
      .commit(WriteBatch().remove_edge(0, 1).add_edge(0, 0, {.weight = 1, .time = 5}));
  const Snapshot graph = reopen();
  const std::vector<Index> all = graph.vertices();
  const RawVector<double> weighted = distances(graph, 0, {.weighted = true});
  for (const Index target : all) {
    EXPECT_EQ(graph.edges_between(0, target).ids.size(),
              std::ranges::count(graph.neighbors(0), target));
    const auto path = graph.shortest_path(0, target, {.weighted = true});
    EXPECT_EQ(path ? path->length : INFINITY, weighted[target]);
    EXPECT_EQ(graph.shortest_path(0, target).has_value(), path.has_value());
  }
  EXPECT_EQ(graph.subgraph(graph.within_hops(all, 2).vertices), graph.scan_edges(0, 1 << 20).edges);
  EXPECT_EQ(graph.local_pagerank(all, {.epsilon = 1e-3})[2],
            graph.local_pagerank(2, {.epsilon = 1e-3}));

  ArrowArrayStream stream;
  stream_edges(graph, stream, {.batch_size = 1000});
  EdgeFile table("the stream");
  table.table = [&](ArrowArrayStream& into) { into = stream; };
  import_files(next_store(), {table}, {.weight_column = "weight", .time_column = "time"});
  EXPECT_EQ(reopen().scan_edges(0, 1 << 20).edges.times, graph.scan_edges(0, 1 << 20).edges.times);
}

TEST_F(AlgorithmsTest, BadRequestsAreClearErrorsAndAnEmptyGraphHasNoValues) {
  const Snapshot graph = import_text("1 2\n");
  EXPECT_TRUE(fails(ErrorCode::kNotFound, {"2"}, [&] { distances(graph, 2); }));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"no weights"},
                    [&] { distances(graph, 0, {.weighted = true}); }));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"iterations"},
                    [&] { communities(graph, {.iterations = -1}); }));
  EXPECT_TRUE(fails(ErrorCode::kNotFound, {"index 7"}, [&] {
    Traversal(graph).for_each(Traversal::Frontier{7}, [](Traversal::Vertex /*vertex*/) {});
  }));
  const Snapshot empty = Database::create(next_store()).snapshot();
  EXPECT_THAT(components(empty), testing::IsEmpty());
  EXPECT_THAT(communities(empty), testing::IsEmpty());
  EXPECT_THAT(clustering(empty), testing::IsEmpty());
}

TEST_F(AlgorithmsTest, ATraversalReportsProgressIsCancelledAndGoesOnAfterAnException) {
  const Snapshot graph = import_text("0 1\n0 2\n0 2\n1 2\n");
  Progress last;
  communities(graph, {.iterations = 1, .on_progress = [&](const Progress& now) { last = now; }});
  EXPECT_EQ(std::pair(last.done, last.total), std::pair(3UL, 3UL));

  Traversal traversal(graph);
  const auto fail_late = [](Traversal::Vertex from, Traversal::Vertex /*to*/) {
    return from == 0 || (throw Error(ErrorCode::kIo, "mine"), false);
  };
  EXPECT_TRUE(fails(ErrorCode::kIo, {"mine"},
                    [&] { traversal.expand(Traversal::all(), Follow::kOut, fail_late); }));
  EXPECT_THAT(traversal.expand(Traversal::Frontier{0}, Follow::kOut, fail_late),
              testing::UnorderedElementsAre(1, 2));

  std::stop_source stop;
  stop.request_stop();
  const CancelScope scope(stop.get_token());
  EXPECT_TRUE(fails(ErrorCode::kCancelled, {}, [&] { clustering(graph); }));
}

}  // namespace
}  // namespace edgeloam::test
