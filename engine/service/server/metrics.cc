#include "engine/service/server/metrics.h"

#include <fmt/format.h>

#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>

namespace edgeloam::service {
namespace {

namespace http = boost::beast::http;

// No label holds a user's text.
class Exposition {
 public:
  Exposition& family(std::string_view name, std::string_view type, std::string_view help) {
    name_ = fmt::format("edgeloam_{}", name);
    text_ += fmt::format("# HELP {0} {2}\n# TYPE {0} {1}\n", name_, type, help);
    return *this;
  }
  void add(auto value, std::string_view labels = {}, std::string_view suffix = {}) {
    text_ += fmt::format("{}{}{} {}\n", name_, suffix,
                         labels.empty() ? "" : fmt::format("{{{}}}", labels), value);
  }

  void add_calls(std::string_view owner, const std::vector<CallStats>& calls) {
    const auto label = [](const CallStats& call) { return fmt::format("call=\"{}\"", call.name); };
    family(fmt::format("{}_call_seconds", owner), "summary", "Latencies since the start.");
    for (const CallStats& call : calls) {
      add(call.median_seconds, label(call) + ",quantile=\"0.5\"");
      add(call.p99_seconds, label(call) + ",quantile=\"0.99\"");
      add(call.max_seconds, label(call) + ",quantile=\"1\"");
      add(call.total_seconds, label(call), "_sum");
      add(call.requests, label(call), "_count");
    }
    family(fmt::format("{}_call_failures_total", owner), "counter", "Calls that failed.");
    for (const CallStats& call : calls) add(call.failures, label(call));
  }

  std::string take() { return std::move(text_); }

 private:
  std::string name_;
  std::string text_;
};

std::string exposition_of(const ServerStats& server) {
  const StoreStats& store = server.store;
  Exposition out;
  out.family("uptime_seconds", "gauge", "Since the server started.").add(server.uptime_seconds);
  out.family("connections", "gauge", "Open connections.").add(server.connections);
  out.family("refused_connections_total", "counter", "Connections turned away or dropped.")
      .add(server.refused_connections);
  out.family("leases", "gauge", "Snapshots that clients hold.").add(server.leases);
  out.family("followers", "gauge", "Followers that are connected.").add(server.followers);
  out.family("behind_seconds", "gauge", "Since a follower last had all commits of its primary.")
      .add(store.seconds_behind);
  out.family("commit", "gauge", "The number of the last commit.").add(store.commit);
  out.family("pending_edits", "gauge", "Edits that wait for a compaction.")
      .add(store.pending_edits);
  out.family("budget_bytes", "gauge", "The memory budget.").add(store.budget_bytes);
  out.family("memory_bytes", "gauge", "The parts of the budget that are in use.");
  out.add(store.working_bytes, "use=\"working\"");
  out.add(store.cached_bytes, "use=\"cached\"");
  out.add(store.pending_bytes, "use=\"pending\"");
  out.add_calls("server", server.calls);
  out.add_calls("store", store.calls);
  for (const auto& [name, count] :
       {std::pair("hits", &CacheStats::hits), std::pair("misses", &CacheStats::misses)}) {
    out.family(fmt::format("cache_{}_total", name), "counter", "Lookups in each cache.");
    for (const CacheStats& cache : server.caches)
      out.add(cache.*count, fmt::format("cache=\"{}\"", cache.name));
  }
  return out.take();
}

http::request<http::empty_body> read_request(Channel& channel) {
  http::request_parser<http::empty_body> parser;  // it takes 8 KiB at the most
  for (std::string head; !parser.is_header_done();) {
    const std::string_view more = channel.next_bytes();
    if (more.empty()) throw Broken("the HTTP request is cut short");
    head += more;
    channel.skip_next_bytes();
    boost::beast::error_code error;
    head.erase(0, parser.put(boost::asio::buffer(head), error));
    if (error && error != http::error::need_more) throw Broken("in HTTP: " + error.message());
  }
  return parser.release();
}

void respond(Socket& socket, std::string_view status, std::string_view body) {
  const std::string bytes = fmt::format(
      "HTTP/1.1 {}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
      "Content-Length: {}\r\nConnection: close\r\n\r\n{}",
      status, body.size(), body);
  socket.write_all(std::as_bytes(std::span(bytes)));
}

}  // namespace

bool is_scrape(Channel& channel) { return channel.next_bytes().starts_with("GET "); }

void answer_scrape(Host& host, Channel& channel, std::optional<Access> access) {
  constexpr std::string_view kScheme = "Bearer ";
  const http::request<http::empty_body> request = read_request(channel);
  const std::string credentials(request[http::field::authorization]);
  if (host.has_tokens() && credentials.starts_with(kScheme))
    access = host.access_of(credentials.substr(kScheme.size()));
  if (!access) {
    const std::string cause = host.has_tokens()
                                  ? "the metrics need one of the server's tokens, as a Bearer"
                                  : "the metrics are for users who may read the store's files";
    ++host.refused_connections;
    host.log(channel.socket().peer_address().text(), cause);
    return respond(channel.socket(), "403 Forbidden", cause + "\n");
  }
  if (request.target().substr(0, request.target().find('?')) != "/metrics")
    return respond(channel.socket(), "404 Not Found", "there is only /metrics\n");
  respond(channel.socket(), "200 OK", exposition_of(host.stats()));
}

}  // namespace edgeloam::service
