#include "tools/cli/card_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <random>
#include <system_error>
#include <utility>
#include <vector>

#include "tools/cli/output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

constexpr int kVertices = 12'000;
constexpr int kRowBytes = 400;

// Degrees from 0 to 39, and a hub that spans many pages.
void write_known_graph(const std::filesystem::path& file) {
  Output edges(file.string());
  for (int target = 0; target < kVertices; ++target) {
    for (int i = 0; i < (target == 0 ? 20'000 : target % 40); ++i)
      edges.text(fmt::format("{} {} {}\n", (target * 31 + i * 977) % kVertices, target,
                             (target + i * 13) % 100));
  }
  edges.finish();
}

std::filesystem::path new_folder_in(const std::filesystem::path& parent) {
  std::string name = parent / "edgeloam-check-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw Error(ErrorCode::kIo, fmt::format("cannot make a folder in {}: {}", parent.string(),
                                            std::generic_category().message(errno)));
  }
  return name;
}

[[noreturn]] void fail_check(std::string_view what) {
  throw Error(ErrorCode::kDeviceFailure,
              fmt::format("{}: do not use this card with this xclbin, and see whether the xclbin's "
                          "build met its timing",
                          what));
}

std::size_t check_edges(const Snapshot& graph, const Device& card) {
  std::vector<Index> seeds;
  for (Index seed = 0; seed < kVertices; seed += 187) seeds.push_back(seed);
  std::size_t edges = 0;
  for (auto [mode, sampling] : std::vector<std::pair<const char*, SampleOptions>>{
           {"without replacement", {.fanouts = {64, 4}}},
           {"with replacement", {.fanouts = {10, 5}, .replace = true, .disjoint = true}},
           {"of whole lists", {.fanouts = {kAllNeighbors}}},
           {"by time, with edge ids", {.fanouts = {5, 5}, .before = 60, .edge_ids = true}}}) {
    throw_if_interrupted();
    sampling.device = DeviceKind::kCpu;
    const Subgraph expected = graph.sample(seeds, sampling);
    sampling.device = card;
    if (graph.sample(seeds, sampling) != expected)
      fail_check(fmt::format("its sample {} is not the CPU's", mode));
    edges += expected.neighbors.size();
  }
  return edges;
}

// Only a column that outgrows the budget is swept.
std::uint64_t check_rows(const Snapshot& roomy, const Snapshot& cramped, const Device& card) {
  std::vector<Index> seeds;
  for (Index seed = 1; seed < kVertices; seed += 29) seeds.push_back(seed);
  SampleOptions sampling{.fanouts = {6, 4}, .columns = {"x"}, .device = card};
  Epoch on_card = cramped.sample_epoch(seeds, sampling, {.batch_size = 32});
  sampling.device = DeviceKind::kCpu;
  for (const Subgraph& expected : roomy.sample_epoch(seeds, sampling, {.batch_size = 32})) {
    throw_if_interrupted();
    if (*on_card.next() != expected) fail_check("its rows are not the CPU's");
  }
  return on_card.stats().cards.kernel_rows;
}

}  // namespace

CardCheck::CardCheck(const std::filesystem::path& parent, OpenOptions options)
    : folder_(new_folder_in(parent)), options_(std::move(options)) {}

CardCheck::~CardCheck() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

void CardCheck::build_store() const {
  write_known_graph(folder_ / "edges.txt");
  import_files(folder_ / "store", {folder_ / "edges.txt"}, {.time_column = "3", .edge_ids = true});
  std::vector<std::uint8_t> rows(std::size_t{kVertices} * kRowBytes);
  std::ranges::generate(rows, std::minstd_rand(kVertices));
  Database::open(folder_ / "store", {.access = Access::kWrite})
      .import_column({.name = "x",
                      .value_type = ValueType::kUint8,
                      .bytes = std::as_bytes(std::span(rows)),
                      .shape = {kRowBytes}});
}

Device CardCheck::paired_card() const {
  OpenOptions options = options_;
  options.on_notice = [](std::string_view) {};  // run() reports them
  const Snapshot graph = Database::open(folder_ / "store", options).snapshot();
  return graph.sample_epoch({0}, {.fanouts = {1}, .device = DeviceKind::kSmartSsd}).stats().device;
}

std::string CardCheck::run(const Device& card) const {
  std::string notices;
  OpenOptions options = options_;
  options.on_notice = [&](std::string_view text) {
    if (notices.find(text) == std::string::npos) notices += fmt::format("; {}", text);
  };
  const Snapshot graph = Database::open(folder_ / "store", options).snapshot();
  const std::size_t edges = check_edges(graph, card);
  options.resources = {.threads = 1, .memory_bytes = 4 << 20};
  options.scratch_folder = folder_;
  const std::uint64_t rows =
      check_rows(graph, Database::open(folder_ / "store", options).snapshot(), card);
  // The epoch went on without those rows, but the card is at fault.
  if (notices.find("fails its checksum") != std::string::npos)
    fail_check("the rows that it wrote to its drive are damaged");
  return fmt::format("{} sampled edges and {} gathered rows equal the CPU's{}{}", edges, rows,
                     card.kind == DeviceKind::kSmartSsd ? "" : " (a simulated card)", notices);
}

}  // namespace edgeloam::cli
