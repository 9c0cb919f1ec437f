#include "query/sample/attach/placement.h"

#include <algorithm>

#include "query/sample/plan/batch_source.h"

namespace edgeloam::query {
namespace {

std::shared_ptr<std::byte> allocate_some(const HostAllocator& allocate, std::size_t bytes) {
  std::shared_ptr<std::byte> memory = bytes != 0 ? allocate(bytes) : nullptr;
  if (bytes != 0 && !memory) throw Error(ErrorCode::kOutOfMemory, "the allocator gave no memory");
  return memory;
}

}  // namespace

void keep_with(GpuSubgraph& batch, GpuMemory memory) {
  if (memory) batch.parts.push_back(memory);
  batch.memory = std::make_shared<std::pair<GpuMemory, GpuMemory>>(batch.memory, std::move(memory));
}

std::span<std::byte> place_rows(const HostAllocator& allocate, const Column& column,
                                std::size_t bytes, GpuSubgraph& batch) {
  const std::shared_ptr<std::byte> memory = allocate_some(allocate, bytes);
  batch.columns.push_back({.column = column, .bytes = {.data = memory.get(), .size = bytes}});
  keep_with(batch, memory);
  return {memory.get(), bytes};
}

void place_arrays(const HostAllocator& allocate, Workers workers, Batch& batch) {
  constexpr std::size_t kSliceValues = 1 << 17;
  GpuSubgraph& placed = batch.placed;
  std::vector<std::pair<std::span<const std::int64_t>, std::int64_t*>> slices;
  std::int64_t* next = nullptr;
  for (const auto& [own, span] : kLargeArrays) {
    const std::span<const std::int64_t> values = batch.*own;
    if (own != &Subgraph::expanded) {
      const auto memory =
          allocate_some(allocate, values.size_bytes() * (own == &Subgraph::neighbors ? 2 : 1));
      next = reinterpret_cast<std::int64_t*>(memory.get());
      keep_with(placed, memory);
    }
    placed.*span = {.data = next, .size = values.size()};
    for (std::size_t first = 0; first < values.size(); first += kSliceValues)
      slices.emplace_back(values.subspan(first, std::min(kSliceValues, values.size() - first)),
                          next + first);
    next += values.size();
  }
  workers.for_each(slices.size(), [&](std::size_t i, unsigned /*worker*/) {
    std::ranges::copy(slices[i].first, slices[i].second);
  });
  const auto positions = allocate_some(allocate, std::span(batch.positions).size_bytes());
  std::ranges::copy(batch.positions, reinterpret_cast<std::int64_t*>(positions.get()));
  placed.positions = {.data = reinterpret_cast<std::int64_t*>(positions.get()),
                      .size = batch.positions.size()};
  keep_with(placed, positions);
  detail::for_each_field<Subgraph>([&](auto field) {
    if constexpr (std::same_as<decltype(field.kMember),
                               std::vector<std::int64_t> Subgraph::* const>) {
      if (std::ranges::count(kLargeArrays, field.kMember,
                             [](const auto& one) { return one.first; }) != 0)
        return;
    }
    if constexpr (!std::same_as<decltype(field.kMember), std::vector<Rows> Subgraph::* const>)
      placed.host.*field.kMember = batch.*field.kMember;
  });
}

void BatchSource::next_in(const HostAllocator& allocate, GpuSubgraph& into) {
  Batch batch;
  next(batch);
  batch.unpack_edges();
  for (const Rows& rows : batch.columns)
    std::ranges::copy(rows.bytes,
                      place_rows(allocate, rows.column, rows.bytes.size(), batch.placed).begin());
  place_arrays(allocate, Workers(), batch);
  into = std::move(batch.placed);
}

}  // namespace edgeloam::query
