// What a sample means. Each test runs on every device that can sample.
#include <future>
#include <map>
#include <random>

#include "storage/catalog/new_store.h"
#include "storage/format/page.h"
#include "storage/format/store_layout.h"
#include "storage/io/file_system.h"
#include "tests/reference/plain_sampler.h"
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

using testing::ElementsAre;

class SampleTest : public StoreTest, public testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override { SKIP_WITHOUT_DEVICE(device().kind); }

  static Device device() { return parse_device(GetParam()); }
  static SampleOptions with(std::vector<int> fanouts, bool replace = false) {
    return {.fanouts = std::move(fanouts), .replace = replace, .device = device()};
  }

  // Vertex 0 has an in-edge from each of 1 to `degree`.
  Snapshot import_star(int degree) {
    Edges edges;
    for (int leaf = 1; leaf <= degree; ++leaf) edges.emplace_back(std::to_string(leaf), "0");
    return import_edges(edges);
  }

  // Many independent samples of vertex 0.
  static Epoch repeat(const Snapshot& graph, int times, const SampleOptions& options) {
    return graph.sample_epoch(std::vector<Index>(times, 0), options, {.batch_size = 1});
  }
};

INSTANTIATE_TEST_SUITE_P(Devices, SampleTest,
                         testing::Values("cpu", "smartssd-sim", "smartssd-sim:2,0,1",
                                         "smartssd-rtl", "gpu", "gpu:0,0,0"),
                         device_test_name);

TEST_P(SampleTest, WorkersShareARanksBatchesByStep) {
  const Snapshot graph = import_edges(random_edges(1, 100, 1000));
  const SampleOptions options = with({3, 2});
  BatchOptions batching{.batch_size = 9, .shuffle = true, .rank = 1, .ranks = 3};
  const auto whole = all_batches(graph.sample_epoch(graph.vertices(), options, batching));
  ASSERT_EQ(whole.size(), 4);
  for (const int step : {2, 3, 6}) {
    batching.step = step;
    for (batching.skip = 0; batching.skip < step; ++batching.skip) {
      std::vector<Subgraph> own;
      for (std::size_t i = batching.skip; i < whole.size(); i += step) own.push_back(whole[i]);
      Epoch epoch = graph.sample_epoch(graph.vertices(), options, batching);
      EXPECT_EQ(epoch.batch_count(), own.size());
      EXPECT_TRUE(all_batches(std::move(epoch)) == own);
    }
  }
  EXPECT_EQ(graph.sample_epoch({0}, options, {.step = INT64_MAX}).batch_count(), 1);
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"`step` must be at least 1"},
                    [&] { graph.sample_epoch({0}, options, {.step = 0}); }));
}

TEST_P(SampleTest, ABatchPastMaxEdgesIsRefused) {
  const Snapshot graph = import_text("1 0\n2 0\n3 0\n4 1\n5 1\n");
  SampleOptions options = with({kAllNeighbors, kAllNeighbors});
  options.max_edges = 5;
  EXPECT_EQ(all_batches(repeat(graph, 3, options)).back().neighbors.size(), 5);
  options.max_edges = 4;
  const auto too_large = [](const auto& call) {
    return fails(ErrorCode::kTooLarge, {"the limit is 4", "lower the fan-outs or the batch size"},
                 call);
  };
  EXPECT_TRUE(too_large([&] { graph.sample({0}, options); }));
  EXPECT_TRUE(
      too_large([&] { all_batches(graph.sample_epoch({2, 1, 0}, options, {.batch_size = 1})); }));

  options.fanouts = {3};
  EXPECT_TRUE(too_large([&] { graph.sample_hop(std::vector<Index>{0, 0}, options); }));
  options.fanouts = {2'000'000'000};
  options.replace = true;
  EXPECT_TRUE(too_large([&] { graph.sample({0}, options); }));
  options.max_edges = -1;
  EXPECT_TRUE(
      fails(ErrorCode::kInvalidArgument, {"max_edges"}, [&] { graph.sample({0}, options); }));
}

TEST_P(SampleTest, EpochsEqualTheReference) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    std::mt19937 random(seed);
    const Edges edges =
        random_edges(seed, 10 + 150 * static_cast<int>(seed), 30 + 3000 * static_cast<int>(seed));
    const PlainGraph plain(edges);
    import_edges(edges);
    // The small budget cuts a card's epoch into several waves.
    const Snapshot graph = reopen({.resources = {.threads = 1 + static_cast<int>(seed % 3),
                                                 .memory_bytes = seed % 2 == 0 ? 0U : 4U << 20}});
    SampleOptions options = with({}, seed % 4 >= 2);
    for (unsigned hop = 0; hop <= seed % 3; ++hop) {
      options.fanouts.push_back(std::array{-1, 0, 1, 3, 3, 17, 40, 70}.at(random() % 8));
    }
    options.direction = random() % 2 == 0 ? Direction::kIn : Direction::kOut;
    options.random_seed = std::uint64_t{random()} << 20;
    options.epoch = seed;
    std::vector<Index> seeds(150);
    for (Index& vertex : seeds) vertex = static_cast<Index>(random() % plain.ids.size());

    const auto batches = all_batches(graph.sample_epoch(seeds, options, {.batch_size = 16}));
    ASSERT_EQ(batches.size(), 10);
    for (std::int64_t batch = 0; batch < 10; ++batch) {
      const std::vector<Index> own(seeds.begin() + batch * 16,
                                   seeds.begin() + std::min<Index>(batch * 16 + 16, 150));
      ASSERT_TRUE(batches[batch] == plain_sample(plain, own, options, batch, batch * 16))
          << "seed " << seed;
      if (batch == 9) {
        ASSERT_TRUE(graph.sample(own, options, batch) == plain_sample(plain, own, options, batch));
      }
    }
  }
}

TEST_P(SampleTest, OneHopPacksEachKeysDraws) {
  const Edges edges = random_edges(4, 300, 3000);
  const PlainGraph plain(edges);
  const std::vector<Index> keys{7, 0, 7, 250, 1};
  Hop expected;
  for (const Index key : keys) {
    const Subgraph alone = plain_sample(plain, {key}, with({6}), 9);
    expected.counts.push_back(std::ssize(alone.neighbors));
    for (const std::int64_t row : alone.neighbors)
      expected.neighbors.push_back(alone.vertices[row]);
  }
  const Snapshot graph = import_edges(edges);
  EXPECT_TRUE(graph.sample_hop(keys, with({6}), {}, 9) == expected);
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"one fan-out"},
                    [&] { graph.sample_hop(keys, with({6, 2})); }));
}

TEST_P(SampleTest, ASeedWithNoNeighborsGivesNoEdgesEvenWithReplacement) {
  const Snapshot graph = import_text("a b\n");
  const Subgraph sample = graph.sample(std::array{graph.index_of("a")}, with({3}, true));
  EXPECT_THAT(sample.vertices, ElementsAre(0));
  EXPECT_THAT(sample.edges_per_hop, ElementsAre(0));
}

TEST_P(SampleTest, EachPairOfFourNeighborsIsEquallyLikely) {
  std::map<std::pair<Index, Index>, std::int64_t> pairs;
  for (const Subgraph& sample : repeat(import_star(4), 6000, with({2}))) {
    ++pairs[std::minmax(sample.vertices.at(1), sample.vertices.at(2))];
  }
  std::vector<std::int64_t> counts;
  for (const auto& [pair, count] : pairs) counts.push_back(count);
  EXPECT_EQ(counts.size(), 6);
  EXPECT_LT(chi_square_z(counts), 5);
}

TEST_P(SampleTest, EachOf40000NeighborsIsEquallyLikely) {
  std::vector<std::int64_t> counts(40'000);
  std::vector<std::int64_t> by_tenth(10);
  for (const Subgraph& sample : repeat(import_star(40'000), 120'000, with({1}))) {
    ++counts[sample.vertices.at(1) - 1];
    ++by_tenth[(sample.vertices.at(1) - 1) / 4000];
  }
  EXPECT_LT(std::abs(chi_square_z(counts)), 5);
  EXPECT_LT(chi_square_z(by_tenth), 5);
}

TEST_P(SampleTest, MinusOneTakesEachNeighborOnce) {
  const Snapshot graph = import_star(5);
  for (const bool replace : {false, true}) {
    const Subgraph sample = graph.sample(std::array<Index, 1>{0}, with({kAllNeighbors}, replace));
    EXPECT_THAT(sample.vertices, ElementsAre(0, 1, 2, 3, 4, 5));
    EXPECT_THAT(sample.neighbors, ElementsAre(1, 2, 3, 4, 5));
  }
}

TEST_P(SampleTest, DuplicateSeedsKeepTheirRowsAndExpandOnce) {
  const Subgraph sample =
      import_text("a b\nb a\n").sample(std::array<Index, 2>{1, 1}, with({5, 5}));
  EXPECT_THAT(sample.vertices, ElementsAre(1, 1, 0));
  EXPECT_THAT(sample.neighbors, ElementsAre(2, 0));
  EXPECT_THAT(sample.expanded, ElementsAre(0, 2));
  EXPECT_THAT(sample.vertices_per_hop, ElementsAre(2, 1, 0));
}

TEST_P(SampleTest, NoSeedsMeansNoBatchesAndNoReads) {
  const Snapshot graph = import_star(5);
  remove_all(store() / "segments");
  Epoch epoch = graph.sample_epoch({}, with({2, 2}));
  EXPECT_EQ(epoch.next(), nullptr);
  EXPECT_EQ(epoch.stats().bytes_read, 0);
  EXPECT_EQ(epoch.stats().device, device());
  EXPECT_THAT(graph.sample({}, with({2, 2})).edges_per_hop, ElementsAre(0, 0));
}

TEST_P(SampleTest, BadRequestsAreNamed) {
  const Snapshot graph = import_text("0 1\n");
  EXPECT_TRUE(fails(ErrorCode::kNotFound, {"\"7\""}, [&] { graph.index_of(7); }));
  EXPECT_TRUE(
      fails(ErrorCode::kNotFound, {"index 7"}, [&] { graph.sample_epoch({0, 7}, with({1})); }));
  EXPECT_TRUE(
      fails(ErrorCode::kNotFound, {"index -1"}, [&] { graph.sample_epoch({-1}, with({1})); }));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"fan-out", "-2"},
                    [&] { graph.sample_epoch({0}, with({-2})); }));
  EXPECT_TRUE(
      fails(ErrorCode::kInvalidArgument, {"fan-outs"}, [&] { graph.sample_epoch({0}, with({})); }));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, {"`batch_size`"},
                    [&] { graph.sample_epoch({0}, with({1}), {.batch_size = 0}); }));
  EXPECT_TRUE(fails(ErrorCode::kOutOfMemory, {"one batch", "needs at least"}, [&] {
    reopen({.resources = {.memory_bytes = 1 << 20}})
        .sample(std::array<Index, 1>{1}, with({2'000'000'000}, true));
  }));
}

TEST_P(SampleTest, AShuffleIsAPermutationThatDependsOnTheEpoch) {
  const Snapshot graph = import_star(99);
  const auto order = [&](std::uint32_t epoch) {
    SampleOptions options = with({0});
    options.epoch = epoch;
    return all_batches(graph.sample_epoch(graph.vertices(), options, {.shuffle = true}))
        .at(0)
        .vertices;
  };
  EXPECT_THAT(order(0), testing::UnorderedElementsAreArray(graph.vertices()));
  EXPECT_EQ(order(0), order(0));
  EXPECT_NE(order(0), order(1));
}

TEST_P(SampleTest, ADamagedChunkIsAnErrorEachTime) {
  import_star(5000);
  Path hub_file;
  for (const Path& file : files_under(store() / "segments")) {
    if (read_file(file).starts_with(std::string("\1\0\0\0\2\0\0\0", 8))) hub_file = file;
  }
  flip_bit(hub_file, 3 * 4096 + 10);
  Epoch epoch = repeat(reopen(), 5, with({kAllNeighbors}));
  for (int call = 0; call < 2; ++call) {
    EXPECT_TRUE(fails(ErrorCode::kCorruption, {hub_file.string(), "page at byte 12288"},
                      [&] { epoch.next(); }));
  }
}

TEST_P(SampleTest, EpochsRunSideBySideAndMayBeDropped) {
  const Snapshot graph = import_edges(random_edges(5, 2000, 30'000));
  const auto run = [&] {
    graph.sample_epoch(graph.vertices(), with({5, 5}), {.batch_size = 50}).next();
    return all_batches(graph.sample_epoch(graph.vertices(), with({5, 5}), {.batch_size = 50}));
  };
  auto other = std::async(std::launch::async, run);
  EXPECT_TRUE(run() == other.get());
}

// A partition of two vertices, in a sparse file: the first has 3 * 2^30 edges to vertex 0, and the
// second's list, {1, 2, 3}, lies after them.
storage::records::Partition write_huge_partition(const Path& store, int number) {
  constexpr std::int64_t kPage = 4096;
  constexpr std::int64_t kChunk = 4 << 20;
  constexpr std::uint32_t kHubDegree = 3U << 30;
  constexpr std::int64_t kHubBytes = std::int64_t{kHubDegree} * 4;
  storage::records::Partition record;
  record.first_vertex = std::int64_t{2} * number;
  record.vertices = 2;
  for (std::int64_t at = 0; at <= kHubBytes; at += kChunk) {
    auto& chunk = record.chunks.emplace_back();
    chunk.extent.offset = at;
    chunk.extent.bytes = at < kHubBytes ? kChunk : 12;
    chunk.edges = chunk.extent.bytes / 4;
  }
  record.offsets.offset = kHubBytes + kPage;
  record.offsets.bytes = 12;

  using Page = std::array<std::uint32_t, 1024>;
  const std::array<Page, 3> pages{Page{}, Page{1, 2, 3}, Page{0, kHubDegree, kHubDegree + 3}};
  const auto checksum = [&](int page) {
    return storage::crc32c(std::as_bytes(std::span(pages.at(page))));
  };
  std::vector<std::uint32_t> table(kHubBytes / kPage, checksum(0));
  table.insert(table.end(), {checksum(1), checksum(2)});
  record.segment.id = number;
  record.segment.name = storage::segment_name(number);
  record.segment.pages = std::ssize(table);
  record.segment.table_checksum =
      static_cast<std::int32_t>(storage::crc32c(std::as_bytes(std::span(table))));

  auto& files = storage::FileSystem::current();
  const storage::File file = files.create(store / "segments" / record.segment.name);
  files.write(file, kHubBytes, std::as_bytes(std::span(pages).subspan(1)));
  files.write(file, kHubBytes + 2 * kPage, std::as_bytes(std::span(table)));
  return record;
}

TEST_P(SampleTest, EdgesPastFourBillionAreDrawnCorrectly) {
  storage::NewStore building(store());
  storage::CatalogContents contents;
  contents.manifest.format_version = storage::kFormatVersion;
  contents.manifest.folders = {"segments"};
  contents.manifest.chunk_bytes = 4 << 20;
  contents.manifest.vertex_types.emplace_back().id_runs.emplace_back().count = 4;
  contents.manifest.edge_types.emplace_back().edges = (std::int64_t{6} << 30) + 6;
  const std::vector partitions{write_huge_partition(store(), 0), write_huge_partition(store(), 1)};
  contents.partitions = {{{0, Direction::kOut}, partitions}, {{0, Direction::kIn}, partitions}};
  building.finish({.catalog = contents});

  const Snapshot graph = reopen();
  EXPECT_EQ(graph.degree(2), std::int64_t{3} << 30);
  const Subgraph sample = graph.sample(std::array<Index, 1>{3}, with({3, 4}));
  EXPECT_THAT(sample.vertices, ElementsAre(3, 1, 2, 0));
  EXPECT_THAT(sample.neighbors, ElementsAre(1, 2, 0, 1, 2, 0, 3, 3, 3, 3));
}

}  // namespace
}  // namespace edgeloam::test
