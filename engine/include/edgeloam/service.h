// Serving a store to other hosts. A client calls Database::connect().
#pragma once

#include <edgeloam/device.h>
#include <edgeloam/stats.h>
#include <edgeloam/types.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace edgeloam {

class Database;
namespace detail {
template <class T>
class ProcessLocal;
}

struct ConnectOptions {
  /// Holds the server's token. Unless the server is on loopback, it is only ever sent over TLS.
  std::filesystem::path token_file{};
  /// The server's certificate or its authority's, as PEM. It turns TLS on for loopback; any other
  /// address always has TLS, and with no file the system's authorities.
  std::filesystem::path tls_ca{};
  /// How long a call goes on trying a server that is away. One that has frozen gets a quarter more,
  /// and a slow call as long as it needs while its server is alive.
  double timeout_seconds = 10;
  /// Hears of replicas that fail, from any thread.
  NoticeHandler on_notice{};
  /// Called on the caller's thread, at least ten times a second, while it waits for a server. What
  /// it throws ends the call or the pass. A commit runs to its end, and `on_progress` replaces it.
  std::function<void()> on_wait{};
  /// Another handle's Database::identity(). The first server must then have that store.
  std::string identity{};
};
EDGELOAM_FIELDS(ConnectOptions, token_file, tls_ca, timeout_seconds, on_notice, on_wait, identity)

struct ServerOptions {
  /// "HOST:PORT", where the port 0 takes a free one. Any host but loopback needs TLS and a token.
  std::string listen = "127.0.0.1:7420";
  /// As PEM: the certificate with its chain, and its key.
  std::filesystem::path tls_cert{};
  std::filesystem::path tls_key{};
  /// Each holds one word of at least 16 characters. With either, a client needs one of them, and
  /// the second cannot write. With neither, a client may do what its user could do to the files.
  std::filesystem::path token_file{};
  std::filesystem::path read_token_file{};

  /// Of one message each, and below 2 GiB.
  std::uint64_t max_request_bytes = std::uint64_t{256} << 20;
  std::uint64_t max_result_bytes = std::uint64_t{1} << 30;
  int max_connections = 512;
  /// A connection or a lease that is unused or stalled for this long is dropped.
  double idle_timeout_seconds = 60;

  /// Gets one line for each failed request, refused connection and expired lease.
  NoticeHandler on_failure{};
};
EDGELOAM_FIELDS(ServerOptions, listen, tls_cert, tls_key, token_file, read_token_file,
                max_request_bytes, max_result_bytes, max_connections, idle_timeout_seconds,
                on_failure)

/// The counts are since the server started.
struct ServerStats {
  double uptime_seconds = 0;
  std::int64_t connections = 0;  ///< Open now.
  std::int64_t leases = 0;       ///< Held now.
  /// Turned away or dropped, for a limit, a token or a garbled frame.
  std::int64_t refused_connections = 0;
  std::vector<CallStats> calls{};  ///< Those that were ever made, by name.
  /// "snapshots", for those that were pinned already, and then the store's own caches.
  std::vector<CacheStats> caches{};
  std::int64_t followers = 0;  ///< Connected now.
  StoreStats store{};
};
EDGELOAM_FIELDS(ServerStats, uptime_seconds, connections, leases, refused_connections, calls,
                caches, followers, store)

/// Offers a store as edgeloam.thrift describes, on threads of its own, until it is stopped. On the
/// same port it answers Prometheus's GET /metrics.
class EDGELOAM_API Server {
 public:
  /// It is listening on return. Clients can write if the Database can.
  explicit Server(const Database& database, const ServerOptions& options = {});
  Server(Server&& other) noexcept;
  Server& operator=(Server&& other) noexcept;
  ~Server();

  /// "HOST:PORT", with the port that it got.
  std::string address() const;
  ServerStats stats() const;

  /// Takes no new request, answers those that have arrived, and then returns. So does destruction.
  void stop();

 private:
  struct State;

  std::unique_ptr<detail::ProcessLocal<State>> state_;
};

}  // namespace edgeloam
