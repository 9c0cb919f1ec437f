#include "engine/service/server/hidden_paths.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "storage/base/fail.h"

namespace edgeloam::service {
namespace {

std::size_t quoted_length(std::string_view text) {
  for (std::size_t at = 1; at < text.size(); at += text[at] == '\\' ? 2 : 1) {
    if (text[at] == '"') return at + 1;
  }
  return 1;
}

// A path may have spaces in it, so it goes on for as long as slashes come before the clause ends.
std::size_t folder_length(std::string_view text) {
  const std::size_t end =
      std::min({text.find(": "), text.find(", "), text.find("; "), text.find(" /")});
  return text.substr(0, end).rfind('/') + 1;
}

}  // namespace

Diagnostic without_paths(const Diagnostic& whole, std::span<const storage::Location> folders) {
  std::vector<std::pair<std::string, std::string>> names;
  for (std::size_t i = 0; i < folders.size(); ++i) {
    const std::string name = i == 0 ? "DB" : fmt::format("DRIVE-{}", i);
    names.emplace_back(folders[i].string(), name);
    if (i != 0) names.emplace_back(folders[i].parent().string(), name + "/..");
  }
  std::ranges::stable_sort(names, std::greater(),
                           [](const auto& name) { return name.first.size(); });

  Diagnostic shown;
  for (std::string_view message = whole; !message.empty();) {
    for (const OptionMention& named : whole.options) {
      if (named.at == whole.size() - message.size())
        shown.options.emplace_back(named).at = shown.size();
    }
    std::size_t length = message[0] == '"' ? quoted_length(message) : 1;
    const bool starts_path =
        message[0] == '/' &&
        (shown.empty() || std::string_view(" (=").find(shown.back()) != std::string_view::npos);
    if (starts_path) {
      const auto known = std::ranges::find_if(
          names, [&](const auto& name) { return message.starts_with(name.first); });
      length = known != names.end() ? known->first.size() : folder_length(message);
      if (known != names.end()) shown += known->second + (known->first.ends_with('/') ? "/" : "");
    } else {
      shown += message.substr(0, length);
    }
    message.remove_prefix(length);
  }
  return shown;
}

}  // namespace edgeloam::service
