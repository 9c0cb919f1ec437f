// Whether pushdown pays, worked out from published rates. No card has confirmed any of it.
#pragma once

#include <cstdint>
#include <vector>

#include "query/sample/job/sample_job.h"

namespace edgeloam::query {

/// What an epoch moves, in bytes but for the counts.
struct Traffic {
  double sampled_edges = 0;
  double card_bytes = 0;  ///< From the drives to the cards.
  double card_reads = 0;
  double link_bytes = 0;  ///< Requests and results.
  double kernel_cycles = 0;
  double cpu_bytes = 0;  ///< From the drives to the host, were it to sample.
};

struct EpochShape {
  struct Lists {
    double vertices = 0;
    double edges = 0;
    std::vector<Selection> selections;  ///< By hop.
  };

  std::vector<Lists> edge_types;
  double vertices = 0;
  double batches = 0;
  double batch_size = 0;
  double chunk_bytes = 0;
  double memory_bytes = 0;
};

EpochShape shape_of(const SampleJob& job, std::uint64_t memory_bytes);
/// As if every vertex had the mean degree.
Traffic estimate_traffic(const EpochShape& shape);

/// In bytes a second, for peer-to-peer reads of this size.
double peer_to_peer_rate(double read_bytes);

/// The time to fetch the neighbors, either way. Relabeling comes on top of both, and on top of the
/// cards' time comes what it costs the host to sort and pack the requests and to place the results.
double seconds_on_cards(const Traffic& traffic, unsigned cards);
double host_seconds_for_cards(const Traffic& traffic, unsigned threads);
double seconds_on_cpu(const Traffic& traffic, unsigned drives, unsigned threads);

/// Whether the cards on a store's own drives would end an epoch before the CPU.
bool cards_sample_sooner(const EpochShape& shape, unsigned cards, unsigned threads);
bool cards_sample_sooner(const SampleJob& job, const Runtime& runtime);

}  // namespace edgeloam::query
