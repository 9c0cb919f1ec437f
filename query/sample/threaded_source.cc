#include "query/sample/threaded_source.h"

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
  ThreadedSource(const SampleJob& job, MemorySampler& sampler, unsigned threads)
      : job_(job),
        sampler_(sampler),
        bytes_before_(job.adjacency().sealed.edge_bytes_checked()),
        slots_(std::size_t{2} * threads) {
    for (unsigned i = 0; i < threads; ++i) {
      workers_.emplace_back([this](const std::stop_token& stop) { work(stop); });
    }
  }

  ~ThreadedSource() override {
    for (std::jthread& worker : workers_) worker.request_stop();
  }

  void next(Subgraph& subgraph) override {
    if (workers_.empty()) return sampler_.sample(job_, delivered_++, subgraph);
    std::unique_lock lock(mutex_);
    Slot& slot = slots_[delivered_ % slots_.size()];
    slot_filled_.wait(lock, [&] { return slot.ready; });
    if (slot.error) std::rethrow_exception(slot.error);
    std::swap(subgraph, slot.subgraph);
    slot.ready = false;
    ++delivered_;
    slot_freed_.notify_one();
  }

  Device device() const override { return DeviceKind::kCpu; }
  std::uint64_t bytes_read() const override {
    return job_.adjacency().sealed.edge_bytes_checked() - bytes_before_;
  }

 private:
  struct Slot {
    Subgraph subgraph;
    std::exception_ptr error;
    bool ready = false;
  };

  void work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (slot_freed_.wait(lock, stop, [&] { return claimed_ < delivered_ + slots_.size(); }) &&
           !stop.stop_requested() && claimed_ < job_.batch_count()) {
      const std::size_t batch = claimed_++;
      Slot& slot = slots_[batch % slots_.size()];
      lock.unlock();
      try {
        sampler_.sample(job_, batch, slot.subgraph);
      } catch (...) {
        slot.error = std::current_exception();
      }
      lock.lock();
      slot.ready = true;
      if (batch == delivered_) slot_filled_.notify_one();
    }
  }

  const SampleJob& job_;
  MemorySampler& sampler_;
  std::uint64_t bytes_before_;

  std::mutex mutex_;  // guards the counters and each slot's `ready`
  std::condition_variable slot_filled_;
  std::condition_variable_any slot_freed_;
  std::vector<Slot> slots_;
  std::size_t claimed_ = 0;
  std::size_t delivered_ = 0;
  std::vector<std::jthread> workers_;  // last, so that they stop before the rest goes
};

}  // namespace

std::unique_ptr<BatchSource> threaded_source(const SampleJob& job, MemorySampler& sampler,
                                             unsigned threads) {
  return std::make_unique<ThreadedSource>(job, sampler, threads);
}

}  // namespace edgeloam::query
