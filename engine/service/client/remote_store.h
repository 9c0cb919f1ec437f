#pragma once

#include "engine/backend/store_backend.h"
#include "engine/service/client/connection.h"

namespace edgeloam::service {

/// Of addresses with commas between them. It checks the options, and reads the token.
std::vector<Endpoint> endpoints_of(std::string_view addresses, const ConnectOptions& options);

/// As Database::connect().
std::shared_ptr<detail::StoreBackend> connect_to_store(std::string_view addresses,
                                                       const ConnectOptions& options);

}  // namespace edgeloam::service
