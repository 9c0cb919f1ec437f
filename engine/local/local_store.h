#pragma once

#include "engine/backend/store_backend.h"
#include "storage/replica/follower.h"

namespace edgeloam::detail {

std::shared_ptr<StoreBackend> open_local_store(const std::filesystem::path& folder,
                                               const OpenOptions& options);
std::shared_ptr<StoreBackend> open_follower(const std::filesystem::path& folder,
                                            std::unique_ptr<storage::Primary> primary,
                                            OpenOptions options,
                                            const ProgressHandler& on_progress);

}  // namespace edgeloam::detail
