#include "tools/cli/flags.h"

#include <boost/algorithm/string.hpp>

#include <cmath>

#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

// CLI11's own sizes take no fraction, and our messages name sizes such as 1.5 GiB.
std::uint64_t parse_size(const std::string& flag, const std::string& text) {
  double amount = 0;
  const char* end = text.data() + text.size();
  const char* stop = std::from_chars(text.data(), end, amount).ptr;
  const std::string unit = boost::to_lower_copy(boost::trim_copy(std::string(stop, end)));
  double bytes = unit.empty() || unit == "b" ? amount : 0;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    amount *= 1024;
    if (unit == prefix || unit == prefix + "b" || unit == prefix + "ib") bytes = amount;
  }
  if (!(bytes >= 1 && bytes < 0x1p63)) {
    throw CLI::ValidationError(flag, "\"" + text + "\" is not a size such as 64KiB or 1.5GiB");
  }
  return static_cast<std::uint64_t>(std::ceil(bytes));
}

char parse_delimiter(const std::string& text) {
  if (text == "tab" || text == "\\t") return '\t';
  if (text == "space") return ' ';
  if (text.size() != 1)
    throw CLI::ValidationError("--delimiter", "give one character, tab or space");
  return text[0];
}

// An unset shell variable must not stand for the flag's default.
std::string not_empty(const std::string& text) { return text.empty() ? "it is empty" : ""; }

bool is_address(const std::string& text) {
  const std::size_t colon = text.find_last_not_of("0123456789");
  // Such as graph-2024-01-31T09:00:00.
  const bool has_clock = text.find_first_of(",]") == std::string::npos && text.find(':') < colon;
  return colon != std::string::npos && colon + 1 < text.size() && text[colon] == ':' &&
         text.find('/') == std::string::npos && !has_clock && !std::filesystem::exists(text);
}

}  // namespace

std::vector<std::string> split_at_commas(const std::string& list) {
  std::vector<std::string> items;
  boost::split(items, list, [](char one) { return one == ','; });
  for (std::string& item : items) boost::trim(item);
  return items;
}

CLI::App& add_command(CLI::App& program, const std::string& name, const std::string& purpose,
                      const std::string& example) {
  return *program.add_subcommand(name, purpose)
              ->footer("Example:\n  edgeloam " + name + " " + example);
}

void StoreArguments::add_to(CLI::App& command) {
  command.add_option("DB", folder, "The store's folder")->required();
  add_resource_flags(command, options.resources);
}

void StoreArguments::add_gpu_flag(CLI::App& command) {
  add_size_flag(command, "--gpu-cache", options.gpu_cache_bytes,
                "What each GPU may keep of the store (75% of what is free)")
      ->group("Resources");
}

void StoreArguments::add_server_flags(CLI::App& command) {
  command.get_option("DB")->description("The store's folder, or its server's HOST:PORT");
  add_connect_flags(command, server.emplace());
}

void StoreArguments::add_as_of_flags(CLI::App& command) {
  auto* tag =
      command.add_option("--tag", as_of.tag, "The graph as this tag has kept it")->check(not_empty);
  auto* commit = add_integer_flag(command, "--as-of-commit", as_of.commit, std::int64_t{0},
                                  "The graph just after this commit");
  auto* time = command
                   .add_option("--as-of-time", as_of.time,
                               "The graph at this ISO 8601 time, in UTC unless it has an offset")
                   ->check(not_empty);
  tag->excludes(commit, time)->group("History");
  commit->excludes(time)->group("History");
  time->group("History");
}

void WindowFlags::add_to(CLI::App& command) {
  command.add_option_function<std::string>(
      "--before", [this](const std::string& time) { before = time; },
      "Admit only what is at or before this time");
  command.add_option_function<std::string>(
      "--since", [this](const std::string& time) { since = time; },
      "Admit only what is at or after this time");
}

void WindowFlags::convert(const Snapshot& graph, std::optional<Time>& start,
                          std::optional<Time>& end) const {
  if (since) start = graph.parse_start_time(*since);
  if (before) end = graph.parse_time(*before);
}

CLI::Option* add_request_id_flag(CLI::App& command, std::string& id) {
  return command.add_option("--request-id", id, "With the same one, the edits apply only once")
      ->check(not_empty);
}

void notice_repeat(const std::string& request_id) {
  if (!request_id.empty()) notice("nothing is left to do of the request " + request_id);
}

void add_connect_flags(CLI::App& command, ConnectOptions& options, const std::string& prefix) {
  add_file_flag(command, prefix + "token-file", options.token_file, "Holds a token of that server");
  add_file_flag(command, prefix + "tls-ca", options.tls_ca,
                "That server's certificate or its authority's, as PEM");
}

Snapshot StoreArguments::snapshot(const Database& database) const {
  return as_of.is_latest() ? database.snapshot() : database.snapshot_at(as_of);
}

bool StoreArguments::is_server() const { return server && is_address(folder); }

void require_folder(const std::string& folder) {
  if (!is_address(folder)) return;
  throw Error(ErrorCode::kUnsupported,
              folder + " is a server's address, and this command needs the store's folder");
}

Database StoreArguments::open() {
  if (is_server()) {
    if (options.resources.threads != 0 || options.resources.memory_bytes != 0)
      notice("a server uses its own threads and memory budget");
    server->on_notice = notice;
    return Database::connect(folder, *server);
  }
  require_folder(folder);
  options.on_notice = notice;
  return Database::open(folder, options);
}

Database StoreArguments::open_to_write() {
  options.access = Access::kWrite;
  return open();
}

std::optional<std::array<std::string, 3>> split_edge_type(const std::string& text) {
  const std::size_t first = text.find(':');
  const std::size_t last = text.rfind(':');
  if (first == std::string::npos || first == 0 || last == text.size() - 1 || last <= first + 1)
    return std::nullopt;
  return std::array{text.substr(0, first), text.substr(first + 1, last - first - 1),
                    text.substr(last + 1)};
}

void add_resource_flags(CLI::App& command, Resources& resources) {
  add_integer_flag(command, "--threads", resources.threads, 1, "Threads to use (all cores)")
      ->group("Resources");
  add_size_flag(command, "--memory", resources.memory_bytes,
                "Memory budget, such as 2GiB (80% of what is available)")
      ->group("Resources");
}

void add_json_flag(CLI::App& command, bool& json) {
  command.add_flag("--json", json, "Print JSON");
}

void add_device_flag(CLI::App& command, Device& device, const std::string& choices) {
  command.add_option_function<std::string>(
      "--device", [&device](const std::string& name) { device = parse_device(name); },
      "auto (the default), " + choices);
}

void add_card_flags(CLI::App& command, OpenOptions& options) {
  command.add_option("--xclbin", options.xclbin, "The SmartSSD's kernel (the installed one)");
  add_integer_flag(command, "--card-timeout", options.card_timeout_seconds, 1,
                   "Seconds that one run of it may take (20; 600 on smartssd-rtl)");
}

void add_scratch_flags(CLI::App& command, OpenOptions& options) {
  add_file_flag(command, "--scratch-folder", options.scratch_folder,
                "Where an epoch keeps what outgrows the budget (the store's folder or drives)")
      ->type_name("FOLDER");
  add_size_flag(
      command, "--scratch-size", options.scratch_bytes,
      "The most that it keeps there (64MiB + 8 times the columns, and more on SmartSSDs)");
}

void add_edge_types_flag(CLI::App& command, std::vector<std::string>& types) {
  command
      .add_option("--edge-type", types,
                  "Follow only edges of this type; it may be given more than once")
      ->allow_extra_args(false);
}

void add_direction_flag(CLI::App& command, Direction& direction) {
  add_choice_flag(command, "--direction", direction,
                  direction == Direction::kIn ? "Edges to follow (in)" : "Edges to follow (out)");
}

CLI::Option* add_size_flag(CLI::App& command, const std::string& name, std::uint64_t& bytes,
                           const std::string& help) {
  const auto store = [&bytes, name](const std::string& text) { bytes = parse_size(name, text); };
  return command.add_option_function<std::string>(name, store, help)->type_name("SIZE");
}

CLI::Option* add_file_flag(CLI::App& command, const std::string& name, std::filesystem::path& file,
                           const std::string& help) {
  const auto store = [&file, name](const std::string& text) {
    if (text.empty()) throw CLI::ValidationError(name, "the file's name is empty");
    file = text;
  };
  return command.add_option_function<std::string>(name, store, help)->type_name("FILE");
}

void add_random_flags(CLI::App& command, std::uint64_t& random_seed, std::uint32_t& epoch) {
  add_integer_flag(command, "--seed", random_seed, std::uint64_t{0}, "The generator's seed (0)");
  add_integer_flag(command, "--epoch", epoch, std::uint32_t{0}, "Each epoch has its own draws (0)");
}

void add_text_flags(CLI::App& command, std::optional<char>& delimiter,
                    std::optional<bool>& header) {
  command.add_option_function<std::string>(
      "--delimiter", [&delimiter](const std::string& text) { delimiter = parse_delimiter(text); },
      "One character, tab or space (found from the first row)");
  auto* with = command.add_flag_callback(
      "--header", [&header] { header = true; }, "The first row names the columns");
  command.add_flag_callback(
             "--no-header", [&header] { header = false; }, "The first row is data")
      ->excludes(with);
}

void add_vertex_files_flag(CLI::App& command, std::vector<VertexFile>& files,
                           const std::string& help) {
  const auto store = [&files](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
      const std::size_t sign = text.find('=');
      std::error_code ignored;
      const bool is_path = sign == std::string::npos || text.find('/') < sign ||
                           std::filesystem::exists(text, ignored);
      files.push_back(
          is_path ? VertexFile{.path = text}
                  : VertexFile{.path = text.substr(sign + 1), .type = text.substr(0, sign)});
    }
  };
  command.add_option_function<std::vector<std::string>>("--vertices", store, help)
      ->allow_extra_args(false);
}

CLI::Option* add_spreadsheet_flag(CLI::App& command, bool& for_spreadsheet) {
  return command.add_flag("--spreadsheet", for_spreadsheet,
                          "Write CSV with an apostrophe before text that starts with = + - or @");
}

CLI::Option* add_list_flag(CLI::App& command, const std::string& name,
                           std::vector<std::string>& items, const std::string& help) {
  const auto store = [&items, name](const std::string& list) {
    for (const std::string& item : split_at_commas(list)) {
      if (items.emplace_back(item).empty()) throw CLI::ValidationError(name, "an item is empty");
    }
  };
  return command.add_option_function<std::string>(name, store, help);
}

}  // namespace edgeloam::cli
