// How a job gets the rows that come with its batches, and what that takes of its memory.
#pragma once

#include <optional>
#include <vector>

#include "query/gather/row_choice.h"
#include "query/sample/job/sample_job.h"
#include "storage/read/hot_row_shelf.h"
#include "storage/runtime/runtime.h"

namespace edgeloam::query {

/// What a job has found out as it ran, and its next plan heeds.
struct Lessons {
  /// Where the rows of a device with its own memory go.
  enum class Rows {
    kStayOnDevice,
    kToHost,
    kPlaced,    ///< To a caller's allocator. This alone is for every device.
    kUploaded,  ///< The host gathers them as they are stored, since the device has no room.
  };

  std::optional<BatchSize> seen{};  ///< The size of a real batch,
  double headroom = 1;              ///< and how much larger others are to be expected.
  Rows rows = Rows::kStayOnDevice;
  bool has_scratch = true;
  bool has_sound_columns = true;  ///< Else it reads no row before a batch asks for it.
};

struct RowPlan {
  struct Column {
    bool is_mapped = true;
    storage::HotRowShelf::Claim kept{};
    std::uint64_t more_hot_bytes = 0;
    /// Rows that a device keeps. The host gathers those only if they have changed.
    const RowChoice* on_device = nullptr;
  };

  /// Whether rows are attached in a stage of their own, and not by the threads that sample.
  bool is_staged = false;
  std::vector<Column> columns{};  ///< By attachment, if it is staged.
  unsigned depth = 0;             ///< The whole batches that are made ahead of the reader.
  bool widens = true;
  bool is_placed = false;    ///< Whether batches are delivered in `Batch::placed`,
  HostAllocator allocate{};  ///< and in whose memory.
  /// Whether batches are sampled in runs, ahead of the rows that are not mapped.
  bool makes_runs = false;
  unsigned readers = 1;
  unsigned sweepers = 1;
  std::size_t block_bytes = 0;
  std::size_t reader_bytes = 0;  ///< Each one's buffer.
  std::size_t sweeper_bytes = 0;
  std::uint64_t window_bytes = 0;
  std::uint64_t list_bytes = 0;  ///< For the cold rows of two runs. With 0, nothing is packed.
};

/// From the fastest to the leanest.
enum class RowHome {
  kInline,  ///< Mapped, and attached by whoever makes the batch.
  kMapped,
  kKept,   ///< Large columns are on disk, with the hot rows that earlier calls left.
  kFresh,  ///< The same with new hot rows.
  kLean,   ///< All are on disk, and one thread reads what each batch asks for.
};

/// The bytes of the attached columns, but for the smallest, which are always worth mapping.
std::uint64_t large_column_bytes(const SampleJob& job, std::uint64_t budget_bytes);

/// The part of a layout that is about rows.
class RowLayout {
 public:
  /// `claims` are by attachment, and only for kKept and kFresh.
  RowLayout(const SampleJob& job, const Runtime& runtime, RowHome home, const Lessons& lessons,
            std::span<const storage::HotRowShelf::Claim> claims);

  RowHome home() const { return home_; }
  bool reads_disk() const { return disk_bytes_ != 0; }
  double disk_bytes() const { return disk_bytes_; }
  double kept_bytes() const { return kept_bytes_; }

  RowPlan fullest(bool is_staged, std::uint64_t budget_bytes) const;
  static void make_lean(RowPlan& plan);
  std::vector<Cache> caches(storage::HotRowShelf& shelf) const;
  double buffer_bytes(const RowPlan& plan) const;
  /// For each batch of a run, while no row is hot.
  double list_bytes(BatchSize size) const;
  /// Beyond what is kept.
  double hot_wish() const;
  /// Gives each column the same share of its rows.
  void add_hot_bytes(RowPlan& plan, double bytes) const;

 private:
  const storage::Table& table(std::size_t attachment) const;
  double hot_wish(std::size_t attachment) const;

  const SampleJob& job_;
  const Runtime& runtime_;
  RowHome home_;
  const Lessons& lessons_;
  std::vector<RowPlan::Column> columns_;
  double disk_bytes_ = 0;
  double kept_bytes_ = 0;
};

}  // namespace edgeloam::query
