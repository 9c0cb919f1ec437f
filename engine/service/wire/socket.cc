#include "engine/service/wire/socket.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <system_error>

#include "storage/base/fail.h"
#include "storage/runtime/call_context.h"

namespace edgeloam::service {
namespace {

constexpr int kSocketFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;

[[noreturn]] void break_with(int error) {
  const std::string cause = std::generic_category().message(error);
  if (error == ETIMEDOUT || error == EHOSTUNREACH || error == EHOSTDOWN || error == ENETUNREACH)
    throw TimedOut(cause);
  throw Broken(cause);
}

int checked_call(int result) {
  if (result < 0) break_with(errno);
  return result;
}

bool has_event(int descriptor, short events, std::chrono::milliseconds wait) {
  pollfd watched{.fd = descriptor, .events = events, .revents = 0};
  return poll(&watched, 1, static_cast<int>(wait.count())) > 0;
}

void set_option(int descriptor, int level, int name, int value) {
  setsockopt(descriptor, level, name, &value, sizeof value);
}

Address address_by(decltype(getsockname)* ask, int descriptor) {
  sockaddr_storage address{};
  socklen_t bytes = sizeof address;
  std::array<char, NI_MAXHOST> host{'?'};
  std::array<char, NI_MAXSERV> port{'?'};
  if (ask(descriptor, reinterpret_cast<sockaddr*>(&address), &bytes) == 0) {
    getnameinfo(reinterpret_cast<sockaddr*>(&address), bytes, host.data(), host.size(), port.data(),
                port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
  }
  return {.host = host.data(), .port = port.data()};
}

}  // namespace

Address Address::parse(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  std::string_view host = text.substr(0, colon);
  const std::string_view port = colon != std::string_view::npos ? text.substr(colon + 1) : "";
  const bool in_brackets = host.starts_with('[') && host.ends_with(']');
  if (in_brackets) host = host.substr(1, host.size() - 2);
  std::uint16_t number = 0;
  const auto [stop, error] = std::from_chars(port.begin(), port.end(), number);
  if (host.empty() || error != std::errc() || stop != port.end() ||
      host.find_first_of(in_brackets ? "/, " : "/, :") != std::string_view::npos) {
    fail(ErrorCode::kInvalidArgument, "{} is no address such as 127.0.0.1:7420 or [::1]:7420",
         quote(text));
  }
  return {.host = std::string(host), .port = std::string(port)};
}

std::string Address::text() const {
  return (host.find(':') != std::string::npos ? "[" + host + "]" : host) + ":" + port;
}

Resolved::Resolved(const Address& address) {
  addrinfo wanted{};
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(address.host.c_str(), address.port.c_str(), &wanted, &found))
    throw Broken(gai_strerror(error));
  list_.reset(found, freeaddrinfo);
  for (; found != nullptr; found = found->ai_next) candidates_.push_back(found);
  // So that a server on "localhost" is found by clients that know only IPv4.
  std::ranges::stable_partition(candidates_, [](auto* one) { return one->ai_family == AF_INET; });
}

bool Resolved::is_loopback() const {
  return std::ranges::all_of(candidates_, [](const addrinfo* one) {
    if (one->ai_family == AF_INET6)
      return IN6_IS_ADDR_LOOPBACK(&reinterpret_cast<sockaddr_in6*>(one->ai_addr)->sin6_addr) != 0;
    return ntohl(reinterpret_cast<sockaddr_in*>(one->ai_addr)->sin_addr.s_addr) >> 24 ==
           IN_LOOPBACKNET;
  });
}

Socket::Socket(int descriptor) : file_(storage::File::adopt({}, checked_call(descriptor))) {
  set_option(descriptor, IPPROTO_TCP, TCP_NODELAY, 1);
  // A long call sends nothing, so only these show that the other host is gone.
  set_option(descriptor, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, 30);
  set_option(descriptor, IPPROTO_TCP, TCP_KEEPINTVL, 5);
}

Socket::~Socket() {
  if (descriptor() >= 0) shutdown(descriptor(), SHUT_RDWR);  // a forked child may have it open too
}

// Repeats a system call until it no longer would block, and extends the deadline by what it moved.
template <class Call>
std::size_t Socket::transfer(short event, Call call) {
  constexpr double kSlowestBytesASecond = 64 << 10;
  give_way();
  ssize_t count = 0;
  while ((count = call()) < 0) {
    if (errno != EAGAIN && errno != EINPROGRESS) break_with(errno);
    do {
      if (Clock::now() > deadline_ && !has_event(descriptor(), event, {}))
        throw TimedOut(fmt::format("it stalled for {} s", patience_.count()));
      if (waiting_) waiting_();
    } while (!has_event(descriptor(), event, kTick));
  }
  const Seconds earned(static_cast<double>(count) / kSlowestBytesASecond);
  deadline_ = std::min<Deadline>(deadline_ + earned, Clock::now() + patience_);
  return count;
}

Socket Socket::connect(const Resolved& server, Seconds patience, const WhileWaiting& waiting) {
  for (auto next = server.candidates_.begin();;) {
    const addrinfo& one = **next++;
    try {
      Socket made(socket(one.ai_family, SOCK_STREAM | kSocketFlags, 0));
      made.allow(patience);
      made.while_waiting(waiting);
      // Once the attempt has ended, a second call gives its outcome.
      made.transfer(POLLOUT,
                    [&] { return ::connect(made.descriptor(), one.ai_addr, one.ai_addrlen); });
      return made;
    } catch (const Broken&) {
      if (next == server.candidates_.end()) throw;
    }
  }
}

Socket Socket::listen(const Resolved& address) {
  const addrinfo& first = *address.candidates_.front();
  Socket made(socket(first.ai_family, SOCK_STREAM | kSocketFlags, 0));
  set_option(made.descriptor(), SOL_SOCKET, SO_REUSEADDR, 1);
  checked_call(bind(made.descriptor(), first.ai_addr, first.ai_addrlen));
  checked_call(::listen(made.descriptor(), SOMAXCONN));
  return made;
}

std::optional<Socket> Socket::accept() const {
  if (!is_readable(kTick)) return std::nullopt;
  const int accepted = accept4(descriptor(), nullptr, nullptr, kSocketFlags);
  if (accepted < 0 && (errno == EAGAIN || errno == ECONNABORTED)) return std::nullopt;
  return Socket(accepted);
}

void Socket::allow(Seconds patience) {
  patience_ = patience;
  deadline_ = Clock::now() + patience;
}

void Socket::hurry(Seconds patience) {
  patience_ = std::min(patience_, patience);
  deadline_ = std::min<Deadline>(deadline_, Clock::now() + patience_);
}

std::size_t Socket::read_raw(std::span<std::byte> into) {
  const std::size_t count =
      transfer(POLLIN, [&] { return recv(descriptor(), into.data(), into.size(), 0); });
  bytes_read_ += count;
  read_to_end_ = count == 0;
  return count;
}

void Socket::write_raw(std::span<const std::byte> bytes) {
  const auto write = [&] {
    return send(descriptor(), bytes.data(), std::min<std::size_t>(bytes.size(), 1 << 20),
                MSG_NOSIGNAL);
  };
  while (!bytes.empty()) bytes = bytes.subspan(transfer(POLLOUT, write));
}

bool Socket::is_readable(std::chrono::milliseconds wait) const {
  return has_event(descriptor(), POLLIN, wait);
}

bool Socket::peer_has_gone() const { return has_event(descriptor(), POLLRDHUP, {}); }

std::uint64_t Socket::bytes_arrived() const {
  int waiting = 0;
  ioctl(descriptor(), FIONREAD, &waiting);
  return bytes_read_ + waiting;
}

void Socket::linger() {
  shutdown(descriptor(), SHUT_WR);
  std::vector<std::byte> dropped(64 << 10);
  const auto end = Clock::now() + std::chrono::seconds(1);
  while (Clock::now() < end && is_readable(kTick) &&
         recv(descriptor(), dropped.data(), dropped.size(), 0) > 0) {
  }
}

Address Socket::own_address() const { return address_by(getsockname, descriptor()); }
Address Socket::peer_address() const { return address_by(getpeername, descriptor()); }

}  // namespace edgeloam::service
