#include "query/sample/job/batch.h"

#include <algorithm>

#include "storage/runtime/scratch_vector.h"

namespace edgeloam::query {

void Batch::unpack_edges() {
  if (packed.neighbors.empty()) return;
  const auto words_of = [](const std::string& bytes) {
    return std::span(reinterpret_cast<const std::uint32_t*>(bytes.data()),
                     bytes.size() / sizeof(std::uint32_t));
  };
  const auto ends = words_of(packed.neighbors);
  resize_to_overwrite(neighbors, ends.size());
  resize_to_overwrite(expanded, ends.size());
  std::ranges::copy(ends, neighbors.begin());
  // Most lists are short, and writing a fixed number past their end spares a branch on each.
  constexpr std::ptrdiff_t kAtOnce = 8;
  auto next = expanded.begin();
  const std::uint32_t* count = words_of(packed.counts).data();
  for (const std::uint32_t row : words_of(packed.expanded)) {
    *count <= kAtOnce&& expanded.end() - next >= kAtOnce ? std::fill_n(next, kAtOnce, row)
                                                         : std::fill_n(next, *count, row);
    next += *count++;
  }
  packed.neighbors.clear();
  packed.expanded.clear();
  packed.counts.clear();
}

}  // namespace edgeloam::query
