#pragma once

#include <sys/types.h>

#include <optional>

#include "engine/service/wire/socket.h"

namespace edgeloam::service {

/// The user who owns the other end of a connection on loopback. Empty if that end has been closed,
/// since the kernel then gives its owner as root.
std::optional<uid_t> peer_user(const Socket& socket);

/// The same from /proc alone, which takes milliseconds. It serves where the kernel has no
/// sock_diag(7), as in some sandboxes.
std::optional<uid_t> peer_user_from_proc(const Socket& socket);

}  // namespace edgeloam::service
