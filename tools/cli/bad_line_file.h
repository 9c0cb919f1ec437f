#pragma once

#include <edgeloam/import_options.h>

#include <algorithm>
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
    std::string cause = line.message;
    std::ranges::replace_if(
        cause, [](char c) { return c == '\n' || c == '\r'; }, ' ');  // from a file's name
    output_->text("# ").text(cause).text("\n").text(line.text).text("\n");
  }
  void finish() {
    if (output_) output_->finish();
  }

 private:
  std::filesystem::path path_;
  std::optional<Output> output_;
};

}  // namespace edgeloam::cli
