#pragma once

#include <map>
#include <memory_resource>
#include <mutex>

#include "storage/base/mapping.h"

namespace edgeloam {

/// Memory for arrays that many threads take and free in turn. The heap would keep what each thread
/// frees for that thread, and so hold several times their peak. This hands a block to whoever asks
/// next, and keeps none idle beyond its capacity. Safe from many threads.
class BlockPool : public std::pmr::memory_resource {
 public:
  // The system limits how many mappings a process has.
  explicit BlockPool(std::size_t capacity)
      : capacity_(capacity), smallest_(std::max<std::size_t>(capacity >> 14, 16 << 10)) {}

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    if (bytes < smallest_) return ::operator new(bytes, std::align_val_t{alignment});
    const std::scoped_lock lock(mutex_);
    std::pair<std::size_t, Mapping> block{bytes + bytes / 32, Mapping()};
    auto fit = idle_.lower_bound(bytes);
    if (fit != idle_.end() && fit->first <= bytes + bytes / 8) {
      block = {fit->first, std::move(idle_.extract(fit).mapped())};
    } else if (bytes_ += block.first; idle_.empty() || bytes_ <= capacity_) {
      block.second = Mapping::zeroed(block.first, /*huge_pages=*/false);
    } else {  // resizing the nearest spares most page faults
      if (fit == idle_.end() ||
          (fit != idle_.begin() && bytes - std::prev(fit)->first < fit->first - bytes))
        --fit;
      bytes_ -= fit->first;
      (block.second = std::move(idle_.extract(fit).mapped())).resize(block.first);
      while (bytes_ > capacity_ && !idle_.empty())
        bytes_ -= idle_.extract(std::prev(idle_.end())).key();
    }
    void* start = block.second.data();
    used_.emplace(start, std::move(block));
    return start;
  }

  void do_deallocate(void* start, std::size_t bytes, std::size_t alignment) override {
    if (bytes < smallest_) return ::operator delete(start, std::align_val_t{alignment});
    const std::scoped_lock lock(mutex_);
    idle_.insert(std::move(used_.extract(start).mapped()));
  }

  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  const std::size_t capacity_;
  const std::size_t smallest_;
  std::mutex mutex_;
  std::size_t bytes_ = 0;                     // used and idle
  std::multimap<std::size_t, Mapping> idle_;  // by size
  std::map<void*, std::pair<std::size_t, Mapping>> used_;
};

}  // namespace edgeloam
