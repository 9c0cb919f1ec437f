#include <fmt/chrono.h>
#include <malloc.h>
#include <sys/resource.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <memory>
#include <thread>

#include <nlohmann/json.hpp>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/server_report.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

struct ServeArguments {
  StoreArguments store;
  ServerOptions options;
  bool read_only = false;
  std::optional<std::string> primary;
  ConnectOptions to_primary;
  bool json = false;
};

void await_interrupt() {
  try {
    while (true) {
      throw_if_interrupted();
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  } catch (const Interrupted&) {
    report("stopping, once the requests that have arrived are answered");
  }
}

Database open_to_serve(ServeArguments& arguments) {
  StoreArguments& store = arguments.store;
  if (arguments.primary) {
    store.options.on_notice = arguments.options.on_failure;
    return Database::follow(store.folder, *arguments.primary, arguments.to_primary, store.options,
                            show_progress);
  }
  try {
    return store.open();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kBusy) throw;
    throw Error(error.code(), with_flags(error.message()) + "; --read-only serves beside it");
  }
}

void serve(ServeArguments& arguments) {
  // Each connection takes a descriptor.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  std::signal(SIGPIPE, SIG_IGN);  // the log's reader may go away
  // Else the heap keeps each connection's largest answer resident, outside the budget.
  if (arguments.store.options.resources.memory_bytes != 0)
    mallopt(M_MMAP_THRESHOLD, 256 << 10);  // NOLINT(concurrency-mt-unsafe)
  defer_interrupts();
  arguments.store.options.access = arguments.read_only ? Access::kRead : Access::kWrite;
  arguments.options.on_failure = [](std::string_view line) {
    const auto now = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
    report(fmt::format("{:%FT%TZ} {}", fmt::gmtime(now), line));
  };
  Server server(open_to_serve(arguments), arguments.options);
  print_summary(arguments.json, fmt::format("Listening on {}\n", server.address()),
                {{"address", server.address()}});
  await_interrupt();
  server.stop();
  std::fputs(server_report(server.stats()).c_str(), stderr);
}

}  // namespace

void add_serve(CLI::App& program) {
  CLI::App& command = add_command(
      program, "serve",
      "Offer a store over Thrift, and its counters to Prometheus, until SIGTERM or Ctrl-C",
      "graph.db --listen 0.0.0.0:7420 --tls-cert cert.pem --tls-key key.pem --token-file token");
  const auto arguments = std::make_shared<ServeArguments>();
  ServerOptions& options = arguments->options;
  arguments->store.add_to(command);
  arguments->store.add_gpu_flag(command);
  add_card_flags(command, arguments->store.options);
  add_scratch_flags(command, arguments->store.options);
  command
      .add_option("--listen", options.listen,
                  "Port 0 takes a free one; any host but loopback needs TLS and a token (" +
                      options.listen + ")")
      ->type_name("HOST:PORT");
  auto* read_only = command.add_flag("--read-only", arguments->read_only,
                                     "Refuse writes, and let another process be the writer");
  command
      .add_option_function<std::string>(
          "--follow", [arguments](const std::string& address) { arguments->primary = address; },
          "Keep the store current with that server's, and copy it first if DB is new")
      ->type_name("HOST:PORT")
      ->excludes(read_only);
  add_connect_flags(command, arguments->to_primary, "--follow-");

  const auto add_file = [&](const char* name, std::filesystem::path& file, const char* help) {
    add_file_flag(command, name, file, help)->group("Security");
  };
  add_file("--tls-cert", options.tls_cert, "The server's certificate, with its chain, as PEM");
  add_file("--tls-key", options.tls_key, "The certificate's key, as PEM");
  add_file("--token-file", options.token_file,
           "Holds the token of clients that may write: 16 characters or more");
  add_file("--read-token-file", options.read_token_file,
           "Holds the token of clients that may only read");

  add_size_flag(command, "--max-request", options.max_request_bytes,
                "The largest request's frame (256MiB)")
      ->group("Limits");
  add_size_flag(command, "--max-result", options.max_result_bytes,
                "The largest result, below 2GiB (1GiB)")
      ->group("Limits");
  add_integer_flag(command, "--max-connections", options.max_connections, 1,
                   "Connections at once (512)")
      ->group("Limits");
  add_integer_flag(command, "--idle-timeout", options.idle_timeout_seconds, 1,
                   "Seconds until an unused connection or lease is dropped (60)")
      ->group("Limits");
  add_json_flag(command, arguments->json);
  command.callback([arguments] { serve(*arguments); });
}

}  // namespace edgeloam::cli
