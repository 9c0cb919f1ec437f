// Tables of vertices: finds the separator, the header and the column of ids.
#include <algorithm>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/import/formats/readers.h"
#include "storage/import/parse/annotated_header.h"
#include "storage/import/parse/vertex_sink.h"
#include "storage/import/table/text_batches.h"
#include "storage/text/columns.h"

namespace edgeloam::storage {
namespace {

bool holds_number(std::string_view cell) {
  return parse_number(cell, /*decimal_comma=*/true).has_value();
}

std::optional<std::size_t> column_called(std::span<const std::string> row,
                                         std::initializer_list<std::string> names) {
  for (const std::string& name : names) {
    const auto found = std::ranges::find(row, name, simplified);
    if (!name.empty() && found != row.end()) return found - row.begin();
  }
  return std::nullopt;
}

// The plainest name wins: a table with "id" may have "name" too. A named index is meant as ids.
std::optional<std::size_t> named_id_column(const TableHead& head, const std::string& type) {
  const std::string own = simplified(type);
  const std::string singular = own.ends_with('s') ? own.substr(0, own.size() - 1) : own;
  if (const auto plain = column_called(head.first, {"id", own + "id", singular + "id", "nodeid",
                                                    "vertexid", "node", "vertex", own}))
    return plain;
  const std::size_t index = head.index_columns.size() == 1
                                ? head.index_columns[0]
                                : column_called(head.first, {"indexlevel0"}).value_or(SIZE_MAX);
  const bool has_index = index < head.first.size();
  if (has_index && (!names_row_numbers(head.first[index]) ||
                    (index < head.formats.size() && head.formats[index].is_text())))
    return index;
  const std::size_t first = head.first.size() > 1 && head.is_index(0) ? 1 : 0;
  for (const std::string_view ending : {"_id", "_ID", " id", " ID", "Id"}) {
    if (head.first[first].ends_with(ending)) return first;
  }
  if (const auto name = column_called(head.first, {"name"})) return name;
  return has_index ? std::optional(index) : std::nullopt;
}

bool names_ids(std::span<const std::string> row, const std::string& type) {
  TableHead head;
  head.first.assign(row.begin(), row.end());
  return named_id_column(head, type).has_value();
}

// Spaces separate only where rows hold numbers, since a list of names has them within its ids.
char vertex_delimiter(BlockReader& reader, const VertexFile& file, const ImportOptions& options) {
  if (const auto declared = skip_separator_line(reader)) return *declared;
  if (!names_ids(first_cells(reader.peek(), kWholeLine), file.type))
    skip_title(
        reader, {}, [&](auto row) { return row.size() > 1 && names_ids(row, file.type); },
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

// With no header, the numbers are x, and a column of words is y.
void name_by_values(TableHead head, VertexLayout& layout) {
  head.sample.push_back(std::exchange(head.first, {}));
  std::vector<std::size_t> numbers;
  for (std::size_t column = 0; column < layout.names.size(); ++column) {
    const std::vector<std::string_view> cells = head.values(column);
    const auto words = std::ranges::count_if(
        cells, [](auto cell) { return kind_of_text(cell, true) == TextKind::kWord; });
    layout.names[column] = column == layout.id_column ? std::to_string(column + 1) : "y";
    if (column != layout.id_column && 2 * words <= std::ssize(cells)) numbers.push_back(column);
  }
  for (std::size_t i = 0; i < numbers.size(); ++i)
    layout.names[numbers[i]] = numbers.size() == 1 ? "x" : fmt::format("x{}", i);
}

class VertexFileReader {
 public:
  VertexFileReader(const Reading& reading, const VertexFile& file, const FolderKeys& keys,
                   bool may_add_type)
      : reading_(reading),
        options_(reading.options),
        file_(file),
        keys_(keys),
        may_add_type_(may_add_type) {}

  std::uint64_t read() {
    std::error_code ignored;
    const bool is_folder =
        !file_.table && file_.path != "-" && std::filesystem::is_directory(file_.path, ignored);
    std::uint64_t rows = 0;
    for (const Path& shard : is_folder ? list_data_files(file_.path) : std::vector{file_.path})
      rows += file_.table || ArrowTable::format_of(shard) ? read_table(shard) : read_text(shard);
    if (rows == 0 && !reading_.input.store && !file_.table && !may_add_type_)
      fail(ErrorCode::kBadInput, "{} holds no vertices; a header goes into one file with its rows",
           file_.path.string());
    return rows;
  }

 private:
  void choose_type(const std::string& id_space) {
    const auto& store = reading_.input.store;
    const std::vector<std::string>& types =
        store ? store->graph->schema().vertex_types : reading_.input.schema.vertex_types;
    if (file_.type.empty() && !id_space.empty() && std::ranges::count(types, "") == 0) {
      file_.type = id_space;
      return;
    }
    if (file_.type.empty() && types.size() == 1) file_.type = types[0];
    if (std::ranges::count(types, file_.type) != 0 || (may_add_type_ && !store)) return;
    fail(ErrorCode::kInvalidArgument, "{}: {}", file_.path.string(),
         file_.type.empty()
             ? "the edges have several vertex types, so give this file's as TYPE=FILE"
             : fmt::format("no edges have the vertex type {}{}", quote(file_.type),
                           store ? "; alter can add it before the append" : ""));
  }

  // That of the store's import, if this table has it too.
  std::string remembered_id(const TableHead& head) const {
    const auto& store = reading_.input.store;
    if (!store) return {};
    const std::string& id =
        store->manifest.vertex_types[find_vertex_type(store->graph->schema(), file_.type)]
            .recipe.id;
    const auto column = id.empty() ? std::nullopt : chosen_column(id, head.first);
    return column && *column < head.first.size() &&
                   (is_column_name(id) || !named_id_column(head, file_.type))
               ? id
               : "";
  }

  // Returns whether the first row is a header.
  bool choose_columns(TableHead head, VertexLayout& layout) {
    const std::optional<Annotations> annotations = take_annotations(head.first);
    const bool is_annotated = annotations && annotations->id;
    choose_type(is_annotated ? annotations->id->space : "");
    const bool has_number = head.origin.has_lines && std::ranges::any_of(head.first, holds_number);
    const std::size_t usual = is_annotated ? annotations->id->column
                                           : named_id_column(head, file_.type).value_or(SIZE_MAX);
    const bool named = usual != SIZE_MAX && (!has_number || simplified(head.first[usual]) == "id");
    const std::string choice = file_.id_column.empty() ? remembered_id(head) : file_.id_column;
    layout.id_column = !choice.empty() ? chosen_column(choice, head.first).value_or(SIZE_MAX)
                       : named         ? usual
                                       : 0;
    if (layout.id_column >= head.first.size())
      head.refuse(fmt::format("{} has no column {}", head.first_text, quote(choice)));
    bool has_header = named || head.is_index(0) || !head.origin.has_lines || is_column_name(choice);
    if (!has_header && !has_number) {
      has_header = !head.sample.empty() && std::ranges::any_of(head.sample[0], holds_number);
      head.notify(
          options_.on_notice,
          has_header
              ? diagnostic("took {} for a header; if it is a vertex, put a header above it",
                           head.first_text)
              : diagnostic("took {} for a vertex; if it is a header, name the ids' column with {}",
                           head.first_text, option(&VertexFile::id_column)));
    }
    layout.is_id_guessed =
        choice.empty() && !is_annotated && simplified(head.first[layout.id_column]) != "id";
    if (has_header && layout.is_id_guessed && head.first.size() > 1) {
      head.notify(options_.on_notice,
                  diagnostic("the ids are read from column {}, {}; {} chooses another",
                             layout.id_column + 1, quote(head.first[layout.id_column]),
                             option(&VertexFile::id_column)));
    }
    layout.names = head.first;
    if (!has_header) name_by_values(head, layout);
    if (annotations) layout.declared_kinds = annotations->kinds;
    for (std::size_t column = 0; column < head.first.size(); ++column) {
      const bool is_ignored = annotations && std::ranges::count(annotations->ignored, column) != 0;
      if (column != layout.id_column && !is_ignored &&
          !(has_header && head.has_row_numbers(column)))
        layout.other_columns.push_back(column);
    }
    return has_header;
  }

  std::function<void(Batch&)> adder(VertexSink& sink, const VertexLayout& layout,
                                    const Path& path) const {
    std::vector<FolderKey> keys = keys_.of(file_.table ? Path() : path, path != file_.path);
    std::erase_if(keys, [&](const FolderKey& key) {
      return std::ranges::count(layout.names, key.name) != 0;
    });
    return [&sink, keys](Batch& batch) {
      for (const FolderKey& key : keys) batch.columns.push_back(key.cells(batch.rows));
      sink.add(batch);
    };
  }

  std::uint64_t read_table(const Path& path) {
    ArrowTable table(path, file_.table, reading_.input.limits().workers);
    if (table.head().first.empty()) return 0;
    VertexLayout layout;
    choose_columns(table.head(), layout);
    std::erase_if(layout.other_columns,
                  [&](std::size_t column) { return !is_readable(table, column, options_); });
    VertexSink sink(reading_, file_, layout, table.head().origin);
    table.for_each_batch(sink.wanted(), adder(sink, layout, path), [](std::uint64_t /*bytes*/) {});
    sink.finish();
    return sink.rows();
  }

  std::uint64_t read_text(const Path& path) {
    BlockReader reader = reading_.open(path);
    if (!reader.skip_comments()) return 0;
    VertexLayout layout;
    try {
      layout.delimiter = vertex_delimiter(reader, file_, options_);
    } catch (const RowError& error) {
      reader.fail_ahead(error);
    }
    TextHead head = read_text_head(reader, layout.delimiter);
    if (head.first.empty()) return 0;
    head.first.resize(head.width);
    const bool has_header = choose_columns(head, layout);
    if (has_header) reader.skip(head.bytes, head.lines);
    if (first_shard_) layout = like_first_shard(head, has_header, layout);
    first_shard_ = first_shard_.value_or(layout);

    VertexSink sink(reading_, file_, layout, head.origin);
    std::uint64_t unreadable = 0;
    TextRows rows{.delimiter = layout.delimiter, .names = layout.names};
    // Files that were joined repeat the header. An id that equals it is in quotes.
    rows.skips = [&](const RowScanner& row) {
      return has_header && std::ranges::equal(row.cells(), head.first) &&
             (head.width > 1 || !row.is_quoted(0));
    };
    if (sink.on_bad_line())
      rows.on_bad_line = [&](const BadLine& line) { ++unreadable, sink.on_bad_line()(line); };
    for_each_text_batch(reader, rows, adder(sink, layout, path));
    sink.finish();
    return sink.rows() + unreadable;
  }

  // A file that was split has its header only in the first shard.
  VertexLayout like_first_shard(const TextHead& head, bool has_header,
                                const VertexLayout& own) const {
    if (head.width != first_shard_->names.size() ||
        (has_header &&
         !std::ranges::equal(own.names, first_shard_->names, {}, simplified, simplified))) {
      fail(ErrorCode::kBadInput,
           "{} has other columns than the first file of its folder, or another order of them",
           head.origin.name);
    }
    VertexLayout like = *first_shard_;
    like.delimiter = own.delimiter;
    return like;
  }

  const Reading& reading_;
  const ImportOptions& options_;
  VertexFile file_;
  const FolderKeys& keys_;
  bool may_add_type_;
  std::optional<VertexLayout> first_shard_;
};

}  // namespace

bool has_vertex_annotations(std::string_view text) {
  std::vector<std::string> header = first_cells(text, find_delimiter(text));
  const std::optional<Annotations> annotations = take_annotations(header);
  return annotations && !annotations->has_end();
}

std::uint64_t read_vertex_files(std::span<const VertexFile> files, const Reading& reading) {
  const bool are_related =
      std::ranges::any_of(files, [](auto& file) { return !file.foreign_keys.empty(); });
  for (const VertexFile& file : files) {
    for (const auto& [column, type] : file.foreign_keys) {
      if (reading.input.store || std::ranges::count(files, type, &VertexFile::type) != 0 ||
          std::ranges::count(reading.input.schema.vertex_types, type) != 0)
        continue;
      fail(ErrorCode::kInvalidArgument,
           "{}: the foreign key {} is to {}, and no table has that name", file.path.string(),
           quote(column), quote(type));
    }
  }
  FolderKeys keys(reading.input);
  for (const VertexFile& file : files) keys.add(file.table ? Path() : file.path);
  std::uint64_t rows = 0;
  for (const VertexFile& file : files)
    rows += VertexFileReader(reading, file, keys, are_related).read();
  return rows;
}

}  // namespace edgeloam::storage
