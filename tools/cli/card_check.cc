#include "tools/cli/card_check.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>
#include <vector>

#include "tools/cli/output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

constexpr int kVertices = 3000;

// Degrees from 0 to 39, and a hub that spans chunks.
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

}  // namespace

CardCheck::CardCheck(const std::filesystem::path& parent, OpenOptions options)
    : folder_(new_folder_in(parent)), options_(std::move(options)) {}

CardCheck::~CardCheck() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

void CardCheck::build_store() const {
  write_known_graph(folder_ / "edges.txt");
  import_files(folder_ / "store", {folder_ / "edges.txt"},
               {.time_column = "3", .edge_ids = true, .chunk_bytes = 32 << 10});
}

std::string CardCheck::run(const Device& card) const {
  std::string notices;
  OpenOptions options = options_;
  options.on_notice = [&](std::string_view text) {
    if (notices.find(text) == std::string::npos) notices += fmt::format("; {}", text);
  };
  const Snapshot graph = Database::open(folder_ / "store", options).snapshot();
  std::vector<Index> seeds;
  for (Index seed = 0; seed < kVertices; seed += 47) seeds.push_back(seed);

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
    if (graph.sample(seeds, sampling) != expected) {
      throw Error(ErrorCode::kDeviceFailure,
                  fmt::format("its sample {} is not the CPU's: do not use this card with this "
                              "xclbin, and see whether the xclbin's build met its timing",
                              mode));
    }
    edges += expected.neighbors.size();
  }
  return fmt::format("{} sampled edges equal the CPU's{}{}", edges,
                     card.kind == DeviceKind::kSmartSsd ? "" : " (a simulated card)", notices);
}

}  // namespace edgeloam::cli
