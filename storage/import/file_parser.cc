#include "storage/import/file_parser.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <string>
#include <utility>

#include "storage/base/fail.h"
#include "storage/base/parallel.h"
#include "storage/import/block_parser.h"
#include "storage/import/edge_list_head.h"
#include "storage/import/matrix_market_head.h"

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
  if (reader.peek().empty()) fail(ErrorCode::kBadInput, "{} is empty", reader.name());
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
        !(options.weight_column.empty() || (has_values && options.weight_column == "3"))) {
      fail(ErrorCode::kInvalidArgument, "{} is Matrix Market, whose {}", reader.name(),
           has_values ? "one column of data can be read as --weight 3"
                      : "entries have no real value to read");
    }
    if (!options.weight_column.empty()) layout.weight_column = 2;
    return layout;
  } catch (const RowError& error) {
    reader.fail_at(reader.lines_skipped() + error.line + 1, error.what());
  }
}

class FileParser {
 public:
  FileParser(BlockReader& reader, const EdgeFile& file, const ImportOptions& options,
             const Budget& budget, ProgressMeter& progress, ParsedInput& input)
      : reader_(reader),
        options_(options),
        budget_(budget),
        progress_(progress),
        input_(input),
        layout_(read_head(reader, file, options, input.is_known_id)),
        type_{.name = file.relation,
              .source_type = input.vertex_type(file.source_type),
              .target_type = input.vertex_type(file.target_type),
              .has_weights = layout_.weight_column.has_value(),
              .has_times = layout_.time_column.has_value(),
              .has_ids = options.edge_ids},
        sources_(input.vertices[type_.source_type]),
        targets_(input.vertices[type_.target_type]),
        mirrored_(options.undirected || (layout_.matrix && layout_.matrix->symmetric)) {
    if (mirrored_ && &sources_ != &targets_) {
      fail(ErrorCode::kInvalidArgument,
           "{} joins two types of vertex, so it cannot be undirected: import it again with the "
           "ends swapped, as a second relation",
           reader.name());
    }
  }

  void parse() {
    run_workers(budget_.threads, [&](unsigned /*worker*/) {
      try {
        parse_blocks();
      } catch (...) {
        const std::scoped_lock lock(mutex_);
        stopped_ = true;
        throw;
      }
    });
    if (const auto fault = first_sighting(&BlockReport::fault)) {
      reader_.fail_at(fault->line, fault->text);
    }
    check_row_count();
    if (options_.on_notice) send_notices();

    for (Parsed& block : blocks_) hand_over(std::move(block.rows));
    if (layout_.matrix) {
      input_.edge_type(type_);  // it may have no entries
      sources_.declared = std::max(sources_.declared, layout_.matrix->rows);
      targets_.declared = std::max(targets_.declared, layout_.matrix->columns);
    }
  }

 private:
  struct Parsed {
    ParsedRows rows;
    BlockReport report;
  };

  void hand_over(ParsedRows rows) {
    EdgeBlock& all = rows.block;
    all.mirrored = mirrored_;
    if (!layout_.type_column) {
      all.type = input_.edge_type(type_);
      return input_.add(std::move(all));
    }
    std::vector<EdgeBlock> parts(rows.type_numbers.size(),
                                 {.time_digits = all.time_digits, .mirrored = mirrored_});
    for (std::size_t row = 0; row < all.edges.size(); ++row) {
      EdgeBlock& part = parts[rows.types[row]];
      part.edges.push_back(all.edges[row]);
      if (type_.has_weights) part.weights.push_back(all.weights[row]);
      if (type_.has_times) part.times.push_back(all.times[row]);
    }
    std::vector<EdgeType> types(parts.size(), type_);
    for (const auto& [name, number] : rows.type_numbers) types[number].name = name;
    for (std::size_t number = 0; number < parts.size(); ++number) {
      parts[number].type = input_.edge_type(types[number]);
      input_.add(std::move(parts[number]));
    }
  }

  // One thread reads and decompresses while the others parse.
  void parse_blocks() {
    std::vector<char> storage;
    ParsedRows scratch;
    std::unique_lock lock(mutex_);
    while (!stopped_) {
      const std::string_view text = reader_.read_block(storage, layout_.delimiter);
      if (text.empty()) return;
      Parsed& block = blocks_.emplace_back();
      const std::uint64_t position = reader_.position();
      progress_.advance(position - std::exchange(position_, position));

      lock.unlock();
      block.report = parse_block(text, layout_, sources_.keys, targets_.keys, scratch);
      block.rows = scratch;  // a copy takes no more memory than it needs
      scratch = {
          .block = {.edges = std::move(scratch.block.edges)}, .types = {}, .type_numbers = {}};
      scratch.block.edges.clear();
      lock.lock();

      stopped_ = stopped_ || block.report.fault.has_value();
      rows_ += block.rows.block.edges.size();
      bytes_ += block.rows.block.memory_bytes();
      budget_.require(input_.memory_bytes() + bytes_, "this import");
    }
  }

  // With its line in the file. Blocks are started in order and each that is started is finished,
  // so the first fault is the same for any number of threads.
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
    if (!layout_.matrix) {
      if (rows_ == 0) fail(ErrorCode::kBadInput, "{} holds no edges", reader_.name());
    } else if (rows_ != layout_.matrix->entries) {
      fail(ErrorCode::kBadInput, "{}, line {}: {} entries declared, {} found{}", reader_.name(),
           reader_.lines_skipped(), layout_.matrix->entries, rows_,
           rows_ < layout_.matrix->entries ? ": the file is truncated" : "");
    }
  }

  void send_notices() const {
    const auto notify = [&](auto kind, std::string_view before, std::string_view after) {
      if (const auto seen = first_sighting(kind)) {
        options_.on_notice(fmt::format("{}, line {}: {}{}{}", reader_.name(), seen->line, before,
                                       seen->text, after));
      }
    };
    notify(&BlockReport::extra_column, "only the source and the target of ",
           " are read, and any column that a flag names; other columns are ignored");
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
  const Budget& budget_;
  ProgressMeter& progress_;
  ParsedInput& input_;
  const RowLayout layout_;
  const EdgeType type_;
  InputVertices& sources_;
  InputVertices& targets_;
  const bool mirrored_;

  std::mutex mutex_;  // guards reader_ and the rest, but for the block that a thread is parsing
  std::deque<Parsed> blocks_;
  std::uint64_t rows_ = 0;
  std::uint64_t bytes_ = 0;
  std::uint64_t position_ = 0;
  bool stopped_ = false;
};

}  // namespace

void parse_file(BlockReader& reader, const EdgeFile& file, const ImportOptions& options,
                const Budget& budget, ProgressMeter& progress, ParsedInput& input) {
  FileParser(reader, file, options, budget, progress, input).parse();
}

}  // namespace edgeloam::storage
