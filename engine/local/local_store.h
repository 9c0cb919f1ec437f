#pragma once

#include "engine/backend/store_backend.h"

namespace edgeloam::detail {

std::shared_ptr<StoreBackend> open_local_store(const std::filesystem::path& folder,
                                               const OpenOptions& options);

}  // namespace edgeloam::detail
