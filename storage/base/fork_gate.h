#pragma once

#include <shared_mutex>

namespace edgeloam {

/// Makes fork() wait while it is held. It goes around each lock that a snapshot takes, since a
/// child has no thread to release those that were held.
std::shared_lock<std::shared_mutex> hold_off_forks();

}  // namespace edgeloam
