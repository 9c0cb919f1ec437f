#include "tests/support/store_test.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <numeric>
#include <sstream>

#include "engine/backend/store_backend.h"
#include "query/smartssd/build_config.h"
#include "storage/store/writer.h"

namespace edgeloam::test {

StoreTest::StoreTest() {
  std::string name = std::filesystem::temp_directory_path() / "edgeloam-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
  folder_ = name;
}

StoreTest::~StoreTest() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

Path StoreTest::write(const std::string& name, std::string_view contents) const {
  create_directories(path(name).parent_path());
  std::ofstream(path(name), std::ios::binary) << contents;
  return path(name);
}

Snapshot StoreTest::import_file(const Path& file, ImportOptions options) {
  ++stores_;
  notices_.clear();
  options.on_notice = [&](std::string_view text) { notices_.append(text).append("\n"); };
  import_files(store(), {file}, options);
  return reopen();
}

Snapshot StoreTest::import_text(std::string_view text, const ImportOptions& options) {
  return import_file(write("input.txt", text), options);
}

Snapshot StoreTest::import_edges(const Edges& edges) {
  return import_text(edge_list_text(edges),
                     {.header = false, .chunk_bytes = 4096, .partition_bytes = 32 << 10});
}

Snapshot StoreTest::reopen(const OpenOptions& options) const {
  return Database::open(store(), options).snapshot();
}

Path data_folder() {
  return setting("EDGELOAM_DATA",
                 (Path(EDGELOAM_SOURCE_DIR).parent_path() / "shared/data").c_str());
}

std::string why_unavailable(DeviceKind kind) {
  // Where the simulated card was built, a failure to load it must fail the tests.
  if (kind == DeviceKind::kSmartSsdSim && query::kWhyNoSimulatedCard.empty()) return "";
  if (kind == DeviceKind::kSmartSsdRtl && query::kWhyNoRtlCard.empty()) return "";
  for (const DeviceInfo& info : list_devices()) {
    if (info.device.kind == kind && !info.available) {
      return "needs " + to_string(info.device) + ": " + info.detail;
    }
  }
  return "";
}

testing::AssertionResult fails(ErrorCode code, std::initializer_list<std::string_view> parts,
                               const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    const auto has = [&](std::string_view part) { return message.find(part) != std::string::npos; };
    const bool right = error.code() == code && std::ranges::all_of(parts, has) && !has("\n");
    return testing::AssertionResult(right)
           << "code " << static_cast<int>(error.code()) << ": " << message;
  }
  return testing::AssertionFailure() << "it did not throw";
}

testing::AssertionResult same_graph(const Snapshot& graph, const PlainGraph& plain) {
  if (graph.index_count() != std::ssize(plain.ids) ||
      graph.index_count() - graph.vertex_count() != std::ssize(plain.removed)) {
    return testing::AssertionFailure()
           << graph.vertex_count() << " vertices, not " << plain.ids.size();
  }
  std::int64_t edges = 0;
  for (Index vertex = 0; vertex < graph.index_count(); ++vertex) {
    const std::string& id = plain.ids[vertex];
    if (plain.removed.contains(vertex)) {
      if (graph.has_index(vertex) || graph.find(id) == vertex)
        return testing::AssertionFailure() << id << " was not removed";
      continue;
    }
    if (to_string(graph.id_of(vertex)) != id || graph.find(id) != vertex) {
      return testing::AssertionFailure()
             << "vertex " << vertex << " is [" << to_string(graph.id_of(vertex)) << "], not [" << id
             << "]";
    }
    for (const Direction direction : {Direction::kOut, Direction::kIn}) {
      const std::vector<Index>& list = plain.list(vertex, direction);
      if (graph.neighbors(vertex, direction) != list ||
          graph.degree(vertex, direction) != std::ssize(list)) {
        return testing::AssertionFailure() << "the neighbors of " << id << " differ";
      }
    }
    edges += std::ssize(plain.out[vertex]);
  }
  return testing::AssertionResult(graph.edge_count() == edges) << graph.edge_count() << " edges";
}

Path arrow_folder() { return EDGELOAM_ARROW_DIR; }

std::string column_text(const Snapshot& graph, const std::string& name, const std::string& type) {
  const Column& column = graph.schema().columns[find_column(graph.schema(), name, type)];
  std::vector<Index> all(column.of_edges ? graph.edge_id_count(type) : graph.index_count(type));
  std::iota(all.begin(), all.end(), 0);
  const Rows rows = graph.gather(name, all, type);
  std::string text = to_string(column.value_type);
  for (std::int64_t i = 0; i < rows.count() * column.width; ++i)
    text.append(i % column.width == 0 ? "|" : " ")
        .append(rows.text(i / column.width, i % column.width));
  return text;
}

std::vector<Subgraph> all_batches(Epoch epoch) {
  std::vector<Subgraph> batches;
  for (const Subgraph& batch : epoch) batches.push_back(batch);
  return batches;
}

std::int64_t commit_and_crash(const Path& store, const WriteBatch& batch,
                              std::string_view request_id) {
  return static_cast<std::int64_t>(
      storage::Writer(store, Runtime({})).commit(detail::EditList::of(batch), request_id));
}

std::string setting(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return value != nullptr ? value : otherwise;
}

WriteBatch with_text_ids() {
  return WriteBatch().alter(
      {.action = SchemaAction::kConvert, .part = SchemaPart::kVertexType, .text_ids = true});
}

std::string read_file(const Path& file) {
  std::ostringstream contents;
  contents << std::ifstream(file, std::ios::binary).rdbuf();
  return contents.str();
}

std::string npy_bytes(const std::string& items, std::span<const std::byte> values) {
  std::string file = std::string("\x93NUMPY\1\0\x76\0{", 11) + items + ", }";
  file.resize(127, ' ');
  return file.append("\n").append(reinterpret_cast<const char*>(values.data()), values.size());
}

void flip_bit(const Path& file, std::uint64_t offset) {
  std::fstream stream(file, std::ios::binary | std::ios::in | std::ios::out);
  const int byte = stream.seekg(static_cast<std::streamoff>(offset)).get();
  ASSERT_TRUE(stream.seekp(static_cast<std::streamoff>(offset)).put(static_cast<char>(byte ^ 1)))
      << file;
}

std::vector<Path> files_under(const Path& folder) {
  std::vector<Path> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

std::map<Path, std::string> contents_under(const Path& folder) {
  std::map<Path, std::string> contents;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder))
    contents[entry.path()] = entry.is_directory() ? "" : read_file(entry.path());
  return contents;
}

Path copy_tree(const Path& from, const Path& to) {
  std::filesystem::copy(
      from, to,
      std::filesystem::copy_options::recursive | std::filesystem::copy_options::overwrite_existing);
  return to;
}

double chi_square_z(const std::vector<std::int64_t>& counts) {
  const auto cells = static_cast<double>(counts.size());
  const double expected = std::accumulate(counts.begin(), counts.end(), 0.0) / cells;
  double statistic = 0;
  for (const std::int64_t count : counts)
    statistic += std::pow(static_cast<double>(count) - expected, 2) / expected;
  return (statistic - (cells - 1)) / std::sqrt(2 * (cells - 1));
}

}  // namespace edgeloam::test

// liburing maps its rings by a raw system call, so ThreadSanitizer takes them for whatever lay at
// that address before.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming,misc-use-internal-linkage)
extern "C" [[gnu::visibility("default")]] const char* __tsan_default_suppressions() {
  return "race:liburing.h\nrace:liburing/barrier.h\n";
}
