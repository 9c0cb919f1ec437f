#include "storage/import/formats/ogb_columns.h"

#include <algorithm>
#include <array>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/import/arrays/array_stream.h"
#include "storage/import/columns/column_import.h"

namespace edgeloam::storage {
namespace {

std::vector<Path> entries_of(const Path& folder) {
  std::vector<Path> entries;
  if (std::error_code ignored; !std::filesystem::is_directory(folder, ignored)) return entries;
  for (const std::string& name : list_folder(folder)) {
    if (!name.starts_with('.')) entries.push_back(folder / name);
  }
  return entries;
}

// "node_feat" for "node-feat.csv.gz", or nothing for a file with another ending.
std::string ogb_name_of(const Path& file, std::string_view ending) {
  const Path plain = without_compression(file);
  std::string name = plain.extension() == ending ? plain.stem().string() : "";
  std::ranges::replace(name, '-', '_');
  return name == "species" ? "node_species" : name;  // ogbn-proteins has it under either name
}

std::string pyg_name_of(const std::string& name) {
  return name == "node_feat"    ? "x"
         : name == "node_label" ? "y"
         : name == "edge_feat"  ? "edge_attr"
                                : name;
}

// OGB writes with pandas, where every float has a point, so the first block decides.
ValueType type_of_ogb_csv(const Path& file) {
  const bool integers =
      BlockReader(file).peek().find_first_not_of("-0123456789,\r\n") == std::string_view::npos;
  return integers ? ValueType::kInt64 : ValueType::kFloat32;
}

void add_mask(const ColumnTarget& target, const Column& column, const Path& file) {
  LargeArray<std::byte> mask(target.graph.row_count(column));
  BlockReader(file).for_each_row(
      ',', RowScanner::Comments::kSkip, [&](const RowScanner& row, std::uint64_t /*line*/) {
        const auto vertex = static_cast<std::uint64_t>(plain_integer(row.cells()[0]).value_or(-1));
        if (row.cells().size() != 1 || vertex >= mask.size())
          row.fail(0, fmt::format("{} is no vertex of the graph", quote(row.row_text())));
        mask[vertex] = std::byte{1};
      });
  ColumnWriter table = target.start(column);
  table.append(mask.span());
  table.finish();
}

}  // namespace

// CSV files are in a folder of the type's own. Arrays are in data.npz by their names, or in a file
// for each name by their types.
std::vector<OgbColumns::Source> OgbColumns::sources(std::string_view prefix, const Path& csv_folder,
                                                    const std::string& key) const {
  std::vector<Source> found;
  for (const Path& file : entries_of(csv_folder))
    found.push_back({.name = ogb_name_of(file, ".csv"), .file = file});
  for (const Path& file : entries_of(raw_)) {
    const std::string name = ogb_name_of(file, ".npz");
    if (name.empty()) continue;
    for (const NamedArray& array : list_arrays(file)) {
      if (key.empty() || array.name == key)
        found.push_back(
            {.name = key.empty() ? array.name : name, .file = file, .array = array.name});
    }
  }
  // A relation's number is the same on all of its edges.
  std::erase_if(found, [&](const Source& source) {
    return !source.name.starts_with(prefix) || source.name.starts_with("edge_index") ||
           (!key.empty() && source.name == "edge_reltype");
  });
  return found;
}

void OgbColumns::add(const Source& source, const ColumnOptions& options) {
  used_.emplace(source.file, source.array);
  if (!source.array.empty()) {  // which also shows a damaged one early
    const ArrayStream array(source.file, source.array, {});
    reading_.input.column_bytes += array.header().value_bytes(array.value_type());
  }
  reading_.input.column_jobs.emplace_back([source, options](const ColumnTarget& target) {
    ColumnOptions told = options;
    told.order = RowOrder::kByIndex;
    told.delimiter = ',';
    told.header = false;
    if (source.array.empty()) told.value_type = type_of_ogb_csv(source.file);
    const Column column =
        add_column(target, pyg_name_of(source.name), source.file, told, source.array);
    if (source.array.empty())
      target.manifest.columns.back().shape = {column.width};  // as OGB loads it
  });
}

void OgbColumns::add_of_vertices(const std::string& type, std::int64_t count, bool typed) {
  if (reading_.input.store) return;
  reading_.input.column_jobs.emplace_back([raw = raw_, type, count](const ColumnTarget& target) {
    const Vertex found =
        target.graph.vertices(find_vertex_type(target.graph.schema(), type)).index_count;
    if (found == count) return;
    fail(ErrorCode::kBadInput,
         "{} declares {} vertices{}, with ids from 0, and the edges have {} other ids",
         raw.string(), count, type.empty() ? "" : " of the type " + quote(type), found - count);
  });
  std::vector<Source> all =
      sources("node_", typed ? raw_ / "node-feat" / type : raw_, typed ? type : "");
  if (const Path labels = find_plain_or_compressed(raw_ / "node-label" / type / "node-label.csv");
      !labels.empty())
    all.push_back({.name = "node_label", .file = labels});
  for (const Source& source : all) add(source, {.type = type});
  add_splits(type, typed);
}

bool OgbColumns::add_of_edges(const EdgeFile& relation, const std::string& key) {
  if (reading_.input.store) return false;
  const std::vector<Source> all =
      sources("edge_", key.empty() ? raw_ : raw_ / "relations" / key, key);
  const std::string type =
      relation.source_type.empty()
          ? relation.relation
          : fmt::format("{}:{}:{}", relation.source_type, relation.relation, relation.target_type);
  for (const Source& source : all) add(source, {.of_edges = true, .type = type});
  return !all.empty();
}

void OgbColumns::add_splits(const std::string& type, bool typed) {
  std::vector<Path> schemes = entries_of(ogb_split_folder(raw_));
  std::erase_if(schemes, [](const Path& path) { return !std::filesystem::is_directory(path); });
  for (const Path& scheme : schemes) {
    for (const std::string part : {"train", "valid", "test"}) {
      const Path file =
          find_plain_or_compressed((typed ? scheme / type : scheme) / (part + ".csv"));
      if (file.empty()) continue;
      used_.emplace(file, "");
      const Column column{
          .name = fmt::format("{}{}_mask",
                              schemes.size() > 1 ? scheme.filename().string() + "_" : "", part),
          .value_type = ValueType::kUint8,
          .type = reading_.input.vertex_type(type),
          .is_boolean = true};
      reading_.input.column_jobs.emplace_back(
          [column, file](const ColumnTarget& target) { add_mask(target, column, file); });
    }
  }
}

Path ogb_split_folder(const Path& raw) {
  return std::filesystem::weakly_canonical(raw).filename() == "raw"
             ? (raw / "../split").lexically_normal()
             : raw / "split";
}

}  // namespace edgeloam::storage
