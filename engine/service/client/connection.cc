#include "engine/service/client/connection.h"

#include <utility>

#include "engine/service/wire/failure.h"
#include "storage/base/fail.h"
#include "storage/base/fork_gate.h"
#include "storage/runtime/call_context.h"

namespace edgeloam::service {

Connection::Connection(Endpoint endpoint, const WhileWaiting& waiting)
    : endpoint_(std::move(endpoint)), waiting_(waiting) {
  auto no_forks = hold_off_forks();  // the resolver and OpenSSL take locks
  const Resolved server(endpoint_.address);
  const bool has_tls = !endpoint_.tls_ca.empty() || !server.is_loopback();
  no_forks.unlock();
  channel_.emplace(Socket::connect(server, endpoint_.timeout, waiting));
  if (has_tls) start_tls();
  wire::HelloRequest hello;
  hello.token = endpoint_.token;
  greeting_.max_request_bytes = kLargestFrameBytes;
  try {
    send("hello", hello);
    read_answer(greeting_);
  } catch (const ServerFull&) {
    throw;
  } catch (const TimedOut&) {
    throw;
  } catch (const Broken& error) {
    if (has_tls) throw;
    throw MayNeedTls(error.what());
  }
}

void Connection::start_tls() {
  auto no_forks = hold_off_forks();
  channel_->socket().while_waiting([&] {  // which may itself wait for a thread that forks
    no_forks.unlock();
    if (waiting_) waiting_();
    no_forks.lock();
  });
  channel_->socket().start_tls(client_tls(endpoint_.tls_ca), endpoint_.address.host);
  channel_->socket().while_waiting(waiting_);
}

void Connection::while_waiting(const WhileWaiting& waiting) {
  waiting_ = waiting;
  channel_->socket().while_waiting(waiting);
}

void Connection::send(std::string_view call, const Record& request) {
  const auto sequence = static_cast<std::int32_t>(++sent_);
  channel_->socket().allow(endpoint_.timeout);
  awaited_.push_back(sequence);  // first, so that one that is cut short is not ready
  try {
    channel_->send({.call = std::string(call), .sequence = sequence}, 1, request,
                   greeting_.max_request_bytes);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kTooLarge) awaited_.pop_back();
    throw;
  }
}

void Connection::receive(Record& result) {
  for (auto heard = Clock::now(); !channel_->await_message(2 * kWaitSlice);) {
    if (waiting_) waiting_();
    if (Clock::now() - heard < endpoint_.timeout / 4) continue;
    try {
      const Connection probe(endpoint_, waiting_);
    } catch (const TimedOut&) {
      if (!channel_->has_input()) throw;
    } catch (const Broken&) {  // NOLINT(bugprone-empty-catch): it is full or stopping, so alive
    }
    heard = Clock::now();
  }
  read_answer(result);
}

void Connection::read_answer(Record& result) {
  channel_->socket().allow(endpoint_.timeout);
  const std::optional<MessageHeader> header = channel_->read_header(kLargestFrameBytes);
  if (!header) throw Broken("it closed the connection");
  if (header->type == MessageType::T_EXCEPTION) {
    Refusal refusal = channel_->read_refusal();
    if (refusal.getType() == Refusal::INTERNAL_ERROR) throw ServerFull(refusal.what());
    if (refusal.getType() != Refusal::UNKNOWN_METHOD) throw Broken(refusal.what());
    fail(ErrorCode::kUnsupported, "at {}, {}", endpoint_.address.text(), refusal.what());
  }
  FailureRecord failure;
  const int field = channel_->read_body({&result, &failure});
  if (field < 0 || header->sequence != awaited_.front()) throw Broken("its answer fits no request");
  awaited_.pop_front();
  if (field == 0) return;
  if (failure.code == wire::ErrorCode::LEASE_EXPIRED) throw LeaseLost(failure.message);
  throw Error(static_cast<ErrorCode>(failure.code), failure.diagnostic());
}

void Connection::call(std::string_view name, const Record& request, Record& result) {
  send(name, request);
  receive(result);
}

}  // namespace edgeloam::service
