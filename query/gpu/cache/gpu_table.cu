#include "query/gpu/cache/gpu_table.h"

#include <algorithm>
#include <bit>

#include "query/gather/gather.h"
#include "query/gpu/cache/copy_rows.h"
#include "query/gpu/cuda/primitives.h"

namespace edgeloam::query {
namespace {

ChangedRows upload_changes(PartitionCache& cache, const storage::Table& table) {
  std::vector<std::uint64_t> rows;
  std::vector<std::byte> values;
  for (const auto [row, own] : table.changed_rows()) {
    rows.push_back(row);
    values.insert(values.end(), own, own + table.row_bytes());
  }
  cache.stats.edit_bytes_uploaded += values.size() + rows.size() * sizeof rows[0];
  values.insert(values.end(), table.blank_row().begin(), table.blank_row().end());
  return {.rows = {cache.gpu, rows, Lifetime::kCached},
          .values = {cache.gpu, values, Lifetime::kCached}};
}

struct Findings {
  std::uint64_t rows_from_host;
  std::uint64_t bad_place;  // one more than the place of a row that is missing, or 0
};

void find_rows(GpuSpan<const Index> rows, std::uint64_t row_count, SealedRows sealed,
               const ChangedRows& changed, HotRows::View hot, bool on_host,
               const DeviceArray<const std::byte*>& addresses, Findings* findings) {
  for_each(addresses.gpu(), rows.size,
           [=, changed_rows = changed.rows.data(), changes = changed.rows.size(),
            values = changed.values.data(), out = addresses.data()] __device__(std::size_t i) {
             const auto row = static_cast<std::uint64_t>(rows.data[i]);
             if (row >= row_count) findings->bad_place = i + 1;
             const std::size_t change = first_not(
                 std::size_t{0}, changes, [&](std::size_t at) { return changed_rows[at] < row; });
             const bool is_changed = change < changes && changed_rows[change] == row;
             if (is_changed || row >= sealed.count) {
               out[i] = values + (is_changed ? change : changes) * sealed.row_bytes;
               return;
             }
             const std::uint32_t slot = hot.slots != nullptr ? hot.slots[row] : HotRows::kCold;
             if (hot.uses != nullptr) atomicAdd(hot.uses + row, 1);
             if (on_host && slot == HotRows::kCold) add_to(&findings->rows_from_host, 1);
             out[i] = slot == HotRows::kCold ? sealed.row(row)
                                             : hot.values + std::size_t{slot} * sealed.row_bytes;
           });
}

}  // namespace

std::optional<GpuTable> GpuTable::if_it_fits(PartitionCache& cache, const storage::Graph& graph,
                                             int column) {
  try {
    return GpuTable(cache, graph, column);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kOutOfMemory) throw;
    return std::nullopt;
  }
}

GpuTable::GpuTable(PartitionCache& cache, const storage::Graph& graph, int column)
    : cache_(&cache),
      column_(&graph.schema().columns[column]),
      row_count_(graph.row_count(*column_)) {
  const storage::Table& table = graph.table(column);
  changed_ = cache.derived<ChangedRows>(key_for(Derived::kChangedRows, &graph, column),
                                        graph.weak_from_this(),
                                        [&] { return upload_changes(cache, table); });

  std::vector<SealedArray> arrays;
  PinningCache::Key hot_key = key_for(Derived::kHotRows, nullptr, column);
  const std::size_t alike = hot_key.size();
  for (const auto& piece : table.pieces()) {
    arrays.push_back({.bytes = &piece->rows, .origin = piece});
    hot_key.push_back(piece->segment.id());
  }
  cache.kept.evict_variants(hot_key, alike);
  pins_ = cache.place(arrays, Overflow::kAllToHost);
  std::vector<const std::byte*> pieces;
  for (const PlacedArray& piece : pins_) {
    pieces.push_back(piece.data);
    on_host_ |= piece.where != PlacedArray::kDevice;
  }
  pieces_ = {cache.gpu, pieces};
  sealed_ = {.pieces = pieces_.data(),
             .count = table.sealed_rows(),
             .row_bytes = static_cast<std::uint32_t>(table.row_bytes()),
             .piece_bits = static_cast<std::uint32_t>(std::countr_zero(table.piece_rows()))};
  if (!on_host_) return;

  // Hot rows take half of what is left, so that other columns and the edges have some too.
  hot_ = cache.kept.find<HotRows>(hot_key);
  if (hot_) return;
  const std::uint64_t room = std::min(cache.kept.room(), cache.gpu.free_bytes()) / 2;
  const std::uint64_t fixed = sealed_.count * HotRows::kBytesPerRow;
  if (room < fixed + sealed_.row_bytes || sealed_.count >= HotRows::kCold) return;
  hot_ = cache.derived<HotRows>(hot_key, table.pieces()[0], [&] {
    cache.kept.make_room(room);
    return HotRows(cache.gpu, sealed_, std::min((room - fixed) / sealed_.row_bytes, sealed_.count));
  });
}

void GpuTable::gather(GpuSpan<const Index> rows, std::byte* into) const {
  const GpuContext& gpu = cache_->gpu;
  const DeviceArray<const std::byte*> addresses(gpu, rows.size);
  const DeviceArray<Findings> findings = zeros<Findings>(gpu, 1);
  find_rows(rows, row_count_, sealed_, *changed_, hot_ ? hot_->view() : HotRows::View(), on_host_,
            addresses, findings.data());
  deliver_rows(addresses, storage::RowFormat(*column_), into,
               on_host_ ? RowsLie::kPartlyOnHost : RowsLie::kOnDevice);
  if (hot_) hot_->after_gathering(rows.size, sealed_);
  const Findings found = findings.to_host()[0];
  cache_->stats.rows_gathered += rows.size;
  cache_->stats.rows_from_host += found.rows_from_host;
  if (found.bad_place == 0) return;
  std::vector<Index> row;
  gpu.download(rows.data + found.bad_place - 1, 1, row);
  fail_missing_row(*column_, row[0], row_count_);
}

}  // namespace edgeloam::query
