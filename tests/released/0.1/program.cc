// A program written against version 0.1, which uses all of its API. From that release on this file
// stays unchanged: if it stops compiling or passing, so do users' programs.
#include <edgeloam/edgeloam.h>

#include <cstdio>
#include <cstdlib>

#define CHECK(...) check(static_cast<bool>(__VA_ARGS__), __LINE__, #__VA_ARGS__)

namespace {

using namespace edgeloam;
using Indices = std::vector<Index>;
using Path = std::filesystem::path;

void check(bool holds, int line, const char* text) {
  if (!holds) throw std::logic_error("line " + std::to_string(line) + ": " + text);
}

// For fields whose values depend on the machine: only their names and types are held.
template <class T>
void have_type(const std::same_as<T> auto&... /*fields*/) {}

// Enums grow only at their end.
constexpr bool count_from_zero(auto... values) {
  int next = 0;
  return ((static_cast<int>(values) == next++) && ...);
}

std::optional<ErrorCode> error_of(const auto& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.code();
  }
  return std::nullopt;
}

Path write(const Path& file, const char* text) {
  std::FILE* out = std::fopen(file.c_str(), "w");
  CHECK(out != nullptr && std::fputs(text, out) >= 0 && std::fclose(out) == 0);
  return file;
}

void on_progress(const Progress& progress) {
  have_type<std::string_view>(progress.stage);
  have_type<std::uint64_t>(progress.done, progress.total);
}
void on_notice(std::string_view /*line*/) {}

static_assert(count_from_zero(Access::kRead, Access::kWrite));
static_assert(count_from_zero(Direction::kOut, Direction::kIn));
static_assert(count_from_zero(RowOrder::kAuto, RowOrder::kByIndex, RowOrder::kById));
static_assert(count_from_zero(NegativeKind::kNonEdge, NegativeKind::kAnyTarget,
                              NegativeKind::kAnyPair));
static_assert(count_from_zero(SubgraphKind::kDirected, SubgraphKind::kBidirectional,
                              SubgraphKind::kInduced));
static_assert(count_from_zero(DeviceKind::kAuto, DeviceKind::kCpu, DeviceKind::kGpu,
                              DeviceKind::kSmartSsd, DeviceKind::kSmartSsdSim,
                              DeviceKind::kSmartSsdRtl));
static_assert(count_from_zero(FileFormat::kAuto, FileFormat::kEdgeList, FileFormat::kCsv,
                              FileFormat::kTsv, FileFormat::kMatrixMarket, FileFormat::kNumpy,
                              FileFormat::kGraphalytics, FileFormat::kKonect, FileFormat::kTriples,
                              FileFormat::kParquet, FileFormat::kOgb));
static_assert(count_from_zero(ValueType::kInt8, ValueType::kInt16, ValueType::kInt32,
                              ValueType::kInt64, ValueType::kUint8, ValueType::kUint16,
                              ValueType::kUint32, ValueType::kUint64, ValueType::kBfloat16,
                              ValueType::kFloat16, ValueType::kFloat32, ValueType::kFloat64));
static_assert(count_from_zero(ErrorCode::kInvalidArgument, ErrorCode::kNotFound,
                              ErrorCode::kAlreadyExists, ErrorCode::kBadInput,
                              ErrorCode::kCorruption, ErrorCode::kNewerFormat, ErrorCode::kIo,
                              ErrorCode::kBusy, ErrorCode::kOutOfMemory, ErrorCode::kUnsupported,
                              ErrorCode::kDeviceUnavailable, ErrorCode::kDeviceFailure,
                              ErrorCode::kTooLarge, ErrorCode::kPermissionDenied,
                              ErrorCode::kUnreachable));
static_assert(value_type_of<double>() == ValueType::kFloat64);
static_assert(kAllNeighbors == -1 && kNoStep == -1);

// The ids 10, 20, 30 and 40 get the indices 0 to 3, and the edges 0>1, 0>2, 1>2 and 2>0.
Database import_graph() {
  EdgeFile edges(
      write("edges.csv", "a,b,w,t,r\n10,20,1,1,to\n10,30,2,2,to\n20,30,3,3,to\n30,10,4,4,to\n"),
      "v", "", "v");
  have_type<Path>(edges.path);
  have_type<std::string>(edges.source_type, edges.relation, edges.target_type);
  const VertexFile vertices{.path = write("vertices.csv", "key,age\n10,1\n20,2\n30,3\n40,4\n"),
                            .type = "v",
                            .id_column = "key"};
  std::filesystem::create_directory("drive");
  const ImportSummary summary = import_files("store", {edges},
                                             {.format = FileFormat::kCsv,
                                              .delimiter = ',',
                                              .header = true,
                                              .source_column = "a",
                                              .target_column = "b",
                                              .weight_column = "w",
                                              .time_column = "t",
                                              .type_column = "r",
                                              .edge_ids = true,
                                              .vertex_files = {vertices},
                                              .undirected = false,
                                              .dedup = true,
                                              .chunk_bytes = 4096,
                                              .partition_bytes = 8192,
                                              .folders = {"drive"},
                                              .resources = {.threads = 2, .memory_bytes = 1 << 30},
                                              .on_progress = ProgressHandler(on_progress),
                                              .on_notice = NoticeHandler(on_notice),
                                              .on_bad_line = BadLineHandler()});
  CHECK(summary.vertices == 4 && summary.edges == 4);
  CHECK(summary.duplicates_dropped == 0 && summary.bad_lines == 0);

  Database database = Database::open("store", {.access = Access::kWrite,
                                               .resources = {.threads = 2},
                                               .max_pending_edits = 1000,
                                               .background_compaction = false,
                                               .gpu_cache_bytes = 64 << 20,
                                               .xclbin = {},
                                               .card_timeout_seconds = 5,
                                               .on_notice = on_notice});
  const Column x = database.import_column(
      "x", write("x.csv", "id,p,q\n10,0,1\n20,2,3\n30,4,5\n40,6,7\n50,8,9\n"),
      {.of_edges = false,
       .type = "v",
       .value_type = ValueType::kFloat32,
       .order = RowOrder::kAuto,
       .id_column = "id",
       .skip_unknown = true,
       .value_columns = {"p", "q"},
       .delimiter = ',',
       .header = true,
       .on_progress = on_progress,
       .on_notice = on_notice});
  CHECK(x.name == "x" && x.value_type == ValueType::kFloat32 && x.width == 2 && !x.of_edges);
  CHECK(x.type == 0 && x.shape.size() <= 1 && !x.is_boolean && x.row_bytes() == 8);
  const std::vector<std::uint8_t> mask{0, 1, 1, 0};
  CHECK(database
            .import_column({.name = "train_mask",
                            .value_type = ValueType::kUint8,
                            .bytes = std::as_bytes(std::span(mask)),
                            .shape = {},
                            .is_boolean = true})
            .is_boolean);
  return database;
}

void use_arrays() {
  const Indices sources{0, 1};
  const Indices targets{1, 2};
  const std::vector<float> weights{0.5, 2};
  const std::vector<Time> times{7, 8};
  const ArrayColumn cost{.name = "cost", .bytes = std::as_bytes(std::span(weights))};
  const ArrayEdges edges{.source_type = "v",
                         .relation = "to",
                         .target_type = "v",
                         .sources = sources,
                         .targets = targets,
                         .weights = weights,
                         .times = times,
                         .columns = {cost}};
  const ArrayVertices vertices{.type = "v", .count = 5, .columns = {}};
  CHECK(import_arrays("arrays", ArrayGraph{.edges = {edges}, .vertices = {vertices}}).vertices ==
        5);
  CHECK(Database::open("arrays").snapshot().gather("cost", Indices{1}).text(0, 0) == "2");
}

void use_schema(const Schema& schema) {
  CHECK(schema.vertex_types == std::vector<std::string>{"v"} && schema.columns.size() == 3);
  CHECK(schema.time_digits == 0 && schema.weight_name == "w" && schema.time_name == "t");
  const EdgeType& type = schema.edge_types.at(find_edge_type(schema, "to"));
  CHECK(type.relation == "to" && type.source_type == 0 && type.target_type == 0);
  CHECK(type.has_weights && type.has_times && type.has_ids);
  CHECK(find_vertex_type(schema, "v") == 0 && edge_type_name(schema, 0) == "to");
  CHECK(schema.columns.at(find_column(schema, "x", "v")).width == 2);
  CHECK(parse_value_type("int16") == ValueType::kInt16 && size_of(ValueType::kInt16) == 2);
  CHECK(to_string(ValueType::kBfloat16) == "bfloat16");
}

void use_lookups(const Snapshot& graph) {
  CHECK(graph.commit_number() == 2 && graph.with_options({}).key() == graph.key());
  CHECK(graph.vertex_count("v") == 4 && graph.index_count("v") == 4);
  CHECK(graph.edge_count("to") == 4 && graph.edge_id_count("to") == 4);
  CHECK(graph.vertices("v") == Indices{0, 1, 2, 3} && !graph.has_index(4, "v"));
  CHECK(graph.split("train", "v").vertices == Indices{1, 2});
  CHECK(!graph.find(11, "v") && graph.index_of("20", "v") == 1);
  CHECK(error_of([&] { graph.index_of(11); }) == ErrorCode::kNotFound);
  CHECK(to_string(graph.id_of(2, "v")) == "30");
  CHECK(graph.indices_of(graph.ids_of(Indices{3, 0}, "v"), "v") == Indices{3, 0});
  CHECK(graph.degree(2, Direction::kIn, "to") == 2);
  CHECK(graph.degrees(Indices{0, 3}, Direction::kOut, "to") == Indices{2, 0});
  CHECK(graph.neighbors(0, Direction::kOut, "to") == Indices{1, 2});
  CHECK(graph.edges(2, Direction::kOut, "to").at(0) ==
        Neighbor{.vertex = 0, .weight = 4, .time = 4, .id = EdgeId{3}});
  CHECK(graph.format_time(graph.parse_time("86400")) == "86400");
}

void use_vertex_files(const Snapshot& graph) {
  CHECK(parse_vertices(graph, "30,10", "v") == Indices{2, 0});
  CHECK(read_vertices(graph, write("seeds", "20\n40\n"), "v") == Indices{1, 3});
  const Seeds seeds = read_timed_seeds(graph, write("timed", "20 5\n"), "v");
  CHECK(seeds.vertices == Indices{1} && seeds.type == "v" && seeds.times == Indices{5});
  CHECK(read_links(graph, write("links", "10 40\n10 99\n"), "to", on_notice).targets == Indices{3});
  CHECK(read_scores(graph, write("scores", "10 0.5\n20 0.25\n30 0.125\n40 0.125\n")).at(1) == 0.25);
}

void use_sampling(const Snapshot& graph) {
  const SampleOptions options{.fanouts = {1},
                              .fanouts_by_type = {{"to", {kAllNeighbors}}},
                              .direction = Direction::kOut,
                              .replace = false,
                              .weighted = false,
                              .before = 9,
                              .vertex_times = "",
                              .latest = false,
                              .excluded_edges = {EdgeEnds{.source = 0, .target = 1, .type = "to"}},
                              .disjoint = true,
                              .subgraph = SubgraphKind::kDirected,
                              .edge_ids = true,
                              .vertex_ids = true,
                              .columns = {"x"},
                              .seed_columns = {"train_mask"},
                              .random_seed = 1,
                              .epoch = 2,
                              .device = DeviceKind::kCpu,
                              .max_edges = 100};
  const Subgraph sample = graph.sample(Seeds(Indices{0}, "v", {}), options, 3);
  CHECK(sample.batch == 3 && sample.vertices == Indices{0, 2} && sample.seed_of == Indices{0, 0});
  CHECK(sample.neighbors == Indices{1} && sample.expanded == Indices{0});
  CHECK(sample.vertices_per_hop == Indices{1, 1} && sample.edges_per_hop == Indices{1});
  CHECK(sample.vertex_type_starts == Indices{0, 2} && sample.edge_type_starts == Indices{0, 1});
  CHECK(sample.edge_ids == Indices{1} && sample.vertex_ids == std::vector<Id>{10, 30});
  CHECK(sample.columns.size() == 2 && sample.column("x", 0).text(1, 1) == "5");
  CHECK(graph.sample({0}, options, 3) == sample && Seeds().vertices.empty());
  CHECK(graph.sample(std::span(sample.vertices).first(1), options, 3) == sample);

  const SampleOptions all{.fanouts = {kAllNeighbors}, .edge_ids = true, .device = DeviceKind::kCpu};
  const Hop hop = graph.sample_hop(Indices{2, 3}, all, "to", 1);
  CHECK(hop == Hop{.counts = {2, 0}, .neighbors = {0, 1}, .edge_ids = {1, 2}});
  CHECK(graph.walk(Indices{1, 3}, WalkOptions{.steps = 2,
                                              .p = 2,
                                              .q = 0.5,
                                              .direction = Direction::kOut,
                                              .type = "to",
                                              .random_seed = 1,
                                              .epoch = 2,
                                              .first_walk = 3}) ==
        Indices{1, 2, 0, 3, kNoStep, kNoStep});

  Epoch first = graph.sample_epoch(graph.vertices(), all,
                                   BatchOptions{.batch_size = 1,
                                                .shuffle = false,
                                                .drop_last = true,
                                                .rank = 0,
                                                .ranks = 2,
                                                .skip = 1,
                                                .step = 1});
  Epoch epoch = std::move(first);
  CHECK(epoch.batch_count() == 1 && epoch.next()->positions == Indices{2});
  CHECK(epoch.begin() == Epoch::end());
  const SampleStats stats = epoch.stats();
  CHECK(stats.device.kind == DeviceKind::kCpu && stats.batches == 1 && stats.sampled_edges == 2);
  const CardStats& cards = stats.cards;
  have_type<std::uint64_t>(stats.bytes_read, cards.waves, cards.reads, cards.link_bytes,
                           cards.host_chosen_edges, cards.kernel_edges, cards.pages_checked,
                           cards.kernel_cycles);

  epoch = graph.sample_links(Links{.sources = {0},
                                   .targets = {1},
                                   .type = "to",
                                   .times = {},
                                   .negatives = 1,
                                   .negative_kind = NegativeKind::kAnyPair,
                                   .source_weights = {0, 0, 1, 0},
                                   .target_weights = {0, 0, 0, 1},
                                   .exclude_links = true},
                             all, {});
  Indices negative;
  for (const Subgraph& batch : epoch)
    negative = {batch.vertices.at(batch.link_sources.at(1)),
                batch.vertices.at(batch.link_targets.at(1))};
  CHECK(negative == Indices{2, 3});
}

void use_rows(const Snapshot& graph) {
  const Rows rows = graph.gather("x", Indices{3, 1}, "v");
  CHECK(rows.count() == 2 && rows.column.name == "x" && rows.values<float>()[2] == 2);
  Rows copy{.column = rows.column, .bytes = std::vector<std::byte>(16)};
  graph.gather("x", Indices{3, 1}, copy.bytes, "v");
  CHECK(copy == rows);

  RowLoader first = graph.load_rows(RowLoaderOptions{.columns = {"x"},
                                                     .type = "v",
                                                     .batch_size = 3,
                                                     .run_rows = 2,
                                                     .buffer_rows = 4,
                                                     .random_seed = 1,
                                                     .epoch = 2});
  RowLoader loader = std::move(first);
  CHECK(loader.next()->indices.size() == 3);
  loader = graph.load_rows({.columns = {"x"}});
  std::int64_t count = 0;
  for (const RowBatch& batch : loader) {
    CHECK(batch.columns.at(0) == graph.gather("x", batch.indices));
    count += batch.columns.at(0).count();
  }
  CHECK(count == 4);
}

void use_pagerank(const Snapshot& graph) {
  const PageRankResult step =
      graph.pagerank(PageRankOptions{.damping = 0.5,
                                     .tolerance = 1e-9,
                                     .max_iterations = 10,
                                     .iterations = 1,
                                     .weighted = true,
                                     .personalize = {Teleport{.vertex = 1, .weight = 2}},
                                     .start = {},
                                     .top = 1,
                                     .device = DeviceKind::kCpu,
                                     .on_progress = on_progress});
  CHECK(step.top == std::vector{RankedVertex{.vertex = 1, .score = 0.5}} && step.iterations == 1);
  CHECK(step.device.kind == DeviceKind::kCpu && step.bytes_uploaded == 0);
  const PageRankResult ranks = graph.pagerank();
  CHECK(ranks.converged && top_k(ranks.scores, 4) == Indices{2, 0, 1, 3});
}

void use_gpu(const Database& database) {
  Device gpu = parse_device("gpu:0");
  CHECK(gpu == Device(DeviceKind::kGpu, {0}) && to_string(gpu) == "gpu:0" && gpu.units.size() == 1);
  gpu.stream = nullptr;
  bool has_gpu = false;
  for (const DeviceInfo& info : list_devices()) {
    has_gpu |= info.available && info.device.kind == DeviceKind::kGpu;
    have_type<std::string>(info.detail);
  }
  const auto needs_gpu = [&](const auto& call) { return error_of(call).has_value() != has_gpu; };

  const Snapshot graph = database.snapshot();
  GpuSubgraph batch;
  CHECK(needs_gpu([&] {
    Epoch epoch = graph.sample_epoch({2}, {.fanouts = {2}, .columns = {"x"}, .device = gpu});
    batch = *epoch.next_on_gpu();
    CHECK(batch.vertices.size == 3 && batch.host.positions == Indices{0});
  }));
  have_type<GpuSpan<const std::int64_t>>(batch.neighbors, batch.expanded, batch.seed_of,
                                         batch.edge_ids);
  CHECK(needs_gpu([&] {
    const GpuHop hop =
        graph.sample_hop_on_gpu(batch.vertices, {.fanouts = {2}, .device = gpu}, "to", 1);
    CHECK(hop.counts.size == 3 && hop.neighbors.size == 4 && hop.edge_ids.size == 0 && hop.memory);
  }));
  // Without CUDA's own API, the only GPU memory at hand is the batch's, so its rows are rewritten.
  const GpuRows rows = has_gpu ? batch.columns.at(0) : GpuRows{.column = {}, .bytes = {}};
  const GpuSpan<std::byte> into{.data = const_cast<std::byte*>(rows.bytes.data),
                                .size = rows.bytes.size};
  CHECK(needs_gpu([&] { graph.gather_on_gpu("x", batch.vertices, into, "v", gpu); }));
  CHECK(needs_gpu([&] { have_type<GpuMemory>(use_on_stream(batch.memory, gpu, nullptr)); }));
  const GpuStats stats = database.gpu_stats();
  have_type<std::uint64_t>(stats.cached_bytes, stats.pinned_bytes, stats.hits, stats.uploads,
                           stats.evictions, stats.bytes_uploaded, stats.edit_bytes_uploaded,
                           stats.bytes_streamed, stats.rows_gathered, stats.rows_from_host);
}

void use_service(const Database& database) {
  const Path token = write("token", "a-word-for-writing\n");
  Server first(database,
               ServerOptions{.listen = "127.0.0.1:0",
                             .tls_cert = {},
                             .tls_key = {},
                             .token_file = token,
                             .read_token_file = write("read-token", "a-word-for-reading\n"),
                             .max_request_bytes = 1 << 20,
                             .max_result_bytes = 1 << 20,
                             .max_connections = 16,
                             .idle_timeout_seconds = 60,
                             .on_failure = on_notice});
  Server server = std::move(first);
  {
    const Database client =
        Database::connect(server.address(), ConnectOptions{.token_file = token,
                                                           .tls_ca = {},
                                                           .timeout_seconds = 30,
                                                           .on_notice = on_notice,
                                                           .on_wait = [] {}});
    CHECK(client.snapshot().neighbors(0) == Indices{1, 2});
    const ServerStats stats = client.server_stats();
    CHECK(stats.uptime_seconds > 0 && stats.connections > 0 && stats.refused_connections == 0);
    const CallStats& call = stats.calls.at(0);
    CHECK(!call.name.empty() && call.requests > 0 && call.failures == 0);
    have_type<double>(call.median_seconds, call.p99_seconds, call.max_seconds);
    CHECK(stats.caches.at(0).name == "snapshots");
  }
  server = Server(database, {.listen = "127.0.0.1:0"});
  CHECK(server.stats().leases == 0);
  server.stop();
}

void use_upkeep(const Database& database) {
  const StoreInfo info = database.info();
  CHECK(info.format_version >= 1 && info.commit == 2 && info.vertices == 4 && info.edges == 4);
  CHECK(info.pending_edits == 0 && info.unpublished_commits == 0 && info.chunk_bytes == 4096);
  have_type<std::int64_t>(info.pinned_snapshots, info.partitions, info.chunks);
  const FolderInfo& folder = info.folders.at(0);
  CHECK(folder.path.parent_path().filename() == "drive" && folder.bytes < info.bytes);
  const CacheStats cache = database.cache_stats().at(0);
  have_type<std::uint64_t>(info.reclaimable_bytes, cache.hits, cache.misses);
  database.backup("backup", on_progress);
  CHECK(verify("backup", Resources{.threads = 1}, on_progress).empty());
}

void use_writes() {
  const Schema schema{
      .vertex_types = {"v"},
      .edge_types = {EdgeType{.relation = "to",
                              .source_type = 0,
                              .target_type = 0,
                              .has_weights = false,
                              .has_times = false,
                              .has_ids = true},
                     EdgeType{.relation = "at", .has_weights = true, .has_times = true}},
      .columns = {Column{.name = "y",
                         .value_type = ValueType::kInt64,
                         .width = 1,
                         .of_edges = false,
                         .type = 0,
                         .shape = {},
                         .is_boolean = false}},
      .time_digits = 0,
      .weight_name = "w",
      .time_name = "t"};
  Database database =
      Database::create("new", CreateOptions{.schema = schema, .folders = {}}, OpenOptions{});
  CHECK(database.access() == Access::kWrite && database.snapshot().schema() == schema);

  const Indices row{7};
  WriteBatch batch;
  batch.add_edge("a", "b", EdgeValues{.type = "at", .weight = 2, .time = 3})
      .add_edge("b", "a", {.type = "to"})
      .remove_edge("b", "a", "to")
      .add_vertex("c", "v")
      .remove_vertex("c", "v")
      .set_row("y", "a", row, "v")
      .set_row("y", "b", ValueType::kInt64, std::as_bytes(std::span(row)), "v");
  WriteBatch copy = batch;
  batch.clear();
  CHECK(batch.size() == 0 && copy.size() == 7);
  CHECK(database.commit(copy, CommitOptions{.request_id = "first"}) == 1);
  CHECK(database.commit(copy, {.request_id = "first"}) == 1);
  copy = WriteBatch::from_file(write("edits", "+ b d type=to\n"));
  CHECK(database.commit(copy) == 2);

  std::string bad;
  const auto on_bad_line = [&](const BadLine& line) {
    if (!line.message.empty() && line.header.empty() && !line.is_vertex) bad = line.text;
  };
  CHECK(database
            .append_files({{write("more", "d a\nd b\nd\n"), "v", "to", "v"}},
                          {.header = false, .on_bad_line = on_bad_line})
            .edges == 2);
  CHECK(bad == "d");
  database.publish();
  const Snapshot graph = Database::open("new").snapshot(database.snapshot().key());
  CHECK(graph.vertex_count() == 3 && graph.edge_count() == 4);
  CHECK(graph.gather("y", Indices{1}).text(0, 0) == "7");
  const CompactionSummary summary = database.compact(on_progress);
  CHECK(summary.edits > 0 && summary.partitions_written > 0);
}

void use_all() {
  CHECK(!version().empty());
  CHECK(std::string(Error(ErrorCode::kIo, "why").what()) == "why");
  const Database database = import_graph();
  const Snapshot graph = database.snapshot();
  use_schema(graph.schema());
  use_lookups(graph);
  use_vertex_files(graph);
  use_sampling(graph);
  use_rows(graph);
  use_pagerank(graph);
  use_gpu(database);
  use_service(database);
  use_upkeep(database);
  use_arrays();
  use_writes();
}

}  // namespace

int main() try {
  std::string folder = std::filesystem::temp_directory_path() / "edgeloam-program-XXXXXX";
  CHECK(mkdtemp(folder.data()) != nullptr);
  std::filesystem::current_path(folder);
  use_all();
  std::filesystem::remove_all(folder);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
