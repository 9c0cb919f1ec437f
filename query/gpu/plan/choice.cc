#include "query/gpu/plan/choice.h"

#include <algorithm>
#include <cmath>

#include "storage/base/fail.h"

namespace edgeloam::query {
namespace {

constexpr auto kOptionsOnGpu = std::to_array<std::string_view>(
    {"fanouts",   "fanouts_by_type", "direction",    "replace",        "weighted",
     "before",    "latest",          "disjoint",     "edge_ids",       "vertex_ids",
     "columns",   "seed_columns",    "random_seed",  "epoch",          "device",
     "max_edges", "since",           "vertex_times", "excluded_edges", "subgraph"});

}  // namespace

void check_gpu_modes(const SampleRule& rule) {
  rule.require_only(kOptionsOnGpu, DeviceKind::kGpu);
  for (const Route& route : rule.routes) {
    for (const auto [fanout, replace] : route.selections) {
      if (route.weighted && !replace && fanout > kMostWeightedFanout && fanout != Selection::kAll)
        fail(ErrorCode::kUnsupported,
             "sampling with weights, no replacement and a fan-out above {} does not run on gpu: "
             "choose cpu",
             kMostWeightedFanout);
    }
  }
}

// The rates are an H100's and a server's, rounded in the CPU's favor. Its cores share their
// memory, so they do not add up.
bool gpu_ranks_sooner(const RankWork& work) {
  const auto edges = static_cast<double>(work.edges);
  const auto vertices = static_cast<double>(work.vertices);
  const double cpu = work.iterations * (edges + 4 * vertices) / (1.2e9 * std::sqrt(work.threads));

  const double start = work.gpu_started ? 0 : 0.5;
  const double read_rate = std::min(work.threads, 8U) * 1.2e9;
  const double bytes = edges * (work.weighted ? 8 : 4) + vertices * 8;
  const double upload = work.gpu_has_edges ? 0 : 0.01 + bytes / read_rate;

  const auto cache = static_cast<double>(work.cache_bytes);
  const double streamed = std::max(bytes - cache, 0.0);
  const double from_files = std::max(streamed - static_cast<double>(work.pinnable_bytes), 0.0);
  const double edge_rate = 2.5 * bytes > cache ? 30e9 : work.weighted ? 100e9 : 200e9;
  const double iteration =
      10e-6 + (edges + 4 * vertices) / edge_rate + streamed / 20e9 + from_files / read_rate;
  return start + upload + 100e-6 + vertices / 1e9 + work.iterations * iteration < cpu;
}

}  // namespace edgeloam::query
