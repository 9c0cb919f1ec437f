#include "engine/service/server/peer_user.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>

#include <array>
#include <cstring>
#include <fstream>
#include <sstream>

#include "storage/base/fail.h"
#include "storage/io/file.h"

namespace edgeloam::service {
namespace {

// One end of a connection, as the kernel's tables have it: in the network's byte order.
struct End {
  std::array<std::uint32_t, 4> host{};
  std::uint16_t port = 0;
};

struct Ends {
  int family = AF_UNSPEC;
  End peer;
  End own;
};

// Empty once the connection has been reset, after which another may get the same ends.
std::optional<Ends> ends_of(const Socket& socket) {
  Ends ends;
  for (const auto& [ask, end] :
       {std::pair(&getpeername, &ends.peer), std::pair(&getsockname, &ends.own)}) {
    sockaddr_storage address{};
    socklen_t bytes = sizeof address;
    if (ask(socket.descriptor(), reinterpret_cast<sockaddr*>(&address), &bytes) != 0)
      return std::nullopt;
    ends.family = address.ss_family;
    if (ends.family == AF_INET) {
      const auto& v4 = reinterpret_cast<const sockaddr_in&>(address);
      *end = {.host = {v4.sin_addr.s_addr}, .port = v4.sin_port};
    } else {
      const auto& v6 = reinterpret_cast<const sockaddr_in6&>(address);
      std::memcpy(end->host.data(), &v6.sin6_addr, sizeof v6.sin6_addr);
      end->port = v6.sin6_port;
    }
  }
  return ends;
}

std::optional<inet_diag_msg> ask_sock_diag(const Ends& ends) {
  const int descriptor = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
  if (descriptor < 0) return std::nullopt;
  const auto kernel = storage::File::adopt("sock_diag", descriptor);
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } request{};
  request.header.nlmsg_len = sizeof request;
  request.header.nlmsg_type = SOCK_DIAG_BY_FAMILY;
  request.header.nlmsg_flags = NLM_F_REQUEST;
  request.body.sdiag_family = static_cast<std::uint8_t>(ends.family);
  request.body.sdiag_protocol = IPPROTO_TCP;
  request.body.idiag_states = ~0U;
  inet_diag_sockid& id = request.body.id;
  id.idiag_sport = ends.peer.port;
  id.idiag_dport = ends.own.port;
  std::ranges::copy(ends.peer.host, id.idiag_src);
  std::ranges::copy(ends.own.host, id.idiag_dst);
  id.idiag_cookie[0] = id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;

  struct {
    nlmsghdr header;
    inet_diag_msg body;
  } answer{};
  // With no such connection, the kernel may answer with a listener on that port.
  if (send(descriptor, &request, sizeof request, 0) < 0 ||
      recv(descriptor, &answer, sizeof answer, MSG_DONTWAIT) != sizeof answer ||
      answer.header.nlmsg_type != SOCK_DIAG_BY_FAMILY ||
      answer.body.id.idiag_dport != ends.own.port)
    return std::nullopt;
  return answer.body;
}

std::string proc_text(const End& end, bool is_v4, bool in_v6_table) {
  const std::array host =
      is_v4 && in_v6_table ? std::array{0U, 0U, htonl(0xFFFF), end.host[0]} : end.host;
  std::string text;
  for (const std::uint32_t word : std::span(host).first(in_v6_table ? 4 : 1))
    text += fmt::format("{:08X}", word);
  return fmt::format("{}:{:04X}", text, ntohs(end.port));
}

std::optional<uid_t> search_proc(const Ends& ends, bool v6_table) {
  const bool is_v4 = ends.family == AF_INET;
  const std::string wanted = fmt::format(" {} {} ", proc_text(ends.peer, is_v4, v6_table),
                                         proc_text(ends.own, is_v4, v6_table));
  std::ifstream table(v6_table ? "/proc/net/tcp6" : "/proc/net/tcp");
  for (std::string line; std::getline(table, line);) {
    const std::size_t at = line.find(wanted);
    if (at == std::string::npos) continue;
    std::string skipped;
    uid_t user = 0;
    std::uint64_t inode = 0;
    std::istringstream(line.substr(at + wanted.size())) >> skipped >> skipped >> skipped >>
        skipped >> user >> skipped >> inode;
    if (inode != 0) return user;
  }
  return std::nullopt;
}

}  // namespace

std::optional<uid_t> peer_user(const Socket& socket) {
  const std::optional<Ends> ends = ends_of(socket);
  const std::optional<inet_diag_msg> found = ends ? ask_sock_diag(*ends) : std::nullopt;
  if (!found) return peer_user_from_proc(socket);
  return found->idiag_inode != 0 && ends_of(socket) ? std::optional(found->idiag_uid)
                                                    : std::nullopt;
}

std::optional<uid_t> peer_user_from_proc(const Socket& socket) {
  constexpr int kPasses = 3;  // one may skip a line while other sockets come and go
  for (int pass = 0; pass < kPasses; ++pass) {
    const std::optional<Ends> ends = ends_of(socket);
    if (!ends) break;
    std::optional<uid_t> user = ends->family == AF_INET ? search_proc(*ends, false) : std::nullopt;
    if (!user) user = search_proc(*ends, true);
    if (user && ends_of(socket)) return user;
  }
  return std::nullopt;
}

}  // namespace edgeloam::service
