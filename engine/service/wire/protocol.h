#pragma once

#include <thrift/protocol/TBinaryProtocol.h>

#include <cstdint>
#include <memory>
#include <string>

namespace edgeloam::service {

/// Thrift's binary protocol, which here checks each byte before it takes it for a type.
class CheckedProtocol final
    : public apache::thrift::protocol::TVirtualProtocol<CheckedProtocol,
                                                        apache::thrift::protocol::TBinaryProtocol> {
  using Type = apache::thrift::protocol::TType;
  using Invalid = apache::thrift::protocol::TProtocolException;

 public:
  explicit CheckedProtocol(const std::shared_ptr<apache::thrift::transport::TTransport>& transport)
      : TVirtualProtocol(transport) {}

  // NOLINTBEGIN(readability-identifier-naming,bugprone-derived-method-shadowing-base-method):
  // so Thrift finds them
  std::uint32_t readFieldBegin(std::string& /*name*/, Type& type, std::int16_t& id) {
    id = 0;
    type = read_type();
    return 1 + (type == Type::T_STOP ? 0 : readI16(id));
  }
  std::uint32_t readListBegin(Type& type, std::uint32_t& size) {
    constexpr std::uint32_t kLongest = 1 << 16;
    type = read_type();
    std::int32_t given = 0;
    const std::uint32_t bytes = 1 + readI32(given);
    size = static_cast<std::uint32_t>(given);
    if (size > kLongest) throw Invalid(Invalid::SIZE_LIMIT);
    return bytes;
  }
  std::uint32_t readSetBegin(Type& type, std::uint32_t& size) { return readListBegin(type, size); }
  std::uint32_t readMapBegin(Type& key, Type& value, std::uint32_t& size) {
    key = read_type();
    return 1 + readListBegin(value, size);
  }
  // NOLINTEND(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)

 private:
  Type read_type() {
    std::int8_t type = 0;
    readByte(type);
    if (type < 0 || type > Type::T_LIST) throw Invalid(Invalid::INVALID_DATA);
    return static_cast<Type>(type);
  }
};

}  // namespace edgeloam::service
