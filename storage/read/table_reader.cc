#include "storage/read/table_reader.h"

#include <algorithm>
#include <cstring>

#include "storage/base/arithmetic.h"
#include "storage/runtime/call_context.h"

namespace edgeloam::storage {

// Adds the row's pages to the reads, and returns where it will be; null if the buffer is full.
const std::byte* TableReader::stage(const Table& table, std::uint64_t row) {
  const Segment* segment = &table.piece_of(row).segment();
  const std::uint64_t offset = table.offset_of(row);
  const std::uint64_t first_page = offset / kPageBytes;
  const std::size_t bytes =
      round_up(offset + table.row_bytes(), kPageBytes) - first_page * kPageBytes;
  std::size_t at = 0;
  if (!reads_.empty()) {
    const PageRead& last = reads_.back();
    const std::uint64_t distance = first_page - last.first_page;
    const bool joins =
        last.segment == segment && distance <= last.into.size() / kPageBytes + kLongestGap;
    at = (last.into.data() - buffer_.data()) + (joins ? distance * kPageBytes : last.into.size());
  }
  if (at + bytes > buffer_.size()) return nullptr;
  add_read(reads_, {.segment = segment, .first_page = first_page, .into = {&buffer_[at], bytes}});
  return &buffer_[at + offset % kPageBytes];
}

void TableReader::gather(const Table& table, std::span<const Index> rows, std::byte* into,
                         RowCache* cache) {
  constexpr std::size_t kMostStaged = 4096;
  const std::size_t bytes = table.row_bytes();
  const std::size_t room = std::max(buffer_bytes_, round_up(bytes, kPageBytes) + kPageBytes);
  if (buffer_.size() < room) buffer_ = LargeArray<std::byte>(room);

  std::vector<std::size_t> missing;
  missing.reserve(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i % 256 == 0) check_cancelled();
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
      if (i % 256 == 0) check_cancelled();
      std::memcpy(into + left[i] * bytes, staged[i], bytes);
      if (cache != nullptr) cache->offer(rows[left[i]], staged[i]);
    }
  }
}

}  // namespace edgeloam::storage
