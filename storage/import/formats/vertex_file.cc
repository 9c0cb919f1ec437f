#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/graph/values.h"
#include "storage/import/columns/vertex_features.h"
#include "storage/import/formats/readers.h"
#include "storage/text/columns.h"

namespace edgeloam::storage {
namespace {

bool holds_number(std::string_view cell) {
  return parse_number(cell, /*decimal_comma=*/true).has_value();
}

// The plainest name wins: a table with "id" may have "name" too.
std::optional<std::size_t> named_id_column(std::span<const std::string> row,
                                           const std::string& type) {
  const auto column_of =
      [&](std::initializer_list<std::string> names) -> std::optional<std::size_t> {
    for (const std::string& name : names) {
      const auto found = std::ranges::find(row, name, simplified);
      if (!name.empty() && found != row.end()) return found - row.begin();
    }
    return std::nullopt;
  };
  const auto plain = column_of(
      {"id", simplified(type) + "id", "nodeid", "vertexid", "node", "vertex", simplified(type)});
  if (plain) return plain;
  for (const std::string_view ending : {"_id", "_ID", " id", " ID", "Id"}) {
    if (row[0].ends_with(ending)) return 0;
  }
  return column_of({"name", simplified(kPandasIndex)});
}

// Spaces separate only where rows hold numbers, since a list of names has them within its ids.
char vertex_delimiter(BlockReader& reader, const VertexFile& file, const ImportOptions& options) {
  if (const auto declared = skip_separator_line(reader)) return *declared;
  if (!named_id_column(first_cells(reader.peek(), kWholeLine), file.type))
    skip_title(
        reader, {}, [&](auto row) { return row.size() > 1 && named_id_column(row, file.type); },
        options.on_notice);
  const std::string_view text = reader.peek();
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  if (options.delimiter && line.find(*options.delimiter) != std::string_view::npos)
    return *options.delimiter;
  const char found = find_delimiter(text);
  if (found != kBlanks) return found;
  RowScanner rows(text, kBlanks);
  const std::size_t width = rows.next() ? rows.width() : 0;
  if (width == 1) return kWholeLine;
  bool has_more = false;
  for (int row = 0; row < 100 && rows.next(); ++row) {
    has_more = true;
    const bool fits = holds_number(rows.cells()[0]) ||
                      (rows.width() == width && std::ranges::any_of(rows.cells(), holds_number));
    if (!fits) return kWholeLine;
  }
  return has_more ? kBlanks : kWholeLine;
}

// Leaves the reader at the first vertex.
FeatureHead read_vertex_head(BlockReader& reader, const VertexFile& file,
                             const ImportOptions& options) {
  FeatureHead head{.delimiter = vertex_delimiter(reader, file, options)};
  const std::string_view text = reader.peek();
  RowScanner rows(text, head.delimiter);
  if (!rows.next()) return head;
  std::vector<std::string> first(rows.cells().begin(), rows.cells().end());
  first.resize(head.width = rows.width());
  const std::string first_text = quote(rows.row_text());
  const std::size_t first_bytes = text.size() - rows.rest().size();
  const std::uint64_t first_lines = rows.complete_lines();

  const bool has_number = std::ranges::any_of(first, holds_number);
  auto named = named_id_column(first, file.type);
  if (named && has_number && simplified(first[*named]) != "id") named.reset();
  const bool numbered = first[0].empty();  // pandas writes its index first, with no name
  const auto chosen =
      file.id_column.empty() ? named.value_or(0) : chosen_column(file.id_column, first);
  if (!chosen || *chosen >= head.width)
    rows.fail(fmt::format("{} has no column {}", first_text, quote(file.id_column)));
  head.id_column = *chosen;
  bool has_header = named || numbered || reader.is_table() || is_column_name(file.id_column);
  const auto notify = [&](const Diagnostic& what) {
    if (options.on_notice)
      options.on_notice(diagnostic("{}: {}", reader.place(reader.lines_skipped() + 1), what));
  };
  if (!has_header && !has_number) {
    has_header = rows.next() && std::ranges::any_of(rows.cells(), holds_number);
    notify(has_header
               ? diagnostic("took {} for a header; if it is a vertex, put a header above it",
                            first_text)
               : diagnostic("took {} for a vertex; if it is a header, name the ids' column with {}",
                            first_text, option(&VertexFile::id_column)));
  }
  head.is_id_guessed = file.id_column.empty() && simplified(first[head.id_column]) != "id";
  if (has_header && head.is_id_guessed && head.width > 1)
    notify(diagnostic("the ids are read from column {}, {}; {} chooses another", head.id_column + 1,
                      quote(first[head.id_column]), option(&VertexFile::id_column)));
  if (has_header) {
    head.names = std::move(first);
    reader.skip(first_bytes, first_lines);
  }
  return head;
}

int type_of_vertices(const VertexFile& file, const std::vector<std::string>& types) {
  if (file.type.empty() && types.size() == 1) return 0;
  const auto found = std::ranges::find(types, file.type);
  if (found != types.end()) return static_cast<int>(found - types.begin());
  fail(ErrorCode::kInvalidArgument, "{}: {}", file.path.string(),
       file.type.empty() ? "the edges have several vertex types, so give this file's as TYPE=FILE"
                         : fmt::format("no edges have the vertex type {}", quote(file.type)));
}

class VertexFileReader {
 public:
  explicit VertexFileReader(const Reading& reading) : reading_(reading), input_(reading.input) {}

  std::uint64_t read(const VertexFile& file) {
    const int type = type_of_vertices(file, input_.schema.vertex_types);
    std::error_code ignored;
    const bool is_folder = file.path != "-" && std::filesystem::is_directory(file.path, ignored);
    std::uint64_t rows = 0;
    first_head_.reset();
    input_.end_generation();  // which shows whether any id so far is text
    has_only_integers_ = !input_.vertices[type].has_text;
    for (const Path& shard : is_folder ? list_data_files(file.path) : std::vector{file.path})
      rows += read_shard(shard, file, type);
    if (rows == 0) fail(ErrorCode::kBadInput, "{} holds no vertices", file.path.string());
    return rows;
  }

 private:
  std::uint64_t read_shard(const Path& path, const VertexFile& file, int type) {
    BlockReader reader = reading_.open(path);
    if (!reader.skip_comments()) return 0;
    FeatureHead head;
    try {
      head = read_vertex_head(reader, file, reading_.options);
    } catch (const RowError& error) {
      reader.fail_ahead(error);
    }
    if (first_head_) head = like_first_shard(reader, head);
    first_head_ = first_head_.value_or(head);
    VertexFeatures* features = features_of(reader, head, type);
    std::uint64_t count = 0;
    const auto skip = [&](const BadLine& line) {
      ++count;
      reading_.skip({.message = line.message, .text = line.text, .is_vertex = true});
    };
    reader.for_each_row(
        head.delimiter, RowScanner::Comments::kSkip,
        [&](const RowScanner& row, std::uint64_t line) {
          // Files that were joined repeat the header. An id that equals it is in quotes.
          if (!reader.is_table() && std::ranges::equal(row.cells(), head.names) &&
              (head.width > 1 || !row.row_text().starts_with('"')))
            return;
          const std::string_view id =
              head.id_column < row.cells().size() ? row.cells()[head.id_column] : "";
          if (const std::string_view fault = id_fault(id); !fault.empty())
            row.fail(head.id_column, fmt::format("the id {}, in {}", fault, quote(row.row_text())));
          if (features != nullptr) features->add(row, reader.is_table() ? line - 1 : line);
          notice_first_text(reader, line, id);
          input_.declare_id(type, id);
          if (++count % (1 << 12) == 0)
            reading_.progress.advance(0);  // so that the handler can cancel
        },
        reading_.options.on_bad_line ? skip : BadLineHandler());
    return count;
  }

  // Such as a row of totals, or 1.0 for 1.
  void notice_first_text(const BlockReader& reader, std::uint64_t line, std::string_view id) {
    if (!has_only_integers_ || plain_integer(id)) return;
    has_only_integers_ = false;
    if (!reading_.options.on_notice) return;
    reading_.options.on_notice(fmt::format(
        "{}: the ids so far are integers, but {} is not a plain one, so all are kept as text",
        reader.place(line), quote(id)));
  }

  // A file that was split has its header only in the first shard.
  FeatureHead like_first_shard(const BlockReader& reader, const FeatureHead& head) const {
    if (head.width != first_head_->width ||
        !(head.names.empty() ||
          std::ranges::equal(head.names, first_head_->names, {}, simplified, simplified)))
      fail(ErrorCode::kBadInput,
           "{} has other columns than the first file of its folder, or another order of them",
           reader.name());
    FeatureHead like = *first_head_;
    like.delimiter = head.delimiter;
    return like;
  }

  // Shards with the same head share them. Null where there are none to keep.
  VertexFeatures* features_of(BlockReader& reader, const FeatureHead& head, int type) {
    if (head.width == 1) return nullptr;
    if (!input_.column_jobs) {
      if (reading_.options.on_notice)
        reading_.options.on_notice(
            fmt::format("{}: an append reads only the ids; import-column reads the other columns",
                        reader.name()));
      return nullptr;
    }
    auto found =
        std::ranges::find_if(features_, [&](const auto& one) { return one->takes(type, head); });
    if (found == features_.end()) {
      found = features_.insert(
          found, std::make_shared<VertexFeatures>(type, FeaturePlan(head, reader.peek()),
                                                  input_.scratch_folder()));
      input_.column_jobs->emplace_back(
          [features = *found](const ColumnTarget& target) { features->write(target); });
    }
    (*found)->start_file(fmt::format("{}, {}", reader.name(), reader.is_table() ? "row" : "line"));
    return found->get();
  }

  const Reading& reading_;
  ParsedInput& input_;
  bool has_only_integers_ = false;
  std::optional<FeatureHead> first_head_;  // of the folder that is being read
  std::vector<std::shared_ptr<VertexFeatures>> features_;
};

}  // namespace

std::uint64_t read_vertex_files(std::span<const VertexFile> files, const Reading& reading) {
  VertexFileReader reader(reading);
  std::uint64_t rows = 0;
  for (const VertexFile& file : files) rows += reader.read(file);
  return rows;
}

}  // namespace edgeloam::storage
