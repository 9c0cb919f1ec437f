#include <algorithm>
#include <charconv>
#include <deque>
#include <filesystem>
#include <future>
#include <memory>
#include <thread>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/kronecker.h"
#include "tools/cli/output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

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

void run(const GenerateArguments& arguments) {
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
  const auto arguments = std::make_shared<GenerateArguments>();
  command.add_option("FILE", arguments->file, "- is standard output")->required();
  add_integer_flag(command, "--scale", arguments->scale, 1, "Ids are below 2^N")->required();
  add_integer_flag(command, "--edge-factor", arguments->edge_factor, 1, "Edges for each id (16)");
  add_integer_flag(command, "--seed", arguments->seed, std::uint64_t{0},
                   "The generator's seed (0)");
  add_resource_flags(command, arguments->resources);
  command.callback([arguments] { run(*arguments); });
}

}  // namespace edgeloam::cli
