#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/import/arrays/array_stream.h"
#include "storage/import/formats/ogb_columns.h"
#include "storage/import/formats/readers.h"
#include "storage/text/columns.h"

namespace edgeloam::storage {
namespace {

constexpr std::string_view kOgbJoint = "___";  // between the three names of a relation
constexpr std::string_view kManyGraphs = "it describes several graphs, and a store holds one";

bool is_ogb_npz(const Path& path) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return false;
  return std::ranges::count(list_arrays(path), "num_nodes_list", &NamedArray::name) != 0;
}

// Empty if it has none.
Path ogb_raw_folder(const Path& folder) {
  for (const Path& raw : {folder / "raw", folder}) {
    for (const char* name : {"num-node-list.csv", "num-node-dict.csv", "num_nodes_dict.npz"}) {
      if (!find_plain_or_compressed(raw / name).empty()) return raw;
    }
    if (is_ogb_npz(raw / "data.npz")) return raw;
  }
  return {};
}

// The files of these sets have each edge once, and OGB's loader adds its reverse. A folder that has
// lost its name is known by its counts.
bool is_undirected_set(const Path& raw, std::int64_t vertices, std::int64_t edges) {
  struct Set {
    std::string_view name;
    std::int64_t vertices;
    std::int64_t edges;
  };
  constexpr std::array<Set, 5> kSets{{{"ogbnproducts", 2'449'029, 61'859'140},
                                      {"ogbnproteins", 132'534, 39'561'252},
                                      {"ogblppa", 576'289, 21'231'931},
                                      {"ogblcollab", 235'868, 1'179'052},
                                      {"ogblddi", 4'267, 1'067'911}}};
  const Path folder = std::filesystem::weakly_canonical(raw);
  const std::string name =
      simplified((folder.filename() == "raw" ? folder.parent_path() : folder).filename().string());
  return std::ranges::any_of(kSets, [&](const Set& set) {
    return name == set.name || name == set.name.substr(4) ||
           (vertices == set.vertices && edges == set.edges);
  });
}

class OgbReader {
 public:
  OgbReader(const EdgeFile& folder, const Reading& reading)
      : folder_(folder),
        reading_(reading),
        raw_(ogb_raw_folder(folder.path)),
        columns_(raw_, reading) {}

  void read() {
    reading_.refuse_columns(folder_.path.string(), "a folder of OGB's");
    if (!find_plain_or_compressed(raw_ / "num-node-list.csv").empty()) {
      declare(folder_.source_type, read_count(use(raw_ / "num-node-list.csv")));
      read_csv_edges(raw_, folder_, "");
    } else if (!find_plain_or_compressed(raw_ / "num-node-dict.csv").empty()) {
      read_typed_csv();
    } else if (path_exists(raw_ / "num_nodes_dict.npz")) {
      read_typed_npz();
    } else {
      read_npz();
    }
    notify_left_out(reading_.options, folder_.path, left_out());
  }

 private:
  using Table = std::vector<std::vector<std::string>>;

  Path use(const Path& name) {
    Path path = find_plain_or_compressed(name);
    if (path.empty()) {
      fail(ErrorCode::kBadInput, "{}{} is missing: unpack the whole download", name.string(),
           name.extension() == ".csv" ? ".gz" : "");
    }
    used_.insert(path);
    return path;
  }

  // A file of a few rows, each of `width` cells or, for 0, as many as the first.
  static Table read_table(const Path& path, std::size_t width) {
    Table table;
    BlockReader(path).for_each_row(
        ',', RowScanner::Comments::kKeep, [&](const RowScanner& row, std::uint64_t /*line*/) {
          if (width == 0) width = row.cells().size();
          if (row.cells().size() != width)
            row.fail(fmt::format("expected {} cells, found {}", width, quote(row.row_text())));
          table.emplace_back(row.cells().begin(), row.cells().end());
        });
    if (table.empty()) fail(ErrorCode::kBadInput, "{} is empty", path.string());
    return table;
  }

  // The cell of a table's last row, which must be the only one after `header_rows`.
  static std::int64_t count_in(const Path& path, const Table& table, std::size_t header_rows,
                               std::size_t column) {
    if (table.size() > header_rows + 1)
      fail(ErrorCode::kBadInput, "{}: {}", path.string(), kManyGraphs);
    const std::string& cell = table.back()[column];
    const std::int64_t count = plain_integer(cell).value_or(-1);
    if (count < 0)
      fail(ErrorCode::kBadInput, "{}, line {}: expected a count, found {}", path.string(),
           table.size(), quote(cell));
    return count;
  }

  static std::int64_t read_count(const Path& csv) {
    return count_in(csv, read_table(csv, 1), 0, 0);
  }

  static std::int64_t read_count(const Path& npz, const std::string& array) {
    ArrayStream stream(npz, array, {});
    if (std::ranges::any_of(stream.header().shape, [](std::uint64_t size) { return size != 1; }))
      stream.header().refuse(kManyGraphs);
    std::int64_t count = 0;
    stream.read_integers(0, {&count, 1});
    stream.finish();
    if (count < 0) stream.header().refuse(fmt::format("expected a count, found {}", count));
    return count;
  }

  void declare(const std::string& type, std::int64_t count) {
    if (folder_.source_type != folder_.target_type ||
        (type != folder_.source_type && !folder_.relation.empty()))
      fail(ErrorCode::kInvalidArgument, "{} decides its own vertex types", folder_.path.string());
    if (count > kMostDeclared) {
      fail(ErrorCode::kBadInput, "{} declares {} vertices, more than the limit of {}",
           raw_.string(), count, kMostDeclared);
    }
    reading_.input.declare_range(reading_.input.vertex_type(type), 0, count);
    vertices_[type] = count;
    columns_.add_of_vertices(type, count, type != folder_.source_type);
  }

  std::pair<std::int64_t, std::int64_t> vertices_of(const EdgeFile& file) const {
    for (const std::string& type : {file.source_type, file.target_type}) {
      if (!vertices_.contains(type)) {
        fail(ErrorCode::kBadInput, "{}: the relation {} has the vertex type {}, which has no count",
             raw_.string(), quote(file.relation), quote(type));
      }
    }
    return {vertices_.at(file.source_type), vertices_.at(file.target_type)};
  }

  void read_csv_edges(const Path& folder, EdgeFile file, const std::string& key) {
    const std::int64_t vertices = vertices_of(file).first;
    const Path counts = use(folder / "num-edge-list.csv");
    const std::int64_t declared = read_count(counts);
    file.path = use(folder / "edge.csv");
    ImportOptions told = reading_.options;
    told.format = FileFormat::kCsv;
    told.delimiter = ',';
    told.header = false;
    told.undirected = reading_.mirrors(key.empty() && is_undirected_set(raw_, vertices, declared));
    told.edge_ids |= columns_.add_of_edges(file, key);
    BlockReader reader = reading_.open(file.path);
    check_declared_count(reader.name(), "edges", reading_.parse(reader, file, told), declared,
                         counts.filename().string());
  }

  void read_typed_csv() {
    const Path counts = use(raw_ / "num-node-dict.csv");
    const Table types = read_table(counts, 0);
    for (std::size_t type = 0; type < types[0].size(); ++type)
      declare(types[0][type], count_in(counts, types, 1, type));
    for (const auto& names : read_table(use(raw_ / "triplet-type-list.csv"), 3)) {
      const std::string key =
          fmt::format("{1}{0}{2}{0}{3}", kOgbJoint, names[0], names[1], names[2]);
      const Path folder = raw_ / "relations" / key;
      read_csv_edges(folder, {folder, names[0], names[1], names[2]}, key);
    }
  }

  void read_array(EdgeArray array, const Path& counts, const std::string& count_name) {
    const std::int64_t declared = read_count(counts, count_name);
    array.vertices = vertices_of(array.file);
    array.is_undirected =
        array.name == "edge_index" && is_undirected_set(raw_, array.vertices->first, declared);
    array.needs_ids =
        columns_.add_of_edges(array.file, array.name == "edge_index" ? "" : array.name);
    check_declared_count(array.file.path.string(), "edges", read_edge_array(array, reading_),
                         declared, fmt::format("{}'s {}", counts.filename().string(), count_name));
  }

  void read_npz() {
    EdgeFile file = folder_;
    const Path npz = file.path = use(raw_ / "data.npz");
    declare(file.source_type, read_count(npz, "num_nodes_list"));
    read_array(
        {.file = file, .name = "edge_index", .progress_bytes = std::filesystem::file_size(npz)},
        npz, "num_edges_list");
  }

  void read_typed_npz() {
    const Path vertex_counts = use(raw_ / "num_nodes_dict.npz");
    const Path edge_counts = use(raw_ / "num_edges_dict.npz");
    const Path edges = use(raw_ / "edge_index_dict.npz");
    for (const NamedArray& type : list_arrays(vertex_counts))
      declare(type.name, read_count(vertex_counts, type.name));
    const std::vector<NamedArray> relations = list_arrays(edge_counts);
    for (const auto& [name, header] : relations) {
      const std::size_t first = name.find(kOgbJoint);
      const std::size_t last = name.rfind(kOgbJoint);
      const std::size_t middle = first + kOgbJoint.size();
      if (first == std::string::npos || last <= middle)
        header.refuse("expected a name such as SOURCE___RELATION___TARGET");
      read_array({.file = {edges, name.substr(0, first), name.substr(middle, last - middle),
                           name.substr(last + kOgbJoint.size())},
                  .name = name,
                  .progress_bytes = std::filesystem::file_size(edges) / relations.size()},
                 edge_counts, name);
    }
  }

  // The rest of a download is documentation and caches.
  std::vector<std::string> left_out() const {
    std::vector<std::string> names;
    for (const Path& part : {raw_, ogb_split_folder(raw_)}) {
      if (!std::filesystem::is_directory(part)) continue;
      for (const auto& entry : std::filesystem::recursive_directory_iterator(part)) {
        const Path& path = entry.path();
        const std::string file = path.filename().string();
        if (!entry.is_regular_file() || file.starts_with('.') ||
            file.starts_with("nodetype-has-") || file.starts_with("edge_reltype") ||
            (used_.contains(path) && file != "data.npz"))
          continue;
        const std::string name = path.lexically_relative(folder_.path).string();
        if (path.extension() != ".npz") {
          if (!columns_.uses(path)) names.push_back(name);
          continue;
        }
        for (const NamedArray& array : list_arrays(path)) {
          if (array.name != "edge_index" && !array.name.starts_with("num_") &&
              !columns_.uses(path, array.name))
            names.push_back(fmt::format("{} in {}", array.name, name));
        }
      }
    }
    std::ranges::sort(names);
    return names;
  }

  const EdgeFile& folder_;
  const Reading& reading_;
  const Path raw_;
  OgbColumns columns_;
  std::map<std::string, std::int64_t> vertices_;  // by type
  std::set<Path> used_;
};

}  // namespace

bool is_ogb_folder(const Path& path) { return path != "-" && !ogb_raw_folder(path).empty(); }

std::uint64_t ogb_edge_bytes(const Path& folder) {
  std::uint64_t bytes = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(ogb_raw_folder(folder))) {
    const Path name = without_compression(entry.path()).filename();
    if (name == "edge.csv" || name == "data.npz" || name == "edge_index_dict.npz")
      bytes += entry.file_size();
  }
  return bytes;
}

void read_ogb(const EdgeFile& folder, const Reading& reading) { OgbReader(folder, reading).read(); }

}  // namespace edgeloam::storage
