#include "storage/runtime/scheduler.h"

#include <exception>
#include <system_error>
#include <utility>

namespace edgeloam {
namespace {

thread_local Scheduler* slot_holder = nullptr;  // whose slot this thread has
thread_local std::uint64_t task_number = 0;

}  // namespace

Scheduler::~Scheduler() {
  const std::scoped_lock lock(mutex_);
  closing_ = true;
  called_.notify_all();
}

std::deque<Scheduler::Task>* Scheduler::next_queue() {
  auto& [foreground, background, urgent] = queues_;
  if (!urgent.empty()) return running_ < slots_ ? &urgent : nullptr;
  if (running_ + resuming_.size() >= slots_ || (foreground.empty() && background.empty()))
    return nullptr;
  // Every fourth turn is for the background, so that long calls do not starve an epoch.
  return foreground.empty() || (++turns_ % 4 == 0 && !background.empty()) ? &background
                                                                          : &foreground;
}

void Scheduler::dispatch() {
  const std::size_t queued = queues_[0].size() + queues_[1].size() + urgent();
  waiting_ = queued + resuming_.size();
  if (!resuming_.empty() && running_ + urgent() < slots_) resuming_.begin()->second->notify_one();
  for (; calls_ < queued && running_ + (calls_ < urgent() ? 0 : resuming_.size()) + calls_ < slots_;
       ++calls_) {
    try {
      if (calls_ == idle_) threads_.emplace_back([this] { work(); });
    } catch (const std::system_error&) {
      if (threads_.empty()) throw;
      return;  // those that it has will do
    }
    calls_ == idle_ ? (void)++idle_ : called_.notify_one();
  }
}

void Scheduler::work() {
  slot_holder = this;
  std::unique_lock lock(mutex_);
  while (called_.wait(lock, [&] { return calls_ != 0 || closing_; }), !closing_) {
    --calls_;
    --idle_;
    while (std::deque<Task>* queue = next_queue()) {
      const Task task = std::move(queue->front());
      queue->pop_front();
      --waiting_;
      ++running_;
      ++task.group->running_;
      task_number = ++started_;
      lock.unlock();
      {
        CallContext::current() = task.group->call_;
        const CancelScope scope(task.group->token());
        task.run();
      }
      lock.lock();
      --running_;
      if (--task.group->running_ == 0) task.group->ended_.notify_all();
    }
    ++idle_;
    dispatch();
  }
}

TaskGroup::~TaskGroup() {
  cancel();
  while (!join_briefly()) {
  }
}

void TaskGroup::run(std::function<void()> task) {
  const std::scoped_lock lock(scheduler_.mutex_);
  if (stop_.stop_requested()) return;
  scheduler_.queues_[static_cast<int>(call_.priority)].push_back({this, std::move(task)});
  scheduler_.dispatch();
}

bool TaskGroup::join_briefly() {
  std::unique_lock lock(scheduler_.mutex_);
  return ended_.wait_for(lock, kWaitSlice, [&] {
    scheduler_.waiting_ -= std::erase_if(scheduler_.queues_[static_cast<int>(call_.priority)],
                                         [&](const auto& task) { return task.group == this; });
    return running_ == 0;
  });
}

Blocking::Blocking() : scheduler_(std::exchange(slot_holder, nullptr)) {
  if (scheduler_ == nullptr) return;
  const std::scoped_lock lock(scheduler_->mutex_);
  --scheduler_->running_;
  scheduler_->dispatch();
}

// It goes on with no slot rather than wait for long, since those that have one may wait for it.
Blocking::~Blocking() {
  if (scheduler_ == nullptr) return;
  Scheduler& pool = *(slot_holder = scheduler_);
  std::unique_lock lock(pool.mutex_);
  std::condition_variable its_turn;
  const auto place = pool.resuming_.emplace(task_number, &its_turn).first;
  ++pool.waiting_;
  its_turn.wait_for(lock, 2 * kWaitSlice, [&] {
    return pool.running_ + pool.urgent() < pool.slots_ && place == pool.resuming_.begin();
  });
  pool.resuming_.erase(place);
  ++pool.running_;
  pool.dispatch();
}

void Workers::for_each(std::size_t tasks, const Work& work) const {
  std::atomic<std::size_t> next = 0;
  const unsigned used = at_most(tasks).count;
  if (used == 1) {
    for (std::size_t task = next++; task < tasks; task = next++) {
      check_cancelled();
      work(task, 0);
    }
    return;
  }
  std::atomic_flag failed;
  std::exception_ptr first_error;
  std::function<void(unsigned)> help;
  {
    TaskGroup helpers(*scheduler, CallContext::current());
    help = [&](unsigned worker) {
      try {
        for (std::size_t task = next++; task < tasks; task = next++) {
          check_cancelled();
          work(task, worker);
          if (worker != 0 && scheduler->is_contended() && next < tasks)
            return helpers.run([&help, worker] { help(worker); });
        }
      } catch (...) {
        if (!failed.test_and_set()) first_error = std::current_exception();
        helpers.cancel();
      }
    };
    for (unsigned worker = 1; worker < used; ++worker)
      helpers.run([&help, worker] { help(worker); });
    {
      const CancelScope with_helpers(helpers.token());
      help(0);
    }
    const Blocking for_the_helpers;  // one that has read from a drive needs a slot to go on
    while (!helpers.join_briefly()) check_cancelled();
  }
  if (first_error) std::rethrow_exception(first_error);
}

}  // namespace edgeloam
