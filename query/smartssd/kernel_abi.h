// The contract between the host and the sampling kernel: its registers, and what its buffers hold.
// The host code, the C++ model and the kernel's XML all follow from this file.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace edgeloam::query::kernel {

inline constexpr std::string_view kName = "edgeloam_sample";
/// Rises with any change to this file or to the sampling rule.
inline constexpr std::uint32_t kVersion = 2;

/// In the order of the kernel's signature. Buffers come first.
enum Argument : std::uint8_t {
  kChunk,      ///< Edge pages, straight from the drive.
  kChecksums,  ///< The CRC32C of each of those pages.
  kKeys,       ///< A StreamKey for each batch.
  kRequests,   ///< Request[kRequestCount].
  kResults,    ///< Out: each request's neighbors in this chunk, in draw order, with no padding.
  kStatus,     ///< Out: Status.
  kChunkEdges,
  kKeyCount,
  kRequestCount,
  kResultCapacity,
  kFanout,   ///< Selection::fanout.
  kReplace,  ///< 0 or 1.
  kArgumentCount
};
inline constexpr int kBufferCount = kChunkEdges;

inline constexpr std::array<std::string_view, kArgumentCount> kArgumentNames{
    "chunk",       "checksums", "keys",          "requests",        "results", "status",
    "chunk_edges", "key_count", "request_count", "result_capacity", "fanout",  "replace"};

/// A buffer's register holds a 64-bit address, and any other 32 bits. XRT owns those below 0x10.
constexpr std::uint32_t register_offset(int argument) { return 0x10 + 8 * argument; }
constexpr std::uint32_t register_bytes(int argument) { return argument < kBufferCount ? 8 : 4; }

/// "Draw from this list, and return what lies in this chunk."
struct Request {
  /// As a key index: make no draws, and return the whole list, which is a run that the host chose.
  static constexpr std::uint32_t kGather = UINT32_MAX;

  std::uint32_t vertex;
  std::uint32_t key_index;
  /// The list's start less the chunk's, modulo 2^32: a list may start in an earlier chunk.
  std::uint32_t list_begin;
  std::uint32_t degree;
};

enum class Outcome : std::uint32_t {
  kDone,
  kBadPage,     ///< `detail` is the page within the chunk.
  kBadRequest,  ///< `detail` is the request: its key or list is out of range, or results are full.
};

struct Status {
  std::uint32_t version;
  Outcome outcome;
  std::uint32_t detail;
  std::uint32_t result_count;
};

}  // namespace edgeloam::query::kernel
