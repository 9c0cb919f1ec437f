// Types, weights, times, exclusions, links and columns, in random combinations, against the
// reference: with pending edits and compacted, in memory, from disk and on the simulated card.
#include <numeric>

#include "query/sample/attach/staged_source.h"
#include "query/sample/fetch/disk_fetcher.h"
#include "storage/store/reader.h"
#include "tests/reference/plain_pagerank.h"
#include "tests/reference/plain_sampler.h"
#include "tests/reference/typed_graph.h"
#include "tests/support/job.h"
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

constexpr int kIds = 120;

Schema schema_for(unsigned seed) {
  const auto type = [&](const char* name, int source, int target) {
    return EdgeType{.relation = name,
                    .source_type = source,
                    .target_type = target,
                    .has_weights = seed % 8 != 7,
                    .has_times = seed % 4 != 3,
                    .has_ids = true};
  };
  if (seed % 3 == 0) return {.edge_types = {type("", 0, 0)}};
  if (seed % 3 == 1) return {.edge_types = {type("likes", 0, 0), type("knows", 0, 0)}};
  return {.vertex_types = {"item", "user"},
          .edge_types = {type("sold", 0, 1), type("buys", 1, 0), type("knows", 1, 1)}};
}

// A request, and how to make it of the engine.
struct Request {
  SampleOptions options;
  BatchOptions batching;
  Seeds seeds;
  std::optional<Links> links;
};

class ModesTest : public StoreTest, public testing::WithParamInterface<unsigned> {
 protected:
  std::uint64_t below(std::uint64_t bound) { return random_() % bound; }
  bool chance(std::uint64_t one_in) { return below(one_in) == 0; }
  template <class T>
  T any_of(const std::vector<T>& values) {
    return values[below(values.size())];
  }

  // Half of the stores start from files, and half from nothing, with types that differ in their
  // columns.
  Database make_store() {
    Schema& schema = model_.schema;
    if (GetParam() % 2 == 0) {
      import_model();
      Database writer =
          Database::open(store(), {.access = Access::kWrite, .background_compaction = false});
      add_column(writer,
                 {.name = "born", .value_type = ValueType::kInt64, .missing = Missing::kMinusOne});
      add_column(writer, {.name = "x", .value_type = ValueType::kFloat16, .width = 300});
      add_column(writer,
                 {.name = "e", .value_type = ValueType::kUint8, .width = 3, .of_edges = true});
      return writer;
    }
    if (schema.edge_types.size() > 1)
      schema.edge_types.back().has_times = schema.edge_types.back().has_weights = false;
    schema.columns = {{.name = "born", .value_type = ValueType::kInt32},
                      {.name = "x", .value_type = ValueType::kBfloat16, .width = 5},
                      {.name = "e", .width = 2, .of_edges = true}};
    Database writer =
        Database::create(next_store(), {.schema = schema}, {.background_compaction = false});
    writer.commit(model_.edit_at_random(random_, 1500, kIds));
    return writer;
  }

  void import_model() {
    const Schema& schema = model_.schema;
    for (int type = 0; type < std::ssize(schema.vertex_types); ++type) {
      for (int id = 0; id < kIds / 2; ++id) model_.add_vertex(type, id);
    }
    std::vector<EdgeFile> files;
    for (int type = 0; type < std::ssize(schema.edge_types); ++type) {
      std::ostringstream text;
      text << "from,weight,to,time\n" << std::setprecision(9);
      for (Index row = 0; row < 2500; ++row) {
        const Index source =
            row < kIds / 2 ? row : static_cast<Index>(chance(2) ? 0 : below(kIds / 2));
        const Index target =
            row < kIds / 2 ? row : static_cast<Index>(chance(2) ? 1 : below(kIds / 2));
        model_.add_edge(type, source, target, random_weight(random_), static_cast<Time>(below(80)));
        const Neighbor data = model_.edges[type].back().data;
        text << source << ',' << data.weight << ',' << target << ',' << data.time << '\n';
      }
      const EdgeType& ends = schema.edge_types[type];
      files.emplace_back(write("edges" + std::to_string(type), text.str()),
                         schema.vertex_types[ends.source_type], ends.relation,
                         schema.vertex_types[ends.target_type]);
    }
    import_files(next_store(), files,
                 {.source_column = "from",
                  .target_column = "to",
                  .weight_column = "weight",
                  .time_column = "time",
                  .edge_ids = true,
                  .chunk_bytes = 4096,
                  .partition_bytes = 16 << 10});
    model_.schema.weight_name = "weight";
    model_.schema.time_name = "time";
  }

  void add_column(Database& writer, const Column& column) {
    const auto number = static_cast<int>(model_.schema.columns.size());
    model_.schema.columns.push_back(column);
    std::string text;
    for (Index row = 0; row < (column.of_edges ? model_.id_counts[0] : std::ssize(model_.ids[0]));
         ++row) {
      for (std::int64_t i = 0; i < column.width; ++i)
        text.append(std::to_string(model_.rows[{number, row}].emplace_back(below(100))))
            .append(i + 1 < column.width ? " " : "\n");
    }
    ASSERT_EQ(writer.import_column(column.name, write("rows", text),
                                   {.of_edges = column.of_edges,
                                    .type = column.of_edges ? model_.schema.edge_types[0].relation
                                                            : model_.schema.vertex_types[0],
                                    .value_type = column.value_type}),
              column);
  }

  SampleOptions random_options(bool timed) {
    const Schema& schema = model_.schema;
    SampleOptions options{.direction = chance(2) ? Direction::kIn : Direction::kOut,
                          .disjoint = chance(5),
                          .subgraph = static_cast<SubgraphKind>(chance(2) ? 0 : below(3)),
                          .edge_ids = chance(3),
                          .random_seed = random_()};
    for (std::uint64_t hop = 0, hops = 1 + below(3); hop < hops; ++hop)
      options.fanouts.push_back(any_of<int>({1, 2, 3, 5, hop == 0 ? -1 : 0, hop == 0 ? 70 : 1}));
    if (chance(2))
      options.fanouts_by_type[any_of(schema.edge_types).relation] =
          std::vector<int>(options.fanouts.size(), any_of<int>({0, 4}));
    if (chance(4)) options.before = below(100);
    if (chance(4)) options.since = below(options.before.value_or(60) + 1);
    options.latest = chance(5);
    options.replace = !options.latest && chance(3);
    options.weighted = !options.latest && schema.edge_types[0].has_weights && chance(3);
    if ((timed || options.before || options.since || options.latest) &&
        (chance(3) || !schema.edge_types[0].has_times))
      options.vertex_times = "born";
    for (std::uint64_t i = chance(3) ? 30 : 0; i > 0; --i) {
      const auto type = static_cast<int>(below(schema.edge_types.size()));
      const TypedGraph::Edge edge = any_of(model_.edges[type]);
      options.excluded_edges.push_back({.source = edge.source,
                                        .target = edge.target,
                                        .type = schema.vertex_types.size() == 1 && chance(2)
                                                    ? ""
                                                    : schema.edge_types[type].relation});
    }
    if (chance(3)) (chance(2) ? options.columns : options.seed_columns).emplace_back("x");
    if (options.edge_ids && chance(2) &&
        (options.subgraph != SubgraphKind::kBidirectional || schema.vertex_types.size() == 1))
      options.columns.emplace_back("e");
    return options;
  }

  Request random_request() {
    const bool timed = chance(4);
    Request request{.options = random_options(timed),
                    .batching = {.batch_size = 5, .shuffle = chance(2)},
                    .seeds = {},
                    .links = {}};
    std::vector<Time> times(timed ? 12 : 0);
    for (Time& time : times) time = static_cast<Time>(below(100));
    const auto twelve_of = [&](int type) {
      std::vector<Index> some(12);
      for (Index& vertex : some)
        vertex = model_.vertices(type)[chance(2) ? below(3) : below(model_.vertices(type).size())];
      return some;
    };
    const EdgeType type = any_of(model_.schema.edge_types);
    request.seeds = {twelve_of(type.source_type), model_.schema.vertex_types[type.source_type],
                     times};
    for (const Time time : chance(2) ? times : std::vector<Time>())
      request.seeds.since.push_back(time - static_cast<Time>(below(40)));
    if (chance(3)) {
      request.links = {.sources = request.seeds.vertices,
                       .targets = twelve_of(type.target_type),
                       .type = type.relation,
                       .times = times,
                       .negatives = static_cast<double>(below(3)),
                       .exclude_links = chance(2),
                       .since = request.seeds.since};
    }
    return request;
  }

  bool is_strictly_before(const Request& request) const {
    return request.links && request.links->exclude_links && !request.links->times.empty() &&
           request.options.vertex_times.empty() &&
           model_.schema.edge_types[find_edge_type(model_.schema, request.links->type)].has_times;
  }

  // The negatives are the engine's own, once they have been checked.
  std::vector<PlainSeed> seeds_of(const Request& request, const Subgraph& batch,
                                  SampleOptions& options) const {
    std::vector<PlainSeed> seeds;
    const auto add = [&](int type, Index vertex, std::int64_t position) {
      const auto is_it = [&](const PlainSeed& seed) {
        return seed.type == type && seed.vertex == vertex;
      };
      const std::vector<Time>& times = request.seeds.times;
      if (request.links && times.empty() && !options.disjoint && std::ranges::any_of(seeds, is_it))
        return;
      seeds.push_back(
          {.type = type,
           .vertex = vertex,
           .time = times.empty()
                       ? std::nullopt
                       : std::optional(times[position] - (is_strictly_before(request) ? 1 : 0)),
           .since = request.seeds.since.empty() ? INT64_MIN : request.seeds.since[position]});
    };
    for (const std::int64_t position : batch.positions)
      add(find_vertex_type(model_.schema, request.seeds.type), request.seeds.vertices[position],
          position);
    if (!request.links) return seeds;

    const Links& links = *request.links;
    const int type = find_edge_type(model_.schema, links.type);
    const EdgeType& ends = model_.schema.edge_types[type];
    for (std::size_t pair = 0, link = 0, of_link = 0; pair < batch.link_sources.size(); ++pair) {
      const Index source = batch.vertices.at(batch.link_sources[pair]);
      const Index target = batch.vertices.at(batch.link_targets[pair]);
      if (pair < batch.positions.size()) {
        const std::int64_t position = batch.positions[pair];
        EXPECT_EQ(std::pair(source, target),
                  std::pair(links.sources[position], links.targets[position]));
        add(ends.target_type, target, position);
        if (!links.exclude_links || is_strictly_before(request)) continue;
        options.excluded_edges.push_back({.source = source, .target = target, .type = links.type});
        options.excluded_edges.push_back({.source = target,
                                          .target = source,
                                          .type = links.type == "sold"   ? "buys"
                                                  : links.type == "buys" ? "sold"
                                                                         : links.type});
        continue;
      }
      for (; static_cast<double>(of_link) == links.negatives ||
             batch.link_sources.at(link) != batch.link_sources[pair];
           ++link)
        of_link = 0;
      ++of_link;
      EXPECT_EQ(
          std::ranges::count(model_.list(type, source, Direction::kOut), target, &Neighbor::vertex),
          0);
      EXPECT_FALSE(model_.removed[ends.target_type].contains(target));
      add(ends.target_type, target, batch.positions.at(link));
    }
    return seeds;
  }

  void expect_rows(const Rows& rows, std::span<const Index> indices) const {
    ASSERT_EQ(rows.count(), std::ssize(indices));
    for (std::int64_t i = 0; i < rows.count(); ++i) {
      const std::vector<std::int64_t> values =
          model_.row(find_column(model_.schema, rows.column.name), indices[i]);
      for (const std::int64_t place : {std::int64_t{0}, rows.column.width - 1})
        ASSERT_EQ(rows.text(i, place), std::to_string(values[place]));
    }
  }

  void expect_reference(const Request& request, Subgraph batch) const {
    SampleOptions options = request.options;
    const std::vector<PlainSeed> seeds = seeds_of(request, batch, options);
    ASSERT_EQ(batch.columns.size(), options.columns.size() + options.seed_columns.size());
    for (const Rows& rows : std::exchange(batch.columns, {})) {
      const bool of_seeds = rows.column.name == "x" && !options.seed_columns.empty();
      expect_rows(rows, rows.column.of_edges
                            ? std::span(batch.edge_ids).first(batch.edge_type_starts[1])
                            : std::span(batch.vertices)
                                  .first(of_seeds ? batch.vertices_per_hop[0]
                                                  : batch.vertex_type_starts[1]));
    }
    batch.positions = batch.link_sources = batch.link_targets = {};
    const PlainLists lists{
        .schema = model_.schema,
        .list = [&](int type, Index vertex,
                    Direction direction) { return model_.list(type, vertex, direction); },
        .vertex_time =
            [&](int type, Index vertex) {
              // The largest stands for one that was given no time.
              const Time time =
                  model_.rows.contains({0, vertex}) ? model_.row(0, vertex)[0] : INT64_MAX;
              return type == 0 ? std::optional(time) : std::nullopt;
            }};
    ASSERT_TRUE(batch == plain_sample(lists, seeds, options, batch.batch));
  }

  static std::vector<Subgraph> sample(const Snapshot& graph, const Request& request,
                                      const Device& device) {
    SampleOptions options = request.options;
    options.device = device;
    return all_batches(request.links
                           ? graph.sample_links(*request.links, options, request.batching)
                           : graph.sample_epoch(request.seeds, options, request.batching));
  }

  // A graph this small never needs the disk, so the plan is made by hand.
  std::vector<Subgraph> sample_from_disk(const Request& request) {
    const auto graph = storage::Reader(store(), Runtime({}), {}).latest();
    const query::SampleJob job =
        request.links ? query::SampleJob(graph, *request.links, request.options, request.batching)
                      : query::SampleJob(graph, request.seeds, request.options, request.batching);
    const Runtime runtime({.threads = 2});
    const query::RowResources resources;
    const query::Lessons lessons;
    Reservation memory = runtime.memory().reserve("this test", {.least = 1 << 20});
    query::SamplePlan plan{
        .scheduler = &runtime.scheduler(),
        .threads = static_cast<unsigned>(below(3)),
        .limit = {.packs_edges = chance(2), .memory = &memory},
        .window_bytes = 16 << 10,
        .wave_bytes = chance(2) ? 1U << 20 : 4096U,
        .rows =
            query::RowLayout(job, runtime, query::RowHome::kLean, lessons, {}).fullest(true, 0)};
    for (query::RowPlan::Column& column : plan.rows.columns)
      column = {column.is_mapped, resources.shelf->claim_new(), static_cast<unsigned>(below(3000))};
    query::RowTraffic traffic;
    const auto disk = query::disk_fetcher(job, std::make_shared<storage::HotPages>(32 << 10));
    const auto source = query::staged_source(job, plan, runtime, resources, traffic, *disk,
                                             job.batch_count(), {}, disk->start(plan, 0));
    std::vector<Subgraph> batches;
    for (query::Batch batch; batches.size() < job.batch_count(); batches.push_back(batch))
      source->next(batch);
    return batches;
  }

  void expect_same_graph(const Snapshot& graph) const {
    ASSERT_EQ(graph.schema(), model_.schema);
    for (int type = 0; type < std::ssize(model_.edges); ++type) {
      const EdgeType& ends = model_.schema.edge_types[type];
      ASSERT_EQ(graph.edge_count(ends.relation), std::ssize(model_.edges[type]));
      ASSERT_EQ(graph.edge_id_count(ends.relation), model_.id_counts[type]);
      for (const auto& [direction, own] : {std::pair(Direction::kOut, ends.source_type),
                                           std::pair(Direction::kIn, ends.target_type)}) {
        ASSERT_EQ(graph.vertices(model_.schema.vertex_types[own]), model_.vertices(own));
        for (const Index vertex : model_.vertices(own)) {
          ASSERT_EQ(graph.id_of(vertex, model_.schema.vertex_types[own]),
                    Id(model_.ids[own][vertex]));
          ASSERT_TRUE(graph.edges(vertex, direction, ends.relation) ==
                      model_.list(type, vertex, direction));
        }
      }
    }
    for (const Column& column : model_.schema.columns) {
      std::vector<Index> indices(column.of_edges ? model_.id_counts[0] : model_.ids[0].size());
      std::iota(indices.rbegin(), indices.rend(), 0);
      expect_rows(graph.gather(column.name, indices), indices);
    }
  }

  void expect_same_walks(const Snapshot& graph, const Device& device) {
    const EdgeType type = any_of(model_.schema.edge_types);
    if (type.source_type != type.target_type) return;
    const std::vector<double> biases{1, 1, 0.25, 3, 1e-4, 1e4};
    WalkOptions options{.steps = 6,
                        .p = any_of(biases),
                        .q = any_of(biases),
                        .direction = chance(2) ? Direction::kIn : Direction::kOut,
                        .type = type.relation,
                        .first_walk = 5};
    const std::vector<Index> starts = model_.vertices(type.source_type);
    const std::vector<Index> expected = graph.walk(starts, options);
    options.device = device;
    EXPECT_TRUE(graph.walk(starts, options) == expected);
  }

  PageRankOptions random_ranking() {
    PageRankOptions options{.iterations = 6,
                            .weighted = model_.schema.edge_types[0].has_weights && chance(2)};
    const EdgeType ends = any_of(model_.schema.edge_types);
    if (chance(3)) options.edge_types = {ends.relation};
    options.weighted &= options.edge_types.empty() || ends.has_weights;
    const int type = ends.target_type;
    for (std::uint64_t i = below(2) * 3; i > 0; --i)
      options.personalize.push_back({.vertex = any_of(model_.vertices(type)),
                                     .weight = static_cast<double>(i),
                                     .type = model_.schema.vertex_types[type]});
    for (std::uint64_t i = below(2) * 40; i > 0; --i)
      options.start.push_back(static_cast<double>(below(10)) / 100);
    return options;
  }

  std::mt19937_64 random_{GetParam()};
  TypedGraph model_{schema_for(GetParam())};
};

TEST_P(ModesTest, RandomRequestsOfShardsEqualThoseOfOneStore) {
  Database whole = make_store();
  const int ranks = std::array{2, 3, 5, 1, 2}.at(GetParam() % 5);
  write_shards(store(), path("shards"), {.shards = ranks});
  const Job job(ranks);
  std::vector<Database> shards = job.open(
      path("shards"), {.access = Access::kWrite, .hot_share = GetParam() % 2 == 0 ? 0.5 : 0.1});
  const bool has_gpu = why_unavailable(DeviceKind::kGpu).empty();
  for (int round = 0; round < 2; ++round) {
    const WriteBatch batch = model_.edit_at_random(random_, 300, kIds);
    whole.commit(batch);
    job.together([&](int rank) { shards[rank].commit(batch); });
    if (round == 1) shards[0].compact();
    std::vector<std::vector<Request>> requests(ranks);
    for (int i = 0; i < 30; ++i) requests[i % ranks].push_back(random_request());
    PageRankOptions ranking = random_ranking();
    ranking.device = DeviceKind::kCpu;
    const Snapshot expected = whole.snapshot();
    const std::vector<double> scores = expected.pagerank(ranking).scores;
    if (has_gpu && round == 1) ranking.device = DeviceKind::kGpu;
    job.together([&](int rank) {
      const Snapshot graph = shards[rank].snapshot();
      for (const Request& request : requests[rank])
        EXPECT_TRUE(sample(graph, request, {}) == sample(expected, request, DeviceKind::kCpu));
      EXPECT_TRUE(graph.pagerank(ranking).scores == scores);
    });
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, ModesTest, testing::Range(0U, 12U));

TEST_P(ModesTest, RandomRequestsEqualTheReferenceOnEveryPathBeforeAndAfterCompaction) {
  Database writer = make_store();
  const bool has_card = why_unavailable(DeviceKind::kSmartSsdSim).empty();
  const bool has_rtl = why_unavailable(DeviceKind::kSmartSsdRtl).empty();
  for (int round = 0; round < 3; ++round) {
    for (int commit = 0; commit < 3; ++commit) {
      writer.commit(model_.edit_at_random(random_, round == 1 ? 10 : 150, kIds));
      writer.snapshot();
    }
    writer.publish();
    const Snapshot pending = writer.snapshot();
    ASSERT_NO_FATAL_FAILURE(expect_same_graph(pending));
    std::vector<std::pair<Request, std::vector<Subgraph>>> answers;
    for (int i = 0; i < 8; ++i) {
      SCOPED_TRACE("round " + std::to_string(round) + ", request " + std::to_string(i));
      const Request request = random_request();
      const auto& batches =
          answers.emplace_back(request, sample(pending, request, DeviceKind::kCpu)).second;
      ASSERT_EQ(batches.size(), 3);
      for (const Subgraph& batch : batches)
        ASSERT_NO_FATAL_FAILURE(expect_reference(request, batch));
      ASSERT_TRUE(sample_from_disk(request) == batches);
      ASSERT_TRUE(!has_card || i > 2 ||
                  sample(pending, request, DeviceKind::kSmartSsdSim) == batches);
      ASSERT_TRUE(!has_rtl || i > 0 ||
                  sample(pending, request, DeviceKind::kSmartSsdRtl) == batches);
    }
    const PageRankOptions ranking = random_ranking();
    const std::vector<double> scores = pending.pagerank(ranking).scores;
    ASSERT_LT(l1_distance(scores, plain_pagerank(model_, ranking)), 1e-7);

    writer.compact();
    const Snapshot compacted = reopen();
    ASSERT_NO_FATAL_FAILURE(expect_same_graph(compacted));
    for (const auto& [request, batches] : answers)
      ASSERT_TRUE(sample(compacted, request, DeviceKind::kCpu) == batches);
    ASSERT_TRUE(compacted.pagerank(ranking).scores == scores);
  }
  EXPECT_THAT(verify(store()), testing::IsEmpty());
}

TEST_P(ModesTest, AServerTakesTheEditsAndGivesTheReference) {
  const Server server(make_store(), {.listen = "127.0.0.1:0"});
  Database client = Database::connect(server.address());
  client.commit(model_.edit_at_random(random_, 300, kIds));
  const Snapshot graph = client.snapshot();
  ASSERT_NO_FATAL_FAILURE(expect_same_graph(graph));
  const bool has_card = why_unavailable(DeviceKind::kSmartSsdSim).empty();
  for (int i = 0; i < 10; ++i) {
    SCOPED_TRACE("request " + std::to_string(i));
    const Request request = random_request();
    const std::vector<Subgraph> batches =
        sample(graph, request, has_card && i < 2 ? DeviceKind::kSmartSsdSim : DeviceKind::kCpu);
    ASSERT_EQ(batches.size(), 3);
    for (const Subgraph& batch : batches) ASSERT_NO_FATAL_FAILURE(expect_reference(request, batch));
  }
  const PageRankOptions ranking = random_ranking();
  EXPECT_LT(l1_distance(graph.pagerank(ranking).scores, plain_pagerank(model_, ranking)), 1e-7);
}

TEST_P(ModesTest, TheGpuEqualsTheCpuOnOneShardAndOnSeveral) {
  SKIP_WITHOUT_DEVICE(DeviceKind::kGpu);
  Database writer = make_store();
  for (int round = 0; round < 4; ++round) {
    round == 2 ? (void)writer.compact()
               : (void)writer.commit(model_.edit_at_random(random_, 150, kIds));
    const Snapshot roomy = writer.snapshot();
    const std::vector<double> warm =
        roomy.pagerank({.device = DeviceKind::kGpu, .warm = true}).scores;
    ASSERT_LT(l1_distance(warm, roomy.pagerank({.device = DeviceKind::kCpu}).scores), 1.2e-5);
    const Snapshot cramped = Database::open(store(), {.gpu_cache_bytes = 2048}).snapshot();
    for (int i = 0; i < 18; ++i) {
      SCOPED_TRACE("round " + std::to_string(round) + ", request " + std::to_string(i));
      const Device device = parse_device(i % 2 == 0 ? "gpu" : "gpu:0,0");
      const Snapshot& graph = i % 3 == 2 ? cramped : roomy;
      Request request = random_request();
      if (chance(3)) request.batching.batch_size = 12;  // A lone batch has a kernel of its own.
      ASSERT_TRUE(sample(graph, request, device) == sample(graph, request, DeviceKind::kCpu));
      expect_same_walks(graph, device);

      PageRankOptions ranking = random_ranking();
      ranking.device = DeviceKind::kCpu;
      const std::vector<double> scores = graph.pagerank(ranking).scores;
      ranking.device = device;
      ASSERT_TRUE(graph.pagerank(ranking).scores == scores);
    }
    roomy.pagerank({.device = DeviceKind::kGpu});  // for the next round to start from
  }
}

}  // namespace
}  // namespace edgeloam::test
