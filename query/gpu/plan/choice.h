// What runs on a GPU, and when that pays.
#pragma once

#include <cstdint>

#include "query/sample/job/sample_job.h"

namespace edgeloam::query {

/// One thread makes all draws of a list, and each passes over those before it.
inline constexpr std::uint32_t kMostWeightedFanout = 4096;

/// Throws kUnsupported, naming a mode that the GPU lacks.
void check_gpu_modes(const SampleRule& rule);

struct RankWork {
  std::uint64_t edges = 0;
  std::uint64_t vertices = 0;
  int iterations = 0;
  unsigned threads = 1;
  bool weighted = false;
  std::uint64_t cache_bytes = UINT64_MAX;
  std::uint64_t pinnable_bytes = 0;
  bool gpu_started = false;
  bool gpu_has_edges = false;
};

/// Whether a GPU would be done before the CPU, with its start, the upload and the ranks' return.
bool gpu_ranks_sooner(const RankWork& work);

}  // namespace edgeloam::query
