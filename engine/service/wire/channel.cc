#include "engine/service/wire/channel.h"

#include <arpa/inet.h>
#include <thrift/transport/TVirtualTransport.h>

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "engine/service/wire/result_limit.h"
#include "storage/base/fail.h"

namespace edgeloam::service {

namespace protocol = apache::thrift::protocol;

// Unlike TFramedTransport, it moves a large array straight between its string and the socket.
class Channel::Frames : public apache::thrift::transport::TVirtualTransport<Frames> {
 public:
  explicit Frames(Socket its_socket) : socket(std::move(its_socket)), buffer_(kSmallBytes) {}

  bool has_buffered() const { return !unread_.empty() || (tls && tls->has_pending()); }

  // Empty if the peer has closed.
  std::optional<std::uint32_t> begin_reading() {
    if (unread_.empty() && !refill()) return std::nullopt;
    std::uint32_t length = 0;
    left = sizeof length;
    read(reinterpret_cast<std::uint8_t*>(&length), sizeof length);
    return left = ntohl(length);
  }

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): so Thrift finds it
  std::uint32_t read(std::uint8_t* bytes, std::uint32_t count) {
    if (count > left) throw Garbled("the message is longer than its frame");
    left -= count;
    for (std::span into = std::as_writable_bytes(std::span(bytes, count)); !into.empty();) {
      std::size_t moved = 0;
      if (unread_.empty() && into.size() >= kSmallBytes) {
        moved = read_some(into);
      } else if (!unread_.empty() || refill()) {
        moved = std::min(into.size(), unread_.size());
        std::memcpy(into.data(), unread_.data(), moved);
        unread_ = unread_.subspan(moved);
      }
      if (moved == 0) throw Broken("the connection was closed within a frame");
      into = into.subspan(moved);
    }
    return count;
  }

  void begin_writing() {
    copied_.assign(sizeof(std::uint32_t), '\0');
    borrowed_.clear();
    written = 0;
  }

  // A large array must stay until flush().
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): so Thrift finds it
  void write(const std::uint8_t* bytes, std::uint32_t count) {
    written += count;
    if (count < kSmallBytes)
      return (void)copied_.append(reinterpret_cast<const char*>(bytes), count);
    borrowed_.emplace_back(copied_.size(), std::as_bytes(std::span(bytes, count)));
  }

  void flush() override {
    const std::uint32_t length = htonl(static_cast<std::uint32_t>(written));
    std::memcpy(copied_.data(), &length, sizeof length);
    const auto copied = std::as_bytes(std::span(copied_));
    std::size_t sent = 0;
    for (const auto& [place, array] : borrowed_) {
      write_all(copied.subspan(sent, place - sent));
      write_all(array);
      sent = place;
    }
    write_all(copied.subspan(sent));
  }

  Socket socket;
  std::optional<TlsStream> tls;
  std::uint32_t left = 0;  // of the frame that is being read
  std::uint64_t written = 0;

 private:
  static constexpr std::size_t kSmallBytes = 16 << 10;

  std::size_t read_some(std::span<std::byte> into) {
    return tls ? tls->read_some(into) : socket.read_some(into);
  }
  void write_all(std::span<const std::byte> bytes) {
    tls ? tls->write_all(bytes) : socket.write_all(bytes);
  }
  bool refill() {
    unread_ = std::span(buffer_).first(read_some(buffer_));
    return !unread_.empty();
  }

  std::vector<std::byte> buffer_;
  std::span<const std::byte> unread_;
  std::string copied_;
  std::vector<std::pair<std::size_t, std::span<const std::byte>>> borrowed_;  // at places in that
};

Channel::Channel(Socket socket)
    : frames_(std::make_shared<Frames>(std::move(socket))),
      protocol_(std::make_unique<CheckedProtocol>(frames_)) {
  protocol_->setStrict(true, true);
}

Channel::~Channel() = default;

Socket& Channel::socket() { return frames_->socket; }

void Channel::start_tls(const TlsContext& context, const std::string& host) {
  frames_->tls.emplace(context, frames_->socket, host);
}

bool Channel::await_message() {
  return frames_->has_buffered() || socket().is_readable(std::chrono::milliseconds(100));
}

bool Channel::has_input() const { return frames_->has_buffered() || frames_->socket.is_readable(); }

bool Channel::has_input_within(std::uint64_t bytes) const {
  return frames_->has_buffered() || frames_->socket.bytes_read() < bytes;
}

template <class Read>
auto Channel::parsed(Read read) {
  try {
    return read();
  } catch (const apache::thrift::TException& error) {
    throw Garbled(
        fmt::format("the frame is no message in Thrift's binary protocol: {}", error.what()));
  }
}

std::optional<MessageHeader> Channel::read_header(std::uint64_t max_bytes) {
  const std::optional<std::uint32_t> length = frames_->begin_reading();
  if (!length) return std::nullopt;
  if (*length > kLargestFrameBytes)
    throw Garbled("the bytes are no frame: use Thrift's framed transport");
  if (*length > max_bytes) {
    throw Garbled(fmt::format(
        "a frame of {} is past the limit of {}{}", format_bytes(*length), format_bytes(max_bytes),
        *length >> 16 == 0x1603 ? "; it looks like TLS, which is off here" : ""));
  }
  protocol_->setStringSizeLimit(std::max(static_cast<std::int32_t>(*length), 1));
  MessageHeader header;
  // The type has 8 bits, which need not be a value of the enum.
  const std::uint32_t word = parsed([&] {
    std::int32_t first = 0;
    protocol_->readI32(first);
    if ((first & CheckedProtocol::VERSION_MASK) != CheckedProtocol::VERSION_1)
      throw protocol::TProtocolException(protocol::TProtocolException::BAD_VERSION);
    protocol_->readString(header.call);
    protocol_->readI32(header.sequence);
    return static_cast<std::uint32_t>(first);
  });
  if ((word & 0xff) < MessageType::T_CALL || (word & 0xff) > MessageType::T_EXCEPTION)
    throw Garbled("the message is no call and no answer");
  header.type = static_cast<MessageType>(word & 0xff);
  return header;
}

int Channel::read_body(std::initializer_list<Record*> fields) {
  const int found = parsed([&] {
    int last = -1;
    std::string name;
    protocol::TType type{};
    std::int16_t id = 0;
    while (protocol_->readFieldBegin(name, type, id), type != protocol::T_STOP) {
      Record* field = id >= 0 && id < std::ssize(fields) ? fields.begin()[id] : nullptr;
      if (field == nullptr || type != protocol::T_STRUCT) {
        protocol_->skip(type);
        continue;
      }
      field->read(protocol_.get());
      last = id;
    }
    return last;
  });
  if (frames_->left != 0) throw Garbled("the message is shorter than its frame");
  return found;
}

Refusal Channel::read_refusal() {
  Refusal refusal;
  parsed([&] { return refusal.read(protocol_.get()); });
  skip_body();
  return refusal;
}

void Channel::skip_body() {
  std::vector<std::uint8_t> dropped(std::min(frames_->left, 1U << 20));
  while (frames_->left > 0)
    frames_->read(dropped.data(), std::min<std::uint32_t>(frames_->left, dropped.size()));
}

void Channel::send(const MessageHeader& header, std::int16_t field, const Record& body,
                   std::uint64_t max_bytes) {
  frames_->begin_writing();
  protocol_->writeMessageBegin(header.call, header.type, header.sequence);
  protocol_->writeFieldBegin("", protocol::T_STRUCT, field);
  try {
    body.write(protocol_.get());
  } catch (const protocol::TProtocolException&) {  // an array has a signed 32-bit length too
    frames_->written += kLargestFrameBytes;
  }
  protocol_->writeFieldStop();
  if (header.type == MessageType::T_REPLY) {
    require_result_within(max_bytes, static_cast<double>(frames_->written));
  } else if (frames_->written > max_bytes) {
    fail(ErrorCode::kTooLarge,
         "the request takes {}, and the server's max-request is {}: send less at a time, or raise "
         "that",
         format_bytes(frames_->written), format_bytes(max_bytes));
  }
  frames_->flush();
}

void Channel::refuse(const MessageHeader& header, const Refusal& refusal) {
  frames_->begin_writing();
  protocol_->writeMessageBegin(header.call, MessageType::T_EXCEPTION, header.sequence);
  refusal.write(protocol_.get());
  frames_->flush();
}

}  // namespace edgeloam::service
