#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "query/gpu/sample/device_edits.h"
#include "query/sample/job/sample_rule.h"

namespace edgeloam::query {

/// One list to draw from.
struct HopRequest {
  StreamKey key;
  TimeWindow window;
  Vertex vertex;  ///< Within its type, or kNoVertex for no draws.
  std::uint32_t seed;
  std::uint32_t edge_type;
  std::uint32_t fanout;
};

/// What the requests of one batch, hop and edge type have in common. It has no vertex yet.
inline HopRequest blank_request(const SampleRule& rule, std::int64_t batch, std::size_t hop,
                                int edge_type) {
  return {.key = rule.stream_key(Purpose::kNeighbors, batch, hop, edge_type),
          .window = rule.window(),
          .vertex = storage::kNoVertex,
          .seed = 0,
          .edge_type = static_cast<std::uint32_t>(edge_type),
          .fanout = rule.routes[edge_type].selections[hop].fanout};
}

/// The draws of some requests, packed in their order.
struct HopDraws {
  DeviceArray<std::uint64_t> starts;  ///< By request, and the end.
  DeviceArray<std::uint32_t> requests;
  DeviceArray<Vertex> neighbors;  ///< Within their type.
  DeviceArray<EdgeId> ids;        ///< Empty unless the rule wants them.
};

struct RouteView {
  ListsView lists;
  EditsView edits;
  bool weighted;
  bool by_time;
};

/// Makes the draws from one shard's lists, which it pins. The rule must outlive it.
class HopSampler {
 public:
  HopSampler(PartitionCache& cache, const storage::Graph& graph, const SampleRule& rule,
             VertexRange range);

  const GpuContext& gpu() const { return routes_.gpu(); }
  /// Each only queues its work. The first gives HopDraws::starts, whose last is the total.
  DeviceArray<std::uint64_t> count(const DeviceArray<HopRequest>& requests) const;
  HopDraws draw(const DeviceArray<HopRequest>& requests, DeviceArray<std::uint64_t> starts,
                std::uint64_t total) const;

 private:
  const SampleRule* rule_;
  std::vector<PlacedLists> lists_;
  std::vector<std::shared_ptr<const DeviceEdits>> edits_;
  DeviceArray<RouteView> routes_;
};

}  // namespace edgeloam::query
