#include "query/gather/gather.h"

#include <hwy/cache_control.h>

#include <algorithm>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "storage/base/arithmetic.h"
#include "storage/base/fail.h"
#include "storage/read/edge_window.h"
#include "storage/read/table_reader.h"
#include "storage/runtime/scheduler.h"

namespace edgeloam::query {
namespace {

constexpr std::size_t kStreamedBytes = 16;

// Writes past the cache, which spares reading the lines that it replaces. Requires whole, aligned
// units.
void stream_row(std::byte* into, const std::byte* from, std::size_t bytes) {
#ifdef __SSE2__
  for (std::size_t at = 0; at < bytes; at += kStreamedBytes) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(into + at),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + at)));
  }
#else
  std::memcpy(into, from, bytes);
#endif
}

// A fixed size makes the copy of a narrow row one instruction.
template <std::size_t kFixedBytes, bool kStreams = false>
void copy_rows(const storage::Table& table, std::span<const Index> rows, std::byte* into) {
  constexpr std::size_t kRing = 32;
  constexpr std::size_t kLineBytes = 64;
  const std::size_t bytes = kFixedBytes != 0 ? kFixedBytes : table.row_bytes();
  const std::size_t fetched = std::min<std::size_t>(bytes, 1024);
  const std::size_t ahead = std::clamp<std::size_t>(4096 / bytes, 2, kRing - 1);
  std::array<const std::byte*, kRing> sources{};
  for (std::size_t i = 0; i < rows.size() + ahead; ++i) {
    if (i < rows.size()) {
      const std::byte* source = sources[i % kRing] = table.row(rows[i]);
      for (std::size_t at = 0; at < fetched; at += kLineBytes) __builtin_prefetch(source + at);
      if (kFixedBytes == 0) __builtin_prefetch(source + fetched - 1);
    }
    if (i < ahead) continue;
    std::byte* const row = into + (i - ahead) * bytes;
    const std::byte* const values = sources[(i - ahead) % kRing];
    kStreams ? stream_row(row, values, bytes) : (void)std::memcpy(row, values, bytes);
  }
  if (kStreams) hwy::FlushStream();
}

}  // namespace

void fail_missing_row(const Column& column, Index row, std::uint64_t count) {
  fail(ErrorCode::kNotFound, "there is no row {} of {}: it has {}", row, quote(column.name), count);
}

void gather_mapped(const storage::Table& table, std::span<const Index> rows, std::byte* into,
                   Workers workers) {
  constexpr std::size_t kTaskBytes = 1 << 20;
  const std::size_t bytes = table.row_bytes();
  constexpr std::size_t kBeyondTheCache = 8 << 20;
  const bool streams = rows.size() * bytes >= kBeyondTheCache &&
                       (bytes | reinterpret_cast<std::uintptr_t>(into)) % kStreamedBytes == 0;
  const auto copy = streams      ? copy_rows<0, true>
                    : bytes == 4 ? copy_rows<4>
                    : bytes == 8 ? copy_rows<8>
                                 : copy_rows<0>;
  const std::size_t step = kTaskBytes / std::max<std::size_t>(bytes, 64) + 1;
  workers.for_each(divide_up(rows.size(), step), [&](std::size_t task, unsigned /*worker*/) {
    const auto rest = rows.subspan(task * step);
    copy(table, rest.first(std::min(step, rest.size())), into + task * step * bytes);
  });
}

void check_buffer(const Column& column, std::size_t rows, std::size_t bytes) {
  if (bytes != rows * column.row_bytes()) {
    fail(ErrorCode::kInvalidArgument, "{} rows of {} take {} bytes, and the buffer has {}", rows,
         quote(column.name), rows * column.row_bytes(), bytes);
  }
}

void gather_on_host(const storage::Graph& graph, int column, std::span<const Index> rows,
                    std::span<std::byte> into, const Runtime& runtime) {
  const storage::Table& table = graph.table(column);
  const Column& described = graph.schema().columns[column];
  check_buffer(described, rows.size(), into.size());
  const std::uint64_t count = graph.row_count(described);
  for (const Index row : rows) {
    if (static_cast<std::uint64_t>(row) >= count) fail_missing_row(described, row, count);
  }
  // From disk, the more rows are sorted together the fewer reads they take.
  constexpr std::uint64_t kBytesPerRow = 16;
  const std::uint64_t window = storage::window_bytes_within(runtime.memory().limit());
  const std::array plans{
      Demand{.caches = {table.pages()}},
      Demand{.least = window,
             .wish = window + std::min(rows.size() * kBytesPerRow, runtime.memory().limit() / 4)}};
  const Reservation room = runtime.memory().reserve("gathering these rows", plans);
  if (room.plan() == 0) return gather_mapped(table, rows, into.data(), runtime.workers());
  storage::TableReader reader(window);
  const std::size_t step =
      std::clamp<std::size_t>((room.bytes() - window) / kBytesPerRow, 1024, 1 << 20);
  for (std::size_t first = 0; first < rows.size(); first += step)
    reader.gather(table, rows.subspan(first, std::min(step, rows.size() - first)),
                  &into[first * table.row_bytes()], nullptr);
}

}  // namespace edgeloam::query
