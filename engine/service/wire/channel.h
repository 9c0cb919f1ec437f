// Thrift's messages over a socket. Each call has one struct as its argument and one as its result,
// so this one envelope serves in place of a generated client and processor. The channel is its own
// framed transport, since Thrift's would copy each frame: a large array moves straight between its
// string and the socket, and only the small pieces around it are buffered.
#pragma once

#include <thrift/TApplicationException.h>
#include <thrift/TBase.h>

#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

#include "engine/service/wire/protocol.h"
#include "engine/service/wire/socket.h"

namespace edgeloam::service {

using Record = apache::thrift::TBase;
using Refusal = apache::thrift::TApplicationException;
using MessageType = apache::thrift::protocol::TMessageType;

/// A frame has a signed 32-bit length.
inline constexpr std::uint64_t kLargestFrameBytes = INT32_MAX;

struct MessageHeader {
  std::string call;
  MessageType type = MessageType::T_CALL;
  std::int32_t sequence = 0;
  std::uint32_t frame_bytes = 0;  ///< Of one that was read.
};

/// It belongs to one thread at a time. What is no message, or is past a limit, throws Broken.
class Channel : apache::thrift::transport::TTransport {
 public:
  explicit Channel(Socket socket);

  Socket& socket() { return socket_; }
  /// The socket's, which other threads may ask too.
  bool peer_has_gone() const { return socket_.peer_has_gone(); }

  /// Whether a message has begun to arrive, or the peer has closed. The second waits for a tenth of
  /// a second.
  bool has_input() const { return has_buffered() || socket_.is_readable(); }
  bool await_message(std::chrono::milliseconds patience = kTick) const {
    return has_buffered() || socket_.is_readable(patience);
  }
  /// Whether a message began to arrive within that many of the socket's bytes.
  bool has_input_within(std::uint64_t bytes) const {
    return has_buffered() || socket_.bytes_read() < bytes;
  }
  /// Between messages: the next bytes, or none if the peer has closed.
  std::string_view next_bytes() {
    refill();
    return {reinterpret_cast<const char*>(unread_.data()), unread_.size()};
  }
  void skip_next_bytes() { unread_ = {}; }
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
  static constexpr std::size_t kSmallBytes = 16 << 10;

  std::uint32_t readAll_virt(std::uint8_t* bytes, std::uint32_t count) override;
  void write_virt(const std::uint8_t* bytes, std::uint32_t count) override;
  bool has_buffered() const { return !unread_.empty() || socket_.has_pending(); }
  bool refill();
  void begin_frame(const MessageHeader& header, MessageType type);
  void send_frame();

  Socket socket_;
  CheckedProtocol protocol_;
  std::vector<std::byte> buffer_;
  std::span<const std::byte> unread_;  // in that
  std::uint32_t left_ = 0;             // of the frame that is being read
  std::string copied_;
  std::vector<std::pair<std::size_t, std::span<const std::byte>>> borrowed_;  // at places in that
  std::uint64_t written_ = 0;
};

}  // namespace edgeloam::service
