#pragma once

#include <edgeloam/service.h>

#include <string>

namespace edgeloam::cli {

/// Tables of calls and caches.
std::string server_report(const ServerStats& stats);

}  // namespace edgeloam::cli
