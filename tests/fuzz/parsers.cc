// libFuzzer's target. An input's first byte chooses the parser, its second the options, and the
// rest is the file. A parser may refuse it with an Error of one line; all else is a finding.
#include <archive.h>
#include <archive_entry.h>
#include <edgeloam/edgeloam.h>

#include <array>
#include <fstream>

#include "storage/import/arrays/array_table.h"
#include "storage/import/steps.h"

namespace edgeloam::test {
namespace {

using storage::Path;

Path put(const Path& file, std::string_view text) {
  std::ofstream(file, std::ios::binary) << text;
  return file;
}

const Snapshot& small_graph() {
  static const Snapshot graph = [] {
    std::filesystem::remove_all("small.db");
    import_files("small.db", {put("small.txt", "1 2 5\n2 a 6.5\n")}, {.time_column = "3"});
    return Database::open("small.db").snapshot();
  }();
  return graph;
}

ImportOptions options_of(FileFormat format, unsigned bits) {
  const auto bit = [&](int number) { return (bits >> number & 1) != 0; };
  return {.format = format,
          .weight_column = bit(0) ? "3" : "",
          .time_column = bit(1) ? "4" : "",
          .type_column = bit(2) ? "kind" : "",
          .undirected = bit(3),
          .resources = {.threads = 1},
          .on_notice = [](std::string_view /*text*/) {},
          .on_bad_line = bit(4) ? [](const BadLine& /*line*/) {} : BadLineHandler()};
}

void read_edges(const Path& file, FileFormat format, unsigned bits) {
  storage::ParsedInput input({}, {});
  const ImportOptions options = options_of(format, bits);
  const Runtime runtime(options.resources);
  Reservation memory = runtime.memory().reserve("this import", Demand());
  storage::read_input_files({{EdgeFile(file)}}, options, memory, input);
}

void read_vertices(const Path& file, unsigned bits) {
  std::filesystem::remove_all("vertices.db");
  ImportOptions options = options_of(FileFormat::kAuto, bits & 16);
  options.vertex_files = {{.path = file}};
  import_files("vertices.db", {put("edges.txt", "1 2\n")}, options);
}

void read_table(const Path& file, unsigned bits) {
  std::filesystem::remove_all("table.db");
  import_files("table.db", {put("edges.txt", "1 2\n")}, {.resources = {.threads = 1}});
  Database::open("table.db", {.access = Access::kWrite})
      .import_column("x", file, {.id_column = (bits & 1) != 0 ? "1" : ""});
}

void read_array(const Path& file) {
  storage::ArrayStream stream(file, "", {});
  const storage::ArrayTable table(stream, {});
  std::vector<std::byte> row(table.rows() > 0 ? table.row_bytes() : 0);
  for (std::uint64_t i = 0; i < table.rows(); ++i) table.read(i, row);
  stream.finish();
}

void read_graphalytics(std::string_view properties, unsigned bits) {
  put("g.properties", properties);
  put("g.v", "1\n2\n");
  read_edges(put("g.e", "1 2 3\n"), FileFormat::kAuto, bits);
}

void read_ogb(std::string_view text, unsigned bits) {
  const std::array<std::pair<const char*, const char*>, 4> files{
      {{"num-node-dict.csv", "a\n3\n"},
       {"triplet-type-list.csv", "a,r,a\n"},
       {"relations/a___r___a/num-edge-list.csv", "1\n"},
       {"relations/a___r___a/edge.csv", "0,1\n"}}};
  std::filesystem::create_directories("ogb/relations/a___r___a");
  for (const auto& file : files)
    put(Path("ogb") / file.first, &file == &files.at(bits % files.size()) ? text : file.second);
  read_edges("ogb", FileFormat::kOgb, 0);
}

void read_tu(std::string_view text, unsigned bits) {
  const std::array<std::pair<const char*, const char*>, 5> files{
      {{"A", "1, 2\n2, 1\n"},
       {"graph_indicator", "1\n1\n"},
       {"graph_labels", "1\n"},
       {"node_attributes", "1, 2\n3, 4\n"},
       {"edge_labels", "0\n0\n"}}};
  std::filesystem::create_directories("tu");
  for (const auto& file : files)
    put(std::string("tu/D_") + file.first + ".txt",
        &file == &files.at(bits % files.size()) ? text : file.second);
  std::filesystem::remove_all("tu.db");
  import_files("tu.db", {"tu"}, options_of(FileFormat::kTu, 0));
}

// The lines of the text are the arrays, of one byte for each value.
void read_sparse_matrix(std::string_view text, unsigned bits) {
  archive* zip = archive_write_new();
  archive_write_set_format_zip(zip);
  archive_write_open_filename(zip, "matrix.npz");
  for (const std::string name : {"format", "shape", "data", "indptr", "indices", "row", "col"}) {
    const std::string_view values = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(values.size() + 1, text.size()));
    const std::string head = name == "format"
                                 ? "{'descr': '|S3', 'fortran_order': False, 'shape': ()}\n"
                                 : "{'descr': '|i1', 'fortran_order': False, 'shape': (" +
                                       std::to_string(values.size()) + ",)}\n";
    const std::string bytes =
        (std::string("\x93NUMPY\x01") + '\0' + static_cast<char>(head.size()) + '\0' + head)
            .append(values);
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, (name + ".npy").c_str());
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, std::ssize(bytes));
    archive_write_header(zip, entry);
    archive_write_data(zip, bytes.data(), bytes.size());
    archive_entry_free(entry);
  }
  archive_write_free(zip);
  read_edges("matrix.npz", FileFormat::kNumpy, bits & 1);
}

// These formats have columns, which only a whole import reads.
void import_graph(const Path& file, FileFormat format, unsigned bits) {
  std::filesystem::remove_all("graph.db");
  ImportOptions options = options_of(format, bits & 24);
  options.weight_column = (bits & 1) != 0 ? "weight" : "";
  import_files("graph.db", {file}, options);
  if ((bits & 2) != 0)
    Database::open("graph.db", {.access = Access::kWrite}).append_files({file}, options);
}

void parse(char parser, unsigned bits, std::string_view text) {
  const Path file = put("input", text);
  switch (parser) {
    case 'e':
      return read_edges(file, FileFormat::kAuto, bits);
    case 'm':
      return read_edges(file, FileFormat::kMatrixMarket, bits);
    case 'k':
      return read_edges(file, FileFormat::kKonect, bits);
    case 't':
      return read_edges(file, FileFormat::kTriples, bits);
    case 'n':
      return read_edges(file, FileFormat::kNumpy, 0);
    case 'E':
      return import_graph(file, FileFormat::kAuto, bits);
    case 'x':
      return import_graph(file, FileFormat::kGraphMl, bits);
    case 'X':
      return import_graph(file, FileFormat::kGexf, bits);
    case 'G':
      return import_graph(file, FileFormat::kGml, bits);
    case 'p':
      return import_graph(file, FileFormat::kPajek, bits);
    case 'j':
      return import_graph(file, FileFormat::kJson, bits);
    case 'A':
      return read_edges(file, FileFormat::kAdjacencyList, bits & 24);
    case 'M':
      return read_edges(file, FileFormat::kMetis, bits & 24);
    case 'D':
      return read_edges(file, FileFormat::kDimacs, bits & 24);
    case 'z':
      return read_sparse_matrix(text, bits);
    case 'T':
      return read_tu(text, bits);
    case 'g':
      return read_graphalytics(text, bits);
    case 'o':
      return read_ogb(text, bits);
    case 'v':
      return read_vertices(file, bits);
    case 'c':
      return read_table(file, bits);
    case 'a':
      return read_array(file);
    case '+':
      return (void)WriteBatch::from_file(file);
    case 'l':
      return (void)edgeloam::read_links(small_graph(), file);
    case 's':
      return (void)edgeloam::read_scores(small_graph(), file);
    case 'i':
      return (void)edgeloam::read_vertices(small_graph(), file);
    case 'd':
      return (void)small_graph().parse_time(text);
    default:
      return;
  }
}

}  // namespace
}  // namespace edgeloam::test

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 2) return -1;
  try {
    edgeloam::test::parse(static_cast<char>(data[0]), data[1],
                          {reinterpret_cast<const char*>(data) + 2, size - 2});
  } catch (const edgeloam::Error& error) {
    if (std::string_view(error.what()).find('\n') != std::string_view::npos) throw;
  }
  return 0;
}
