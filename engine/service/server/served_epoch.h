#pragma once

#include "engine/backend/graph_backend.h"
#include "engine/service/wire/edgeloam_types.h"

namespace edgeloam::service {

/// An epoch whose batches come as they travel. It uses their memory again, since fresh pages take
/// longer than packing does.
class ServedEpoch {
 public:
  explicit ServedEpoch(detail::Batches batches)
      : batches_(std::move(batches)), left_(batches_.count) {}
  ~ServedEpoch() { batches_.source.reset(); }  // first, since it may be releasing the rest

  wire::BegunEpoch outline() const;
  /// After its last batch, or one that failed.
  bool is_over() const { return left_ == 0; }
  /// Lets other calls take its memory, once the last batch has been sent.
  void rest();
  /// Valid until that.
  const wire::EpochBatch& next(std::uint64_t max_bytes);

 private:
  detail::Batches batches_;
  std::int64_t left_;
  query::Batch subgraph_;
  wire::EpochBatch packed_;
};

}  // namespace edgeloam::service
