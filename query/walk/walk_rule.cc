#include "query/walk/walk_rule.h"

#include <cmath>

#include "storage/base/fail.h"
#include "storage/graph/schema.h"

namespace edgeloam::query {
namespace {

constexpr double kMostBias = 1e4;

void check_options(const WalkOptions& options, std::size_t walks) {
  if (options.steps < 0 || options.steps > INT32_MAX)
    fail(ErrorCode::kInvalidArgument, "a walk takes 0 to {} steps, not {}", INT32_MAX,
         options.steps);
  for (const double bias : {options.p, options.q}) {
    if (!(bias >= 1 / kMostBias && bias <= kMostBias))
      fail(ErrorCode::kInvalidArgument, "p and q must be from {} to {}, not {}", 1 / kMostBias,
           kMostBias, bias);
  }
  if (options.first_walk < 0 || options.first_walk + walks > UINT32_MAX)
    fail(ErrorCode::kInvalidArgument, "an epoch's walks are numbered from 0 to {}", UINT32_MAX - 1);
}

}  // namespace

WalkRule::WalkRule(const storage::Graph& graph, const WalkOptions& options, std::size_t walks)
    : is_biased(options.p != 1 || options.q != 1) {
  check_options(options, walks);
  const int type = find_edge_type(graph.schema(), options.type);
  if (graph.edges(type).source_type != graph.edges(type).target_type) {
    fail(ErrorCode::kInvalidArgument, "a walk stays within one type of vertex, and {} joins two",
         storage::describe_edge_type(graph.schema(), type));
  }
  stream = {.random_seed = options.random_seed,
            .epoch = options.epoch,
            .purpose = Purpose::kWalks,
            .edge_type = static_cast<std::uint16_t>(type)};
  const auto chance = [&](double divisor) {
    return static_cast<std::uint32_t>(
        std::ceil(std::min({options.p, 1.0, options.q}) / divisor * kCertain));
  };
  back = chance(options.p);
  near = chance(1);
  far = chance(options.q);
}

}  // namespace edgeloam::query
