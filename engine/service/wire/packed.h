#pragma once

#include <cstdint>
#include <string>
#include <utility>

namespace edgeloam::service {

/// What the build makes of a typedef such as U32s in edgeloam.thrift, so that the codec learns an
/// array's width from that file.
template <class T>
struct PackedArray : std::string {
  using Value = T;
  PackedArray(std::string bytes = {}) : std::string(std::move(bytes)) {}
};

}  // namespace edgeloam::service
