// Thrift's messages over a socket. Each call has one struct as its argument and one as its result,
// so this one envelope serves in place of a generated client and processor.
#pragma once

#include <thrift/TApplicationException.h>
#include <thrift/TBase.h>

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>

#include "engine/service/wire/protocol.h"
#include "engine/service/wire/tls.h"

namespace edgeloam::service {

using Record = apache::thrift::TBase;
using Refusal = apache::thrift::TApplicationException;
using MessageType = apache::thrift::protocol::TMessageType;

/// A frame has a signed 32-bit length.
inline constexpr std::uint64_t kLargestFrameBytes = INT32_MAX;

/// What arrived is no message, or is past a limit.
struct Garbled : Broken {
  using Broken::Broken;
};

struct MessageHeader {
  std::string call;
  MessageType type = MessageType::T_CALL;
  std::int32_t sequence = 0;
};

/// It belongs to one thread at a time.
class Channel {
 public:
  explicit Channel(Socket socket);
  ~Channel();

  Socket& socket();
  void start_tls(const TlsContext& context, const std::string& host = {});

  /// Whether a message has begun to arrive within a tenth of a second, or the peer has closed.
  bool await_message();
  bool has_input() const;
  /// Whether a message began to arrive within that many of the socket's bytes.
  bool has_input_within(std::uint64_t bytes) const;
  /// Empty if the peer has closed. One of the next three follows.
  std::optional<MessageHeader> read_header(std::uint64_t max_bytes);
  /// Reads field n into the n-th of these, and returns that n, or -1 if there was none.
  int read_body(std::initializer_list<Record*> fields);
  Refusal read_refusal();
  void skip_body();

  /// Past `max_bytes` it throws kTooLarge, and sends nothing.
  void send(const MessageHeader& header, std::int16_t field, const Record& body,
            std::uint64_t max_bytes);
  void refuse(const MessageHeader& header, const Refusal& refusal);

 private:
  class Frames;
  template <class Read>
  auto parsed(Read read);

  std::shared_ptr<Frames> frames_;
  std::unique_ptr<CheckedProtocol> protocol_;
};

}  // namespace edgeloam::service
