#include "engine/service/server/served_epoch.h"

#include <utility>

#include "engine/service/wire/codec.h"
#include "engine/service/wire/result_limit.h"

namespace edgeloam::service {
namespace {

detail::Batches batches_of(const detail::GraphBackend& graph, const wire::EpochRequest& request,
                           const SampleOptions& options, query::EdgeShelf& shelf) {
  const auto batching = from_wire<BatchOptions>(request.batching);
  return request.__isset.links
             ? graph.sample_links(from_wire<Links>(request.links), options, batching, &shelf)
             : graph.sample_epoch(from_wire<Seeds>(request.seeds), options, batching, &shelf);
}

}  // namespace

ServedEpoch::ServedEpoch(const Snapshot& graph, const wire::EpochRequest& request,
                         const SampleOptions& options)
    : batches_(batches_of(detail::GraphBackend::of(graph), request, options, shelf_)),
      left_(batches_.count) {}

wire::BegunEpoch ServedEpoch::outline() const {
  wire::BegunEpoch begun;
  begun.batch_count = batches_.count;
  to_wire(batches_.source->device(), begun.device);
  return begun;
}

const wire::EpochBatch& ServedEpoch::next(std::uint64_t max_bytes) {
  query::BatchSource& source = *batches_.source;
  const std::int64_t left = std::exchange(left_, 0);
  source.next(subgraph_);
  require_rows_within(max_bytes, subgraph_.columns);
  wire::Subgraph& sample = packed_.subgraph;
  to_wire(subgraph_, sample);
  if (std::optional<query::NarrowEdges> edges = shelf_.take(subgraph_.batch)) {
    sample.neighbors.swap(edges->neighbors);
    sample.expanded.values.swap(edges->expanded);
    sample.expanded.counts.swap(edges->counts);
    shelf_.give_back(std::move(*edges));
  }

  packed_.bytes_read = static_cast<std::int64_t>(source.bytes_read());
  const CardStats cards = source.card_stats();
  for (const auto& [name, counter] : kCardCounters) {
    if (cards.*counter != 0) packed_.card_stats[name] = static_cast<std::int64_t>(cards.*counter);
  }
  left_ = left - 1;
  return packed_;
}

}  // namespace edgeloam::service
