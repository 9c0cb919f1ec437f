#pragma once

#include <edgeloam/service.h>

#include <deque>
#include <optional>
#include <string>

#include "engine/service/wire/channel.h"
#include "engine/service/wire/edgeloam_types.h"

namespace edgeloam::service {

/// All that it takes to reach one server. It never changes, so a forked child may copy it.
struct Endpoint {
  /// A call's own, or else the client's.
  WhileWaiting waiting_for(const WhileWaiting& own) const { return own ? own : on_wait; }

  Address address;
  std::string token;
  std::filesystem::path tls_ca;
  Seconds timeout;
  WhileWaiting on_wait;
};

/// The server has all the connections that it takes.
struct ServerFull : Broken {
  using Broken::Broken;
};
/// The server did not answer a greeting in plain text.
struct MayNeedTls : Broken {
  using Broken::Broken;
};
struct LeaseLost : Broken {
  using Broken::Broken;
};

/// To one server, for one thread at a time. The server's failures are thrown as Error, and leave
/// it usable.
class Connection {
 public:
  Connection(Endpoint endpoint, const WhileWaiting& waiting);

  const wire::Greeting& greeting() const { return greeting_; }
  void while_waiting(const WhileWaiting& waiting);
  /// Whether it has nothing under way, and the server has not closed it.
  bool is_ready() const { return awaited_.empty() && !in_pass_ && !channel_->has_input(); }
  /// During an epoch or a row loader's pass, which the server holds until the connection closes.
  void set_in_pass(bool in_pass) { in_pass_ = in_pass; }
  std::size_t awaited() const { return awaited_.size(); }

  void send(std::string_view call, const Record& request);
  /// The answer to the oldest request. It waits for as long as the server greets new connections.
  void receive(Record& result);
  void call(std::string_view name, const Record& request, Record& result);

 private:
  void start_tls();
  void read_answer(Record& result);

  Endpoint endpoint_;
  WhileWaiting waiting_;
  std::optional<Channel> channel_;
  wire::Greeting greeting_;
  bool in_pass_ = false;
  std::uint32_t sent_ = 0;
  std::deque<std::int32_t> awaited_;  // their sequence numbers
};

}  // namespace edgeloam::service
