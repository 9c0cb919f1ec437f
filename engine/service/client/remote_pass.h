#pragma once

#include <functional>
#include <memory>

#include "engine/service/client/pinned.h"

namespace edgeloam::service {

/// A run of batches from one connection, which is asked ahead. Since a batch depends only on the
/// request, it resumes on another replica if that one fails. It belongs to one thread at a time.
class RemotePass {
 public:
  /// Has the server begin the pass, less the batches that are done.
  using Begin = std::function<void(std::size_t replica, Connection&, std::int64_t done)>;

  /// `count` may be too high, where the batches themselves show the end.
  RemotePass(std::shared_ptr<const Pinned> pinned, std::size_t replica, Begin begin,
             std::string_view next_call, std::int64_t count, WhileWaiting waiting = {});

  /// Begins now, and not with the first batch, so that a bad request fails here.
  void begin();
  /// With `ask_ahead`, the server packs the next batch while this one is on its way.
  void next(Record& batch, bool ask_ahead = true);

 private:
  void finish();
  void attempt(const std::function<void()>& step);

  std::shared_ptr<const Pinned> pinned_;
  std::size_t replica_;
  Begin begin_;
  std::string_view next_call_;
  std::int64_t count_;
  WhileWaiting waiting_;
  std::int64_t done_ = 0;
  Replica::Loan connection_;
};

}  // namespace edgeloam::service
