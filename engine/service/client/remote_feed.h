#pragma once

#include <edgeloam/history.h>

#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "engine/service/client/replica_set.h"

namespace edgeloam::service {

/// A change feed of the first replica. The server keeps its place, and the files that it has yet to
/// read, for as long as one connection lasts. So a thread keeps that from falling idle.
class RemoteFeed {
 public:
  RemoteFeed(std::shared_ptr<ReplicaSet> replicas, std::int64_t after_commit);

  std::optional<ChangeBatch> next();

 private:
  void keep_alive(const std::stop_token& stop, Seconds interval);

  std::shared_ptr<ReplicaSet> replicas_;
  wire::ChangesRequest request_;
  std::optional<ChangeBatch> ahead_;
  std::mutex mutex_;
  std::optional<Connection> connection_;
  std::jthread keeper_;
};

}  // namespace edgeloam::service
