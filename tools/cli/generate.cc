#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <future>
#include <thread>
#include <utility>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

// A quadrant is chosen with chances 0.57, 0.19, 0.19 and 0.05, by 16 random bits.
constexpr auto kEndOfA = static_cast<unsigned>(0.57 * 65536);
constexpr auto kEndOfB = static_cast<unsigned>(0.76 * 65536);
constexpr auto kEndOfC = static_cast<unsigned>(0.95 * 65536);
constexpr int kLevelsPerBlock = 8;
constexpr std::uint64_t kPermutationBlock = UINT64_MAX;

// Philox2x64-10.
std::array<std::uint64_t, 2> random_block(std::uint64_t seed, std::uint64_t number,
                                          std::uint64_t block) {
#pragma GCC unroll 10
  for (int round = 0; round < 10; ++round, seed += 0x9E37'79B9'7F4A'7C15) {
    const __uint128_t product = __uint128_t{0xD2B7'4407'B1CE'6E93} * number;
    number = static_cast<std::uint64_t>(product >> 64) ^ seed ^ block;
    block = static_cast<std::uint64_t>(product);
  }
  return {number, block};
}

/// Graph500's Kronecker graph on 2^scale ids. Each edge is a function of its number, so any thread
/// can make any edge, and nothing is kept in memory.
class Kronecker {
 public:
  static constexpr int kMaxScale = 32;

  Kronecker(int scale, std::uint64_t seed) : scale_(scale), seed_(seed) {
    for (std::size_t i = 0; i < round_keys_.size(); ++i) {
      round_keys_[i] = random_block(seed, i, kPermutationBlock)[0];
    }
  }

  std::pair<std::uint64_t, std::uint64_t> edge(std::uint64_t number) const {
    std::uint64_t source = 0;
    std::uint64_t target = 0;
    for (int block = 0; block * kLevelsPerBlock < scale_; ++block) {
      const auto bits = random_block(seed_, number, block);
      for (int level = 0; level < kLevelsPerBlock; ++level) {
        const auto draw = static_cast<std::uint16_t>(bits[level / 4] >> (level % 4 * 16));
        const unsigned quadrant =
            unsigned{draw >= kEndOfA} + unsigned{draw >= kEndOfB} + unsigned{draw >= kEndOfC};
        source = source << 1 | quadrant >> 1;
        target = target << 1 | (quadrant & 1);
      }
    }
    return {permute(source), permute(target)};
  }

 private:
  // Each step is invertible on scale_ bits. The mask also drops the levels beyond the scale.
  std::uint64_t permute(std::uint64_t id) const {
    const std::uint64_t mask = (std::uint64_t{1} << scale_) - 1;
    for (const std::uint64_t key : round_keys_) {
      id = (id * (key | 1) + (key >> 32)) & mask;
      id ^= id >> ((scale_ + 1) / 2);
    }
    return id;
  }

  int scale_;
  std::uint64_t seed_;
  std::array<std::uint64_t, 3> round_keys_{};
};

constexpr std::uint64_t kBlockEdges = 1 << 15;
constexpr std::uint64_t kMaxLineBytes = 22;

struct GenerateArguments {
  std::filesystem::path file;
  int scale = 0;
  int edge_factor = 16;
  std::uint64_t seed = 0;
  Resources resources;
};

std::string edge_lines(const Kronecker& graph, std::uint64_t first, std::uint64_t end) {
  std::string text((end - first) * kMaxLineBytes, '\0');
  char* at = text.data();
  for (std::uint64_t number = first; number < end; ++number) {
    const auto [source, target] = graph.edge(number);
    at = std::to_chars(at, at + kMaxLineBytes / 2, source).ptr;
    *at++ = '\t';
    at = std::to_chars(at, at + kMaxLineBytes / 2, target).ptr;
    *at++ = '\n';
  }
  text.resize(at - text.data());
  return text;
}

std::uint64_t blocks_in_flight(const Resources& resources) {
  std::uint64_t blocks =
      resources.threads != 0 ? resources.threads : std::thread::hardware_concurrency();
  if (resources.memory_bytes != 0) {
    blocks = std::min(blocks, resources.memory_bytes / (kBlockEdges * kMaxLineBytes));
  }
  return std::max<std::uint64_t>(blocks, 1);
}

void run(GenerateArguments& arguments) {
  if (arguments.scale > Kronecker::kMaxScale) {
    throw CLI::ValidationError("--scale", "the largest is " + std::to_string(Kronecker::kMaxScale));
  }
  const Kronecker graph(arguments.scale, arguments.seed);
  const std::uint64_t edges = static_cast<std::uint64_t>(arguments.edge_factor) << arguments.scale;
  const std::uint64_t in_flight = blocks_in_flight(arguments.resources);
  Output output(arguments.file);
  std::deque<std::future<std::string>> blocks;
  for (std::uint64_t next = 0; next < edges || !blocks.empty(); blocks.pop_front()) {
    for (; next < edges && blocks.size() < in_flight; next += kBlockEdges) {
      blocks.push_back(std::async(std::launch::async, edge_lines, graph, next,
                                  std::min(next + kBlockEdges, edges)));
    }
    output.text(blocks.front().get());
    if (arguments.file != "-") show_progress({.stage = "generating", .done = next, .total = edges});
  }
  output.finish();
}

}  // namespace

void add_generate(CLI::App& program) {
  CLI::App& command = add_command(program, "generate", "Write a Graph500 Kronecker edge list",
                                  "- --scale 20 | edgeloam import graph.db -");
  auto& arguments = add_action<GenerateArguments>(command, run);
  command.add_option("FILE", arguments.file, "- is standard output")->required();
  add_integer_flag(command, "--scale", arguments.scale, 1, "Ids are below 2^N")->required();
  add_integer_flag(command, "--edge-factor", arguments.edge_factor, 1, "Edges for each id (16)");
  add_integer_flag(command, "--seed", arguments.seed, std::uint64_t{0}, "The generator's seed (0)");
  add_resource_flags(command, arguments.resources);
}

}  // namespace edgeloam::cli
