#pragma once

#include "engine/backend/store_backend.h"

namespace edgeloam::service {

/// As Database::connect().
std::shared_ptr<detail::StoreBackend> connect_to_store(std::string_view addresses,
                                                       const ConnectOptions& options);

}  // namespace edgeloam::service
