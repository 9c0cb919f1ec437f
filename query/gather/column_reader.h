#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "query/gather/row_copier.h"
#include "storage/read/hot_rows.h"
#include "storage/read/table_reader.h"

namespace edgeloam::query {

/// What some work has read and written for its rows. Safe from many threads.
struct RowTraffic {
  std::atomic<std::uint64_t> sweeps = 0;
  std::atomic<std::uint64_t> column_bytes_read = 0;
  std::atomic<std::uint64_t> scratch_bytes_written = 0;
  std::atomic<std::uint64_t> scratch_bytes_read = 0;
};

/// Gathers the rows of a column that is not mapped. Safe from many threads, each with its own
/// buffers. The table and the traffic must outlive it.
class ColumnReader {
 public:
  /// What gather() takes for each row besides the buffers.
  static constexpr std::uint64_t kBytesPerRow = sizeof(std::uint32_t) + sizeof(storage::WantedRow);

  /// `hot` may be null.
  ColumnReader(const storage::Table& table, RowCopier copier, std::shared_ptr<storage::HotRows> hot,
               RowTraffic& traffic)
      : table_(table), copier_(copier), hot_(std::move(hot)), traffic_(traffic) {}

  const storage::Table& table() const { return table_; }
  const RowCopier& copier() const { return copier_; }
  storage::HotRows* hot() const { return hot_.get(); }
  RowTraffic& traffic() const { return traffic_; }
  /// The hot rows that can be used now.
  std::shared_ptr<const storage::HotSet> filled() const;

  /// Sets the places of the rows that only the drive has. Requires fewer than 2^32 rows.
  void find_cold(const storage::HotSet& set, std::span<const Index> rows,
                 std::vector<std::uint32_t>& places) const;
  /// The other rows are copied in this many tasks.
  std::size_t warm_tasks(std::size_t rows) const;
  void copy_warm(std::size_t task, const storage::HotSet& set, std::span<const Index> rows,
                 std::span<std::byte> into) const;

  /// Reads the cold rows directly, and returns how many there were.
  std::size_t gather(const storage::HotSet& set, std::span<const Index> rows,
                     std::span<std::byte> into, storage::ReadBuffers& buffers) const;
  /// Reads the new rows directly into their slots.
  void fill(const storage::Admission& admission, storage::ReadBuffers& buffers) const;

 private:
  const storage::Table& table_;
  RowCopier copier_;
  std::shared_ptr<storage::HotRows> hot_;
  RowTraffic& traffic_;
};

}  // namespace edgeloam::query
