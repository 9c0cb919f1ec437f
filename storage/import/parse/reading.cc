#include "storage/import/parse/reading.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "storage/base/fail.h"

namespace edgeloam::storage {
namespace {

constexpr std::array<std::string_view, 5> kCompressedEndings{".gz", ".zst", ".bz2", ".xz", ".zip"};

}  // namespace

BlockReader Reading::open(const Path& path) const {
  return BlockReader(path, [this] { progress.advance(0); });  // so that the handler can cancel
}

BadLineHandler Reading::skipper(std::string_view header, bool is_vertex) const {
  if (!options.on_bad_line) return {};
  return [this, its_header = std::string(header), is_vertex](const BadLine& line) {
    ++input.bad_lines;
    options.on_bad_line({line.message, line.text, its_header, is_vertex});
  };
}

void Reading::check_disk_ahead() const {
  constexpr double kCaution = 0.5;  // later rows may be longer, or compress less well
  if (const double share = progress.share_done(); share > 0)
    input.expect_edges(
        static_cast<std::uint64_t>(kCaution * static_cast<double>(input.edge_count()) / share));
}

void Reading::refuse_columns(const std::string& name, std::string_view what_it_is) const {
  for (const std::string& column :
       {options.source_column, options.target_column, options.weight_column, options.time_column,
        options.type_column}) {
    if (!column.empty()) {
      fail(ErrorCode::kInvalidArgument, "{} is {}, so it has no column {} to choose", name,
           what_it_is, quote(column));
    }
  }
}

void check_undirected(const EdgeType& type, const std::string& file) {
  if (type.source_type == type.target_type) return;
  fail(ErrorCode::kInvalidArgument,
       "{} joins two types of vertex, so it cannot be undirected: import it again with the ends "
       "swapped, as a second relation",
       file);
}

bool is_readable(const ArrowTable& table, std::size_t column, const ImportOptions& options) {
  const std::string& name = table.head().first[column];
  if (table.unreadable(column).empty() || Typer(options.column_types).type_of(name).is_skipped)
    return true;
  table.head().notify(options.on_notice, fmt::format("the column {} is left out, since it holds {}",
                                                     quote(name), table.unreadable(column)));
  return false;
}

void notify_left_out(const ImportOptions& options, const Path& whole,
                     std::span<const std::string> names) {
  constexpr std::size_t kMostNamed = 40;
  if (names.empty() || !options.on_notice) return;
  const std::size_t named = std::min(names.size(), kMostNamed);
  options.on_notice(
      fmt::format("{}: not imported: {}{}", whole.string(), fmt::join(names.first(named), ", "),
                  named < names.size() ? fmt::format(" and {} more", names.size() - named) : ""));
}

void check_declared_count(const std::string& file, std::string_view things, std::uint64_t found,
                          std::uint64_t declared, std::string_view where) {
  if (found == declared) return;
  fail(ErrorCode::kBadInput, "{}: {} {} declared in {}, {} found{}", file, declared, things, where,
       found, found < declared ? ": the file is truncated" : "");
}

Path without_compression(const Path& path) {
  const bool compressed = std::ranges::count(kCompressedEndings, path.extension().string()) != 0;
  return compressed ? Path(path).replace_extension() : path;
}

Path find_plain_or_compressed(const Path& path) {
  std::error_code ignored;
  if (std::filesystem::exists(path, ignored)) return path;
  for (const std::string_view ending : kCompressedEndings) {
    if (Path other = Path(path).concat(ending); std::filesystem::exists(other, ignored))
      return other;
  }
  return {};
}

}  // namespace edgeloam::storage
