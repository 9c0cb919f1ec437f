#include "engine/service/wire/socket.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <memory>
#include <system_error>
#include <utility>

#include "storage/base/fail.h"

namespace edgeloam::service {
namespace {

constexpr std::chrono::milliseconds kTick{100};
constexpr int kSocketFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;

[[noreturn]] void break_with(int error) {
  const std::string cause = std::generic_category().message(error);
  if (error == ETIMEDOUT || error == EHOSTUNREACH || error == EHOSTDOWN || error == ENETUNREACH)
    throw TimedOut(cause);
  throw Broken(cause);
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
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owned(found, freeaddrinfo);
  for (; found != nullptr; found = found->ai_next) {
    Candidate& candidate = candidates_.emplace_back();
    candidate.bytes = found->ai_addrlen;
    std::memcpy(&candidate.address, found->ai_addr, found->ai_addrlen);
  }
  // So that a server on "localhost" is found by clients that know only IPv4.
  std::ranges::stable_partition(
      candidates_, [](const Candidate& one) { return one.address.ss_family == AF_INET; });
}

bool Resolved::is_loopback() const {
  return std::ranges::all_of(candidates_, [](const Candidate& one) {
    if (one.address.ss_family == AF_INET6)
      return IN6_IS_ADDR_LOOPBACK(
                 &reinterpret_cast<const sockaddr_in6*>(&one.address)->sin6_addr) != 0;
    return ntohl(reinterpret_cast<const sockaddr_in*>(&one.address)->sin_addr.s_addr) >> 24 ==
           IN_LOOPBACKNET;
  });
}

Socket::Socket(int descriptor) : descriptor_(descriptor) {
  if (descriptor < 0) break_with(errno);
  set_option(descriptor, IPPROTO_TCP, TCP_NODELAY, 1);
  // A long call sends nothing, so only these show that the other host is gone.
  set_option(descriptor, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, 30);
  set_option(descriptor, IPPROTO_TCP, TCP_KEEPINTVL, 5);
}

Socket::Socket(Socket&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)),
      bytes_read_(other.bytes_read_),
      patience_(other.patience_),
      deadline_(other.deadline_),
      waiting_(std::move(other.waiting_)) {}

Socket::~Socket() {
  if (descriptor_ < 0) return;
  shutdown(descriptor_, SHUT_RDWR);  // a forked child may have it open too
  close(descriptor_);
}

Socket Socket::connect(const Resolved& server, Seconds patience, const WhileWaiting& waiting) {
  for (const Resolved::Candidate& candidate : server.candidates_) {
    try {
      Socket made(socket(candidate.address.ss_family, SOCK_STREAM | kSocketFlags, 0));
      made.allow(patience);
      made.while_waiting(waiting);
      const auto* address = reinterpret_cast<const sockaddr*>(&candidate.address);
      if (::connect(made.descriptor_, address, candidate.bytes) != 0 && errno != EINPROGRESS)
        break_with(errno);
      made.wait_for(POLLOUT);
      int error = 0;
      socklen_t bytes = sizeof error;
      getsockopt(made.descriptor_, SOL_SOCKET, SO_ERROR, &error, &bytes);
      if (error != 0) break_with(error);
      return made;
    } catch (const Broken&) {
      if (&candidate == &server.candidates_.back()) throw;
    }
  }
  break_with(EADDRNOTAVAIL);
}

Socket Socket::listen(const Resolved& address) {
  const Resolved::Candidate& first = address.candidates_.front();
  Socket made(socket(first.address.ss_family, SOCK_STREAM | kSocketFlags, 0));
  set_option(made.descriptor_, SOL_SOCKET, SO_REUSEADDR, 1);
  if (bind(made.descriptor_, reinterpret_cast<const sockaddr*>(&first.address), first.bytes) != 0 ||
      ::listen(made.descriptor_, SOMAXCONN) != 0)
    break_with(errno);
  return made;
}

std::optional<Socket> Socket::accept() const {
  if (!is_readable(kTick)) return std::nullopt;
  const int accepted = accept4(descriptor_, nullptr, nullptr, kSocketFlags);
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

void Socket::credit(std::size_t bytes) {
  constexpr double kSlowestBytesASecond = 64 << 10;
  deadline_ =
      std::min<Deadline>(deadline_ + Seconds(static_cast<double>(bytes) / kSlowestBytesASecond),
                         Clock::now() + patience_);
}

void Socket::wait_for(short events) {
  while (true) {
    if (Clock::now() > deadline_ && !has_event(descriptor_, events, {}))
      throw TimedOut(fmt::format("it stalled for {} s", patience_.count()));
    if (waiting_) waiting_();
    if (has_event(descriptor_, events, kTick)) return;
  }
}

std::size_t Socket::read_some(std::span<std::byte> into) {
  while (true) {
    if (const ssize_t count = recv(descriptor_, into.data(), into.size(), 0); count >= 0) {
      credit(count);
      bytes_read_ += count;
      return count;
    }
    if (errno != EAGAIN) break_with(errno);
    wait_for(POLLIN);
  }
}

void Socket::write_all(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    if (const ssize_t count = send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
        count >= 0) {
      credit(count);
      bytes = bytes.subspan(count);
      continue;
    }
    if (errno != EAGAIN) break_with(errno);
    wait_for(POLLOUT);
  }
}

bool Socket::is_readable(std::chrono::milliseconds wait) const {
  return has_event(descriptor_, POLLIN, wait);
}

bool Socket::peer_has_closed() const { return has_event(descriptor_, POLLRDHUP, {}); }

std::uint64_t Socket::bytes_arrived() const {
  int waiting = 0;
  ioctl(descriptor_, FIONREAD, &waiting);
  return bytes_read_ + waiting;
}

void Socket::linger() {
  shutdown(descriptor_, SHUT_WR);
  std::vector<std::byte> dropped(64 << 10);
  const auto end = Clock::now() + std::chrono::seconds(1);
  while (Clock::now() < end && is_readable(kTick) &&
         recv(descriptor_, dropped.data(), dropped.size(), 0) > 0) {
  }
}

Address Socket::own_address() const { return address_by(getsockname, descriptor_); }
Address Socket::peer_address() const { return address_by(getpeername, descriptor_); }

}  // namespace edgeloam::service
