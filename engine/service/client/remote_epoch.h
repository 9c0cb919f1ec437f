#pragma once

#include "engine/backend/graph_backend.h"
#include "engine/service/client/pinned.h"

namespace edgeloam::service {

/// Deals the batches among the replicas in turn, and fetches from each on a thread of its own.
/// `inputs` counts the request's seeds or links.
detail::Batches remote_epoch(const std::shared_ptr<const Pinned>& pinned,
                             wire::EpochRequest request, std::int64_t inputs,
                             const BatchOptions& batching);

[[noreturn]] void fail_on_gpu();

}  // namespace edgeloam::service
