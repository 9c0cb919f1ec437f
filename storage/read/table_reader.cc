#include "storage/read/table_reader.h"

#include <algorithm>

#include "storage/base/arithmetic.h"

namespace edgeloam::storage {
namespace {

// Adds the row's pages to the reads, and returns where it will be; null if the buffer is full.
const std::byte* stage_row(const Table& table, std::uint64_t row, std::span<std::byte> buffer,
                           std::vector<PageRead>& reads) {
  const Segment* segment = &table.piece_of(row).segment();
  const std::uint64_t offset = table.offset_of(row);
  const std::uint64_t first_page = offset / kPageBytes;
  const std::size_t bytes =
      round_up(offset + table.row_bytes(), kPageBytes) - first_page * kPageBytes;
  std::size_t at = 0;
  if (!reads.empty()) {
    const PageRead& last = reads.back();
    const std::uint64_t distance = first_page - last.first_page;
    const bool joins =
        last.segment == segment && distance <= last.into.size() / kPageBytes + kLongestGap;
    at = (last.into.data() - buffer.data()) + (joins ? distance * kPageBytes : last.into.size());
  }
  if (at + bytes > buffer.size()) return nullptr;
  add_read(reads, {.segment = segment, .first_page = first_page, .into = {&buffer[at], bytes}});
  return &buffer[at + offset % kPageBytes];
}

}  // namespace

std::size_t buffer_bytes_for_row(const Table& table) {
  return round_up(table.row_bytes(), kPageBytes) + kPageBytes;
}

void read_sealed_rows(const Table& table, std::span<const WantedRow> rows, ReadBuffers& buffers,
                      std::atomic<std::uint64_t>& bytes_read,
                      const std::function<void(std::size_t, const std::byte*)>& take) {
  const std::size_t step = std::clamp<std::size_t>(rows.size() / buffers.count() / 4, 64, 4096);
  buffers.for_each(divide_up(rows.size(), step), bytes_read, [&](std::size_t task, ReadBuffer own) {
    std::vector<PageRead> reads;
    std::vector<const std::byte*> staged;
    for (auto left = rows.subspan(task * step, std::min(step, rows.size() - task * step));
         !left.empty(); left = left.subspan(staged.size())) {
      reads.clear();
      staged.clear();
      for (const WantedRow wanted : left) {
        const std::byte* place = stage_row(table, wanted.row, own.memory, reads);
        if (place == nullptr) break;
        staged.push_back(place);
      }
      own.reader.read(reads);
      for (std::size_t i = 0; i < staged.size(); ++i) take(left[i].place, staged[i]);
    }
  });
}

}  // namespace edgeloam::storage
