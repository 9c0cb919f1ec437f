#include "storage/import/input_files.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "storage/base/fail.h"
#include "storage/format/page.h"
#include "storage/import/file_parser.h"

namespace edgeloam::storage {
namespace {

void check_options(const ImportOptions& options) {
  constexpr std::uint64_t kGiB = std::uint64_t{1} << 30;
  if (options.chunk_bytes == 0 || options.chunk_bytes % kPageBytes != 0 ||
      options.chunk_bytes > kGiB) {
    fail(ErrorCode::kInvalidArgument,
         "the chunk size must be a multiple of 4 KiB, up to 1 GiB, not {} bytes",
         options.chunk_bytes);
  }
  if (options.partition_bytes < kPageBytes || options.partition_bytes > 4 * kGiB) {
    fail(ErrorCode::kInvalidArgument,
         "the partition size must be from 4 KiB to 4 GiB, not {} bytes", options.partition_bytes);
  }
  const auto delimiter = static_cast<unsigned char>(options.delimiter.value_or(','));
  if (std::isalnum(delimiter) != 0 || delimiter >= 0x80 || delimiter == '"' || delimiter == '\n' ||
      delimiter == '\r' || delimiter == '\0') {
    fail(ErrorCode::kInvalidArgument, "{} cannot separate columns",
         quote(std::string(1, static_cast<char>(delimiter))));
  }
}

// 0 where one is a pipe. A missing file is reported now, not after those before it are read.
std::uint64_t total_bytes(std::span<const EdgeFile> files) {
  std::uint64_t total = 0;
  bool known = true;
  for (const EdgeFile& edges : files) {
    const Path& file = edges.path;
    std::error_code error;
    const auto status =
        file == "-" ? std::filesystem::file_status() : std::filesystem::status(file, error);
    if (error) fail_io("open", file, error);
    known = known && std::filesystem::is_regular_file(status);
    if (known) total += std::filesystem::file_size(file);
  }
  return known ? total : 0;
}

void check_types(std::span<const EdgeFile> files, const ImportOptions& options) {
  for (const EdgeFile& file : files) {
    if (!file.relation.empty() && !options.type_column.empty()) {
      fail(ErrorCode::kInvalidArgument, "{} has a relation, so no column can give its type",
           file.path.string());
    }
    if (file.source_type.empty() != files[0].source_type.empty() ||
        file.target_type.empty() != files[0].source_type.empty() ||
        file.relation.empty() != files[0].relation.empty()) {
      fail(ErrorCode::kInvalidArgument,
           "either all files have types or none has, and {} differs from {}", file.path.string(),
           files[0].path.string());
    }
  }
}

}  // namespace

void read_input_files(std::span<const EdgeFile> files, const ImportOptions& options,
                      const Budget& budget, ParsedInput& input) {
  if (files.empty()) fail(ErrorCode::kInvalidArgument, "an import needs at least one file");
  check_options(options);
  check_types(files, options);
  ProgressMeter reading(options.on_progress, "reading", total_bytes(files));
  for (const EdgeFile& file : files) {
    BlockReader reader(file.path, [&] { reading.advance(0); });  // so that the handler can cancel
    parse_file(reader, file, options, budget, reading, input);
  }
  for (const auto& [name, has] : {std::pair(options.weight_column, &EdgeType::has_weights),
                                  std::pair(options.time_column, &EdgeType::has_times)}) {
    if (!name.empty() && std::ranges::none_of(input.schema.edge_types, has))
      fail(ErrorCode::kBadInput, "no file has a column {}", quote(name));
  }
}

}  // namespace edgeloam::storage
