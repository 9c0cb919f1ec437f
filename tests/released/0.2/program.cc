// A program that uses all that version 0.2 adds to the API. From that release on this file stays
// unchanged: if it stops compiling or passing, so do users' programs.
#include <edgeloam/edgeloam.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>

namespace {

using namespace edgeloam;

void require(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

void use_additions() {
  const Resources resources{.threads = 1};
  const ProgressHandler on_progress = [](const Progress& /*progress*/) {};
  std::ofstream("edges.csv") << "source,target,number\na,b,7\n";
  import_files("graph.db", {"edges.csv"}, {.edge_id_column = "number"});
  const Database first = Database::open("graph.db");
  require(first.snapshot().edges(0)[0].id == 7, "an edge keeps its id");
  require(kEdgeIdHeader == "edgeloam_edge_id", "the header of exported ids");
  Database::open("graph.db", {.identity = first.identity()}).backup("copy.db");
  {
    const Server server(first, {.listen = "127.0.0.1:0"});
    const Database client = Database::connect(server.address(), {.identity = first.identity()});
    require(client.snapshot().edge_count() == 1, "the server has that store");
  }

  std::filesystem::remove_all("graph.db/segments");
  const RepairReport report = repair("graph.db", {.backup = "copy.db",
                                                  .accept_loss = false,
                                                  .resources = resources,
                                                  .on_progress = on_progress});
  require(!report.mended.empty() && report.lost.empty(), "a backup mends every segment");

  Database::open("graph.db", {.access = Access::kWrite}).commit(WriteBatch().remove_vertex("a"));
  restore("graph.db", "copy.db", resources, on_progress);
  require(Database::open("graph.db").snapshot().edge_count() == 1, "a restore goes back");
}

void share_and_cancel() {
  const Snapshot graph = Database::open("graph.db", {.resources = {.runtime_id = 1}}).snapshot();
  std::stop_source stop;
  stop.request_stop();
  try {
    const CancelScope scope(stop.get_token(), [] {});
    graph.pagerank();
    require(false, "a stopped token cancels");
  } catch (const Error& error) {
    require(error.code() == ErrorCode::kCancelled, "its code says so");
  }
}

void narrow_and_count_rows() {
  std::ofstream("x.txt") << "0.5\n2049\n";
  Database database = Database::open(
      "graph.db", {.access = Access::kWrite, .scratch_folder = ".", .scratch_bytes = 1 << 30});
  const Column column = database.import_column("x", "x.txt", {.stored_as = ValueType::kFloat16});
  require(column.stored_as == ValueType::kFloat16, "a column says how it is stored");
  Epoch epoch = database.snapshot().sample_epoch({1}, {.fanouts = {1}, .columns = {"x"}});
  require(epoch.next()->column("x").values<float>()[0] == 2048, "it is rounded, and widened");
  const RowStats rows = epoch.stats().rows;
  require(rows.from_memory == 2 && rows.from_packs + rows.read_directly + rows.sweeps == 0 &&
              rows.column_bytes_read + rows.scratch_bytes_written + rows.scratch_bytes_read == 0,
          "rows that fit come from memory");
}

void spell_options() {
  try {
    Database::open("graph.db").snapshot().sample({0}, {.fanouts = {1}, .weighted = true});
    require(false, "the graph has no weights");
  } catch (const Error& error) {
    const Diagnostic& message = error.message();
    const OptionMention& named = message.options.at(0);
    require(message.substr(named.at, named.size) == "`weight_column`", "an error names a field");
    require(message.spelled([](const OptionMention& one) { return "-" + one.field + one.value; })
                .ends_with(" -weight_column"),
            "a program spells it in its own way");
  }
}

void write_as_an_application() {
  const Schema schema{.edge_types = {{.has_times = true, .has_ids = true, .undirected = false}}};
  Database bank = Database::create("bank.db", {.schema = schema});
  const std::array<std::string_view, 5> words{"add", "column", "amount", "of-edges", "dtype=int32"};
  bank.commit(WriteBatch()
                  .alter(parse_schema_change(words))
                  .alter({.action = SchemaAction::kAdd,
                          .part = SchemaPart::kColumn,
                          .name = "balance",
                          .value_type = ValueType::kInt64}));
  std::vector<EdgeId> ids;
  bank.commit(WriteBatch()
                  .add_vertex(1, "", {{"balance", 50}})
                  .add_edge(1, 2, {.time = 1, .rows = {{"amount", 5}}})
                  .add_edge(1, 2, {.time = 2})
                  .upsert_edge(2, 1, {.time = 3}),
              {.edge_ids = &ids});
  require(ids == std::vector<EdgeId>{0, 1, 2}, "a commit says its edges' ids");
  const Snapshot read = bank.snapshot();
  bank.commit(WriteBatch().remove_edge_by_id(1).remove_edges_older_than(2));
  require(bank.snapshot().edge_count() == 1, "edges go by id and by age");
  try {
    bank.commit(WriteBatch().require_unchanged(read, Read::kOutEdges, 1).add_vertex(3));
    require(false, "what was read has changed");
  } catch (const Error& error) {
    require(error.code() == ErrorCode::kConflict, "that is a conflict");
  }
  std::ofstream("more.csv") << "source,target,t\n3,4,9\n";
  for (int sent = 0; sent < 2; ++sent)
    bank.append_files({"more.csv"}, {.time_column = "t"}, "once");
  require(bank.snapshot().edge_count() == 2, "an append applies once");
}

void keep_history() {
  Database bank = Database::open("bank.db", {.access = Access::kWrite});
  bank.set_retention(3600);
  const std::int64_t before = bank.snapshot().commit_number();
  bank.tag("before", bank.snapshot());
  bank.commit(WriteBatch().remove_vertex(3));
  ChangeFeed first = bank.changes(before);
  ChangeFeed feed = std::move(first);
  feed = bank.changes(before);
  const ChangeBatch batch = feed.next(0).value();
  require(batch.commit == before + 1 && batch.ends_commit && batch.time > 0 &&
              batch.changes.at(0).kind == ChangeKind::kRemoveVertex &&
              batch.changes.at(0).source == Id(3),
          "a feed has each commit");
  require(bank.snapshot_at({.commit = before}).key() == bank.snapshot_at({.tag = "before"}).key(),
          "an earlier state opens");
  const StoreInfo info = bank.info();
  require(info.retention_seconds == 3600 && info.holds.at(0).kind == HoldKind::kTag,
          "info says so");
  const BackupSummary copy =
      bank.backup("bank-copy.db", {}, {.as_of = {.tag = "before"}, .incremental = true});
  require(copy.commit == before && copy.bytes_kept == 0, "it can be backed up");
  require(bank.restore_to({.tag = "before"}) == before + 2, "a return to it is a commit");
  bank.drop_tag("before");

  const Server server(bank, {.listen = "127.0.0.1:0"});
  Database follower = Database::follow("follower.db", server.address());
  require(follower.info().follows == server.address(), "a follower names its primary");
  require(follower.info().follow_error.empty(), "it has no error");
  follower.promote();
  require(follower.commit(WriteBatch().add_vertex(9)) == before + 3, "it then takes commits");
}

void read_tables() {
  const std::chrono::sys_days day{std::chrono::year(2024) / 1 / 1};
  std::ofstream("users.csv") << "name,city\nann,Oslo\nbob,\n";
  std::ofstream("orders.csv") << "number,buyer,at,secret\n1,ann,2024-01-01,x\n";
  std::ofstream("likes.csv") << "a,b,w,t\nann,bob,2,1704067200\n";
  EdgeFile likes("likes.csv", "user", "likes", "user");
  likes.source_column = "a";
  likes.target_column = "b";
  likes.weight_column = "w";
  likes.time_column = "t";
  likes.table = TableOpener();
  const ImportOptions options{.vertex_files = {{.path = "users.csv", .type = "user"},
                                               {.path = "orders.csv",
                                                .type = "order",
                                                .id_column = "number",
                                                .foreign_keys = {{"buyer", "user"}},
                                                .time_column = "at",
                                                .table = {}}},
                              .directed = true,
                              .reverse = true,
                              .time_unit = TimeUnit::kSeconds,
                              .column_types = {{"secret", "skip"}}};
  const ColumnUse use = preview_import({likes}, options).at(0);
  require(!use.file.empty() && !use.column.empty() && !use.use.empty(), "a preview names a use");
  import_files("shop.db", {likes}, options);
  Database shop = Database::open("shop.db", {.access = Access::kWrite});
  const std::int64_t commit = shop.commit(
      WriteBatch()
          .set_row("bob", {"city", "Rome"}, "user")
          .set_row("ann", {"city", std::nullopt}, "user")
          .set_row(1, {"at", Instant(day)}, "order")
          .add_edge("bob", "ann", {.type = "likes", .instant = day + std::chrono::days(1)})
          .remove_edges_older_than(day + std::chrono::days(1), "likes"));
  require(std::ranges::any_of(
              shop.changes(commit - 1).next()->changes,
              [](const Change& change) { return change.word == "Rome" && !change.is_null; }),
          "the feed has the word");
  const Snapshot graph = shop.snapshot();
  const Schema& schema = graph.schema();
  const Column& city = schema.columns[find_column(schema, "city")];
  require(column_type_name(schema, city) == "user", "column_type_name");
  require(city.kind == ColumnKind::kCategory && city.has_words() &&
              city.missing == Missing::kMinusOne && city.time_digits == 0,
          "words make a category");
  require(schema.edge_types[find_edge_type(schema, "rev_likes")].reverse_of >= 0 &&
              graph.edge_count("rev_likes") == 1,
          "a reverse follows its relation");
  const Rows rows = graph.gather("city", graph.vertices("user"));
  require(graph.words("city", rows.values<std::int64_t>())[1] == graph.categories("city")[1],
          "a code has its word");
  require(graph.nulls("city", graph.vertices("user"))[0], "a row may be null");
  require(schema.time_unit == TimeUnit::kSeconds &&
              graph.instant_of(graph.time_of(day)).to_sys_time() == day,
          "a date is a time");
  shop.commit(WriteBatch()
                  .alter({.name = "flag",
                          .type = "user",
                          .is_boolean = true,
                          .kind = ColumnKind::kNumber,
                          .time_digits = 0,
                          .missing = Missing::kZero,
                          .reverse_of = ""})
                  .alter({.action = SchemaAction::kConvert,
                          .part = SchemaPart::kTimeUnit,
                          .name = "s",
                          .time_digits = 6}));
  std::ofstream("zip.txt") << "02134\n7\n";
  require(shop.import_column("zip", "zip.txt", {.type = "user", .column_type = "text", .table = {}})
                  .kind == ColumnKind::kText,
          "a column's kind can be chosen");
}

void feed_a_model() {
  const Schema schema{.edge_types = {{.has_times = true}},
                      .columns = {{.name = "born", .value_type = ValueType::kInt64}},
                      .vertex_times = {0}};
  Database database = Database::create("timed.db", {.schema = schema});
  database.commit(WriteBatch().add_edge(0, 2, {.time = 1}).add_edge(1, 2, {.time = 5}));
  const std::vector<std::int64_t> born(3);
  ColumnBatch first(".");
  first.append(
      {.name = "born", .value_type = ValueType::kInt64, .bytes = std::as_bytes(std::span(born))});
  ColumnBatch columns(std::move(first));
  first = std::move(columns);
  database.import_columns(first, [](const Progress& /*progress*/) {});

  const Snapshot graph = database.snapshot();
  require(graph.schema() == schema, "a schema declares the vertices' times");
  const SampleOptions options{
      .fanouts = {5}, .columns = {"born"}, .since = graph.parse_start_time("1.5")};
  Seeds seeds({graph.index_of(2)}, "", {9});
  seeds.since = {0};
  const HostAllocator allocate = [](std::size_t bytes) {
    return std::shared_ptr<std::byte>(new std::byte[bytes],
                                      [](const std::byte* memory) { delete[] memory; });
  };
  const GpuSubgraph batch = *graph.sample_epoch(seeds, options).next_in(allocate);
  require(batch.neighbors.size == 1 && batch.part(batch.vertices.data) && !batch.parts.empty() &&
              batch.positions.size == 1,
          "a window has a start");
  const Links links{.sources = {0}, .targets = seeds.vertices, .times = {9}, .since = {6}};
  require(graph.sample_links(links, options).next()->neighbors.empty(), "so has a link's");
}

void rank_by_type() {
  Database database = Database::create("ranked", {});
  database.commit(WriteBatch().add_edge(0, 1));
  const Snapshot graph = database.snapshot();
  const PageRankOptions options{
      .personalize = {{.vertex = 0, .type = ""}}, .edge_types = {""}, .warm = true};
  graph.pagerank(options);
  require(graph.pagerank(options).iterations == 1, "a warm run starts from the last ranks");
  require(database.gpu_stats().layouts_built == 0, "so small a graph is ranked on the CPU");
  const std::vector<Index> start{0};
  require(graph.walk(start, {.steps = 1, .device = DeviceKind::kCpu}).back() == 1, "a walk");
}

void traverse() {
  Database database = Database::create("traversed", {});
  database.commit(WriteBatch().add_edge(0, 1).add_edge(1, 2).add_edge(2, 0));
  const Snapshot graph = database.snapshot();
  require(distances(graph, 0, {.weighted = false, .direction = Follow::kIn})[1] == 2, "two hops");
  require(components(graph, {.strong = true})[2] == 0, "one component");
  require(communities(graph, {.iterations = 1})[2] != kNoLabel, "a label");
  require(clustering(graph, {.edge_types = {}})[0] == 0.5, "one pair of two");

  const Traversal::Frontier by_id = Traversal::in_id_order(graph);
  Traversal traversal(graph, {.bytes_per_vertex = 8, .bytes_per_vertex_and_thread = 0});
  traversal.begin_stage("counting", traversal.edge_count());
  traversal.reserve(traversal.reserve_between(1, traversal.threads()));
  require(traversal.is_in_memory() && !traversal.is_undirected() &&
              traversal.degree(0, Follow::kBoth) == 2,
          "two edges");
  VertexArray<int> seen = traversal.array<int>();
  traversal.for_each(by_id, [&](Traversal::Vertex vertex) { seen.add(vertex, 1); });
  traversal.scan(Traversal::all(), Follow::kOut,
                 [&](const Traversal::List& list) { seen.add(list.neighbors[0], 1); });
  const Traversal::Frontier first = traversal.select(
      Traversal::all(), [&](Traversal::Vertex vertex) { return vertex == traversal.vertex(0); });
  const auto admit = [&](auto /*from*/, auto to) { return seen.get(to) == 2; };
  require(traversal.expand(first, Follow::kOut, admit) == Traversal::Frontier{1}, "one step");

  VertexBits left = traversal.bits(true);
  const VertexBits last = traversal.mark(
      left, Follow::kOut, [](const NeighborList& list) { return list.neighbors[0] == 0; });
  require(left.erase_all(last) == 1 && !left.contains(2), "two are left");
  const auto note = [](const auto& list, auto& found) { found.push_back(list.vertex); };
  require(traversal.collect(left, reversed(Follow::kOut), note).size() == 2, "both");
  VertexArray<std::uint64_t> sums = traversal.array<std::uint64_t>();
  traversal.sum_sources(traversal.array<std::uint64_t>(7), sums);
  require(sums.get(0) == 7, "one source");
}

void ask_near_vertices() {
  const Snapshot graph = Database::open("traversed").snapshot();
  const QueryOptions both{.direction = Follow::kBoth, .max_edges = 100};
  const std::vector<Index> all = graph.vertices();
  require(!graph.has_text_ids() && find_source_type(graph.schema(), both) == 0 &&
              find_target_type(graph.schema(), both) == 0,
          "one type");
  require(graph.has_edge(0, 1) && !graph.has_edges(all, all)[0], "an edge and no loop");
  require(graph.edges_between(1, 0, both).sources[0] == 0, "its own direction");
  require(graph.edge_page(0, {.offset = 1, .limit = 5, .reverse = true}, both).total == 2, "two");
  require(graph.scan_edges(graph.scan_edges(0, 2).next_cursor.value_or(0), 2).edges.ids.size() == 1,
          "one");
  require(graph.common_neighbors(0, 1, both).indices[0] == 2, "the third");
  require(graph.subgraph(graph.within_hops({{0}}, 1).vertices).targets[0] == 1, "one edge");
  require(graph.shortest_path(0, 2) && !graph.shortest_path(0, 2, {.max_hops = 1}), "two hops");
  require(graph.local_pagerank(all, {.top = 2})[1] == graph.local_pagerank(1, {.top = 2}), "alike");
  for (const auto open : {stream_edges, stream_vertices}) {
    ArrowArrayStream stream;
    open(graph, stream, {.indices = true, .batch_size = 2});
    ArrowArray batch;
    require(stream.get_next(&stream, &batch) == 0 && batch.length == 2, "a batch");
    batch.release(&batch);
    stream.release(&stream);
  }
}

void use_shards() {
  std::ofstream("ring.txt") << "0 1\n1 2\n2 0\n";
  const Ranks ranks({.rank = 0,
                     .ranks = 1,
                     .transfer = [](std::span<const Transfer>, std::span<const Transfer>) {},
                     .all_gather_on_gpu = nullptr,
                     .timeout_seconds = 60});
  require(ranks.import_files("ring", {"ring.txt"}).edges == 3, "three edges");
  const std::vector<std::int64_t> ends{0, 1};
  require(
      ranks.import_arrays("loops", {.edges = {{.sources = ends, .targets = ends}}}).vertices == 2,
      "two vertices");
  const ShardSummary summary = write_shards("ring", "halves", {.shards = 2, .only = {1}});
  require(summary.commit == 0 && summary.bytes.size() == 1, "one was written");
  const StoreInfo info = Database::open("halves/1").info();
  require(info.shard == 1 && info.shards == 2, "the second of two");
  require(ranks.open("ring", {.hot_share = 0.5}).snapshot().degree(0) == 1, "a ring");
  require(Database::open("ring/0").stats().budget_bytes > info.epoch_memory_bytes, "it fits");
  require(ranks.traffic().bytes_sent == 0, "there is nobody else");
  ranks.abort("it is done");
  ranks.leave();
}

}  // namespace

int main() try {
  std::string folder = std::filesystem::temp_directory_path() / "edgeloam-additions-XXXXXX";
  require(mkdtemp(folder.data()) != nullptr, "a temporary folder");
  std::filesystem::current_path(folder);
  use_additions();
  narrow_and_count_rows();
  spell_options();
  share_and_cancel();
  write_as_an_application();
  keep_history();
  read_tables();
  feed_a_model();
  rank_by_type();
  traverse();
  ask_near_vertices();
  use_shards();
  std::filesystem::remove_all(folder);
} catch (const std::exception& error) {
  std::fprintf(stderr, "failed: %s\n", error.what());
  return 1;
}
