#include "tools/cli/output.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cctype>
#include <cerrno>
#include <nlohmann/json.hpp>
#include <set>
#include <system_error>
#include <utility>

#include "storage/graph/gap.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

bool needs_quotes(std::string_view text, char delimiter) {
  // Outside CSV, a quote is special only at the start of a cell.
  return text.find_first_of(delimiter == ',' ? ",\"\t\r\n" : "\t\r\n") != std::string_view::npos ||
         text.starts_with('"') || text.starts_with(' ') || text.ends_with(' ') ||
         text.starts_with("\xEF\xBB\xBF");
}

}  // namespace

Output::Output(std::filesystem::path path, std::string_view format) : path_(std::move(path)) {
  if (path_ == "-") return;
  const std::set<std::string> binary{".gz",  ".bz2",     ".xz",    ".zst",     ".zip", ".npy",
                                     ".npz", ".parquet", ".arrow", ".feather", ".xlsx"};
  if (const std::string extension = extension_of(path_);
      extension != format && binary.contains(extension)) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("cannot write {}: the output is {}; --help lists the formats, and - "
                            "sends it to a compressor's pipe",
                            path_.string(), format.empty() ? "plain text" : format));
  }
  std::error_code ignored;
  const auto status = std::filesystem::symlink_status(path_, ignored);
  if (!exists(status) || is_regular_file(status)) {
    partial_ = fmt::format("{}.partial-{}", path_.string(), getpid());
    defer_interrupts();
  }
  file_ = std::fopen((partial_.empty() ? path_ : partial_).c_str(), "we");
  if (file_ == nullptr) fail();
}

Output::~Output() {
  if (file_ != stdout && file_ != nullptr) std::fclose(file_);
  if (!partial_.empty()) std::remove(partial_.c_str());
}

Output& Output::integer(std::int64_t value) {
  const fmt::format_int digits(value);
  return text({digits.data(), digits.size()});
}

Output& Output::cell(const Id& id, char delimiter) {
  const auto* value = std::get_if<std::int64_t>(&id);
  return value != nullptr ? integer(*value) : text(cell_text(id, delimiter));
}

Output& Output::json(const nlohmann::ordered_json& document) {
  // A path need not be UTF-8.
  return text(document.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace))
      .text("\n");
}

void Output::flush() {
  if (!partial_.empty()) throw_if_interrupted();
  if (file_ == stdout) clear_progress();
  if (std::fwrite(buffer_.data(), 1, buffer_.size(), file_) != buffer_.size()) fail();
  buffer_.clear();
}

void Output::finish() {
  flush();
  if ((file_ == stdout ? std::fflush(file_) : std::fclose(std::exchange(file_, nullptr))) != 0)
    fail();
  if (!partial_.empty() && std::rename(partial_.c_str(), path_.c_str()) != 0) fail();
  partial_.clear();
  clear_progress();
}

void Output::fail() const {
  const std::string cause = std::generic_category().message(errno);
  throw Error(
      ErrorCode::kIo,
      fmt::format("cannot write {}: {}", path_ == "-" ? "standard output" : path_.string(), cause));
}

void print(std::string_view text) { Output().text(text).finish(); }

void print_summary(bool as_json, std::string_view text, const nlohmann::ordered_json& fields) {
  try {
    as_json ? print_json(fields) : print(text);
  } catch (const Error& error) {
    notice(fmt::format("the change is made, but we {}", error.what()));
  }
}

void print_json(const nlohmann::ordered_json& document) { Output().json(document).finish(); }

nlohmann::ordered_json ids_json(std::span<const Id> ids) {
  auto all = nlohmann::ordered_json::array();
  for (const Id& id : ids) all.push_back(to_string(id));
  return all;
}

std::string extension_of(const std::filesystem::path& path) {
  std::string extension = path.extension();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension;
}

std::string cell_text(const Id& id, char delimiter) {
  std::string text = to_string(id);
  // In a row, these may start a comment or NetworkX's attributes, or stand for no value.
  const bool misleads = text.starts_with('#') || text.starts_with('%') ||
                        text.find('{') != std::string::npos || storage::is_gap(text);
  return needs_quotes(text, delimiter) || (misleads && delimiter != '\n') ? in_quotes(text) : text;
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const unsigned char c : text)
    shown +=
        std::iscntrl(c) != 0 ? fmt::format("\\x{:02x}", c) : std::string(1, static_cast<char>(c));
  return shown;
}

std::string in_quotes(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace edgeloam::cli
