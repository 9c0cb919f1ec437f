#pragma once

#include <edgeloam/gpu.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

namespace edgeloam {

/// Bytes for another rank, or the room for those from it.
struct Transfer {
  int rank = 0;
  std::span<std::byte> bytes{};
};

/// How bytes travel between the ranks of a job. The application gives it, on MPI or the like.
struct Exchange {
  int rank = 0;
  int ranks = 1;
  /// Starts all the transfers, and returns once all are done. Those between two ranks match in
  /// order and size, and none is empty or above 1 GiB. It throws if a rank is gone or silent.
  /// One thread of the library calls it all along, so give it a communicator of its own.
  std::function<void(std::span<const Transfer> sends, std::span<const Transfer> receives)>
      transfer{};
  /// Optional, for PageRank on GPUs, whose shares otherwise pass through the host. The memory has
  /// an equal part for each rank, of which this one's is filled, and it fills the others. It is
  /// called on the thread that ranks.
  std::function<void(GpuSpan<std::byte> parts)> all_gather_on_gpu{};
  /// How long a rank waits for the others to begin a call that all make together.
  double timeout_seconds = 600;
};

/// What a rank has exchanged with the others so far.
struct Traffic {
  std::uint64_t rounds = 0;  ///< Each carries all the messages that waited.
  std::uint64_t messages_sent = 0;
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_received = 0;
};
EDGELOAM_FIELDS(Traffic, rounds, messages_sent, bytes_sent, bytes_received)

}  // namespace edgeloam
