#include "query/gather/row_stream.h"

#include <algorithm>
#include <utility>

#include "query/gather/column_reader.h"
#include "storage/base/fail.h"
#include "storage/read/edge_window.h"

namespace edgeloam::query {
namespace {

std::size_t stream_buffer_bytes(const storage::Graph& graph, std::span<const int> columns,
                                const MemoryPool& pool) {
  std::size_t bytes = storage::window_bytes_within(pool.limit());
  for (const int column : columns)
    bytes = std::max(bytes, storage::buffer_bytes_for_row(graph.table(column)));
  return bytes;
}

std::vector<int> checked_columns(const storage::Graph& graph, const RowLoaderOptions& options,
                                 MemoryPool& pool, Reservation& memory) {
  const Schema& schema = graph.schema();
  if (options.columns.empty()) fail(ErrorCode::kInvalidArgument, "a row loader needs a column");
  if (std::min({options.batch_size, options.run_rows, options.buffer_rows}) < 1)
    fail(ErrorCode::kInvalidArgument, "a batch, a run and the buffer each take at least one row");
  std::vector<int> columns;
  std::uint64_t row_bytes = 3 * sizeof(Index);
  for (const std::string& name : options.columns) {
    const Column& column =
        schema.columns[columns.emplace_back(find_column(schema, name, options.type))];
    const Column& first = schema.columns[columns[0]];
    if (column.of_edges != first.of_edges || column.type != first.type)
      fail(ErrorCode::kInvalidArgument, "{} and {} are columns of two types", quote(first.name),
           quote(name));
    row_bytes += column.row_bytes();
  }
  const auto rows = static_cast<std::int64_t>(graph.row_count(schema.columns[columns[0]]));
  const std::uint64_t runs = divide_up(rows, options.run_rows);
  const std::uint64_t buffered = std::min(options.buffer_rows, rows);
  if (std::max(runs, buffered) > UINT32_MAX)
    fail(ErrorCode::kInvalidArgument, "a table has at most {0} runs, and a buffer {0} rows",
         UINT32_MAX);
  memory = pool.reserve(
      "a row loader with this buffer",
      {.least = runs * sizeof(std::uint32_t) + stream_buffer_bytes(graph, columns, pool) +
                (2 * buffered + std::min(options.batch_size, rows)) * row_bytes});
  memory.settle();
  return columns;
}

}  // namespace

RowStream::RowStream(std::shared_ptr<const storage::Graph> graph, const RowLoaderOptions& options,
                     Runtime runtime)
    : graph_(std::move(graph)),
      options_(options),
      runtime_(std::move(runtime)),
      columns_(checked_columns(*graph_, options, runtime_.memory(), memory_)),
      runs_(graph_->row_count(graph_->schema().columns[columns_[0]]), options.run_rows,
            key(Purpose::kRuns, 0)),
      buffers_(Workers(), stream_buffer_bytes(*graph_, columns_, runtime_.memory())),
      coming_(std::in_place, runtime_.scheduler(), 0, SIZE_MAX, 1, 1,
              std::bind_front(&RowStream::fill, this)) {}

StreamKey RowStream::key(Purpose purpose, std::uint64_t number) const {
  return key_of({.random_seed = options_.random_seed,
                 .epoch = options_.epoch,
                 .purpose = purpose,
                 .batch = number});
}

// It comes back empty only at the end of the table.
void RowStream::fill(std::uint64_t number, Buffer& buffer) {
  const Column& first = graph_->schema().columns[columns_[0]];
  std::vector<Index>& indices = buffer.rows.indices;
  indices.clear();
  for (std::vector<RowRun> runs;
       indices.empty() && !(runs = runs_.take(options_.buffer_rows)).empty();) {
    for (const RowRun run : runs) {
      for (std::uint64_t row = run.first; row < run.first + run.count; ++row) {
        if (first.of_edges ||
            !graph_->vertices(first.type).is_removed(static_cast<storage::Vertex>(row)))
          indices.push_back(static_cast<Index>(row));
      }
    }
  }
  buffer.rows.columns.resize(columns_.size());
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const storage::Table& table = graph_->table(columns_[i]);
    std::vector<std::byte>& bytes = buffer.rows.columns[i].bytes;
    bytes.resize(indices.size() * table.format().delivered_bytes());
    RowTraffic traffic;
    ColumnReader(table, RowCopier(table.format()), nullptr, traffic)
        .gather(storage::HotSet(), indices, bytes, buffers_);
  }
  buffer.order = permutation(indices.size(), Draws(key(Purpose::kRows, number), 0));
}

bool RowStream::next(RowBatch& batch) {
  batch.indices.clear();
  batch.columns.resize(columns_.size());
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    batch.columns[i].column = graph_->schema().columns[columns_[i]];
    batch.columns[i].bytes.clear();
  }
  while (std::ssize(batch.indices) < options_.batch_size) {
    if (given_ == current_.order.size()) {
      if (!ended_) coming_->next(current_);
      given_ = 0;
      ended_ = current_.order.empty();
      if (ended_) {
        coming_.reset();
        current_ = {};
        memory_ = {};
        break;
      }
    }
    const std::size_t row = current_.order[given_++];
    batch.indices.push_back(current_.rows.indices[row]);
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const std::size_t bytes = graph_->table(columns_[i]).format().delivered_bytes();
      const std::byte* values = &current_.rows.columns[i].bytes[row * bytes];
      batch.columns[i].bytes.insert(batch.columns[i].bytes.end(), values, values + bytes);
    }
  }
  return !batch.indices.empty();
}

}  // namespace edgeloam::query
