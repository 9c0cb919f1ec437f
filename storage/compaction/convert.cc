// The changes of the schema that read every edge or row.
#include <optional>
#include <tuple>

#include "storage/base/fail.h"
#include "storage/compaction/alter.h"
#include "storage/format/piece_layout.h"
#include "storage/format/table_writer.h"
#include "storage/graph/edge_scan.h"
#include "storage/graph/schema.h"
#include "storage/graph/values.h"

namespace edgeloam::storage {
namespace {

// Numbers an edge by its place among the out-lists. The copies of an edge are in the same order in
// both directions, which ties an edge of an in-list to its place there.
class EdgeNumbers {
 public:
  EdgeNumbers(const EdgeSet& edges, bool is_undirected, MemoryPool& memory)
      : edges_(edges),
        is_undirected_(is_undirected),
        memory_(memory),
        fits_(memory.admit(edges.out->pages(EdgeArrays::kAll))) {
    std::uint64_t count = 0;
    for (const auto& partition : edges.out->partitions())
      first_ids_.push_back(std::exchange(count, count + partition->edge_count()));
  }

  std::uint64_t id_of(Direction direction, Vertex vertex, const LiveList& list,
                      std::uint32_t position) const {
    const Place place = list.locate(position);
    const Vertex neighbor = list.neighbor(place);
    const bool is_source = is_undirected_ ? vertex <= neighbor : direction == Direction::kOut;
    const Vertex source = is_source ? vertex : neighbor;
    const LiveList out = edges_.adjacency(Direction::kOut).list(source);
    if (!is_source) {
      const bool by_time = edges_.columns.times;
      const Time time = by_time ? list.time(place) : 0;
      if (!fits_) edges_.out->touch(source, EdgeArrays::kAll, memory_);
      position +=
          out.lower_bound(vertex, time, by_time) - list.lower_bound(neighbor, time, by_time);
    }
    return first_ids_[edges_.out->partition_index(source)] + out.begin + position;
  }

 private:
  const EdgeSet& edges_;
  bool is_undirected_;
  MemoryPool& memory_;
  bool fits_;
  std::vector<std::uint64_t> first_ids_;  // by partition
};

// Whole numbers are counts, ids or money, for which a near one is wrong.
void require_exact(const Column& old, const std::byte* row, ValueType type, const std::byte* kept) {
  for (std::int64_t i = 0; i < old.width; ++i) {
    const Number value = load_value(old.value_type, row + i * size_of(old.value_type));
    if (load_value(type, kept + i * size_of(type)) != value)
      fail(ErrorCode::kInvalidArgument, "{:.0f} would be rounded", value);
  }
}

// Calls change(direction, vertex, list, position, data) for each edge of the type.
void rewrite_edges(Draft& draft, const Graph& graph, int type, const auto& change) {
  const auto write = [&](Direction direction, Vertex vertex, const LiveList& list,
                         PartitionWriter& writer) {
    list.for_each([&](std::uint32_t position, Place place) {
      EdgeData data = list.data(place);
      change(direction, vertex, list, position, data);
      writer.append(list.neighbor(place), data);
    });
  };
  const auto is_sealed = [&](Direction direction, Vertex /*first*/, Vertex /*end*/) {
    return !graph.edges(type).adjacency(direction).sealed.partitions().empty();
  };
  rewrite_lists(draft, graph, type, {.touches = is_sealed, .gain = {}, .write = write});
}

Time with_more_digits(DecimalTime time, int digits) {
  const std::optional<Time> scaled = time.with_digits(digits);
  if (scaled) return *scaled;
  fail(ErrorCode::kInvalidArgument, "the time {} does not fit 64 bits with {} decimals",
       format_time(time.value, time.digits), digits);
}

}  // namespace

void require_reverses(const Graph& graph, int type, MemoryPool& memory) {
  const EdgeSet& edges = graph.edges(type);
  const VertexSet& vertices = graph.vertices(edges.source_type);
  for_each_out_list(graph, type, memory, [&](Vertex vertex, const LiveList& out) {
    const LiveList in = edges.adjacency(Direction::kIn).list(vertex);
    const auto edge_at = [](const LiveList& list, std::uint32_t position) {
      if (position == list.degree) return std::tuple(INT64_MAX, kNoVertex, std::uint64_t{0}, 0.0F);
      const Place place = list.locate(position);
      const EdgeData data = list.data(place);
      return std::tuple(data.time, list.neighbor(place), data.id, data.weight);
    };
    for (std::uint32_t position = 0; position < std::max(out.degree, in.degree); ++position) {
      const auto leaving = edge_at(out, position);
      const auto coming = edge_at(in, position);
      if (leaving == coming) continue;
      std::pair ends(vertex, std::get<1>(std::min(leaving, coming)));
      if (coming < leaving) std::swap(ends.first, ends.second);
      fail(ErrorCode::kInvalidArgument,
           "{} is not undirected: an edge from {} to {} has no reverse{}",
           describe_edge_type(graph.schema(), type), quote(to_string(vertices.id_of(ends.first))),
           quote(to_string(vertices.id_of(ends.second))),
           edges.columns.any() ? " with the same weight, time and id" : "");
    }
  });
}

void convert_edges(Draft& draft, const Graph& graph, int type, Time time) {
  const EdgeSet& edges = graph.edges(type);
  const records::EdgeType& record = draft.catalog.manifest.edge_types[type];
  std::optional<EdgeNumbers> numbers;
  if (record.has_ids && edges.columns.id_bytes == 0)
    numbers.emplace(edges, record.undirected, draft.runtime.memory());
  rewrite_edges(draft, graph, type,
                [&](Direction direction, Vertex vertex, const LiveList& list,
                    std::uint32_t position, EdgeData& data) {
                  if (!edges.columns.times) data.time = time;
                  if (numbers) data.id = numbers->id_of(direction, vertex, list, position);
                });
}

void convert_times(Draft& draft, const Graph& graph) {
  const int old_digits = graph.schema().time_digits;
  const int digits = draft.catalog.manifest.time_digits;
  for (int type = 0; type < std::ssize(graph.edge_sets()); ++type) {
    if (!graph.edges(type).columns.times || graph.edges(type).reverse_of >= 0) continue;
    rewrite_edges(draft, graph, type,
                  [&](Direction /*direction*/, Vertex /*vertex*/, const LiveList& /*list*/,
                      std::uint32_t /*position*/, EdgeData& data) {
                    data.time = with_more_digits({data.time, old_digits}, digits);
                  });
  }
}

void convert_rows(Draft& draft, const Graph& graph, int column) {
  records::Manifest& manifest = draft.catalog.manifest;
  const Column& old = graph.schema().columns[column];
  const Table& table = graph.table(column);
  const Column converted = column_of(manifest.columns[column]);
  const RowFormat format(converted);
  const RowFormat::Widen widen = table.format().widener();
  std::vector<std::byte> wide(old.row_bytes());
  std::vector<std::byte> stored(format.stored_bytes());
  const std::vector<std::byte> blank = format.blank_row();
  const RowFormat::Widen widen_new = format.widener();
  std::vector<std::byte> kept(converted.row_bytes());
  resize_pieces(manifest, manifest.columns[column], graph.own_row_count(column),
                format.stored_bytes());
  TableWriter writer(draft.store, manifest, manifest.columns[column], format.stored_bytes());
  writer.leave_holes();
  const std::uint64_t rows =
      std::max(table.sealed_rows(), table.patch() ? table.patch()->rows.all().back() + 1 : 0);
  for (std::uint64_t row = 0; row < rows; ++row) {
    if (row % 4096 == 0) check_cancelled();
    if (row % table.piece_rows() == 0) table.pieces().release(0);
    if (!table.is_set(row) || (is_integer(converted.value_type) && table.is_null(row))) {
      writer.append(blank, /*are_set=*/false);
      continue;
    }
    if (widen != nullptr) widen(table.row(row), old.width, wide.data());
    try {
      format.store(old.value_type, {widen != nullptr ? wide.data() : table.row(row), wide.size()},
                   stored.data());
      if (widen_new != nullptr) widen_new(stored.data(), old.width, kept.data());
      if (is_integer(old.value_type))
        require_exact(old, table.row(row), converted.value_type,
                      (widen_new ? kept : stored).data());
      if (old.kind == ColumnKind::kTime) {
        const auto time = static_cast<Time>(load_value(old.value_type, stored.data()));
        store_value(with_more_digits({time, old.time_digits}, converted.time_digits),
                    converted.value_type, stored.data());
      }
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kInvalidArgument) throw;
      fail(error.code(), "row {} of the column {}: {}", table.shard().number_at(row),
           quote(old.name), error.message());
    }
    writer.append(stored);
  }
  writer.finish();
  for (const auto& piece : table.pieces()) check_again(piece->segment);
  if (table.patch()) check_again(table.patch()->segment);
}

}  // namespace edgeloam::storage
