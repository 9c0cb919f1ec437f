#pragma once

#include "engine/backend/store_backend.h"
#include "query/shard/peers.h"

namespace edgeloam::detail {

/// All ranks call it together.
std::shared_ptr<StoreBackend> open_shards(const std::shared_ptr<query::Peers>& peers,
                                          const std::filesystem::path& folder,
                                          const OpenOptions& options);

}  // namespace edgeloam::detail
