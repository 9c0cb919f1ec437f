#include "query/gpu/cuda/primitives.h"

#include <algorithm>

namespace edgeloam::query {

Keys group_starts(const Keys& sorted, std::size_t groups) {
  Keys starts(sorted.gpu(), groups + 1);
  for_each(sorted.gpu(), starts.size(),
           [keys = sorted.data(), count = sorted.size(),
            out = starts.data()] __device__(std::size_t group) {
             out[group] = first_not(std::size_t{0}, count,
                                    [&](std::size_t i) { return high_half(keys[i]) < group; });
           });
  return starts;
}

std::vector<std::uint64_t> pick(const Keys& values, const std::vector<std::uint64_t>& places) {
  const std::span<std::uint64_t> picked = values.gpu().mailbox(places.size());
  std::ranges::copy(places, picked.begin());
  for_each(values.gpu(), picked.size(),
           [from = values.data(), own = picked.data()] __device__(std::size_t i) {
             own[i] = from[own[i]];
           });
  values.gpu().synchronize();
  return {picked.begin(), picked.end()};
}

}  // namespace edgeloam::query
