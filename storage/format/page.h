#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

namespace edgeloam::storage {

static_assert(std::endian::native == std::endian::little, "stores are mapped as they are written");

/// The unit of checksums and of alignment in a segment.
inline constexpr std::size_t kPageBytes = 4096;

/// A vertex index as it is stored.
using Vertex = std::uint32_t;
inline constexpr Vertex kNoVertex = UINT32_MAX;
inline constexpr std::uint64_t kMaxVertices = UINT32_MAX;
inline constexpr std::uint64_t kMaxPartitionEdges = UINT32_MAX;
inline constexpr std::size_t kEdgesPerPage = kPageBytes / sizeof(Vertex);

/// `before` is the checksum of the bytes that come before these.
std::uint32_t crc32c(std::span<const std::byte> bytes, std::uint32_t before = 0);

}  // namespace edgeloam::storage
