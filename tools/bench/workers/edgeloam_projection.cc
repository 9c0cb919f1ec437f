// Answers from the library's own projection for SmartSSDs, so that the benchmark shows what `auto`
// goes by.
#include "protocol.h"
#include "query/smartssd/projection.h"

namespace edgeloam::bench {
namespace {

class Projector {
 public:
  explicit Projector(const Message& config) : threads_(config.at("threads")) {}

  Message handle(const Message& request) const {
    const unsigned cards = request.at("cards");
    if (request.contains("shape"))
      return {{"auto_picks_cards",
               query::cards_sample_sooner(shape_from(request["shape"]), cards, threads_)}};
    const Message& counts = request.at("traffic");
    const query::Traffic traffic{.sampled_edges = counts.at("sampled_edges"),
                                 .card_bytes = counts.at("card_bytes"),
                                 .card_reads = counts.at("card_reads"),
                                 .link_bytes = counts.at("link_bytes"),
                                 .kernel_cycles = counts.at("kernel_cycles"),
                                 .cpu_bytes = counts.at("cpu_bytes")};
    return {{"card_seconds", query::seconds_on_cards(traffic, cards)},
            {"host_seconds", query::host_seconds_for_cards(traffic, threads_)},
            {"cpu_seconds", query::seconds_on_cpu(traffic, cards, threads_)}};
  }

 private:
  static query::EpochShape shape_from(const Message& shape) {
    query::EpochShape::Lists lists{
        .vertices = shape.at("vertices"), .edges = shape.at("edges"), .selections = {}};
    for (const std::uint32_t fanout : shape.at("fanouts"))
      lists.selections.push_back({.fanout = fanout});
    return {.edge_types = {lists},
            .vertices = lists.vertices,
            .batches = shape.at("batches"),
            .batch_size = shape.at("batch_size"),
            .chunk_bytes = 4 << 20,
            .memory_bytes = shape.at("memory_bytes")};
  }

  unsigned threads_;
};

}  // namespace
}  // namespace edgeloam::bench

int main(int argc, char** argv) {
  return edgeloam::bench::serve<edgeloam::bench::Projector>(argc, argv);
}
