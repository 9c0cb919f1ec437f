// Flags that several commands share.
#pragma once

#include <edgeloam/edgeloam.h>

#include <CLI/CLI.hpp>
#include <array>
#include <charconv>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace edgeloam::cli {

/// Trims each, and keeps the empty ones.
std::vector<std::string> split_at_commas(const std::string& list);

CLI::App& add_command(CLI::App& program, const std::string& name, const std::string& purpose,
                      const std::string& example);

/// The DB argument, and the options with which it is opened.
struct StoreArguments {
  void add_to(CLI::App& command);
  void add_gpu_flag(CLI::App& command);
  /// Lets DB be a server's address.
  void add_server_flags(CLI::App& command);
  /// --tag, --as-of-commit and --as-of-time.
  void add_as_of_flags(CLI::App& command);
  bool is_server() const;
  Database open();
  Database open_to_write();
  /// The one that those flags name.
  Snapshot snapshot() { return snapshot(open()); }
  Snapshot snapshot(const Database& database) const;

  std::string folder;
  OpenOptions options;
  std::optional<ConnectOptions> server{};
  AsOf as_of{};
};

/// For a command that the service cannot do. Throws kUnsupported if that is a server's address.
void require_folder(const std::string& folder);

/// --since and --before, whose unit only the graph knows.
struct WindowFlags {
  void add_to(CLI::App& command);
  /// Sets those that were given.
  void convert(const Snapshot& graph, std::optional<Time>& start, std::optional<Time>& end) const;

  std::optional<std::string> since;
  std::optional<std::string> before;
};

/// Makes the command call `run`, and returns the arguments for its flags to fill in. Where those
/// have a `store`, the command gets its flags too.
template <class Arguments>
Arguments& add_action(CLI::App& command, void (*run)(Arguments&)) {
  const auto arguments = std::make_shared<Arguments>();
  command.callback([arguments, run] { run(*arguments); });
  if constexpr (requires { arguments->store; }) arguments->store.add_to(command);
  return *arguments;
}

/// --token-file and --tls-ca, each after the prefix.
void add_connect_flags(CLI::App& command, ConnectOptions& options,
                       const std::string& prefix = "--");
void add_resource_flags(CLI::App& command, Resources& resources);
void add_json_flag(CLI::App& command, bool& json);
void add_device_flag(CLI::App& command, Device& device, const std::string& choices);
/// --xclbin and --card-timeout.
void add_card_flags(CLI::App& command, OpenOptions& options);
/// --scratch-folder and --scratch-size.
void add_scratch_flags(CLI::App& command, OpenOptions& options);
void add_direction_flag(CLI::App& command, Direction& direction);
void add_edge_types_flag(CLI::App& command, std::vector<std::string>& types);
CLI::Option* add_size_flag(CLI::App& command, const std::string& name, std::uint64_t& bytes,
                           const std::string& help);

/// An empty name is refused, since an unset shell variable would otherwise turn the flag off.
CLI::Option* add_file_flag(CLI::App& command, const std::string& name, std::filesystem::path& file,
                           const std::string& help);

CLI::Option* add_request_id_flag(CLI::App& command, std::string& id);
/// For a write that made no commit. With no id, it says nothing.
void notice_repeat(const std::string& request_id);
void add_random_flags(CLI::App& command, std::uint64_t& random_seed, std::uint32_t& epoch);
/// --delimiter, --header and --no-header.
void add_text_flags(CLI::App& command, std::optional<char>& delimiter, std::optional<bool>& header);
/// --vertices, which may be repeated.
void add_vertex_files_flag(CLI::App& command, std::vector<VertexFile>& files,
                           const std::string& help);
CLI::Option* add_spreadsheet_flag(CLI::App& command, bool& for_spreadsheet);
/// One argument, with commas between its items.
CLI::Option* add_list_flag(CLI::App& command, const std::string& name,
                           std::vector<std::string>& items, const std::string& help);

/// The three names of SOURCE_TYPE:RELATION:TARGET_TYPE. A relation may have colons.
std::optional<std::array<std::string, 3>> split_edge_type(const std::string& text);

/// Strictly decimal: CLI11 itself would read 010 as octal, and let -1 wrap around.
template <class Integer>
Integer parse_integer(const std::string& flag, std::string_view text, Integer minimum) {
  Integer value{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end || value < minimum) {
    throw CLI::ValidationError(
        flag, "\"" + std::string(text) + "\" is " +
                  (error == std::errc::result_out_of_range
                       ? "too large"
                       : "not a whole number of at least " + std::to_string(minimum)));
  }
  return value;
}

template <class Integer, class Target>
CLI::Option* add_integer_flag(CLI::App& command, const std::string& name, Target& target,
                              Integer minimum, const std::string& help) {
  const auto store = [&target, name, minimum](const std::string& text) {
    target = parse_integer(name, text, minimum);
  };
  return command.add_option_function<std::string>(name, store, help)->type_name("N");
}

template <class Value>
CLI::Option* add_choice_flag(CLI::App& command, const std::string& name, Value& target,
                             const std::map<std::string, Value>& choices, const std::string& help) {
  const auto store = [&target, choices](const std::string& text) { target = choices.at(text); };
  return command.add_option_function<std::string>(name, store, help)->check(CLI::IsMember(choices));
}

template <detail::Chosen Enum>
CLI::Option* add_choice_flag(CLI::App& command, const std::string& name, Enum& target,
                             const std::string& help) {
  const auto choices = detail::choices_by_name<Enum>();
  return add_choice_flag<Enum>(command, name, target, {choices.begin(), choices.end()}, help);
}

}  // namespace edgeloam::cli
