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
  spell_options();
  share_and_cancel();
  std::filesystem::remove_all(folder);
} catch (const std::exception& error) {
  std::fprintf(stderr, "failed: %s\n", error.what());
  return 1;
}
