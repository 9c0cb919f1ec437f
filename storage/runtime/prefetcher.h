#pragma once

#include <exception>
#include <utility>

#include "storage/runtime/scheduler.h"

namespace edgeloam {

/// Makes numbered items in the background, for one reader who takes them in order. An item's error
/// reaches the reader in that item's place. Items are made in the memory of earlier ones.
template <class Item>
class Prefetcher {
 public:
  using Make = std::function<void(std::size_t number, Item&)>;

  /// Up to `threads` items are in the making, and up to `depth` are ahead of the reader. With a
  /// depth of 0, the reader makes them.
  Prefetcher(Scheduler& scheduler, std::size_t first, std::size_t end, unsigned threads,
             std::size_t depth, Make make)
      : make_(std::move(make)),
        threads_(threads),
        end_(end),
        posted_(first),
        claimed_(first),
        delivered_(first),
        slots_(depth),
        tasks_(scheduler) {
    const std::scoped_lock lock(mutex_);
    post();
  }

  /// Requires that an item is left.
  void next(Item& item) {
    if (slots_.empty()) return make_(delivered_++, item);
    std::unique_lock lock(mutex_);
    Slot& slot = slots_[delivered_ % slots_.size()];
    wait_until(filled_, lock, [&] { return slot.ready; });
    if (slot.error) std::rethrow_exception(slot.error);
    std::swap(item, slot.item);
    slot.ready = false;
    ++delivered_;
    post();
  }

 private:
  struct Slot {
    Item item;
    std::exception_ptr error;
    bool ready = false;
  };

  // Requires the mutex.
  void post() {
    for (; busy_ < threads_ && posted_ < std::min(end_, delivered_ + slots_.size()); ++posted_) {
      ++busy_;
      tasks_.run([this] { make_next(); });
    }
  }

  void make_next() {
    const std::size_t number = claimed_++;
    Slot& slot = slots_[number % slots_.size()];
    try {
      make_(number, slot.item);
    } catch (...) {
      slot.error = std::current_exception();
    }
    const std::scoped_lock lock(mutex_);
    if (slot.error) end_ = std::min(end_, number);
    slot.ready = true;
    --busy_;
    if (number == delivered_) filled_.notify_one();
    post();
  }

  const Make make_;
  const unsigned threads_;
  std::mutex mutex_;  // guards the counters and each slot's `ready`
  std::condition_variable filled_;
  std::size_t end_;
  std::size_t posted_;
  std::atomic<std::size_t> claimed_;
  std::size_t delivered_;
  unsigned busy_ = 0;
  std::vector<Slot> slots_;
  TaskGroup tasks_;  // last, so that they stop before the rest goes
};

}  // namespace edgeloam
