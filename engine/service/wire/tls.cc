// The Socket's TLS. OpenSSL reads and writes through the socket's own calls, so TLS has their
// deadlines and raises no SIGPIPE.
#include "engine/service/wire/tls.h"

#include <edgeloam/service.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <system_error>
#include <utility>

#include "engine/service/wire/socket.h"
#include "storage/base/fail.h"

namespace edgeloam::service {
namespace {

std::string openssl_cause() {
  const unsigned long first = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(first)) return std::generic_category().message(ERR_GET_REASON(first));
  const char* reason = ERR_reason_error_string(first);
  return reason != nullptr ? reason : "the connection was closed";
}

void require_loaded(int status, const std::filesystem::path& file, std::string_view wanted) {
  if (status == 1) return;
  if (std::error_code unknown; !exists(file, unknown) && !unknown) {
    ERR_clear_error();
    fail(ErrorCode::kNotFound, "{} does not exist, and must hold {}", file.string(), wanted);
  }
  fail(ErrorCode::kBadInput, "{} must hold {}, as PEM: {}", file.string(), wanted, openssl_cause());
}

TlsContext new_context(const SSL_METHOD* method) {
  TlsContext context(SSL_CTX_new(method), SSL_CTX_free);
  if (!context) fail(ErrorCode::kUnsupported, "TLS cannot start: {}", openssl_cause());
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION);
  return context;
}

}  // namespace

TlsContext server_tls(const std::filesystem::path& certificate, const std::filesystem::path& key) {
  TlsContext context = new_context(TLS_server_method());
  SSL_CTX_set_num_tickets(context.get(), 0);  // they would look like the start of an answer
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return 0; });
  require_loaded(SSL_CTX_use_certificate_chain_file(context.get(), certificate.c_str()),
                 certificate, "a certificate");
  require_loaded(SSL_CTX_use_PrivateKey_file(context.get(), key.c_str(), SSL_FILETYPE_PEM), key,
                 "the certificate's key, with no password");
  require_loaded(SSL_CTX_check_private_key(context.get()), key, "the certificate's own key");
  return context;
}

TlsContext client_tls(const std::filesystem::path& authorities) {
  TlsContext context = new_context(TLS_client_method());
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  if (authorities.empty()) {
    SSL_CTX_set_default_verify_paths(context.get());
    return context;
  }
  require_loaded(SSL_CTX_load_verify_locations(context.get(), authorities.c_str(), nullptr),
                 authorities, "certificates");
  // So that the server's own certificate serves, whoever signed it.
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context.get()), X509_V_FLAG_PARTIAL_CHAIN);
  return context;
}

void Socket::start_tls(const TlsContext& context, const std::string& host) {
  static constexpr auto kGuarded = [](BIO* bio, auto work) {
    auto& socket = *static_cast<Socket*>(BIO_get_data(bio));
    try {
      return static_cast<int>(work(socket));
    } catch (...) {
      socket.thrown_ = std::current_exception();
      return -1;
    }
  };
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "edgeloam");
    BIO_meth_set_read(made, [](BIO* bio, char* into, int size) {
      const std::span bytes = std::as_writable_bytes(std::span(into, size));
      return kGuarded(bio, [&](Socket& socket) { return socket.read_raw(bytes); });
    });
    BIO_meth_set_write(made, [](BIO* bio, const char* from, int size) {
      const std::span bytes = std::as_bytes(std::span(from, size));
      return kGuarded(bio, [&](Socket& socket) { return socket.write_raw(bytes), size; });
    });
    BIO_meth_set_ctrl(
        made, [](BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
    return made;
  }();
  ssl_.reset(SSL_new(context.get()), SSL_free);
  BIO* bio = ssl_ ? BIO_new(method) : nullptr;
  if (bio == nullptr) throw std::bad_alloc();
  BIO_set_data(bio, this);
  BIO_set_init(bio, 1);
  SSL_set_bio(ssl_.get(), bio, bio);
  SSL_set_read_ahead(ssl_.get(), 1);
  SSL_set_default_read_buffer_len(ssl_.get(), 128 << 10);
  if (host.empty()) {
    if (SSL_accept(ssl_.get()) != 1) break_off_tls("the TLS handshake");
    return;
  }
  // Load balancers route by this name, which must not be an address.
  const std::unique_ptr<ASN1_OCTET_STRING, decltype(&ASN1_OCTET_STRING_free)> address(
      a2i_IPADDRESS(host.c_str()), ASN1_OCTET_STRING_free);
  if (!address) SSL_set_tlsext_host_name(ssl_.get(), host.c_str());
  if (SSL_set1_host(ssl_.get(), host.c_str()) == 1 && SSL_connect(ssl_.get()) == 1) return;
  if (const long verdict = SSL_get_verify_result(ssl_.get()); verdict != X509_V_OK) {
    ERR_clear_error();
    fail(ErrorCode::kPermissionDenied,
         "the certificate of {} is not trusted ({}): it must name that host, and be in the file "
         "of {} or signed by one there",
         host, X509_verify_cert_error_string(verdict), option(&ConnectOptions::tls_ca));
  }
  break_off_tls("the TLS handshake, which the server may not use,");
}

void Socket::break_off_tls(std::string_view step) {
  const std::string cause = openssl_cause();
  if (thrown_) std::rethrow_exception(std::exchange(thrown_, {}));
  throw Broken(fmt::format("{} failed: {}", step, cause));
}

std::size_t Socket::read_some(std::span<std::byte> into) {
  if (!ssl_) return read_raw(into);
  std::size_t count = 0;
  if (SSL_read_ex(ssl_.get(), into.data(), into.size(), &count) == 1) return count;
  // A frame says how long it is, so a close needs no alert before it.
  if (!read_to_end_ && SSL_get_error(ssl_.get(), 0) != SSL_ERROR_ZERO_RETURN) break_off_tls("TLS");
  ERR_clear_error();
  return 0;
}

void Socket::write_all(std::span<const std::byte> bytes) {
  if (!ssl_) return write_raw(bytes);
  std::size_t count = 0;
  if (SSL_write_ex(ssl_.get(), bytes.data(), bytes.size(), &count) != 1) break_off_tls("TLS");
}

bool Socket::has_pending() const { return ssl_ && SSL_has_pending(ssl_.get()) == 1; }

}  // namespace edgeloam::service
