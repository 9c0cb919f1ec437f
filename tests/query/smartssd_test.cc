// What is particular to the pushdown. All of it runs on the simulated card.
#include <cstdlib>
#include <cstring>

#include "query/smartssd/kernel_abi.h"
#include "query/smartssd/sim/sampler_model.h"
#include "query/smartssd/sim/simulated_cards.h"
#include "storage/format/page.h"
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

namespace kernel = query::kernel;
using testing::ElementsAre;

class SmartSsdTest : public StoreTest {
 protected:
  void SetUp() override { SKIP_WITHOUT_DEVICE(DeviceKind::kSmartSsdSim); }

  static SampleOptions on_card(std::vector<int> fanouts) {
    return {.fanouts = std::move(fanouts), .device = DeviceKind::kSmartSsdSim};
  }
  static std::uint64_t bytes_read(Epoch epoch) {
    while (epoch.next() != nullptr) {
    }
    return epoch.stats().bytes_read;
  }

  // Each vertex has 256 in-edges, so four lists fill a chunk of 4 KiB and there are 64 chunks.
  Snapshot import_complete_graph() {
    Edges edges;
    for (int i = 0; i < 256 * 256; ++i)
      edges.emplace_back(std::to_string(i / 256), std::to_string(i % 256));
    return import_text(edge_list_text(edges), {.chunk_bytes = 4096});
  }
};

TEST_F(SmartSsdTest, ReadsEachNeededChunkOnceAHopForTheWholeEpoch) {
  const Snapshot graph = import_complete_graph();
  EXPECT_EQ(bytes_read(graph.sample_epoch({0, 3, 200}, on_card({5}), {.batch_size = 1})), 2 * 4096);
  EXPECT_EQ(bytes_read(graph.sample_epoch(graph.vertices(), on_card({9, 9}), {.batch_size = 8})),
            2 * 64 * 4096);
  EXPECT_EQ(bytes_read(graph.sample_epoch(graph.vertices(), on_card({0}))), 0);
}

TEST_F(SmartSsdTest, ASmallBudgetTakesMoreWaves) {
  const std::vector<Index> seeds = import_complete_graph().vertices();
  const Snapshot graph = reopen({.resources = {.threads = 1, .memory_bytes = 280 << 10}});
  EXPECT_GT(bytes_read(graph.sample_epoch(seeds, on_card({9, 9}), {.batch_size = 8})),
            4 * 64 * 4096);
}

TEST_F(SmartSsdTest, AChunkWithMoreDrawsThanOneRunHoldsIsStillReadOnce) {
  const Snapshot graph = import_text("1 0\n2 0\n0 1\n2 1\n");
  SampleOptions options = on_card({2'200'000});
  options.replace = true;
  Epoch epoch = graph.sample_epoch({0, 1}, options);
  options.device = {};
  EXPECT_TRUE(*epoch.next() == graph.sample(std::array<Index, 2>{0, 1}, options));
  EXPECT_EQ(epoch.stats().bytes_read, 4096);
}

TEST_F(SmartSsdTest, WithoutPeerToPeerChunksPassThroughTheHostAndItSaysSo) {
  const std::vector<Index> seeds = import_complete_graph().vertices();
  std::string said;
  const Snapshot graph = reopen({.on_notice = [&](std::string_view text) { said += text; }});
  const Subgraph direct = graph.sample(seeds, on_card({7}));
  EXPECT_EQ(said, "");
  setenv(query::sim::kNoPeerToPeerVariable, "1", 1);  // NOLINT(concurrency-mt-unsafe)
  EXPECT_TRUE(graph.sample(seeds, on_card({7})) == direct);
  unsetenv(query::sim::kNoPeerToPeerVariable);  // NOLINT(concurrency-mt-unsafe)
  EXPECT_THAT(said, testing::HasSubstr("no P2P"));
}

TEST_F(SmartSsdTest, ABadXclbinIsNamed) {
  import_text("1 2\n");
  const auto sample_with = [&](const Path& xclbin) {
    reopen({.xclbin = xclbin}).sample_epoch({}, on_card({1}));
  };
  EXPECT_TRUE(
      fails(ErrorCode::kNotFound, {"none.xclbin"}, [&] { sample_with(path("none.xclbin")); }));

  const std::string good =
      read_file(Path(EDGELOAM_BINARY_DIR) / "lib/edgeloam/sim/edgeloam_sample.xclbin");
  std::string other_kernel = good;
  for (std::size_t at = 0; (at = other_kernel.find("edgeloam_sample")) != std::string::npos;)
    other_kernel[at] = 'X';
  for (const auto& [bytes, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "empty"},
           {"some text", "does not start with"},
           {good.substr(0, good.size() - 9), "truncated"},
           {other_kernel, "edgeloam_sample"}}) {
    const Path file = write("bad.xclbin", bytes);
    EXPECT_TRUE(fails(ErrorCode::kBadInput, {"bad.xclbin", cause}, [&] { sample_with(file); }));
  }
  EXPECT_NO_THROW(sample_with(write("good.xclbin", good)));
}

// One run of the compute unit alone, on a flat memory in which each buffer has a page.
class KernelModelTest : public testing::Test, query::sim::MemoryPort {
 protected:
  using Page = std::array<std::uint32_t, 1024>;

  KernelModelTest() {
    for (std::uint32_t i = 0; i < 10; ++i) pages_[kernel::kChunk][i] = 100 + i;
    pages_[kernel::kChecksums][0] =
        storage::crc32c(std::as_bytes(std::span(pages_[kernel::kChunk])));
    for (int buffer = 0; buffer < kernel::kBufferCount; ++buffer)
      set(buffer, buffer * sizeof(Page));
    set(kernel::kChunkEdges, 10);
    set(kernel::kKeyCount, 1);
    set(kernel::kRequestCount, 1);
    set(kernel::kResultCapacity, 4);
    set(kernel::kFanout, UINT32_MAX);
  }

  void set(int argument, std::uint32_t value) {
    registers_.at(kernel::register_offset(argument) / 4) = value;
  }

  kernel::Outcome run(kernel::Request request) {
    std::memcpy(pages_[kernel::kRequests].data(), &request, sizeof request);
    query::sim::run_sampler_model(registers_, *this);
    kernel::Status status{};
    std::memcpy(&status, pages_[kernel::kStatus].data(), sizeof status);
    results_.assign(pages_[kernel::kResults].begin(),
                    pages_[kernel::kResults].begin() + status.result_count);
    return status.outcome;
  }

  std::span<std::byte> access(std::uint64_t address, std::size_t bytes) override {
    if (address % sizeof(Page) + bytes > sizeof(Page)) throw std::out_of_range("past a buffer");
    return std::as_writable_bytes(std::span(pages_.at(address / sizeof(Page)))).first(bytes);
  }

  alignas(8) std::array<Page, kernel::kBufferCount> pages_{};
  std::array<std::uint32_t, 32> registers_{};
  std::vector<std::uint32_t> results_;
};

TEST_F(KernelModelTest, ReturnsOnlyThePartOfAListThatIsInTheChunk) {
  EXPECT_EQ(run({.vertex = 0, .key_index = 0, .list_begin = 8, .degree = 50}),
            kernel::Outcome::kDone);
  EXPECT_THAT(results_, ElementsAre(108, 109));
  EXPECT_EQ(run({.vertex = 0, .key_index = 0, .list_begin = 0U - 47, .degree = 50}),
            kernel::Outcome::kDone);
  EXPECT_THAT(results_, ElementsAre(100, 101, 102));
}

TEST_F(KernelModelTest, ReportsWhatItCannotServe) {
  EXPECT_EQ(run({.vertex = 0, .key_index = 1, .list_begin = 0, .degree = 1}),
            kernel::Outcome::kBadRequest);
  EXPECT_EQ(run({.vertex = 0, .key_index = 0, .list_begin = 10, .degree = 1}),
            kernel::Outcome::kBadRequest);
  EXPECT_EQ(run({.vertex = 0, .key_index = 0, .list_begin = 0, .degree = 5}),
            kernel::Outcome::kBadRequest);
  pages_[kernel::kChunk][1000] = 1;
  EXPECT_EQ(run({.vertex = 0, .key_index = 0, .list_begin = 0, .degree = 1}),
            kernel::Outcome::kBadPage);
}

}  // namespace
}  // namespace edgeloam::test
