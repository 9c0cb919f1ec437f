#include "storage/format/record_codec.h"

#include <thrift/protocol/TCompactProtocol.h>
#include <thrift/transport/TBufferTransports.h>

#include <climits>
#include <memory>

#include "storage/base/fail.h"
#include "storage/format/page.h"

namespace edgeloam::storage {
namespace {

using apache::thrift::transport::TMemoryBuffer;
using Protocol = apache::thrift::protocol::TCompactProtocolT<TMemoryBuffer>;

// Thrift reads lengths as 32 bits with a sign.
constexpr std::uint32_t kLargestRecord = 1 << 30;

std::uint32_t checksum_of(std::string_view bytes) {
  return crc32c(std::as_bytes(std::span(bytes)));
}

}  // namespace

std::string encode(const apache::thrift::TBase& record) {
  const auto buffer = std::make_shared<TMemoryBuffer>();
  buffer->setMaxBufferSize(kLargestRecord);
  Protocol protocol(buffer);
  try {
    record.write(&protocol);
  } catch (const apache::thrift::TException&) {
    fail(ErrorCode::kTooLarge, "a record of the catalog would be past the limit of {}",
         format_bytes(kLargestRecord));
  }
  std::string bytes = buffer->getBufferAsString();
  const std::uint32_t checksum = checksum_of(bytes);
  bytes.append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
  return bytes;
}

void decode_into(apache::thrift::TBase& record, std::string_view bytes, const Location& origin) {
  std::uint32_t checksum = 0;
  if (bytes.size() <= sizeof checksum) fail_damaged(origin, "a record is cut short");
  const std::string_view body = bytes.substr(0, bytes.size() - sizeof checksum);
  std::memcpy(&checksum, &bytes[body.size()], sizeof checksum);
  if (checksum != checksum_of(body)) fail_damaged(origin, "a record fails its checksum");
  try {
    Protocol protocol(std::make_shared<TMemoryBuffer>(
        reinterpret_cast<std::uint8_t*>(const_cast<char*>(body.data())), body.size(),
        TMemoryBuffer::OBSERVE, std::make_shared<apache::thrift::TConfiguration>(INT_MAX)));
    record.read(&protocol);
  } catch (const apache::thrift::TException& error) {
    fail_damaged(origin, error.what());
  }
}

}  // namespace edgeloam::storage
