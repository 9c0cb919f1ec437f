#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <utility>

#include "storage/base/fail.h"
#include "storage/base/fork_gate.h"

namespace edgeloam::detail {

/// Owns an object that has threads or mutexes. A forked child cannot use or destroy its copy, since
/// those threads are not there. So it leaks that, and makes its own at its first use.
template <class T>
class ProcessLocal {
 public:
  /// It must take none of the inherited object's locks, and may throw.
  using Renew = std::function<std::shared_ptr<T>(const T& inherited)>;
  /// Lets go of what can safely be freed of an inherited object.
  using Abandon = std::function<void(const T& inherited)>;

  ProcessLocal(std::shared_ptr<T> value, Renew renew, Abandon abandon = {})
      : owned_(new Owned{std::move(value)}),
        renew_(std::move(renew)),
        abandon_(std::move(abandon)) {}
  ProcessLocal(const ProcessLocal&) = delete;
  ProcessLocal& operator=(const ProcessLocal&) = delete;
  ~ProcessLocal() {
    Owned* owned = owned_.load();
    if (owned->depth == fork_depth()) delete std::exchange(owned, owned->inherited);
    for (; owned != nullptr && abandon_; owned = owned->inherited) abandon_(*owned->value);
  }

  T& get() const {
    Owned* found = owned_.load(std::memory_order_acquire);
    if (found->depth == fork_depth()) return *found->value;
    auto made = std::make_unique<Owned>(renew_(*found->value));
    made->inherited = found;
    return *(owned_.compare_exchange_strong(found, made.get()) ? made.release() : found)->value;
  }

 private:
  struct Owned {
    explicit Owned(std::shared_ptr<T> its_value) : value(std::move(its_value)) {}

    std::shared_ptr<T> value;
    unsigned depth = fork_depth();
    Owned* inherited = nullptr;
  };

  mutable std::atomic<Owned*> owned_;
  Renew renew_;
  Abandon abandon_;
};

/// For work under way, which a child cannot take over. `what` names it in the error.
template <class T>
std::unique_ptr<ProcessLocal<T>> for_this_process(std::shared_ptr<T> value, const char* what) {
  return std::make_unique<ProcessLocal<T>>(
      std::move(value), [what](const T& /*inherited*/) -> std::shared_ptr<T> {
        fail(ErrorCode::kInvalidArgument,
             "{} belongs to the process that began it: begin one in the forked child", what);
      });
}

}  // namespace edgeloam::detail
