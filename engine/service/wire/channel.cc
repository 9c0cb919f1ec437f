#include "engine/service/wire/channel.h"

#include <arpa/inet.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "engine/service/wire/result_limit.h"
#include "storage/base/fail.h"

namespace edgeloam::service {
namespace {

namespace protocol = apache::thrift::protocol;

void parsed(const auto& read) {
  try {
    read();
  } catch (const apache::thrift::TException& error) {
    throw Broken(
        fmt::format("the frame is no message in Thrift's binary protocol: {}", error.what()));
  }
}

}  // namespace

Channel::Channel(Socket socket)
    : socket_(std::move(socket)),
      protocol_({std::shared_ptr<void>(), static_cast<TTransport*>(this)}),  // which owns nothing
      buffer_(kSmallBytes) {}

bool Channel::refill() {
  if (unread_.empty()) unread_ = std::span(buffer_).first(socket_.read_some(buffer_));
  return !unread_.empty();
}

std::uint32_t Channel::readAll_virt(std::uint8_t* bytes, std::uint32_t count) {
  if (count > left_) throw Broken("the message is longer than its frame");
  left_ -= count;
  for (std::span into = std::as_writable_bytes(std::span(bytes, count)); !into.empty();) {
    std::size_t moved = 0;
    if (unread_.empty() && into.size() >= kSmallBytes) {
      moved = socket_.read_some(into);
    } else if (refill()) {
      moved = std::min(into.size(), unread_.size());
      std::memcpy(into.data(), unread_.data(), moved);
      unread_ = unread_.subspan(moved);
    }
    if (moved == 0) throw Broken("the connection was closed within a frame");
    into = into.subspan(moved);
  }
  return count;
}

void Channel::begin_frame(const MessageHeader& header, MessageType type) {
  copied_.assign(sizeof(std::uint32_t), '\0');
  borrowed_.clear();
  written_ = 0;
  protocol_.writeMessageBegin(header.call, type, header.sequence);
}

// A large array must stay until send_frame().
void Channel::write_virt(const std::uint8_t* bytes, std::uint32_t count) {
  written_ += count;
  if (count < kSmallBytes) return (void)copied_.append(reinterpret_cast<const char*>(bytes), count);
  borrowed_.emplace_back(copied_.size(), std::as_bytes(std::span(bytes, count)));
}

void Channel::send_frame() {
  const std::uint32_t length = htonl(static_cast<std::uint32_t>(written_));
  std::memcpy(copied_.data(), &length, sizeof length);
  const auto copied = std::as_bytes(std::span(copied_));
  std::size_t sent = 0;
  for (const auto& [place, array] : borrowed_) {
    socket_.write_all(copied.subspan(sent, place - sent));
    socket_.write_all(array);
    sent = place;
  }
  socket_.write_all(copied.subspan(sent));
}

std::optional<MessageHeader> Channel::read_header(std::uint64_t max_bytes) {
  if (!refill()) return std::nullopt;
  std::int32_t word = 0;
  left_ = sizeof word;
  protocol_.readI32(word);
  const std::uint32_t length = left_ = word;
  if (length > kLargestFrameBytes)
    throw Broken("the bytes are no frame: use Thrift's framed transport");
  if (length > max_bytes) {
    throw Broken(fmt::format(
        "a frame of {} is past the limit of {}{}", format_bytes(length), format_bytes(max_bytes),
        length >> 16 == 0x1603 ? "; it looks like TLS, which is off here" : ""));
  }
  protocol_.setStringSizeLimit(std::max(static_cast<std::int32_t>(length), 1));
  MessageHeader header{.call = {}, .frame_bytes = length};
  // Not by readMessageBegin(), since the type's 8 bits need not be a value of the enum.
  parsed([&] {
    protocol_.readI32(word);
    if ((word & CheckedProtocol::VERSION_MASK) != CheckedProtocol::VERSION_1)
      throw protocol::TProtocolException(protocol::TProtocolException::BAD_VERSION);
    protocol_.readString(header.call);
    protocol_.readI32(header.sequence);
  });
  if ((word & 0xff) < MessageType::T_CALL || (word & 0xff) > MessageType::T_EXCEPTION)
    throw Broken("the message is no call and no answer");
  header.type = static_cast<MessageType>(word & 0xff);
  return header;
}

int Channel::read_body(std::initializer_list<Record*> fields) {
  int found = -1;
  parsed([&] {
    std::string name;
    protocol::TType type{};
    std::int16_t id = 0;
    while (protocol_.readFieldBegin(name, type, id), type != protocol::T_STOP) {
      Record* field = id >= 0 && id < std::ssize(fields) ? fields.begin()[id] : nullptr;
      if (field == nullptr || type != protocol::T_STRUCT) {
        protocol_.skip(type);
        continue;
      }
      field->read(&protocol_);
      found = id;
    }
  });
  if (left_ != 0) throw Broken("the message is shorter than its frame");
  return found;
}

Refusal Channel::read_refusal() {
  Refusal refusal;
  parsed([&] { refusal.read(&protocol_); });
  skip_body();
  return refusal;
}

void Channel::skip_body() {
  std::vector<std::uint8_t> dropped(std::min(left_, 1U << 20));
  while (left_ > 0) readAll(dropped.data(), std::min<std::uint32_t>(left_, dropped.size()));
}

void Channel::send(const MessageHeader& header, std::int16_t field, const Record& body,
                   std::uint64_t max_bytes) {
  begin_frame(header, header.type);
  protocol_.writeFieldBegin("", protocol::T_STRUCT, field);
  try {
    body.write(&protocol_);
  } catch (const protocol::TProtocolException&) {  // an array has a signed 32-bit length too
    written_ += kLargestFrameBytes;
  }
  protocol_.writeFieldStop();
  if (header.type == MessageType::T_REPLY) {
    require_result_within(max_bytes, static_cast<double>(written_));
  } else if (written_ > max_bytes) {
    fail(ErrorCode::kTooLarge,
         "the request takes {}, and the server's max-request is {}: send less at a time, or raise "
         "that",
         format_bytes(written_), format_bytes(max_bytes));
  }
  send_frame();
}

void Channel::refuse(const MessageHeader& header, const Refusal& refusal) {
  begin_frame(header, MessageType::T_EXCEPTION);
  refusal.write(&protocol_);
  send_frame();
}

}  // namespace edgeloam::service
