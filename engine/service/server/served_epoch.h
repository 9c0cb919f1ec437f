#pragma once

#include "engine/backend/graph_backend.h"
#include "engine/service/wire/edgeloam_types.h"

namespace edgeloam::service {

/// An epoch whose batches come as they travel. It uses their memory again, since fresh pages take
/// longer than packing does.
class ServedEpoch {
 public:
  ServedEpoch(const Snapshot& graph, const wire::EpochRequest& request,
              const SampleOptions& options);

  wire::BegunEpoch outline() const;
  /// After its last batch, or one that failed.
  bool is_over() const { return left_ == 0; }
  /// Valid until the next call.
  const wire::EpochBatch& next(std::uint64_t max_bytes);

 private:
  query::EdgeShelf shelf_;
  detail::Batches batches_;
  std::int64_t left_;
  Subgraph subgraph_;
  wire::EpochBatch packed_;
};

}  // namespace edgeloam::service
