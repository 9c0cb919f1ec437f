#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/import/formats/graph_builder.h"
#include "storage/import/formats/readers.h"
#include "storage/text/columns.h"

namespace edgeloam::storage {
namespace {

// After the numbers come pairs of a key and a value, and for a vertex perhaps first its shape.
void add_pairs(std::span<const std::string_view> cells, Attributes& into) {
  if (cells.size() % 2 != 0) into.push_back({"shape", std::string(cells[0]), true});
  for (std::size_t i = cells.size() % 2; i < cells.size(); i += 2)
    into.push_back({std::string(cells[i]), std::string(cells[i + 1])});
}

class PajekReader {
 public:
  PajekReader(const BlockReader& reader, const EdgeFile& file, const Reading& reading)
      : builder_(reader, file, reading), vertices_(reading) {}

  void read(const RowScanner& row, std::uint64_t line) {
    const auto cells = row.cells();
    if (cells[0].starts_with('*') && !row.is_quoted(0)) return start_section(row, line);
    if (section_ == "vertices") return read_vertex(row, line);
    const bool is_undirected = section_.starts_with("edges");
    Attributes attributes;
    if (!relation_.empty()) attributes.push_back({"relation", relation_, true});
    if (section_ == "arcslist" || section_ == "edgeslist") {
      for (std::size_t i = 1; i < cells.size(); ++i)
        add_edge(number_at(row, 0), number_at(row, i), is_undirected, attributes, line);
    } else if (section_ == "matrix") {
      read_matrix_row(row, attributes, line);
    } else if (section_ == "arcs" || section_ == "edges") {
      const bool has_weight = cells.size() > 2 && parse_number(cells[2]);
      if (has_weight) attributes.push_back({"weight", std::string(cells[2])});
      add_pairs(cells.subspan(std::min<std::size_t>(has_weight ? 3 : 2, cells.size())), attributes);
      add_edge(number_at(row, 0), number_at(row, 1), is_undirected, attributes, line);
    } else {
      row.fail(fmt::format("expected *Vertices, found {}", quote(row.row_text())));
    }
  }

  void finish() {
    end_vertices();
    builder_.finish();
  }

 private:
  void start_section(const RowScanner& row, std::uint64_t line) {
    const std::string name = simplified(row.cells()[0]);
    if (name == "network" && count_ < 0) return;
    if (name == "vertices" && count_ < 0) {
      count_ = plain_integer(row.cell(1)).value_or(-1);
      first_mode_ = plain_integer(row.cell(2)).value_or(0);
      count_line_ = line;
      if (count_ < 0 || first_mode_ < 0 || first_mode_ > count_)
        row.fail("expected the number of vertices");
    } else if (count_ < 0 ||
               std::ranges::count(std::array{"arcs", "edges", "arcslist", "edgeslist", "matrix"},
                                  name) == 0) {
      row.fail(
          fmt::format("expected one network, with its *Vertices and then its edges, and found {}",
                      quote(row.cells()[0])));
    } else {
      end_vertices();
    }
    section_ = name;
    relation_ = row.cell(1).starts_with(':') ? row.cells().back() : "";
    matrix_row_ = 0;
  }

  std::string number_at(const RowScanner& row, std::size_t column) const {
    const std::int64_t number = plain_integer(row.cell(column)).value_or(0);
    if (number < 1 || number > count_)
      row.fail(column,
               fmt::format("a vertex is from 1 to {}, not {}", count_, quote(row.cell(column))));
    return std::to_string(number);
  }

  void read_vertex(const RowScanner& row, std::uint64_t line) {
    auto cells = row.cells().subspan(1);
    Attributes attributes;
    if (!cells.empty()) attributes.push_back({"label", std::string(cells[0]), true});
    cells = cells.subspan(attributes.size());
    for (int axis = 0; axis < 3 && !cells.empty() && parse_number(cells[0]);
         ++axis, cells = cells.subspan(1))
      attributes.push_back({fmt::format("pos_{}", axis), std::string(cells[0])});
    add_pairs(cells, attributes);
    if (!vertices_.add(number_at(row, 0), std::move(attributes), line))
      row.fail(0, "this vertex has a line already");
  }

  void end_vertices() {
    if (section_ != "vertices") return;
    vertices_.give_to(builder_, count_);
    if (!vertices_.are_labels_ids()) builder_.declare_numbers(count_, count_line_);
  }

  // In a network of two modes, the rows are the first and the columns the second, and
  // the edges are undirected.
  void read_matrix_row(const RowScanner& row, const Attributes& common, std::uint64_t line) {
    if (std::ssize(row.cells()) != count_ - first_mode_ ||
        ++matrix_row_ > (first_mode_ != 0 ? first_mode_ : count_))
      row.fail("the matrix does not have a row and a column for each vertex");
    for (std::size_t column = 0; column < row.cells().size(); ++column) {
      if (parse_number(row.cells()[column]) == 0) continue;
      Attributes attributes = common;
      attributes.push_back({"weight", std::string(row.cells()[column])});
      add_edge(std::to_string(matrix_row_), std::to_string(first_mode_ + column + 1),
               first_mode_ != 0, attributes, line);
    }
  }

  void add_edge(const std::string& source, const std::string& target, bool is_undirected,
                const Attributes& attributes, std::uint64_t line) {
    builder_.add_edge(vertices_.id_of(source), vertices_.id_of(target), is_undirected, attributes,
                      line);
  }

  GraphBuilder builder_;
  LabeledVertices vertices_;
  std::string section_;
  std::string relation_;
  std::int64_t count_ = -1;
  std::int64_t first_mode_ = 0;
  std::int64_t matrix_row_ = 0;
  std::uint64_t count_line_ = 0;
};

}  // namespace

void read_pajek(BlockReader& reader, const EdgeFile& file, const Reading& reading) {
  PajekReader network(reader, file, reading);
  reader.for_each_row(kBlanks, RowScanner::Comments::kSkip,
                      [&](const RowScanner& row, std::uint64_t line) { network.read(row, line); });
  network.finish();
}

}  // namespace edgeloam::storage
