// TCP and TLS with deadlines. A socket is one non-blocking descriptor that its thread waits for in
// poll(), a tenth of a second at a time, so there is no event loop to stop or to repair after
// fork(). Thrift's sockets have no deadline for a whole frame, and Asio's none for a blocking call.
#pragma once

#include <netdb.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "engine/service/wire/tls.h"
#include "storage/io/file.h"

namespace edgeloam::service {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

inline constexpr double kLongestWaitSeconds = 86'400;
inline constexpr std::chrono::milliseconds kTick{100};

/// The connection is of no further use.
struct Broken : std::runtime_error {
  using runtime_error::runtime_error;
};
/// The peer gave no sign of life, not even a refusal.
struct TimedOut : Broken {
  using Broken::Broken;
};

struct Address {
  /// Reads "HOST:PORT", or "[IPV6]:PORT".
  static Address parse(std::string_view text);
  std::string text() const;

  std::string host;
  std::string port;
};

/// What an Address stands for now.
class Resolved {
 public:
  explicit Resolved(const Address& address);
  bool is_loopback() const;

 private:
  friend class Socket;
  std::shared_ptr<addrinfo> list_;
  std::vector<const addrinfo*> candidates_;  // in that, and never none
};

/// Called ten times a second while a socket waits. It may throw to end the wait.
using WhileWaiting = std::function<void()>;

class Socket {
 public:
  static Socket connect(const Resolved& server, Seconds patience, const WhileWaiting& waiting);
  static Socket listen(const Resolved& address);
  /// Waits for a tenth of a second at most.
  std::optional<Socket> accept() const;

  Socket(Socket&& other) noexcept = default;
  ~Socket();

  /// From now, a read or a write may take this long, and a second more for each 64 KiB that moves,
  /// but never this long with nothing moving.
  void allow(Seconds patience);
  /// The same, if that ends sooner.
  void hurry(Seconds patience);
  void while_waiting(WhileWaiting waiting) { waiting_ = std::move(waiting); }
  /// A client gives the host that the certificate must name, and a server none. Throws
  /// kPermissionDenied for a certificate that is not trusted. The socket must not move afterwards.
  void start_tls(const TlsContext& context, const std::string& host = {});

  /// 0 once the peer has closed.
  std::size_t read_some(std::span<std::byte> into);
  void write_all(std::span<const std::byte> bytes);
  /// Whether TLS holds bytes that is_readable() no longer sees.
  bool has_pending() const;
  bool is_readable(std::chrono::milliseconds wait = {}) const;
  /// Whether the peer has closed or reset the connection, even behind bytes that are still unread.
  /// It is one system call that reads nothing, so any thread may ask at any time, under TLS too.
  bool peer_has_gone() const;
  std::uint64_t bytes_read() const { return bytes_read_; }
  /// Those, and the ones that wait to be read.
  std::uint64_t bytes_arrived() const;
  /// Closing with bytes unread would reset the connection, and lose the last answer.
  void linger();

  int descriptor() const { return file_.descriptor(); }
  Address own_address() const;
  Address peer_address() const;

 private:
  using Deadline = std::chrono::time_point<Clock, Seconds>;

  explicit Socket(int descriptor);
  template <class Call>
  std::size_t transfer(short event, Call call);
  std::size_t read_raw(std::span<std::byte> into);
  void write_raw(std::span<const std::byte> bytes);
  [[noreturn]] void break_off_tls(std::string_view step);

  storage::File file_;
  std::uint64_t bytes_read_ = 0;
  Seconds patience_{};
  Deadline deadline_;
  WhileWaiting waiting_;
  std::shared_ptr<SSL> ssl_;
  std::exception_ptr thrown_;  // below OpenSSL, through which it must not pass
  bool read_to_end_ = false;
};

}  // namespace edgeloam::service
