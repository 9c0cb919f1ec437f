// Parses one text file on many threads. A thread reads a block under the lock, and parses it
// without. Blocks are handed to the ParsedInput, and their faults reported, in the order of the
// file, so edge ids and messages do not depend on the number of threads.
#include <condition_variable>
#include <deque>
#include <mutex>
#include <string>
#include <utility>

#include "storage/base/fail.h"
#include "storage/import/parse/block_parser.h"
#include "storage/import/parse/reading.h"
#include "storage/import/parse/row_layout.h"
#include "storage/runtime/scheduler.h"

namespace edgeloam::storage {
namespace {

bool is_matrix_market(BlockReader& reader, FileFormat format) {
  if (format != FileFormat::kAuto) return format == FileFormat::kMatrixMarket;
  const Path name = reader.name();
  return has_matrix_market_banner(reader.peek()) || name.extension() == ".mtx" ||
         name.stem().extension() == ".mtx";
}

RowLayout read_head(BlockReader& reader, const EdgeFile& file, const ImportOptions& options,
                    const KnownId& is_known_id) {
  if (reader.peek().empty() && !reader.is_table())
    fail(ErrorCode::kBadInput, "{} is empty", reader.name());
  if (options.format == FileFormat::kParquet && !reader.is_table())
    fail(ErrorCode::kBadInput, "{} does not start as a Parquet or Arrow file does", reader.name());
  try {
    if (!is_matrix_market(reader, options.format))
      return read_edge_list_head(reader, file, options, is_known_id);
    if (!options.source_column.empty() || !options.target_column.empty()) {
      fail(ErrorCode::kInvalidArgument, "{} is Matrix Market, where the row is always the source",
           reader.name());
    }
    RowLayout layout = read_matrix_market_head(reader);
    const bool has_values = layout.matrix->cells_per_entry == 3;
    if (!options.time_column.empty() || !options.type_column.empty() ||
        !options.edge_id_column.empty() ||
        !(options.weight_column.empty() || (has_values && options.weight_column == "3"))) {
      fail(ErrorCode::kInvalidArgument, "{} is Matrix Market, whose {}", reader.name(),
           has_values ? diagnostic("one column of data can be read as {}",
                                   option(&ImportOptions::weight_column, "3"))
                      : "entries have no real value to read");
    }
    if (!options.weight_column.empty()) layout.weight_column = 2;
    return layout;
  } catch (const RowError& error) {
    reader.fail_ahead(error);
  }
}

class FileParser {
 public:
  FileParser(BlockReader& reader, const EdgeFile& file, const ImportOptions& options,
             const Reading& reading)
      : reader_(reader),
        options_(options),
        reading_(reading),
        input_(reading.input),
        layout_(read_head(reader, file, options, input_.is_known_id)),
        first_line_(reader.lines_skipped() + 1),
        type_{.relation = file.relation,
              .source_type = input_.vertex_type(file.source_type),
              .target_type = input_.vertex_type(file.target_type),
              .has_weights = layout_.weight_column.has_value(),
              .has_times = layout_.time_column.has_value(),
              .has_ids = options.edge_ids || layout_.id_column},
        sources_(input_.vertices[type_.source_type]),
        targets_(input_.vertices[type_.target_type]),
        mirrored_(options.undirected || (layout_.matrix && layout_.matrix->symmetric)) {
    if (mirrored_) check_undirected(type_, reader.name());
    check_against_earlier_header(file);
  }

  std::uint64_t parse() {
    // The threads pause whenever the ids outgrow their room.
    while (!ended_) {
      const Workers workers = input_.limits().workers;
      workers.for_each(workers.count, [&](std::size_t /*task*/, unsigned /*worker*/) {
        try {
          parse_blocks();
        } catch (...) {
          const std::scoped_lock lock(mutex_);
          ended_ = failed_ = true;
          turn_passed_.notify_all();
          throw;
        }
      });
      if (!ended_) input_.end_generation();
    }
    check_row_count();
    if (options_.on_notice) send_notices();

    if (layout_.matrix) {
      input_.edge_type(type_);  // it may have no entries
      input_.declare_range(type_.source_type, 1, layout_.matrix->rows + std::int64_t{1});
      input_.declare_range(type_.target_type, 1, layout_.matrix->columns + std::int64_t{1});
    }
    return rows_ + bad_rows_;
  }

 private:
  struct Fault {
    RowError error;
    std::string row;
  };
  struct Parsed {
    ParsedRows rows;
    std::vector<Fault> faults;
    BlockReport report;
    bool done = false;
  };

  // A file that was split has its header only in the first piece.
  void check_against_earlier_header(const EdgeFile& file) {
    if (layout_.matrix || !options_.source_column.empty() || options_.header == false) return;
    if (input_.last_header) {
      const auto& [earlier_file, earlier] = *input_.last_header;
      const std::string other = earlier_file.path.string();
      if (!layout_.header_text.empty()) {
        if (earlier_file.relation == file.relation &&
            earlier_file.source_type == file.source_type &&
            earlier_file.target_type == file.target_type)
          compare_end_names(other, earlier.end_names);
      } else if (earlier.source_column != layout_.source_column ||
                 earlier.target_column != layout_.target_column) {
        fail(ErrorCode::kBadInput,
             "{} has no header, and by that of {} edges run from column {} to column {}: give {} "
             "by number, or join the files",
             reader_.name(), other, earlier.source_column + 1, earlier.target_column + 1,
             end_options());
      }
    }
    if (!layout_.header_text.empty()) input_.last_header.emplace(file, layout_);
  }

  void compare_end_names(const std::string& other_file,
                         const std::pair<std::string, std::string>& other) const {
    const auto& [source, target] = layout_.end_names;
    if (layout_.end_names == other) return;
    const std::string difference = fmt::format(
        "edges run from {} to {} in {}, and from {} to {} in {}", quote(source), quote(target),
        reader_.name(), quote(other.first), quote(other.second), other_file);
    if (source == other.second || target == other.first)
      fail(ErrorCode::kBadInput, "{}: name the columns with {}", difference, end_options());
    if (options_.on_notice) options_.on_notice(difference);
  }

  // Ids that are counted would collide with ids that are given.
  int number_of(const EdgeType& type) {
    const int number = input_.edge_type(type);
    if (input_.id_count(number) != 0 &&
        input_.has_given_ids(number) != layout_.id_column.has_value()) {
      fail(ErrorCode::kBadInput,
           "{} has {} column of edge ids, unlike an earlier file: if both have one, give "
           "{} by number",
           reader_.name(), layout_.id_column ? "a" : "no", option(&ImportOptions::edge_id_column));
    }
    return number;
  }

  void hand_over(ParsedRows rows) {
    EdgeBlock& all = rows.block;
    all.mirrored = mirrored_;
    if (!layout_.type_column) {
      all.type = number_of(type_);
      return input_.add(std::move(all));
    }
    std::vector<EdgeBlock> parts(rows.type_numbers.size(),
                                 {.time_digits = all.time_digits, .mirrored = mirrored_});
    for (std::size_t row = 0; row < all.edges.size(); ++row) {
      EdgeBlock& part = parts[rows.types[row]];
      part.edges.push_back(all.edges[row]);
      if (type_.has_weights) part.weights.push_back(all.weights[row]);
      if (type_.has_times) part.times.push_back(all.times[row]);
      if (layout_.id_column) part.ids.push_back(all.ids[row]);
    }
    std::vector<EdgeType> types(parts.size(), type_);
    for (const auto& [name, number] : rows.type_numbers) types[number].relation = name;
    for (std::size_t number = 0; number < parts.size(); ++number) {
      parts[number].type = number_of(types[number]);
      input_.add(std::move(parts[number]));
    }
  }

  // One thread reads and decompresses while the others parse.
  void parse_blocks() {
    std::vector<char> storage;
    ParsedRows scratch;
    std::unique_lock lock(mutex_);
    while (!ended_ && !input_.ids_need_room()) {
      const std::string_view text = reader_.read_block(storage, layout_.delimiter);
      ended_ = text.empty();
      if (ended_) return;
      Parsed& block = blocks_.emplace_back();
      const std::uint64_t position = reader_.position();
      reading_.progress.advance(position - std::exchange(position_, position));

      lock.unlock();
      block.report = parse_block(text, layout_, *sources_.keys, *targets_.keys, scratch,
                                 [&](const RowError& error, std::string_view row) {
                                   return keep_fault(block, {error, std::string(row)});
                                 });
      block.rows = scratch;  // a copy takes no more memory than it needs
      scratch = {
          .block = {.edges = std::move(scratch.block.edges)}, .types = {}, .type_numbers = {}};
      scratch.block.edges.clear();
      lock.lock();

      block.done = true;
      reading_.memory.grow("this import", input_.memory_bytes() +
                                              2 * (text.size() + block.rows.block.memory_bytes()));
      hand_over_done();
    }
  }

  // Faults are reported in the file's order, so a block with many waits for those before it.
  bool keep_fault(Parsed& block, Fault fault) {
    constexpr std::size_t kMostKept = 4096;
    block.faults.push_back(std::move(fault));
    if (!options_.on_bad_line) return false;
    if (block.faults.size() < kMostKept) return true;
    std::unique_lock lock(mutex_);
    turn_passed_.wait(lock, [&] { return failed_ || &blocks_[handed_over_] == &block; });
    if (!failed_) report_faults(block);
    return !failed_;
  }

  void report_faults(Parsed& block) {
    for (const auto& [error, row] : block.faults) {
      const Diagnostic message = reader_.describe(error, first_line_);
      if (!options_.on_bad_line) throw Error(ErrorCode::kBadInput, message);
      if (bad_rows_++ == 0) first_fault_ = message;
      reading_.skip({.message = message, .text = row, .header = layout_.header_text});
    }
    block.faults = std::vector<Fault>();
  }

  void hand_over_done() {
    for (; !failed_ && handed_over_ < blocks_.size() && blocks_[handed_over_].done;
         ++handed_over_) {
      Parsed& block = blocks_[handed_over_];
      failed_ = true;  // if the next two throw, no thread may try the block again
      report_faults(block);
      rows_ += block.rows.block.edges.size();
      hand_over(std::exchange(block.rows, {}));
      failed_ = false;
      first_line_ += block.report.lines;
    }
    turn_passed_.notify_all();
    if (!failed_) reading_.check_disk_ahead();
  }

  // With its line in the file.
  std::optional<Sighting> first_sighting(std::optional<Sighting> BlockReport::* kind) const {
    std::uint64_t first_line = reader_.lines_skipped() + 1;
    for (const Parsed& block : blocks_) {
      if (const auto& seen = block.report.*kind) {
        return Sighting{.line = first_line + seen->line, .text = seen->text};
      }
      first_line += block.report.lines;
    }
    return std::nullopt;
  }

  void check_row_count() const {
    const std::uint64_t found = rows_ + bad_rows_;
    if (rows_ == 0 && bad_rows_ > 0)
      fail(ErrorCode::kBadInput, "every row is bad; the first is {}", first_fault_);
    if (!layout_.matrix) {
      if (found == 0) fail(ErrorCode::kBadInput, "{} holds no edges", reader_.name());
    } else if (found != layout_.matrix->entries) {
      reader_.fail_at(
          reader_.lines_skipped(),
          fmt::format("{} entries declared, {} found{}", layout_.matrix->entries, found,
                      found < layout_.matrix->entries ? ": the file is truncated" : ""));
    }
  }

  void send_notices() const {
    const auto notify = [&](auto kind, std::string_view before, std::string_view after) {
      if (const auto seen = first_sighting(kind)) {
        options_.on_notice(
            fmt::format("{}: {}{}{}", reader_.place(seen->line), before, seen->text, after));
      }
    };
    if (first_sighting(&BlockReport::extra_column) &&
        !std::exchange(input_.has_noticed_other_columns, true)) {
      notify(&BlockReport::extra_column, "only the source and the target of ",
             " are read, and any column that a flag names; other columns are ignored");
    }
    notify(&BlockReport::repeated_header, "skipped ", ", which repeats the header");
    notify(&BlockReport::wider_than_header, "",
           " has more cells than the header; an id with the separator in it needs quotes");
    notify(&BlockReport::row_like_comment, "skipped ",
           " and any like it as comments; an id that starts with # or % needs quotes");
    notify(&BlockReport::decimal_id, "the id ",
           " is text, and not the same vertex as the integer; save ids as integers");

    std::uint64_t text_ids = 0;
    for (const Parsed& block : blocks_) text_ids += block.report.text_ids;
    if (text_ids < rows_) {
      notify(&BlockReport::text_id, "most ids are integers, but ",
             " is not a plain one, so all are kept as text");
    }
  }

  BlockReader& reader_;
  const ImportOptions& options_;
  const Reading& reading_;
  ParsedInput& input_;
  const RowLayout layout_;
  std::uint64_t first_line_;  // of the next block to hand over
  const EdgeType type_;
  InputVertices& sources_;
  InputVertices& targets_;
  const bool mirrored_;

  std::mutex mutex_;  // guards reader_ and the rest, but for the block that a thread is parsing
  std::condition_variable turn_passed_;
  std::deque<Parsed> blocks_;
  std::uint64_t rows_ = 0;
  std::uint64_t bad_rows_ = 0;
  Diagnostic first_fault_;
  std::size_t handed_over_ = 0;
  std::uint64_t position_ = 0;
  bool ended_ = false;
  bool failed_ = false;
};

}  // namespace

std::uint64_t Reading::parse(BlockReader& reader, const EdgeFile& file,
                             const ImportOptions& told) const {
  return FileParser(reader, file, told, *this).parse();
}

}  // namespace edgeloam::storage
