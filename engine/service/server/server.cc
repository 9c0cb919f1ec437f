#include <edgeloam/service.h>

#include <future>
#include <list>
#include <thread>
#include <utility>

#include "engine/service/server/session.h"
#include "storage/base/fail.h"
#include "storage/base/process_local.h"

namespace edgeloam {

// Accepts connections, and gives each a thread.
struct Server::State {
  State(const Database& database, const ServerOptions& options) : host(database, options) {
    try {
      const service::Resolved resolved(service::Address::parse(options.listen));
      if (!resolved.is_loopback() && (!host.tls || !host.has_tokens())) {
        fail(ErrorCode::kInvalidArgument, "{} is not loopback, so it needs {} and {}, and {} or {}",
             options.listen, option(&ServerOptions::tls_cert), option(&ServerOptions::tls_key),
             option(&ServerOptions::token_file), option(&ServerOptions::read_token_file));
      }
      listener.emplace(service::Socket::listen(resolved));
    } catch (const service::Broken& error) {
      fail(ErrorCode::kIo, "cannot listen on {}: {}", options.listen, error.what());
    }
    address = listener->own_address().text();
    acceptor = std::jthread([this] { run(); });
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { stop(); }

  void stop() {
    host.stopping = true;
    std::call_once(stopped, [this] { acceptor.join(); });
  }

  void run() {
    while (!host.stopping) {
      try {
        accept();
      } catch (const std::exception& error) {  // as when descriptors or threads run out
        host.log(address, fmt::format("cannot take a connection: {}", error.what()));
        std::this_thread::sleep_for(std::chrono::seconds(1));
      }
      workers.remove_if([](const std::future<void>& worker) {
        return worker.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
      });
      for (const std::string& holder : host.leases.expire())
        host.log(holder, "its lease expired, so its snapshot is free");
    }
    listener.reset();
    workers.clear();
  }

  void accept() {
    // Saying why takes a thread too, for a moment.
    constexpr int kMostRefusing = 64;
    std::optional<service::Socket> socket = listener->accept();
    if (!socket) return;
    if (std::ssize(workers) - kMostRefusing >= host.options.max_connections) {
      ++host.refused_connections;
      return host.log(socket->peer_address().text(), "dropped: far too many connections");
    }
    const bool admitted = host.connections < host.options.max_connections;
    // It counts until its thread ends, or fails to start.
    host.connections += admitted ? 1 : 0;
    std::shared_ptr<void> counted(
        nullptr, [this, admitted](void*) { host.connections -= admitted ? 1 : 0; });
    workers.push_back(std::async(std::launch::async, [this, admitted, counted = std::move(counted),
                                                      own = std::move(*socket)]() mutable {
      service::serve_connection(host, std::move(own), admitted);
      counted.reset();
    }));
  }

  service::Host host;
  std::optional<service::Socket> listener;
  std::string address;
  std::list<std::future<void>> workers;  // each joins its thread as it goes
  std::once_flag stopped;
  std::jthread acceptor;
};

Server::Server(const Database& database, const ServerOptions& options)
    : state_(detail::for_this_process(std::make_shared<State>(database, options), "a server")) {}
Server::Server(Server&& other) noexcept = default;
Server& Server::operator=(Server&& other) noexcept = default;
Server::~Server() = default;

std::string Server::address() const { return state_->get().address; }
ServerStats Server::stats() const { return state_->get().host.stats(); }
void Server::stop() { state_->get().stop(); }

}  // namespace edgeloam
