#include "storage/read/edge_window.h"

#include <algorithm>

#include "storage/base/arithmetic.h"

namespace edgeloam::storage {

constexpr std::uint64_t kMostWindowBytes = 4 << 20;

std::uint64_t Window::bytes(unsigned arrays) const {
  if (first_edge == end_edge) return 0;
  std::uint64_t pages = 0;
  partition->edges().for_each(arrays, [&](unsigned /*number*/, const CheckedBytes& array) {
    const std::uint64_t size = array.bytes() / partition->edge_count();
    pages += divide_up(end_edge * size, kPageBytes) - first_edge * size / kPageBytes;
  });
  return pages * kPageBytes;
}

Window window_from(const Adjacency& lists, Vertex first, unsigned arrays, std::uint64_t bytes) {
  const Partition& partition = lists.partition_of(first);
  const auto ending_at = [&](Vertex end) {
    return Window{.partition = &partition,
                  .first_vertex = first,
                  .end_vertex = end,
                  .first_edge = partition.offsets()[first - partition.first_vertex()],
                  .end_edge = partition.offsets()[end - partition.first_vertex()]};
  };
  Vertex low = first + 1;
  for (Vertex high = partition.end_vertex(); low < high;) {
    const Vertex middle = high - (high - low) / 2;
    ending_at(middle).bytes(arrays) <= bytes ? low = middle : high = middle - 1;
  }
  return ending_at(low);
}

std::vector<Window> cut_windows(const Adjacency& lists, unsigned arrays, std::uint64_t bytes) {
  std::vector<Window> windows;
  for (Vertex first = 0; first < lists.vertex_count(); first = windows.back().end_vertex)
    windows.push_back(window_from(lists, first, arrays, bytes));
  if (windows.empty()) windows.emplace_back();
  return windows;
}

std::uint64_t window_bytes_within(std::uint64_t memory_bytes) {
  return std::clamp<std::uint64_t>(std::bit_floor(memory_bytes / 64), 64 << 10, kMostWindowBytes);
}

// Rounding up spares most regrowth. Only a single long list makes a larger window.
std::uint64_t WindowBuffer::capacity_for(std::uint64_t bytes) {
  return bytes <= kMostWindowBytes ? std::bit_ceil(bytes) : bytes;
}

void WindowBuffer::open(const Window& window, unsigned arrays) {
  parts_.clear();
  const std::uint64_t bytes = window.bytes(arrays);
  wanted_.assign(bytes / kPageBytes, 0);
  if (bytes == 0) return;
  if (bytes > memory_.size()) {
    memory_ = {};
    memory_ = LargeArray<std::byte>(capacity_for(bytes));
  }

  const EdgeArrays& sealed = window.partition->edges();
  segment_ = &window.partition->segment();
  arrays_.neighbors.show_copy(sealed.neighbors, 0, nullptr);  // for its size
  sealed.for_each(arrays, [&](unsigned number, const CheckedBytes& array) {
    const std::uint64_t size = array.bytes() / window.partition->edge_count();
    const std::uint64_t first_page = window.first_edge * size / kPageBytes;
    const std::size_t slot = parts_.empty() ? 0 : parts_.back().end_slot;
    parts_.push_back({.edge_bytes = size,
                      .first_page = first_page,
                      .segment_page = array.first_page() + first_page,
                      .first_slot = slot,
                      .end_slot = slot + window.bytes(1U << number) / kPageBytes});
    arrays_.all().at(number)->show_copy(array, first_page * kPageBytes, page(slot));
  });
}

void WindowBuffer::want(std::uint32_t first_edge, std::uint32_t count) {
  if (count == 0) return;
  for (const Part& part : parts_) {
    const std::uint64_t first = first_edge * part.edge_bytes / kPageBytes;
    const std::uint64_t end = divide_up((first_edge + count) * part.edge_bytes, kPageBytes);
    std::fill_n(&wanted_[part.first_slot + first - part.first_page], end - first, 1);
  }
}

void WindowBuffer::want_all() { std::ranges::fill(wanted_, 1); }

std::uint64_t WindowBuffer::key_of(const Part& part, std::size_t slot) const {
  return static_cast<std::uint64_t>(segment_->id()) << 26 ^
         (part.segment_page + slot - part.first_slot);
}

void WindowBuffer::read(HotPages* hot) {
  reads_.clear();
  std::unique_lock lock =
      hot != nullptr ? std::unique_lock(hot->mutex) : std::unique_lock<std::mutex>();
  for (const Part& part : parts_) {
    for (std::size_t slot = part.first_slot; slot < part.end_slot; ++slot) {
      if (wanted_[slot] == 0) continue;
      if (const std::byte* cached = lock ? hot->pages->find(key_of(part, slot)) : nullptr) {
        std::copy_n(cached, kPageBytes, page(slot));
        continue;
      }
      add_read(reads_, {.segment = segment_,
                        .first_page = part.segment_page + slot - part.first_slot,
                        .into = {page(slot), kPageBytes}});
    }
  }
  if (lock) {
    hot->pages->report_to(hot->counters);
    lock.unlock();
  }
  reader_.read_unchecked(reads_);
}

void WindowBuffer::check(HotPages* hot) {
  PageReader::check(reads_);
  if (hot == nullptr) return;
  const std::scoped_lock lock(hot->mutex);
  for (const Part& part : parts_) {
    for (std::size_t slot = part.first_slot; slot < part.end_slot; ++slot) {
      if (wanted_[slot] != 0) hot->pages->offer(key_of(part, slot), page(slot));
    }
  }
}

}  // namespace edgeloam::storage
