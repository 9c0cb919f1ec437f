#include "query/gather/gather.h"

#include <algorithm>
#include <bit>

#include "storage/base/arithmetic.h"
#include "storage/base/fail.h"

namespace edgeloam::query {

void fail_missing_row(const Column& column, Index row, std::uint64_t count) {
  fail(ErrorCode::kNotFound, "there is no row {} of {}: it has {}", row, quote(column.name), count);
}

void check_buffer(const Column& column, std::size_t rows, std::size_t bytes) {
  if (bytes != rows * column.row_bytes()) {
    fail(ErrorCode::kInvalidArgument, "{} rows of {} take {} bytes, and the buffer has {}", rows,
         quote(column.name), rows * column.row_bytes(), bytes);
  }
}

unsigned row_readers(const Runtime& runtime) { return std::min(runtime.threads() + 2, 12U); }

std::size_t row_block_bytes(std::uint64_t budget_bytes) {
  return std::clamp<std::uint64_t>(std::bit_floor(budget_bytes / 256), 16 << 10, 1 << 20);
}

void gather_mapped(const storage::Table& table, const RowCopier& copier,
                   std::span<const Index> rows, std::span<std::byte> into, Workers workers) {
  const std::size_t step = copier.rows_per_task();
  workers.for_each(divide_up(rows.size(), step), [&](std::size_t task, unsigned /*worker*/) {
    const std::size_t first = task * step;
    copier.copy_each(
        std::min(step, rows.size() - first), into,
        [&table, own = &rows[first]](std::size_t i) { return table.row(own[i]); },
        [first](std::size_t i) { return first + i; });
  });
}

std::shared_ptr<storage::HotRows> open_in_unused_memory(const storage::Table& table,
                                                        storage::HotRowShelf& shelf,
                                                        storage::HotRowShelf::Claim claim,
                                                        MemoryPool& pool, Reservation& memory) {
  const std::uint64_t all = storage::HotRows::bytes_for(table, table.sealed_rows());
  std::uint64_t more = std::min(pool.unused() / 4 * 3, all - std::min(all, claim.bytes));
  if (more < std::max(claim.bytes, 2 * storage::HotRows::bytes_for(table, 1)) ||
      !memory.try_grow(memory.bytes() + more))
    more = 0;
  return shelf.open(table, claim, more, memory, pool.limit());
}

std::size_t gather_and_learn(const ColumnReader& column, std::span<const Index> rows,
                             std::span<std::byte> into, storage::ReadBuffers& buffers) {
  const std::size_t cold = column.gather(*column.filled(), rows, into, buffers);
  storage::HotRows* const hot = column.hot();
  if (hot == nullptr) return cold;
  hot->count_uses(rows);
  hot->count_misses(cold);
  if (const auto leading = hot->is_due() ? hot->lead() : nullptr) {
    const storage::Admission admission = hot->choose(hot->filled(), /*is_last=*/false);
    // A damaged page fails only those who ask for it.
    if (!storage::damage_in([&] { column.fill(admission, buffers); })) hot->publish(admission.set);
  }
  return cold;
}

void gather_on_host(const storage::Graph& graph, int column, const RowCopier& copier,
                    std::span<const Index> rows, std::span<std::byte> into, const Runtime& runtime,
                    storage::HotRowShelf& shelf) {
  const storage::Table& table = graph.table(column);
  const Column& described = graph.schema().columns[column];
  const std::uint64_t count = graph.row_count(described);
  for (const Index row : rows) {
    if (static_cast<std::uint64_t>(row) >= count) fail_missing_row(described, row, count);
  }
  MemoryPool& pool = runtime.memory();
  std::vector<Demand> plans{{.caches = {table.pages()}}};
  const Workers readers = Workers{&runtime.scheduler(), row_readers(runtime)}.at_most(
      std::min(rows.size() / 64 + 1, pool.limit() / 16 / storage::buffer_bytes_for_row(table)));
  const std::size_t block =
      std::max(row_block_bytes(pool.limit()), storage::buffer_bytes_for_row(table));
  const std::uint64_t least = in_huge_pages(readers.count * block) + table.sealed_bytes() / 1024;
  storage::HotRowShelf::Claim claim;
  if (!pool.has_room_for(plans[0])) {
    // The more rows are sorted together, the fewer reads they take.
    const std::uint64_t wish =
        least + std::min(rows.size() * ColumnReader::kBytesPerRow, pool.limit() / 4);
    claim = shelf.claim(table);
    plans.push_back({.least = least, .wish = wish, .caches = {shelf.cache_of(claim)}});
    plans.push_back({.least = least, .wish = wish});
  }
  Reservation room = pool.reserve("gathering these rows", plans);
  if (room.plan() == 0) {
    // Other ranks' requests come many at once, so helpers would only cost their waking.
    const bool is_an_answer = CallContext::current().priority == Priority::kUrgent;
    return gather_mapped(table, copier, rows, into,
                         is_an_answer ? runtime.workers().at_most(1) : runtime.workers());
  }

  RowTraffic traffic;
  const ColumnReader reader(
      table, copier,
      room.plan() == 1 ? open_in_unused_memory(table, shelf, claim, pool, room) : nullptr, traffic);
  storage::ReadBuffers buffers(readers, block);
  const std::size_t step =
      std::clamp<std::size_t>((room.bytes() - least) / ColumnReader::kBytesPerRow, 1024, 1 << 20);
  for (std::size_t first = 0; first < rows.size(); first += step) {
    const auto part = rows.subspan(first, std::min(step, rows.size() - first));
    const std::size_t cold =
        gather_and_learn(reader, part, into.subspan(first * copier.row_bytes()), buffers);
    shelf.counters.hits += part.size() - cold;
    shelf.counters.misses += cold;
  }
}

}  // namespace edgeloam::query
