// Thrift records as bytes: the compact protocol, then a CRC32C of it.
#pragma once

#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/format/records_types.h"
#include "storage/io/file.h"

namespace edgeloam::storage {

/// Throws kTooLarge for a record that could not be read back.
std::string encode(const apache::thrift::TBase& record);

/// `origin` is what the error names where the bytes are damaged.
void decode_into(apache::thrift::TBase& record, std::string_view bytes, const Location& origin);

template <class Record>
Record decode(std::string_view bytes, const Location& origin) {
  Record record;
  decode_into(record, bytes, origin);
  return record;
}

/// An array as a record's binary field, which costs nothing for each value to encode.
template <class T>
std::string pack_array(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

template <class T>
std::vector<T> unpack_array(std::string_view bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  if (!values.empty()) std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
  return values;
}

}  // namespace edgeloam::storage
