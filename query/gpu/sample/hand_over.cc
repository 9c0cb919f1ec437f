#include "query/gpu/sample/hand_over.h"

#include <utility>

#include "query/sample/attach/placement.h"

namespace edgeloam::query {

GpuSubgraph copy_arrays(const GpuContext& gpu, const GpuSubgraph& from) {
  GpuSubgraph into{.host = from.host};
  std::int64_t* next = nullptr;
  const auto make_room = [&](std::size_t count) {
    DeviceArray<std::int64_t> values(gpu, count);
    next = values.data();
    if (count != 0) keep_with(into, std::move(values).hand_over());
  };
  const auto copy = [&](const std::int64_t* values, std::size_t count) {
    gpu.copy(next, values, count * sizeof *values);
    return GpuSpan<const std::int64_t>{.data = std::exchange(next, next + count), .size = count};
  };
  for (const auto& [own, span] : kLargeArrays) {
    const auto [values, count] = from.*span;
    if (own != &Subgraph::expanded) make_room(count * (own == &Subgraph::neighbors ? 2 : 1));
    into.*span = copy(values, count);
  }
  make_room(from.host.positions.size());
  into.positions = copy(from.host.positions.data(), from.host.positions.size());
  return into;
}

void hand_over_rows(const Column& column, DeviceArray<std::byte> rows, GpuSubgraph& batch) {
  batch.columns.push_back({.column = column, .bytes = {.data = rows.data(), .size = rows.size()}});
  keep_with(batch, std::move(rows).hand_over());
}

}  // namespace edgeloam::query
