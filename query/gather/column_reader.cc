#include "query/gather/column_reader.h"

#include <algorithm>

#include "storage/base/arithmetic.h"
#include "storage/runtime/scratch_vector.h"

namespace edgeloam::query {

std::shared_ptr<const storage::HotSet> ColumnReader::filled() const {
  return hot_ ? hot_->filled() : std::make_shared<storage::HotSet>();
}

void ColumnReader::find_cold(const storage::HotSet& set, std::span<const Index> rows,
                             std::vector<std::uint32_t>& places) const {
  resize_to_overwrite(places, rows.size());
  std::size_t count = 0;
  for (std::uint32_t place = 0; place < rows.size(); ++place) {
    set.prefetch(rows[std::min<std::size_t>(place + 24, rows.size() - 1)]);
    places[place] = table_.unsealed(rows[place]) == nullptr ? 1 - set.count(rows[place]) : 0;
  }
  for (std::uint32_t place = 0; place < rows.size(); ++place) {
    const std::uint32_t is_cold = places[place];
    places[count] = place;
    count += is_cold;  // a branch would often be guessed wrongly
  }
  places.resize(count);
}

std::size_t ColumnReader::warm_tasks(std::size_t rows) const {
  return divide_up(rows, copier_.rows_per_task());
}

void ColumnReader::copy_warm(std::size_t task, const storage::HotSet& set,
                             std::span<const Index> rows, std::span<std::byte> into) const {
  const std::size_t first = task * copier_.rows_per_task();
  rows = rows.subspan(first, std::min(copier_.rows_per_task(), rows.size() - first));
  std::vector<const std::byte*> sources(rows.size());
  hot_ ? hot_->find(table_, set, rows, sources.data())
       : (void)std::ranges::transform(rows, sources.begin(),
                                      [&](Index row) { return table_.unsealed(row); });
  copier_.copy_each(
      rows.size(), into, [&](std::size_t i) { return sources[i]; },
      [&](std::size_t i) { return first + i; });
}

std::size_t ColumnReader::gather(const storage::HotSet& set, std::span<const Index> rows,
                                 std::span<std::byte> into, storage::ReadBuffers& buffers) const {
  std::vector<storage::WantedRow> wanted;
  {
    std::vector<std::uint32_t> places;
    find_cold(set, rows, places);
    wanted.reserve(places.size());
    for (const std::uint32_t place : places)
      wanted.push_back({.row = static_cast<std::uint64_t>(rows[place]), .place = place});
    discard(places);
  }
  if (wanted.size() < rows.size()) {
    buffers.workers().for_each(warm_tasks(rows.size()), [&](std::size_t task, unsigned /*worker*/) {
      copy_warm(task, set, rows, into);
    });
  }
  std::ranges::sort(wanted, {}, &storage::WantedRow::row);
  storage::read_sealed_rows(table_, wanted, buffers, traffic_.column_bytes_read,
                            [&](std::size_t place, const std::byte* values) {
                              copier_.copy(values, &into[place * copier_.row_bytes()]);
                            });
  discard(wanted);
  return wanted.size();
}

void ColumnReader::fill(const storage::Admission& admission, storage::ReadBuffers& buffers) const {
  const std::size_t most_at_once = buffers.count() * buffers.bytes_each() / 256;
  std::vector<storage::WantedRow> wanted;
  const auto read = [&] {
    storage::read_sealed_rows(table_, wanted, buffers, traffic_.column_bytes_read,
                              [&](std::size_t slot, const std::byte* values) {
                                std::memcpy(hot_->slot(slot), values, table_.row_bytes());
                              });
    wanted.clear();
  };
  admission.set->for_each(0, table_.sealed_rows(), [&](std::uint64_t row, std::uint32_t slot) {
    if (slot >= admission.first_new_slot) wanted.push_back({.row = row, .place = slot});
    if (wanted.size() >= most_at_once) read();
  });
  read();
  discard(wanted);
}

}  // namespace edgeloam::query
