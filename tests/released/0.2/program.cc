// A program that uses all that version 0.2 adds to the API. From that release on this file stays
// unchanged: if it stops compiling or passing, so do users' programs.
#include <edgeloam/edgeloam.h>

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

}  // namespace

int main() try {
  std::string folder = std::filesystem::temp_directory_path() / "edgeloam-additions-XXXXXX";
  require(mkdtemp(folder.data()) != nullptr, "a temporary folder");
  std::filesystem::current_path(folder);
  use_additions();
  narrow_and_count_rows();
  spell_options();
  share_and_cancel();
  std::filesystem::remove_all(folder);
} catch (const std::exception& error) {
  std::fprintf(stderr, "failed: %s\n", error.what());
  return 1;
}
