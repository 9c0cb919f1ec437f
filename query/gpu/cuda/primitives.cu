#include "query/gpu/cuda/primitives.h"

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
  const Keys picked(values.gpu(), places);
  for_each(values.gpu(), picked.size(),
           [from = values.data(), own = picked.data()] __device__(std::size_t i) {
             own[i] = from[own[i]];
           });
  return picked.to_host();
}

}  // namespace edgeloam::query
