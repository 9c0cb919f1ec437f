#pragma once

#include <edgeloam/error.h>

#include <cstdint>
#include <functional>
#include <stop_token>

namespace edgeloam {

/// Makes every call of this thread cancellable for as long as it lives. A cancelled call ends
/// within 0.2 s and changes nothing. A commit that has reached the log, or has been sent to a
/// server, goes on to its end. Scopes nest.
class EDGELOAM_API CancelScope {
 public:
  /// A call throws kCancelled once the token is stopped. A long call also runs `poll` on this
  /// thread every 50 ms, and an exception from that cancels the call and reaches the caller.
  explicit CancelScope(std::stop_token token, std::function<void()> poll = {});
  CancelScope(const CancelScope&) = delete;
  CancelScope& operator=(const CancelScope&) = delete;
  ~CancelScope();

 private:
  friend void check_cancelled();

  const CancelScope* outer_;
  std::stop_token token_;
  std::function<void()> poll_;
  const void* thread_;
  mutable std::int64_t next_poll_;
};

}  // namespace edgeloam
