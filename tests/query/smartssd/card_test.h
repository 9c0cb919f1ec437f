#pragma once

#include "tests/support/store_test.h"

namespace edgeloam::test {

/// For what is particular to the pushdown. All of it runs on simulated cards.
class CardTest : public StoreTest {
 protected:
  void SetUp() override { SKIP_WITHOUT_DEVICE(DeviceKind::kSmartSsdSim); }

  static SampleOptions on_card(std::vector<int> fanouts) {
    return {.fanouts = std::move(fanouts), .device = DeviceKind::kSmartSsdSim};
  }

  /// Each vertex has 256 in-edges, so four lists fill a chunk of 4 KiB and there are 64 chunks.
  Snapshot import_complete_graph(ImportOptions options = {}) {
    std::string text = "source target time weight\n";
    for (int i = 0; i < 256 * 256; ++i)
      text += std::to_string(i / 256) + " " + std::to_string(i % 256) + " " +
              std::to_string(i * 7 % 1001) + " 1\n";
    options.chunk_bytes = 4096;
    return import_text(text, options);
  }

  /// Checks each batch against the CPU's.
  static SampleStats checked_epoch(const Snapshot& graph, const Seeds& seeds, SampleOptions options,
                                   const BatchOptions& batching = {}) {
    Epoch epoch = graph.sample_epoch(seeds, options, batching);
    options.device = DeviceKind::kCpu;
    for (const Subgraph& expected : graph.sample_epoch(seeds, options, batching)) {
      const Subgraph* batch = epoch.next();
      EXPECT_TRUE(batch != nullptr && *batch == expected) << "batch " << expected.batch;
    }
    return epoch.stats();
  }
};

}  // namespace edgeloam::test
