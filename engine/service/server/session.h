#pragma once

#include "engine/service/server/host.h"

namespace edgeloam::service {

/// Serves one connection until it closes, fails or idles, or the server stops. One that is not
/// `admitted` is only told why. It throws nothing.
void serve_connection(Host& host, Socket socket, bool admitted);

}  // namespace edgeloam::service
