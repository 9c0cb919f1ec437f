#include <edgeloam/edgeloam.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <exception>
#include <new>
#include <string>

#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;
constexpr int kConflict = 3;
constexpr int kDamaged = 4;
constexpr int kBusy = 5;

int run_program(int argc, char** argv) {
  CLI::App program("Edgeloam stores graphs, samples their neighborhoods and ranks their vertices.",
                   "edgeloam");
  program.set_version_flag("--version", "edgeloam " + std::string(version()));
  program.require_subcommand(0, 1);
  for (const auto add :
       {add_import,        add_import_column, add_create,      add_info,       add_neighbors,
        add_point_queries, add_sample,        add_walk,        add_gather,     add_pagerank,
        add_distances,     add_components,    add_communities, add_clustering, add_apply,
        add_alter,         add_compact,       add_tag,         add_retain,     add_changes,
        add_verify,        add_repair,        add_backup,      add_restore,    add_shard,
        add_export,        add_stream,        add_serve,       add_promote,    add_status,
        add_generate,      add_devices,       add_manual,      add_completion}) {
    add(program);
  }
  program.footer(
      "Example:\n"
      "  edgeloam import graph.db edges.csv\n"
      "  edgeloam pagerank graph.db\n"
      "Each command's --help lists its flags. The exit status is 0 for done, 1 for failed, 2 for\n"
      "wrong usage, 3 for a conflict, 4 for a damaged store and 5 for a busy one.");
  try {
    program.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return program.exit(request);
  } catch (const CLI::ParseError& error) {
    const auto commands = program.get_subcommands();
    const bool unknown = commands.empty() && argv[1][0] != '-';
    report((unknown ? std::string(argv[1]) + " is not a command" : error.what()) +
           "; see edgeloam " + (commands.empty() ? "" : commands[0]->get_name() + " ") + "--help");
    return kWrongUsage;
  }
  if (!program.get_subcommands().empty()) return 0;
  std::cerr << program.help();
  return kWrongUsage;
}

}  // namespace
}  // namespace edgeloam::cli

int main(int argc, char** argv) {
  namespace cli = edgeloam::cli;
  std::signal(SIGXFSZ, SIG_IGN);  // a file size limit is then an error that we can clean up after
  try {
    return cli::run_program(argc, argv);
  } catch (const cli::Interrupted& interrupt) {
    cli::report("interrupted; nothing was written");
    std::raise(interrupt.signal);
  } catch (const edgeloam::Error& error) {
    cli::report(error.message());
    if (error.code() == edgeloam::ErrorCode::kInvalidArgument) return cli::kWrongUsage;
    if (error.code() == edgeloam::ErrorCode::kConflict) return cli::kConflict;
    if (error.code() == edgeloam::ErrorCode::kCorruption) return cli::kDamaged;
    if (error.code() == edgeloam::ErrorCode::kBusy) return cli::kBusy;
  } catch (const std::bad_alloc&) {
    cli::report("out of memory");
  } catch (const std::exception& error) {
    cli::report(error.what());
  }
  return cli::kFailed;
}
