#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "query/gpu/sample/list_cuts.h"

namespace edgeloam::query {

/// The draws of some requests, packed in their order.
struct HopDraws {
  DeviceArray<std::uint64_t> starts;  ///< By request, and the end.
  DeviceArray<std::uint32_t> requests;
  DeviceArray<Vertex> neighbors;  ///< Within their type.
  DeviceArray<EdgeId> ids;        ///< Empty unless the rule wants them.
};

/// Groups of sorted Exclusions, on their way to a GPU.
struct Exclusions {
  void add(std::span<const Exclusion> group);

  std::vector<std::uint64_t> starts{0};
  std::vector<std::uint64_t> pairs;
};

/// Makes the draws from one shard's lists, which it pins. The graph and the rule must outlive it.
class HopSampler {
 public:
  struct Terms {
    bool ignores_weights = false;
    bool can_be_fewer = false;  ///< Whether it may throw kOutOfMemory to get fewer requests.
  };
  struct Counted {
    HopView hop;
    ListCuts lists;
    DeviceArray<std::uint64_t> starts;  ///< As in HopDraws.
  };

  HopSampler(PartitionCache& cache, const storage::Graph& graph, const SampleRule& rule,
             VertexRange range);

  const GpuContext& gpu() const { return cache_->gpu; }
  /// By batch and edge type, for all later requests.
  void exclude_links(const Exclusions& links) { links_ = {gpu(), links}; }
  /// With no requests. It is empty where lists have weights or cuts.
  std::optional<HopView> plain_view() const;
  /// The requests must live until they are drawn. `total` is the last of the starts.
  Counted count(const DeviceArray<HopRequest>& requests, Terms terms);
  HopDraws draw(Counted counted, std::uint64_t total) const;

 private:
  struct DeviceExclusions {
    DeviceExclusions() = default;
    DeviceExclusions(const GpuContext& gpu, const Exclusions& all);
    ExclusionsView view() const { return {.starts = starts.data(), .pairs = pairs.data()}; }

    DeviceArray<std::uint64_t> starts;
    DeviceArray<std::uint64_t> pairs;
  };
  struct PlacedRoute {
    const Route* route;
    LiveLists lists;
    std::shared_ptr<const VertexTimes> times{};
    std::shared_ptr<const TimeIndex> index{};
    bool has_tried_index = false;
  };

  bool excludes() const { return excluded_.pairs.size() + links_.pairs.size() != 0; }
  bool has_cuts() const;
  HopView view() const;
  void add_index(PlacedRoute& placed);
  void upload_routes();

  PartitionCache* cache_;
  const storage::Graph* graph_;
  const SampleRule* rule_;
  std::vector<PlacedRoute> placed_;
  DeviceArray<RouteView> routes_;  // empty while it is out of date
  DeviceExclusions excluded_;
  DeviceExclusions links_;
  std::uint64_t requests_seen_ = 0;
};

}  // namespace edgeloam::query
