#pragma once

#include <openssl/bio.h>

#include <exception>
#include <filesystem>
#include <memory>
#include <string>

#include "engine/service/wire/socket.h"

namespace edgeloam::service {

using TlsContext = std::shared_ptr<SSL_CTX>;

/// The files are PEM.
TlsContext server_tls(const std::filesystem::path& certificate, const std::filesystem::path& key);
/// With no file, it trusts the system's authorities.
TlsContext client_tls(const std::filesystem::path& authorities);

/// TLS over a socket, whose deadlines hold for it too.
class TlsStream {
 public:
  /// A client gives the host that the certificate must name, and a server none. Throws
  /// kPermissionDenied for a certificate that is not trusted.
  TlsStream(const TlsContext& context, Socket& socket, const std::string& host);
  TlsStream(const TlsStream&) = delete;
  TlsStream& operator=(const TlsStream&) = delete;
  ~TlsStream() = default;

  /// As the socket's.
  std::size_t read_some(std::span<std::byte> into);
  void write_all(std::span<const std::byte> bytes);
  bool has_pending() const;

 private:
  static const BIO_METHOD* socket_method();
  [[noreturn]] void break_off(std::string_view step);

  Socket& socket_;
  std::exception_ptr thrown_;  // by the socket, since it must not pass through OpenSSL
  bool peer_closed_ = false;
  std::shared_ptr<SSL> ssl_;
};

}  // namespace edgeloam::service
