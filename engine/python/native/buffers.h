// Memory of Python's for batches to be gathered into, such as PyTorch's pinned tensors. The
// library's threads never call Python, so Python offers buffers ahead of the need, each under a
// ticket. It keeps each buffer until the epoch has gone or has given the ticket back.
#pragma once

#include <algorithm>
#include <map>
#include <mutex>

#include "engine/python/native/recycler.h"

namespace edgeloam::python {

class Buffers : public std::enable_shared_from_this<Buffers> {
 public:
  using Ticket = std::int64_t;

  void offer(Ticket ticket, std::uintptr_t address, std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    all_[ticket] = {.data = std::bit_cast<std::byte*>(address), .bytes = bytes};
  }

  /// Takes an offer back, unless it is being filled.
  bool withdraw(Ticket ticket) {
    const std::scoped_lock lock(mutex_);
    return !all_.at(ticket).is_taken && all_.erase(ticket) != 0;
  }

  /// Gives back the buffer that starts there, if it is one of those that were offered.
  std::optional<Ticket> claim(const void* data) {
    const std::scoped_lock lock(mutex_);
    const auto found =
        std::ranges::find(all_, data, [](const auto& one) { return one.second.data; });
    return found != all_.end() ? std::optional(all_.extract(found).key()) : std::nullopt;
  }

  /// The oldest offer that fits without much waste, or else ordinary memory.
  std::shared_ptr<std::byte> allocate(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    for (auto& [ticket, buffer] : all_) {
      if (buffer.is_taken || buffer.bytes < bytes || buffer.bytes / 3 > bytes) continue;
      buffer.is_taken = true;
      return {buffer.data, [self = shared_from_this(), own = ticket](std::byte*) {
                const std::scoped_lock lock_at_drop(self->mutex_);
                if (self->all_.contains(own)) self->all_[own].is_taken = false;
              }};
    }
    const auto ordinary = std::make_shared_for_overwrite<std::max_align_t[]>(  // NOLINT(*-c-arrays)
        bytes / sizeof(std::max_align_t) + 1);
    return {ordinary, reinterpret_cast<std::byte*>(ordinary.get())};
  }

 private:
  struct Buffer {
    std::byte* data = nullptr;
    std::size_t bytes = 0;
    bool is_taken = false;
  };

  std::mutex mutex_;
  std::map<Ticket, Buffer> all_;
};

/// An array of a batch, with the ticket of the buffer that it lies in, if any.
using Placed = std::tuple<OutArray<const std::uint8_t>, std::optional<Buffers::Ticket>>;
/// The batch's host part; its vertices, both ends of its edges, seeds and edge ids; its columns.
using PlacedBatch =
    std::tuple<Lent<Subgraph>, std::vector<Placed>, std::vector<std::tuple<Column, Placed>>>;

}  // namespace edgeloam::python
