// The bytes of files as other programs write them.
#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/store_test.h"

namespace edgeloam::test {

/// Names and contents.
using Members = std::vector<std::pair<std::string, std::string>>;

/// The format and the filter, which may be null, have libarchive's names.
std::string archive_bytes(const char* format, const char* filter, const Members& members);
inline std::string zipped(const Members& members) { return archive_bytes("zip", nullptr, members); }
inline std::string gzipped(const std::string& text) {
  return archive_bytes("raw", "gzip", {{"e", text}});
}

template <class T>
std::string npy(const std::string& type, const std::string& shape, const std::vector<T>& values,
                bool column_major = false) {
  return npy_bytes("'descr': '" + type + "', 'fortran_order': " +
                       (column_major ? "True" : "False") + ", 'shape': " + shape,
                   std::as_bytes(std::span(values)));
}

}  // namespace edgeloam::test
