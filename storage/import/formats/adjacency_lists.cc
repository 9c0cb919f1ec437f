// Files with a line for each vertex: NetworkX's adjacency lists, and METIS.
#include "storage/base/fail.h"
#include "storage/format/digest.h"
#include "storage/format/id_text.h"
#include "storage/import/formats/graph_builder.h"
#include "storage/import/formats/readers.h"
#include "storage/text/columns.h"

namespace edgeloam::storage {
namespace {

// Line i after the header has the neighbors of vertex i, so an empty line counts.
class MetisReader {
 public:
  MetisReader(const BlockReader& reader, const EdgeFile& file, const Reading& reading)
      : reader_(reader), builder_(reader, file, reading), mirrors_(reading.mirrors(true)) {}

  void read(const RowScanner& row, std::uint64_t line) {
    if (row.row_text().starts_with('%')) return void(++uncounted_lines_);
    if (vertices_ < 0) return read_header(row, line);
    const std::int64_t vertex = static_cast<std::int64_t>(line - uncounted_lines_);
    const std::size_t step = has_edge_weights_ ? 2 : 1;
    const auto cells = row.cells();
    if (vertex > vertices_)
      row.fail(diagnostic("the header declares {} vertices{}", vertices_, hint()));
    if (cells.size() < vertex_values_.size() || (cells.size() - vertex_values_.size()) % step != 0)
      row.fail("the line lacks a weight that the header declares");
    for (std::size_t i = 0; i < vertex_values_.size(); ++i) vertex_values_[i].value = cells[i];
    if (!vertex_values_.empty()) builder_.add_vertex(std::to_string(vertex), vertex_values_, line);
    for (std::size_t i = vertex_values_.size(); i < cells.size(); i += step) {
      const std::int64_t neighbor = plain_integer(cells[i]).value_or(0);
      if (neighbor < 1 || neighbor > vertices_)
        row.fail(i, diagnostic("a vertex is from 1 to {}, not {}{}", vertices_, quote(cells[i]),
                               hint()));
      add_entry(vertex, neighbor, has_edge_weights_ ? cells[i + 1] : "", line);
    }
  }

  void finish() {
    if (vertices_ < 0) fail(ErrorCode::kBadInput, "{} is empty", reader_.name());
    const bool may_be_directed = entries_ == edges_ && balance_ != 0;
    if (!may_be_directed && entries_ != 2 * edges_ && entries_ - self_loops_ != 2 * edges_ &&
        entries_ + self_loops_ != 2 * edges_)
      fail(ErrorCode::kBadInput,
           "{}: {} edges declared, and {} neighbors found, not twice as many{}", reader_.name(),
           edges_, entries_, hint());
    if (balance_ != 0 && mirrors_)
      fail(ErrorCode::kBadInput,
           "{}: some edge is listed at only one of its ends; {} reads them as written",
           reader_.name(), option(&ImportOptions::directed, true));
    builder_.finish();
  }

 private:
  static Diagnostic hint() {
    return diagnostic("; if this is no METIS file, pass {}",
                      option(&ImportOptions::format, FileFormat::kEdgeList));
  }

  void read_header(const RowScanner& row, std::uint64_t line) {
    constexpr std::int64_t kMostWeights = 1024;
    vertices_ = plain_integer(row.cell(0)).value_or(-1);
    edges_ = plain_integer(row.cell(1)).value_or(-1);
    const std::string flags = fmt::format("{:0>3}", row.cell(2));
    const std::int64_t weights = row.cell(3).empty() ? 1 : plain_integer(row.cell(3)).value_or(-1);
    if (vertices_ < 0 || edges_ < 0 || edges_ > INT64_MAX / 2 || flags.size() != 3 ||
        flags.find_first_not_of("01") != flags.npos || weights < 0 || weights > kMostWeights ||
        row.cells().size() > 4)
      row.fail(diagnostic("expected the numbers of vertices and edges, found {}{}",
                          quote(row.row_text()), hint()));
    if (flags[0] == '1') vertex_values_.push_back({"size", ""});
    for (std::int64_t i = 0; flags[1] == '1' && i < weights; ++i)
      vertex_values_.push_back(
          {weights == 1 ? "vertex_weight" : fmt::format("vertex_weight_{}", i), ""});
    has_edge_weights_ = flags[2] == '1';
    uncounted_lines_ = line;
    builder_.declare_numbers(vertices_, line);
  }

  // Each edge is listed at both ends, and the two must cancel out.
  void add_entry(std::int64_t vertex, std::int64_t neighbor, std::string_view weight,
                 std::uint64_t line) {
    Digest digest;
    digest.add_all(std::array{std::min(vertex, neighbor), std::max(vertex, neighbor)});
    digest.add_all(weight);
    balance_ += vertex < neighbor ? digest.value() : vertex > neighbor ? -digest.value() : 0;
    ++entries_;
    self_loops_ += vertex == neighbor ? 1 : 0;
    if (mirrors_ && vertex > neighbor) return;
    builder_.add_edge(
        std::to_string(vertex), std::to_string(neighbor), true,
        has_edge_weights_ ? Attributes{{"weight", std::string(weight)}} : Attributes(), line);
  }

  const BlockReader& reader_;
  GraphBuilder builder_;
  bool mirrors_;
  std::int64_t vertices_ = -1;
  std::int64_t edges_ = 0;
  Attributes vertex_values_;
  bool has_edge_weights_ = false;
  std::uint64_t uncounted_lines_ = 0;
  std::int64_t entries_ = 0;
  std::int64_t self_loops_ = 0;
  std::uint64_t balance_ = 0;
};

}  // namespace

void read_adjacency_list(BlockReader& reader, const EdgeFile& file, const Reading& reading) {
  GraphBuilder builder(reader, file, reading);
  reader.skip_comments();
  const char delimiter = reading.options.delimiter.value_or(find_delimiter(reader.peek()));
  reader.for_each_row(delimiter, RowScanner::Comments::kSkip,
                      [&](const RowScanner& row, std::uint64_t line) {
                        if (std::ranges::any_of(row.cells(), starts_with_attributes))
                          row.fail("a list of neighbors has no attributes");
                        if (row.cells().size() == 1 && file.source_type == file.target_type)
                          builder.add_vertex(row.cells()[0], {}, line);
                        for (const std::string_view target : row.cells().subspan(1))
                          builder.add_edge(row.cells()[0], target, false, {}, line);
                      });
  builder.finish();
}

void read_metis(BlockReader& reader, const EdgeFile& file, const Reading& reading) {
  MetisReader graph(reader, file, reading);
  reader.for_each_row(kBlanks, RowScanner::Comments::kKeep,
                      [&](const RowScanner& row, std::uint64_t line) { graph.read(row, line); });
  graph.finish();
}

}  // namespace edgeloam::storage
