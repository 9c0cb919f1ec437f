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
#include "storage/text/columns.h"

namespace edgeloam::storage {
namespace {

bool is_matrix_market(BlockReader& reader, FileFormat format) {
  if (format != FileFormat::kAuto) return format == FileFormat::kMatrixMarket;
  const Path name = reader.name();
  return has_matrix_market_banner(reader.peek()) || name.extension() == ".mtx" ||
         name.stem().extension() == ".mtx";
}

RowLayout read_matrix_layout(BlockReader& reader, const EdgeFile& file,
                             const ImportOptions& options, const records::Recipe* recipe) {
  if (!options.source_column.empty() || !options.target_column.empty())
    fail(ErrorCode::kInvalidArgument, "{} is Matrix Market, where the row is always the source",
         reader.name());
  RowLayout layout(file);
  const MatrixShape& shape = layout.matrix.emplace(read_matrix_market_head(reader));
  const bool has_values = shape.cells_per_entry == 3;
  if (!options.time_column.empty() || !options.type_column.empty() ||
      !options.edge_id_column.empty() ||
      !(options.weight_column.empty() || (has_values && options.weight_column == "3"))) {
    fail(ErrorCode::kInvalidArgument, "{} is Matrix Market, whose {}", reader.name(),
         has_values ? diagnostic("one column of data can be read as {}",
                                 option(&ImportOptions::weight_column, "3"))
                    : "entries have no real value to read");
  }
  if (!options.weight_column.empty() ||
      (has_values && recipe != nullptr && !recipe->weight.empty()))
    layout.weight_column = 2;
  if (layout.weight_column && shape.is_skew && !options.directed) {
    fail(ErrorCode::kBadInput,
         "{} is skew-symmetric, so the reverse of each entry has the other sign, and no weight is "
         "negative: "
         "read no weights, or pass {}",
         reader.name(), option(&ImportOptions::directed, true));
  }
  layout.says_undirected = shape.symmetric;
  return layout;
}

RowLayout read_head(BlockReader& reader, const EdgeFile& file, const ImportOptions& options,
                    const ParsedInput& input) {
  if (reader.peek().empty()) fail(ErrorCode::kBadInput, "{} is empty", reader.name());
  try {
    return is_matrix_market(reader, options.format)
               ? read_matrix_layout(reader, file, options, input.recipe_for(file))
               : read_edge_list_head(reader, file, options, input);
  } catch (const RowError& error) {
    reader.fail_ahead(error);
  }
}

// The threads type their blocks apart, so the file's start decides what they can.
const Typer& taught_by_start(BlockReader& reader, EdgeSink& sink) {
  constexpr int kSampleRows = 1000;
  const RowLayout& layout = sink.layout();
  std::vector<Cells> sample;
  sample.reserve(layout.other_columns.size());
  for (const std::size_t column : layout.other_columns)
    sample.push_back({{.number = column + 1}, layout.names[column]});
  try {
    int left = sample.empty() ? 0 : kSampleRows;
    for (RowScanner rows(reader.peek(), layout.delimiter); left > 0 && rows.next(); --left) {
      if (std::ranges::equal(rows.cells(), layout.header)) continue;
      for (Cells& cells : sample)
        cells.add_cell(rows.cell(cells.number - 1), rows.is_quoted(cells.number - 1));
    }
  } catch (const RowError&) {  // NOLINT(bugprone-empty-catch): the parser reports it
  }
  for (const Cells& cells : sample) sink.typer().learn(cells, has_decimal_commas(layout.delimiter));
  return sink.typer();
}

class FileParser {
 public:
  FileParser(BlockReader& reader, const EdgeFile& file, const ImportOptions& options,
             const Reading& reading)
      : reader_(reader),
        options_(options),
        reading_(reading),
        input_(reading.input),
        sink_(reading, read_head(reader, file, options, input_), {reader.name()}, options),
        layout_(sink_.layout()),
        typer_(taught_by_start(reader, sink_)),
        first_line_(reader.lines_skipped() + 1),
        sources_(input_.vertices[sink_.type().source_type]),
        targets_(input_.vertices[sink_.type().target_type]) {
    check_against_earlier_header();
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
    sink_.finish();
    if (options_.on_notice) send_notices();
    const std::uint64_t found = sink_.rows() + sink_.bad_rows();
    if (!layout_.matrix) return found;
    if (found != layout_.matrix->entries) {
      reader_.fail_at(
          reader_.lines_skipped(),
          fmt::format("{} entries declared, {} found{}", layout_.matrix->entries, found,
                      found < layout_.matrix->entries ? ": the file is truncated" : ""));
    }
    input_.declare_range(sink_.type().source_type, 1, layout_.matrix->rows + std::int64_t{1});
    input_.declare_range(sink_.type().target_type, 1, layout_.matrix->columns + std::int64_t{1});
    return found;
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
  void check_against_earlier_header() {
    if (layout_.matrix || !options_.source_column.empty() || options_.header == false) return;
    if (input_.last_header) {
      const auto& [other, earlier] = *input_.last_header;
      if (!layout_.header_text.empty()) {
        if (earlier.relation == layout_.relation && earlier.source_type == layout_.source_type &&
            earlier.target_type == layout_.target_type)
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
    if (!layout_.header_text.empty()) input_.last_header.emplace(reader_.name(), layout_);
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
      const BlockRules rules{layout_, input_.time_units, typer_, bool(options_.on_bad_line)};
      block.report = parse_block(text, rules, *sources_.keys, *targets_.keys, scratch,
                                 [&](const RowError& error, std::string_view row) {
                                   return keep_fault(block, {error, std::string(row)});
                                 });
      std::vector<InputEdge> edges = std::move(scratch.block.edges);
      block.rows = std::exchange(scratch, {});
      block.rows.block.edges = edges;  // a copy takes no more memory than it needs
      block.rows.block.weights.shrink_to_fit();
      block.rows.block.times.shrink_to_fit();
      block.rows.block.ids.shrink_to_fit();
      scratch.block.edges = std::move(edges);
      scratch.block.edges.clear();
      lock.lock();

      block.done = true;
      reading_.memory.grow(
          "this import",
          input_.memory_bytes() + 2 * (text.size() + block.rows.block.memory_bytes()) +
              block.rows.others.rows * block.rows.others.columns.size() * 3 * sizeof(double));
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
    for (const auto& [error, row] : block.faults)
      sink_.skip({.message = reader_.describe(error, first_line_), .text = row});
    block.faults = std::vector<Fault>();
  }

  void hand_over_done() {
    for (; !failed_ && handed_over_ < blocks_.size() && blocks_[handed_over_].done;
         ++handed_over_) {
      Parsed& block = blocks_[handed_over_];
      failed_ = true;  // if the next two throw, no thread may try the block again
      report_faults(block);
      for (std::uint64_t& line : block.rows.others.lines) line += first_line_;
      sink_.add(std::exchange(block.rows, {}));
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

  void send_notices() const {
    const auto notify = [&](auto kind, std::string_view before, std::string_view after) {
      if (const auto seen = first_sighting(kind)) {
        options_.on_notice(
            fmt::format("{}: {}{}{}", reader_.place(seen->line), before, seen->text, after));
      }
    };
    if (layout_.header.empty() && first_sighting(&BlockReport::extra_column) &&
        !std::exchange(input_.has_noticed_other_columns, true)) {
      notify(&BlockReport::extra_column, "only the source and the target of ",
             " are read, and any column that a flag names; other columns are ignored unless a "
             "header names them");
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
    if (text_ids < sink_.rows()) {
      notify(&BlockReport::text_id, "most ids are integers, but ",
             " is not a plain one, so all are kept as text");
    }
  }

  BlockReader& reader_;
  const ImportOptions& options_;
  const Reading& reading_;
  ParsedInput& input_;
  EdgeSink sink_;
  const RowLayout& layout_;
  const Typer typer_;         // a copy, since the sink's goes on learning
  std::uint64_t first_line_;  // of the next block to hand over
  InputVertices& sources_;
  InputVertices& targets_;

  std::mutex mutex_;  // guards reader_ and the rest, but for the block that a thread is parsing
  std::condition_variable turn_passed_;
  std::deque<Parsed> blocks_;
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
