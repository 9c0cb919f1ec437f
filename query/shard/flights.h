// Makes numbered batches in steps, for one reader who takes them in order.
//
// A batch that waits for other ranks holds no thread, so many can be in flight. The oldest goes on
// first, or all would reach their rows at once, and the cores and the network would take turns.
#pragma once

#include <queue>

#include "query/sample/job/batch.h"
#include "query/shard/peers.h"

namespace edgeloam::query {

class Flights {
 public:
  /// Returns whether the batch is whole. If not, its next step comes once `wake` is dropped by all.
  using Step = std::function<bool(std::size_t number, Batch&, const Wake& wake)>;

  /// Up to `depth` are ahead of the reader. With a depth of 0, the reader takes the steps at once.
  Flights(Scheduler& scheduler, std::size_t first, std::size_t end, std::size_t depth, Step step);
  ~Flights();

  /// Requires that a batch is left. A step's error comes in the place of its batch.
  void next(Batch& batch);

 private:
  struct Slot {
    Batch batch;
    std::exception_ptr error;
    bool is_whole = false;
  };
  // A wake may outlive the flights.
  struct Shared {
    std::mutex mutex;
    Flights* flights;
  };

  void queue(std::size_t number);  // requires the mutex
  void step_oldest();

  const Step step_;
  const std::size_t end_;
  const std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  std::condition_variable landed_;
  std::size_t delivered_;
  std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready_;
  std::vector<Slot> slots_;
  TaskGroup tasks_;  // last, so that they stop before the rest goes
};

}  // namespace edgeloam::query
