#pragma once

#include <edgeloam/service.h>

#include <memory>
#include <string_view>

#include "engine/service/client/connection.h"
#include "storage/replica/primary.h"

namespace edgeloam::service {

std::unique_ptr<storage::Primary> remote_primary(std::string_view address,
                                                 const ConnectOptions& options);
/// The server must have the store with that identity, unless it is empty.
std::unique_ptr<storage::Primary> remote_primary(const Endpoint& endpoint, std::string identity);

}  // namespace edgeloam::service
