// TCP with deadlines. Thrift's own sockets have none for a whole frame, print their errors, and
// raise SIGPIPE under TLS.
#pragma once

#include <sys/socket.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace edgeloam::service {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

inline constexpr double kLongestWaitSeconds = 86'400;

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
  struct Candidate {
    sockaddr_storage address;
    socklen_t bytes;
  };
  std::vector<Candidate> candidates_;
};

/// Called ten times a second while a socket waits. It may throw to end the wait.
using WhileWaiting = std::function<void()>;

class Socket {
 public:
  static Socket connect(const Resolved& server, Seconds patience, const WhileWaiting& waiting);
  static Socket listen(const Resolved& address);
  /// Waits for a tenth of a second at most.
  std::optional<Socket> accept() const;

  Socket(Socket&& other) noexcept;
  ~Socket();

  /// From now, a read or a write may take this long, and a second more for each 64 KiB that moves,
  /// but never this long with nothing moving.
  void allow(Seconds patience);
  /// The same, if that ends sooner.
  void hurry(Seconds patience);
  void while_waiting(WhileWaiting waiting) { waiting_ = std::move(waiting); }

  /// 0 once the peer has closed.
  std::size_t read_some(std::span<std::byte> into);
  void write_all(std::span<const std::byte> bytes);
  bool is_readable(std::chrono::milliseconds wait = {}) const;
  bool peer_has_closed() const;
  std::uint64_t bytes_read() const { return bytes_read_; }
  /// Those, and the ones that wait to be read.
  std::uint64_t bytes_arrived() const;
  /// Closing with bytes unread would reset the connection, and lose the last answer.
  void linger();

  int descriptor() const { return descriptor_; }
  Address own_address() const;
  Address peer_address() const;

 private:
  using Deadline = std::chrono::time_point<Clock, Seconds>;

  explicit Socket(int descriptor);
  void wait_for(short events);
  void credit(std::size_t bytes);

  int descriptor_;
  std::uint64_t bytes_read_ = 0;
  Seconds patience_{};
  Deadline deadline_;
  WhileWaiting waiting_;
};

}  // namespace edgeloam::service
