#pragma once

#include <edgeloam/import_options.h>

#include <filesystem>
#include <optional>
#include <string>

#include "tools/cli/output.h"

namespace edgeloam::cli {

/// The rows that an import skipped, each under a comment with the cause, so that the file can be
/// mended and appended. It is made at the first of them, and overwrites nothing.
class BadLineFile {
 public:
  /// An empty `path` means one beside the store.
  BadLineFile(const std::filesystem::path& store, const std::filesystem::path& path) : path_(path) {
    std::filesystem::path beside = std::filesystem::absolute(store).lexically_normal();
    if (!beside.has_filename()) beside = beside.parent_path();
    for (int number = 1; path.empty() && (number == 1 || exists(path_)); ++number)
      path_ = beside.string() + ".bad-lines" + (number > 1 ? "-" + std::to_string(number) : "") +
              ".txt";
    if (std::filesystem::is_regular_file(path_))
      throw Error(ErrorCode::kAlreadyExists,
                  path_.string() + " exists, and may hold rows that were skipped before");
  }

  const std::filesystem::path& path() const { return path_; }

  void add(const BadLine& line) {
    if (!output_) output_.emplace(path_);
    if (!line.is_vertex && !header_ && !header_.emplace(line.header).empty())
      output_->text(line.header).text("\n");
    write_comment(line.message);
    // Any other row would be misread under that header.
    !line.is_vertex&& line.header == header_ ? (void)output_->text(line.text).text("\n")
                                             : write_comment(line.text);
  }
  void finish() {
    if (output_) output_->finish();
  }

 private:
  void write_comment(std::string_view text) {
    output_->text("# ");
    for (const char& c : text) output_->text({&c, 1}).text(c == '\n' || c == '\r' ? "# " : "");
    output_->text("\n");
  }

  std::filesystem::path path_;
  std::optional<std::string> header_;
  std::optional<Output> output_;
};

}  // namespace edgeloam::cli
