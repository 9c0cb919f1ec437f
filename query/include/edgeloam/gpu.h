// Results that stay in a GPU's memory. Each is complete when its call returns.
#pragma once

#include <edgeloam/sample.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

namespace edgeloam {

/// Values in the memory of the first GPU that the call's Device names.
template <class T>
struct GpuSpan {
  T* data = nullptr;
  std::size_t size = 0;
};

/// Keeps a result's spans valid. When its last copy goes, the memory is freed in the order of the
/// Device's stream, so kernels that are queued there may still read it.
using GpuMemory = std::shared_ptr<const void>;

/// For reading a result of `device` on another cudaStream_t, which must outlive what is returned.
/// When that goes, the memory stays until the work that this stream has by then is done.
EDGELOAM_API GpuMemory use_on_stream(GpuMemory memory, const Device& device, void* stream);

struct GpuRows {
  Column column{};
  GpuSpan<const std::byte> bytes{};
};

/// As Subgraph, but with no vertex ids: asking for those is refused.
struct GpuSubgraph {
  /// Keeps just the array that starts there valid. It is empty unless that has memory of its own,
  /// as in a batch with rows. `expanded` then follows `neighbors`, and they are one array.
  GpuMemory part(const void* data) const {
    const auto found = std::ranges::find(parts, data, &GpuMemory::get);
    return found != parts.end() ? *found : nullptr;
  }

  /// The batch's number, counts, positions and links, in host memory. Its arrays that have a
  /// namesake below are empty.
  Subgraph host{};
  GpuSpan<const Index> vertices{};
  GpuSpan<const std::int64_t> neighbors{};
  GpuSpan<const std::int64_t> expanded{};
  GpuSpan<const std::int64_t> seed_of{};
  GpuSpan<const EdgeId> edge_ids{};
  std::vector<GpuRows> columns{};  ///< The options' `columns`, then their `seed_columns`.
  GpuMemory memory{};              ///< Keeps all of it valid.
  std::vector<GpuMemory> parts{};
  GpuSpan<const std::int64_t> positions{};  ///< In a batch with rows: a copy of the host's.
};

/// Gives host memory for one array of a batch, such as pinned memory that a GPU can copy from at
/// full speed. The library's threads call it, and it may throw. The memory is aligned for any
/// value.
using HostAllocator = std::function<std::shared_ptr<std::byte>(std::size_t bytes)>;

/// A Hop in a GPU's memory.
struct GpuHop {
  GpuSpan<const std::int64_t> counts{};
  GpuSpan<const Index> neighbors{};
  GpuSpan<const EdgeId> edge_ids{};
  GpuMemory memory{};
};

/// The cache's counters, over all GPUs, since the store was opened.
struct GpuStats {
  std::uint64_t cached_bytes = 0;  ///< In GPU memory now.
  std::uint64_t pinned_bytes = 0;  ///< In pinned host memory now, for what did not fit there.
  /// These three count cache entries: partitions' arrays, pieces of columns, and derived data.
  std::uint64_t hits = 0;
  std::uint64_t uploads = 0;
  std::uint64_t evictions = 0;
  std::uint64_t bytes_uploaded = 0;  ///< Of sealed files.
  /// For each new snapshot: its pending edits, vertex times, and for weighted PageRank 8 bytes a
  /// vertex.
  std::uint64_t edit_bytes_uploaded = 0;
  std::uint64_t bytes_streamed = 0;  ///< By PageRank, again in each iteration.
  std::uint64_t rows_gathered = 0;
  std::uint64_t rows_from_host = 0;  ///< Those of them that were not cached.
  std::uint64_t layouts_built = 0;   ///< How often PageRank has sorted the edges into tiles.
};
EDGELOAM_FIELDS(GpuStats, cached_bytes, pinned_bytes, hits, uploads, evictions, bytes_uploaded,
                edit_bytes_uploaded, bytes_streamed, rows_gathered, rows_from_host, layouts_built)

}  // namespace edgeloam
