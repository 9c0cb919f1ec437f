#pragma once

#include <edgeloam/service.h>

#include <memory>
#include <string_view>

#include "storage/replica/follower.h"

namespace edgeloam::service {

std::unique_ptr<storage::Primary> remote_primary(std::string_view address,
                                                 const ConnectOptions& options);

}  // namespace edgeloam::service
