#include "query/shard/flights.h"

namespace edgeloam::query {

Flights::Flights(Scheduler& scheduler, std::size_t first, std::size_t end, std::size_t depth,
                 Step step)
    : step_(std::move(step)), end_(end), delivered_(first), slots_(depth), tasks_(scheduler) {
  const std::scoped_lock lock(shared_->mutex);
  shared_->flights = this;
  for (std::size_t number = first; number < std::min(end, first + depth); ++number) queue(number);
}

Flights::~Flights() {
  const std::scoped_lock lock(shared_->mutex);
  shared_->flights = nullptr;
}

void Flights::next(Batch& batch) {
  if (slots_.empty()) {
    while (!step_(delivered_, batch, nullptr)) {
    }
    ++delivered_;
    return;
  }
  std::unique_lock lock(shared_->mutex);
  Slot& slot = slots_[delivered_ % slots_.size()];
  wait_until(landed_, lock, [&] { return slot.is_whole || slot.error; });
  if (slot.error) std::rethrow_exception(slot.error);
  std::swap(batch, slot.batch);
  slot.is_whole = false;
  if (const std::size_t number = delivered_++ + slots_.size(); number < end_) queue(number);
}

void Flights::queue(std::size_t number) {
  ready_.push(number);
  tasks_.run([this] { step_oldest(); });
}

void Flights::step_oldest() {
  std::unique_lock lock(shared_->mutex);
  const std::size_t number = ready_.top();
  ready_.pop();
  lock.unlock();

  const auto goes_on = std::make_shared<bool>(false);
  const Wake wake(nullptr, [shared = shared_, goes_on, number](void* /*nothing*/) {
    const std::scoped_lock its_lock(shared->mutex);
    if (*goes_on && shared->flights != nullptr) shared->flights->queue(number);
  });
  Slot& slot = slots_[number % slots_.size()];
  std::exception_ptr error;
  try {
    *goes_on = !step_(number, slot.batch, wake);
    if (*goes_on) return;
  } catch (...) {
    error = std::current_exception();
  }
  const std::scoped_lock landing(shared_->mutex);
  slot.is_whole = !error;
  slot.error = std::move(error);
  if (number == delivered_) landed_.notify_one();
}

}  // namespace edgeloam::query
