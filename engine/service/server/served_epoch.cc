#include "engine/service/server/served_epoch.h"

#include <utility>

#include "engine/service/wire/codec.h"
#include "engine/service/wire/result_limit.h"

namespace edgeloam::service {
void ServedEpoch::rest() {
  batches_.source->rest([this] {
    discard(packed_.subgraph.columns.bytes);
    std::exchange(subgraph_, {});  // assignment would keep a string's memory
    std::exchange(packed_, {});
  });
}

wire::BegunEpoch ServedEpoch::outline() const {
  wire::BegunEpoch begun;
  begun.batch_count = batches_.count;
  SampleStats stats;
  batches_.source->report(stats);
  to_wire(stats.device, begun.device);
  return begun;
}

const wire::EpochBatch& ServedEpoch::next(std::uint64_t max_bytes) {
  query::BatchSource& source = *batches_.source;
  const std::int64_t left = std::exchange(left_, 0);
  source.next(subgraph_);
  require_rows_within(max_bytes, subgraph_.columns);
  wire::Subgraph& sample = packed_.subgraph;
  to_wire(static_cast<const Subgraph&>(subgraph_), sample);
  if (query::PackedEdges& edges = subgraph_.packed; !edges.neighbors.empty()) {
    sample.neighbors.swap(edges.neighbors);
    sample.expanded.values.swap(edges.expanded);
    sample.expanded.counts.swap(edges.counts);
    edges.neighbors.clear();
  }

  SampleStats stats;
  source.report(stats);
  packed_.bytes_read = static_cast<std::int64_t>(stats.bytes_read);
  const auto send = []<class Counts>(const Counts& counts, auto& by_name) {
    detail::for_each_field<Counts>([&](auto field) {
      if (counts.*field.kMember != 0) to_wire(counts.*field.kMember, by_name[field.name]);
    });
  };
  send(stats.cards, packed_.card_stats);
  send(stats.rows, packed_.row_stats);
  left_ = left - 1;
  return packed_;
}

}  // namespace edgeloam::service
