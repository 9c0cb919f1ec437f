// The server's counters for Prometheus. They are on its own port, so they need no second address,
// and the same TLS, tokens and file modes guard them.
#pragma once

#include "engine/service/server/host.h"
#include "engine/service/wire/channel.h"

namespace edgeloam::service {

/// Whether the next bytes are of HTTP. No frame starts like them, since it would be too long.
bool is_scrape(Channel& channel);
/// Answers one request, after which the connection must close. `access` is what it has so far.
void answer_scrape(Host& host, Channel& channel, std::optional<Access> access);

}  // namespace edgeloam::service
