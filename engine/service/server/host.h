#pragma once

#include <edgeloam/database.h>

#include <atomic>
#include <mutex>
#include <optional>
#include <string>

#include "engine/service/server/leases.h"
#include "engine/service/wire/socket.h"
#include "storage/io/location.h"
#include "storage/runtime/call_meter.h"

namespace edgeloam::service {

/// What all of a server's connections share. Safe from many threads.
class Host {
 public:
  /// Checks the options, and reads the files that they name.
  Host(Database its_database, const ServerOptions& its_options);

  bool has_tokens() const { return !write_token_.empty() || !read_token_.empty(); }
  /// Empty for a wrong token.
  std::optional<Access> access_of(std::string_view token) const;
  /// For a server with no token: what the store's file modes give the user at the other end.
  std::optional<Access> access_of(const Socket& socket) const;
  Seconds idle_timeout() const { return Seconds(options.idle_timeout_seconds); }

  /// The latest, for an empty key.
  Snapshot snapshot(std::string_view key);
  void log(std::string_view peer, std::string_view text);
  ServerStats stats() const;

  Database database;
  const std::vector<storage::Location> folders;
  const ServerOptions options;
  const TlsContext tls;  ///< Null for none.
  Leases leases;
  CallMeter meter;
  std::atomic<int> connections = 0;
  std::atomic<int> followers = 0;
  std::atomic<std::int64_t> refused_connections = 0;
  std::atomic<bool> stopping = false;

 private:
  const std::string write_token_;
  const std::string read_token_;
  const Clock::time_point started_ = Clock::now();
  std::atomic<std::uint64_t> snapshot_hits_ = 0;
  std::atomic<std::uint64_t> snapshot_misses_ = 0;
  std::mutex log_mutex_;
};

}  // namespace edgeloam::service
