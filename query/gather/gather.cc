#include "query/gather/gather.h"

#include <hwy/cache_control.h>

#include <algorithm>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "query/read/edge_window.h"
#include "storage/base/arithmetic.h"
#include "storage/base/fail.h"
#include "storage/base/parallel.h"

namespace edgeloam::query {
namespace {

using storage::kPageBytes;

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
                   unsigned threads) {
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
  parallel_for(threads, divide_up(rows.size(), step), [&](std::size_t task, unsigned /*worker*/) {
    const auto rest = rows.subspan(task * step);
    copy(table, rest.first(std::min(step, rest.size())), into + task * step * bytes);
  });
}

// Adds the row's pages to the reads, and returns where it will be; null if the buffer is full.
const std::byte* TableReader::stage(const storage::Table& table, std::uint64_t row) {
  const storage::Segment* segment = &table.piece_of(row).segment();
  const std::uint64_t offset = table.offset_of(row);
  const std::uint64_t first_page = offset / kPageBytes;
  const std::size_t bytes =
      round_up(offset + table.row_bytes(), kPageBytes) - first_page * kPageBytes;
  std::size_t at = 0;
  if (!reads_.empty()) {
    const storage::PageRead& last = reads_.back();
    const std::uint64_t distance = first_page - last.first_page;
    const bool joins =
        last.segment == segment && distance <= last.into.size() / kPageBytes + storage::kLongestGap;
    at = (last.into.data() - buffer_.data()) + (joins ? distance * kPageBytes : last.into.size());
  }
  if (at + bytes > buffer_.size()) return nullptr;
  storage::add_read(reads_,
                    {.segment = segment, .first_page = first_page, .into = {&buffer_[at], bytes}});
  return &buffer_[at + offset % kPageBytes];
}

void TableReader::gather(const storage::Table& table, std::span<const Index> rows, std::byte* into,
                         RowCache* cache) {
  constexpr std::size_t kMostStaged = 4096;
  const std::size_t bytes = table.row_bytes();
  const std::size_t room = std::max(buffer_bytes_, round_up(bytes, kPageBytes) + kPageBytes);
  if (buffer_.size() < room) buffer_ = LargeArray<std::byte>(room);

  std::vector<std::size_t> missing;
  missing.reserve(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::byte* values = table.unsealed(rows[i]);
    if (values == nullptr && cache != nullptr) values = cache->find(rows[i]);
    values != nullptr ? (void)std::memcpy(into + i * bytes, values, bytes) : missing.push_back(i);
  }
  std::ranges::sort(missing, {}, [&](std::size_t i) { return rows[i]; });

  std::vector<const std::byte*> staged;
  for (std::span<const std::size_t> left = missing; !left.empty();
       left = left.subspan(staged.size())) {
    reads_.clear();
    staged.clear();
    for (const std::size_t i : left.first(std::min(left.size(), kMostStaged))) {
      const std::byte* place = stage(table, rows[i]);
      if (place == nullptr) break;
      staged.push_back(place);
    }
    reader_.read(reads_);
    for (std::size_t i = 0; i < staged.size(); ++i) {
      std::memcpy(into + left[i] * bytes, staged[i], bytes);
      if (cache != nullptr) cache->offer(rows[left[i]], staged[i]);
    }
  }
}

void check_buffer(const Column& column, std::size_t rows, std::size_t bytes) {
  if (bytes != rows * column.row_bytes()) {
    fail(ErrorCode::kInvalidArgument, "{} rows of {} take {} bytes, and the buffer has {}", rows,
         quote(column.name), rows * column.row_bytes(), bytes);
  }
}

void gather_on_host(const storage::Graph& graph, int column, std::span<const Index> rows,
                    std::span<std::byte> into, const Budget& budget, Residency& residency) {
  const storage::Table& table = graph.table(column);
  const Column& described = graph.schema().columns[column];
  check_buffer(described, rows.size(), into.size());
  const std::uint64_t count = graph.row_count(described);
  for (const Index row : rows) {
    if (static_cast<std::uint64_t>(row) >= count) fail_missing_row(described, row, count);
  }
  if (budget.may_map(table.sealed_bytes() + graph.pending_bytes())) {
    residency.turn_to(graph, &table.pieces(), table.sealed_bytes());
    return gather_mapped(table, rows, into.data(), budget.threads);
  }
  TableReader reader(window_bytes_within(budget.memory_bytes));
  const std::size_t step = budget.memory_bytes / 64 + 1;
  for (std::size_t first = 0; first < rows.size(); first += step)
    reader.gather(table, rows.subspan(first, std::min(step, rows.size() - first)),
                  &into[first * table.row_bytes()], nullptr);
}

}  // namespace edgeloam::query
