#include "storage/read/table_scan.h"

#include <fcntl.h>

#include <bit>
#include <thread>

#include "storage/base/arithmetic.h"
#include "storage/io/file_system.h"

namespace edgeloam::storage {
namespace {

constexpr std::size_t kClaimedWindows = 12;

// Claims are by row, since trainers with other budgets have other windows.
ByteRange claim_of(const RowWindows& windows, std::size_t window) {
  return {.start = windows.first_row(window),
          .count = windows.end_row(window) - windows.first_row(window)};
}

// A drive serves requests about in turn, so a whole window in its queue would hold up the reads
// that the next batch waits for.
void read_gently(std::span<const PageRead> reads, PageReader& reader, bool for_others) {
  constexpr std::size_t kMostBytes = 1 << 20;
  const Blocking for_the_drive;
  std::vector<PageRead> some;
  std::size_t room = kMostBytes;
  for (PageRead left : reads) {
    while (!left.into.empty()) {
      const std::size_t bytes = std::min(room, left.into.size());
      some.emplace_back(left).into = left.into.first(bytes);
      left.first_page += bytes / kPageBytes;
      left.into = left.into.subspan(bytes);
      room -= bytes;
      if (room != 0) continue;
      reader.read_unchecked(std::exchange(some, {}), for_others);
      room = kMostBytes;
    }
  }
  reader.read_unchecked(some, for_others);
}

}  // namespace

RowWindows::RowWindows(const Table& table, std::uint64_t bytes)
    : rows(table.sealed_rows()),
      bits(std::countr_zero(std::bit_floor(
          std::clamp<std::uint64_t>(bytes / table.row_bytes(), 1,
                                    std::min(table.piece_rows(), std::uint64_t{1} << kMostBits))))),
      count(divide_up(rows, std::uint64_t{1} << bits)),
      buffer_bytes(round_up(table.row_bytes() << bits, kPageBytes) + kPageBytes) {}

TableScan::TableScan(const Table& table, RowWindows windows, bool is_shared)
    : table_(table), windows_(windows) {
  if (!is_shared || windows.count < 3 * kClaimedWindows) return;
  claims_.emplace(table.pieces()[0]->segment.open());
  first_window_ = FileSystem::current()
                      .find_lock(*claims_, LockKind::kExclusive, {0, windows.rows})
                      .value_or(0) >>
                  windows.bits;
  for (std::size_t step = 0; step < kClaimedWindows; ++step) claim(step, true);
}

bool TableScan::is_claimed(std::size_t window) const {
  return FileSystem::current()
      .find_lock(*claims_, LockKind::kExclusive, claim_of(windows_, window))
      .has_value();
}

void TableScan::claim(std::size_t step, bool holds) const {
  if (step >= windows_.count) return;
  FileSystem::current().lock(*claims_, holds ? LockKind::kShared : LockKind::kNone,
                             claim_of(windows_, (first_window_ + step) % windows_.count));
}

// A trainer that has stalled holds up each of a few windows this long, and is then left behind.
void TableScan::wait_for_others(std::size_t step) const {
  constexpr int kMostMilliseconds = 100;
  const std::size_t behind =
      (first_window_ + step + windows_.count - kClaimedWindows) % windows_.count;
  if (!is_claimed(behind)) return;
  const Blocking for_them;
  for (int waited = 0; waited < kMostMilliseconds && is_claimed(behind); ++waited) {
    check_cancelled();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

TableScan::Visit::Visit(TableScan& scan, std::size_t step, ReadBuffer buffer)
    : scan_(scan),
      buffer_(buffer),
      step_(step),
      window_((scan.first_window_ + step) % scan.windows_.count),
      offset_(scan.table_.offset_of(scan.windows_.first_row(window_))),
      wanted_(divide_up(
          offset_ % kPageBytes + claim_of(scan.windows_, window_).count * scan.table_.row_bytes(),
          kPageBytes)) {}

void TableScan::Visit::want(std::size_t row) {
  const std::size_t bytes = scan_.table_.row_bytes();
  const std::size_t start = offset_ % kPageBytes + row * bytes;
  for (std::size_t page = start / kPageBytes; page * kPageBytes < start + bytes; ++page)
    wanted_[page] = 1;
}

const std::byte* TableScan::Visit::read() {
  const Segment& segment = scan_.table_.piece_of(scan_.windows_.first_row(window_)).segment();
  const std::uint64_t first_page = offset_ / kPageBytes;
  std::vector<PageRead> reads;
  for (std::size_t page = 0; page < wanted_.size(); ++page) {
    if (wanted_[page] == 0) continue;
    add_read(reads, {.segment = &segment,
                     .first_page = first_page + page,
                     .into = buffer_.memory.subspan(page * kPageBytes, kPageBytes)});
  }
  if (!scan_.claims_) {
    read_gently(reads, buffer_.reader, /*for_others=*/false);
  } else {
    scan_.claim(step_ + kClaimedWindows, true);
    scan_.wait_for_others(step_);
    if (scan_.is_claimed(window_)) scan_.has_company_ = true;
    read_gently(reads, buffer_.reader, scan_.has_company_);
    scan_.claim(step_, false);
    if (scan_.has_company_ && !scan_.is_claimed(window_))
      segment.open().advise(POSIX_FADV_DONTNEED, first_page * kPageBytes,
                            wanted_.size() * kPageBytes);
  }
  PageReader::check(reads);
  return &buffer_.memory[offset_ % kPageBytes];
}

}  // namespace edgeloam::storage
