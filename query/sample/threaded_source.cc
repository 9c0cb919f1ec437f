#include "query/sample/threaded_source.h"

#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace edgeloam::query {
namespace {

class ThreadedSource : public BatchSource {
 public:
  ThreadedSource(std::size_t first, std::size_t end, unsigned threads, MakeBatch make,
                 std::unique_ptr<BatchSource> inner, std::function<void()> on_wait)
      : end_(end),
        make_(std::move(make)),
        inner_(std::move(inner)),
        on_wait_(std::move(on_wait)),
        claimed_(first),
        delivered_(first),
        slots_(std::size_t{2} * threads) {
    for (unsigned i = 0; i < threads; ++i) {
      workers_.emplace_back([this](const std::stop_token& stop) { work(stop); });
    }
  }

  ~ThreadedSource() override {
    for (std::jthread& worker : workers_) worker.request_stop();
  }

  void next(Subgraph& subgraph) override {
    if (workers_.empty()) return make_(delivered_++, subgraph);
    std::unique_lock lock(mutex_);
    Slot& slot = slots_[delivered_ % slots_.size()];
    const auto is_ready = [&] { return slot.ready; };
    while (on_wait_ && !slot_filled_.wait_for(lock, std::chrono::milliseconds(50), is_ready)) {
      lock.unlock();
      on_wait_();
      lock.lock();
    }
    slot_filled_.wait(lock, is_ready);
    if (slot.error) std::rethrow_exception(slot.error);
    std::swap(subgraph, slot.subgraph);
    slot.ready = false;
    ++delivered_;
    slot_freed_.notify_one();
  }

  std::uint64_t bytes_read() const override { return inner_ ? inner_->bytes_read() : 0; }

 private:
  struct Slot {
    Subgraph subgraph;
    std::exception_ptr error;
    bool ready = false;
  };

  void work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (slot_freed_.wait(lock, stop, [&] { return claimed_ < delivered_ + slots_.size(); }) &&
           !stop.stop_requested() && claimed_ < end_) {
      const std::size_t batch = claimed_++;
      Slot& slot = slots_[batch % slots_.size()];
      lock.unlock();
      try {
        make_(batch, slot.subgraph);
      } catch (...) {
        slot.error = std::current_exception();
      }
      lock.lock();
      if (slot.error) end_ = std::min(end_, batch);
      slot.ready = true;
      if (batch == delivered_) slot_filled_.notify_one();
    }
  }

  std::size_t end_;
  MakeBatch make_;
  std::unique_ptr<BatchSource> inner_;
  std::function<void()> on_wait_;

  std::mutex mutex_;  // guards the counters and each slot's `ready`
  std::condition_variable slot_filled_;
  std::condition_variable_any slot_freed_;
  std::size_t claimed_;
  std::size_t delivered_;
  std::vector<Slot> slots_;
  std::vector<std::jthread> workers_;  // last, so that they stop before the rest goes
};

}  // namespace

std::unique_ptr<BatchSource> threaded_source(std::size_t first, std::size_t end, unsigned threads,
                                             MakeBatch make, std::unique_ptr<BatchSource> inner,
                                             std::function<void()> on_wait) {
  return std::make_unique<ThreadedSource>(first, end, threads, std::move(make), std::move(inner),
                                          std::move(on_wait));
}

}  // namespace edgeloam::query
