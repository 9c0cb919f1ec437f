#include "engine/service/server/host.h"

#include <algorithm>
#include <utility>

#include "engine/backend/store_backend.h"
#include "engine/service/server/file_rights.h"
#include "engine/service/server/peer_user.h"
#include "engine/service/wire/channel.h"
#include "engine/service/wire/token.h"
#include "storage/base/fail.h"

namespace edgeloam::service {
namespace {

ServerOptions checked(const ServerOptions& options) {
  constexpr std::uint64_t kSmallestLimit = 4 << 10;
  for (const std::uint64_t bytes : {options.max_request_bytes, options.max_result_bytes}) {
    if (bytes < kSmallestLimit || bytes > kLargestFrameBytes)
      fail(ErrorCode::kInvalidArgument, "{} and {} are at least 4 KiB and below 2 GiB, not {}",
           option(&ServerOptions::max_request_bytes), option(&ServerOptions::max_result_bytes),
           format_bytes(bytes));
  }
  if (options.max_connections < 1 ||
      !(options.idle_timeout_seconds > 0 && options.idle_timeout_seconds <= kLongestWaitSeconds))
    fail(ErrorCode::kInvalidArgument, "{} is at least 1, and {} above 0 and at most {}",
         option(&ServerOptions::max_connections), option(&ServerOptions::idle_timeout_seconds),
         kLongestWaitSeconds);
  if (options.tls_cert.empty() != options.tls_key.empty())
    fail(ErrorCode::kInvalidArgument, "{} and {} go together", option(&ServerOptions::tls_cert),
         option(&ServerOptions::tls_key));
  return options;
}

}  // namespace

Host::Host(Database its_database, const ServerOptions& its_options)
    : database(std::move(its_database)),
      folders(detail::StoreBackend::of(database).folders()),
      options(checked(its_options)),
      tls(options.tls_cert.empty() ? nullptr : server_tls(options.tls_cert, options.tls_key)),
      leases(idle_timeout()),
      write_token_(options.token_file.empty() ? "" : read_token(options.token_file)),
      read_token_(options.read_token_file.empty() ? "" : read_token(options.read_token_file)) {
  if (has_tokens() && write_token_ == read_token_)
    fail(ErrorCode::kInvalidArgument, "the read-only token must differ from the one that writes");
}

std::optional<Access> Host::access_of(std::string_view token) const {
  const bool writes = same_token(token, write_token_);
  const bool reads = same_token(token, read_token_);
  if (token.empty() || !(writes || reads)) return std::nullopt;
  return writes ? Access::kWrite : Access::kRead;
}

std::optional<Access> Host::access_of(const Socket& socket) const {
  const std::optional<uid_t> user = peer_user(socket);
  return user ? rights_of(*user, folders) : std::nullopt;
}

Snapshot Host::snapshot(std::string_view key) {
  if (std::optional<Snapshot> held = key.empty() ? std::nullopt : leases.find(key)) {
    ++snapshot_hits_;
    return *held;
  }
  // A writer finds a key in its memory, and a reader only if it is the latest.
  std::optional<Snapshot> found;
  if (key.empty() || database.access() == Access::kRead) found = database.snapshot();
  if (!key.empty() && (!found || found->key() != key)) found = database.snapshot(key);
  ++(key.empty() && leases.find(found->key()) ? snapshot_hits_ : snapshot_misses_);
  return *found;
}

void Host::log(std::string_view peer, std::string_view text) {
  std::string line = fmt::format("{}: {:.1000}", peer, text);
  std::ranges::replace_if(line, [](unsigned char letter) { return letter < ' '; }, ' ');
  const std::scoped_lock lock(log_mutex_);
  if (options.on_failure) options.on_failure(line);
}

ServerStats Host::stats() const {
  ServerStats stats{.uptime_seconds = Seconds(Clock::now() - started_).count(),
                    .connections = connections,
                    .leases = static_cast<std::int64_t>(leases.size()),
                    .refused_connections = refused_connections,
                    .calls = meter.stats(),
                    .caches = database.cache_stats(),
                    .followers = followers,
                    .store = database.stats()};
  stats.caches.insert(stats.caches.begin(),
                      {.name = "snapshots", .hits = snapshot_hits_, .misses = snapshot_misses_});
  return stats;
}

}  // namespace edgeloam::service
