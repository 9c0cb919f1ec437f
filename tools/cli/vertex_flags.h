#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/cli/flags.h"

namespace edgeloam::cli {

/// The flags that choose vertices: --NAME, --NAME-file and --all.
struct VertexFlags {
  void add_to(CLI::App& command, const std::string& name) {
    const auto add = [&](const std::string& flag, std::optional<std::string>& value,
                         const char* help) {
      command.add_option_function<std::string>(
          flag, [&value](const std::string& text) { value = text; }, help);
    };
    add("--" + name, list, "Ids such as a,b,\"c,d\"");
    add("--" + name + "-file", file, "One id a line; - is standard input");
    command.add_flag("--all", all, "Use all of them, in the order of their indices");
    choices = "--" + name + ", --" + name + "-file and --all";
  }

  /// `others` counts the command's own ways to choose them that were given.
  void require_one(int others = 0) const {
    if (others + (list ? 1 : 0) + (file ? 1 : 0) + (all ? 1 : 0) != 1)
      throw CLI::ValidationError("give one of " + choices);
  }

  std::vector<Index> read(const Snapshot& graph, const std::string& type) const {
    if (file) return read_vertices(graph, *file, type);
    return list ? parse_vertices(graph, *list, type) : graph.vertices(type);
  }

  std::optional<std::string> list;
  std::optional<std::string> file;
  bool all = false;
  std::string choices;
};

}  // namespace edgeloam::cli
