#pragma once

#include <openssl/types.h>

#include <filesystem>
#include <memory>

namespace edgeloam::service {

using TlsContext = std::shared_ptr<SSL_CTX>;

/// The files are PEM.
TlsContext server_tls(const std::filesystem::path& certificate, const std::filesystem::path& key);
/// With no file, it trusts the system's authorities.
TlsContext client_tls(const std::filesystem::path& authorities);

}  // namespace edgeloam::service
