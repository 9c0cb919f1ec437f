// Thrift records as bytes: the compact protocol, then a CRC32C of it.
#pragma once

#include <string>
#include <string_view>

#include "storage/format/records_types.h"
#include "storage/io/file.h"

namespace edgeloam::storage {

std::string encode(const apache::thrift::TBase& record);

/// `origin` is what the error names where the bytes are damaged.
void decode_into(apache::thrift::TBase& record, std::string_view bytes, const Path& origin);

template <class Record>
Record decode(std::string_view bytes, const Path& origin) {
  Record record;
  decode_into(record, bytes, origin);
  return record;
}

}  // namespace edgeloam::storage
