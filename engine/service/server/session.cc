#include "engine/service/server/session.h"

#include <algorithm>
#include <functional>
#include <map>
#include <new>
#include <set>
#include <utility>

#include "engine/service/server/calls.h"
#include "engine/service/server/hidden_paths.h"
#include "engine/service/server/metrics.h"
#include "engine/service/wire/channel.h"
#include "engine/service/wire/failure.h"
#include "storage/base/fail.h"
#include "storage/runtime/call_context.h"

namespace edgeloam::service {
namespace {

// What a client may take before it has given its token.
constexpr Seconds kStrangerPatience{5};
constexpr std::uint64_t kStrangerFrameBytes = 4 << 10;
// How long a stalled client holds up a server that stops.
constexpr Seconds kLastPatience{2};

const std::set<std::string_view> kPointQueries{
    "find",          "ids_of",        "degrees",          "neighbors",   "gather",
    "nulls",         "words",         "sample",           "sample_hop",  "has_edges",
    "edges_between", "edge_page",     "common_neighbors", "within_hops", "subgraph",
    "shortest_path", "local_pagerank"};

enum class Needs { kNothing, kToken, kWriteAccess };

struct Handler {
  Needs needs;
  std::function<void(Calls&, Channel&, const std::function<void(const Record&)>& answer)> run;
};

template <class Request, class Result>
Handler handler(Result (Calls::*call)(const Request&), Needs needs = Needs::kToken) {
  return {needs, [call](Calls& calls, Channel& channel, const auto& answer) {
            Request request;
            channel.read_body({nullptr, &request});
            answer((calls.*call)(request));
          }};
}

const std::map<std::string_view, Handler>& handlers() {
  static const std::map<std::string_view, Handler> all{
      {"hello", handler(&Calls::hello, Needs::kNothing)},
      {"info", handler(&Calls::info)},
      {"stats", handler(&Calls::stats)},
      {"pin", handler(&Calls::pin)},
      {"renew", handler(&Calls::renew)},
      {"release", handler(&Calls::release)},
      {"find", handler(&Calls::find)},
      {"ids_of", handler(&Calls::ids_of)},
      {"degrees", handler(&Calls::degrees)},
      {"neighbors", handler(&Calls::neighbors)},
      {"has_edges", handler(&Calls::has_edges)},
      {"edges_between", handler(&Calls::edges_between)},
      {"edge_page", handler(&Calls::edge_page)},
      {"scan_edges", handler(&Calls::scan_edges)},
      {"common_neighbors", handler(&Calls::common_neighbors)},
      {"within_hops", handler(&Calls::within_hops)},
      {"subgraph", handler(&Calls::subgraph)},
      {"shortest_path", handler(&Calls::shortest_path)},
      {"local_pagerank", handler(&Calls::local_pagerank)},
      {"sample", handler(&Calls::sample)},
      {"sample_hop", handler(&Calls::sample_hop)},
      {"begin_epoch", handler(&Calls::begin_epoch)},
      {"next_batch", handler(&Calls::next_batch)},
      {"walk", handler(&Calls::walk)},
      {"gather", handler(&Calls::gather)},
      {"nulls", handler(&Calls::nulls)},
      {"words", handler(&Calls::words)},
      {"begin_rows", handler(&Calls::begin_rows)},
      {"next_rows", handler(&Calls::next_rows)},
      {"pagerank", handler(&Calls::pagerank)},
      {"commit", handler(&Calls::commit, Needs::kWriteAccess)},
      {"publish", handler(&Calls::publish, Needs::kWriteAccess)},
      {"compact", handler(&Calls::compact, Needs::kWriteAccess)},
      {"append_column", handler(&Calls::append_column, Needs::kWriteAccess)},
      {"import_columns", handler(&Calls::import_columns, Needs::kWriteAccess)},
      {"tag", handler(&Calls::tag, Needs::kWriteAccess)},
      {"set_retention", handler(&Calls::set_retention, Needs::kWriteAccess)},
      {"restore_to", handler(&Calls::restore_to, Needs::kWriteAccess)},
      {"changes", handler(&Calls::changes)},
      {"ship", handler(&Calls::ship)},
      {"read_segment", handler(&Calls::read_segment)},
      {"promote", handler(&Calls::promote, Needs::kWriteAccess)}};
  return all;
}

// Of the exception that is being handled. A broken connection is thrown on.
FailureRecord current_failure() {
  FailureRecord failure;
  const auto set = [&](auto code, const Diagnostic& message) {
    failure.code = static_cast<wire::ErrorCode::type>(code);
    failure.set_diagnostic(message);
  };
  try {
    throw;
  } catch (const Broken&) {
    throw;
  } catch (const LeaseExpired& error) {
    set(wire::ErrorCode::LEASE_EXPIRED, error.what());
  } catch (const Error& error) {
    set(error.code(), error.message());
  } catch (const std::bad_alloc&) {
    set(ErrorCode::kOutOfMemory, "the server is out of memory");
  } catch (const std::exception& error) {
    set(ErrorCode::kIo, error.what());
  }
  return failure;
}

class Session {
 public:
  Session(Host& host, Socket socket)
      : host_(host),
        peer_(socket.peer_address().text()),
        channel_(std::move(socket)),
        calls_(host, channel_.socket(), peer_) {
    channel_.socket().while_waiting([this] {
      if (host_.stopping) channel_.socket().hurry(kLastPatience);
    });
  }

  void run(bool admitted) {
    try {
      channel_.socket().allow(std::min(kStrangerPatience, host_.idle_timeout()));
      if (host_.tls) channel_.socket().start_tls(host_.tls);
      may_answer_ = true;
      if (admitted) {
        while (await_request() && serve_request()) calls_.tidy();
      } else {
        drop(Refusal::INTERNAL_ERROR,
             fmt::format("the server has its max-connections of {}: close some, or raise that",
                         host_.options.max_connections));
      }
    } catch (const std::exception& error) {
      drop(Refusal::PROTOCOL_ERROR, error.what());
    }
    channel_.socket().linger();
  }

 private:
  Seconds patience() const {
    return calls_.access() ? host_.idle_timeout()
                           : std::min(kStrangerPatience, host_.idle_timeout());
  }

  bool await_request() {
    for (const auto since = Clock::now(); !host_.stopping;) {
      if (channel_.await_message()) return true;
      if (Clock::now() - since <= patience()) continue;
      const std::string cause =
          fmt::format("the connection was idle for {} s, so it was closed", patience().count());
      calls_.access() ? refuse(Refusal::PROTOCOL_ERROR, cause)
                      : drop(Refusal::PROTOCOL_ERROR, cause + " with no token");
      return false;
    }
    // Not what comes later, or an epoch would go on to its end.
    if (!arrived_by_stop_) arrived_by_stop_ = channel_.socket().bytes_arrived();
    return channel_.has_input_within(*arrived_by_stop_);
  }

  // Returns whether the connection goes on.
  bool serve_request() {
    const auto start = Clock::now();
    channel_.socket().allow(patience());
    if (is_scrape(channel_)) {
      may_answer_ = false;
      answer_scrape(host_, channel_, calls_.access());
      return false;
    }
    std::optional<MessageHeader> header = channel_.read_header(
        calls_.access() ? host_.options.max_request_bytes : kStrangerFrameBytes);
    if (!header) return false;
    if (std::exchange(header->type, MessageType::T_REPLY) != MessageType::T_CALL)
      throw Broken("the message is no call");
    const auto found = handlers().find(header->call);
    if (found == handlers().end()) {
      const std::string cause =
          fmt::format("version {} has no call {}", version(), quote(header->call));
      host_.log(peer_, cause);
      channel_.skip_body();
      channel_.refuse(*header, Refusal(Refusal::UNKNOWN_METHOD, cause));
    } else {
      const bool succeeded = answer(*header, found->second);
      host_.meter.record(found->first, Clock::now() - start, !succeeded);
    }
    if (!calls_.access()) ++host_.refused_connections;
    return calls_.access().has_value();
  }

  bool answer(const MessageHeader& header, const Handler& handler) {
    const auto send = [&](std::int16_t field, const Record& body, std::uint64_t max_bytes) {
      may_answer_ = false;
      channel_.socket().allow(patience());
      channel_.send(header, field, body, max_bytes);
      may_answer_ = true;
    };
    try {
      if (handler.needs != Needs::kNothing) calls_.require_access();
      if (handler.needs == Needs::kWriteAccess) calls_.require_write_access();
      const CancelScope while_connected({}, [this] {
        if (channel_.socket().peer_has_gone())
          throw Broken("the client left, so its call was cancelled");
      });
      const bool is_batch = header.call == "next_batch" || header.call == "next_rows";
      CallContext::current().priority = is_batch ? Priority::kBackground : Priority::kForeground;
      if (kPointQueries.contains(header.call)) expect_point_queries();
      calls_.hold("this request", 3.0 * header.frame_bytes);  // as it comes, and widened
      handler.run(calls_, channel_,
                  [&](const Record& result) { send(0, result, host_.options.max_result_bytes); });
      return true;
    } catch (...) {
      FailureRecord failure = current_failure();
      if (failure.code == wire::ErrorCode::TOO_LARGE)
        failure.message +=
            "; the server's limit on a result is " + format_bytes(host_.options.max_result_bytes);
      host_.log(peer_, header.call + ": " + failure.message);
      failure.set_diagnostic(without_paths(failure.diagnostic(), host_.folders));
      channel_.skip_body();
      send(1, failure, kLargestFrameBytes);
      return false;
    }
  }

  void refuse(Refusal::TApplicationExceptionType type, const std::string& cause) {
    try {
      channel_.socket().allow(kLastPatience);
      if (may_answer_) channel_.refuse({}, Refusal(type, without_paths(cause, host_.folders)));
    } catch (const Broken&) {  // NOLINT(bugprone-empty-catch): there is nobody left to tell
    }
  }

  void drop(Refusal::TApplicationExceptionType type, const std::string& cause) {
    ++host_.refused_connections;
    host_.log(peer_, "dropped: " + cause);
    refuse(type, cause);
  }

  Host& host_;
  std::string peer_;
  Channel channel_;
  Calls calls_;
  std::optional<std::uint64_t> arrived_by_stop_;
  bool may_answer_ = false;  // not before TLS has started, or within an answer
};

}  // namespace

void serve_connection(Host& host, Socket socket, bool admitted) {
  try {
    Session(host, std::move(socket)).run(admitted);
  } catch (const std::exception& error) {
    host.log("a connection", error.what());
  }
}

}  // namespace edgeloam::service
