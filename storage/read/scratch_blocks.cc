#include "storage/read/scratch_blocks.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/vfs.h>

#include <algorithm>
#include <thread>
#include <tuple>

#include "storage/base/arithmetic.h"
#include "storage/base/fail.h"
#include "storage/io/scratch_file.h"

namespace edgeloam::storage {
namespace {

template <class Work>
auto as_scratch_work(Work work) {
  try {
    return work();
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    throw ScratchFailure{error.what()};
  }
}

}  // namespace

std::size_t ScratchExtent::page_bytes() const {
  return round_up(offset % kPageBytes + bytes, kPageBytes);
}

ScratchBlocks::ScratchBlocks(const Place& place, std::size_t block_bytes,
                             std::atomic<std::uint64_t>& bytes_written)
    : file_(as_scratch_work([&] { return create_unnamed(place.folder); })),
      block_bytes_(block_bytes),
      bytes_written_(bytes_written) {
  struct statfs drive{};
  fstatfs(file_.descriptor(), &drive);
  if (!place.may_be_memory && (drive.f_type == TMPFS_MAGIC || drive.f_type == RAMFS_MAGIC))
    throw ScratchFailure{place.folder.string() + " lies in memory"};
  rlimit file_size{};  // passing it would kill the process
  getrlimit(RLIMIT_FSIZE, &file_size);
  most_bytes_ = std::min<std::uint64_t>(
      {place.most_bytes, drive.f_bavail * drive.f_frsize / 2 / place.sharers, file_size.rlim_cur});
  most_bytes_ -= most_bytes_ % block_bytes;
  least_free_bytes_ = drive.f_bavail * drive.f_frsize / 4;
  file_.bypass_page_cache();
}

// Freeing gigabytes takes seconds where the drive is told of each block, and nobody need wait for
// that. Closing alone would not free them while a forked child has the file open.
ScratchBlocks::~ScratchBlocks() {
  constexpr std::uint64_t kQuickBytes = 64 << 20;
  auto free = [file = std::move(file_)] { std::ignore = ftruncate(file.descriptor(), 0); };
  try {
    end_ <= kQuickBytes ? free() : std::thread(std::move(free)).detach();
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): it has been closed here
  }
}

ScratchBlocks::Holding::~Holding() {
  const std::scoped_lock lock(file_.mutex_);
  file_.free_.insert(file_.free_.end(), offsets_.rbegin(), offsets_.rend());
}

std::uint64_t ScratchBlocks::take_block(Holding& holding) {
  constexpr std::uint64_t kBlocksAtOnce = 64;
  const std::scoped_lock lock(mutex_);
  if (free_.empty()) {
    const std::uint64_t more = std::min(kBlocksAtOnce * block_bytes_, most_bytes_ - end_);
    if (more == 0)
      throw ScratchFailure{"the scratch file has reached its bound of " + format_bytes(end_)};
    // Other epochs may have counted on the same room, and a store's writer needs some.
    if (struct statfs drive{}; fstatfs(file_.descriptor(), &drive) == 0 &&
                               drive.f_bavail * drive.f_frsize < least_free_bytes_ + more)
      throw ScratchFailure{"the drive of " + file_.path().string() + " is filling up"};
    // Writes that lengthen a file take turns. Any failure shows again in the write.
    fallocate(file_.descriptor(), 0, static_cast<off_t>(end_), static_cast<off_t>(more));
    end_ += more;
    for (std::uint64_t back = block_bytes_; back <= more; back += block_bytes_)
      free_.push_back(end_ - back);
  }
  holding.offsets_.push_back(free_.back());
  free_.pop_back();
  return holding.offsets_.back();
}

std::span<std::byte> ScratchBlocks::Writer::room(std::size_t least) {
  if (buffer_.size() - used_ < least) flush();
  return buffer_.subspan(used_);
}

ScratchExtent ScratchBlocks::Writer::commit(std::size_t bytes) {
  if (used_ == 0) offset_ = holding_->file().take_block(*holding_);
  const ScratchExtent extent{.offset = offset_ + used_,
                             .bytes = static_cast<std::uint32_t>(bytes),
                             .checksum = crc32c(buffer_.subspan(used_, bytes))};
  used_ += bytes;
  return extent;
}

void ScratchBlocks::Writer::flush() {
  if (used_ == 0) return;
  const auto pages = buffer_.first(round_up(std::exchange(used_, 0), kPageBytes));
  const Blocking for_the_drive;
  as_scratch_work([&] { write_unnamed(holding_->file().file_, offset_, pages); });
  holding_->file().bytes_written_ += pages.size();
}

std::vector<std::span<const std::byte>> ScratchBlocks::read(std::span<const ScratchExtent> extents,
                                                            ReadBuffer buffer) const {
  std::vector<PageRead> reads;
  std::vector<std::span<const std::byte>> found;
  for (const ScratchExtent& extent : extents) {
    const std::span<std::byte> pages = buffer.memory.first(extent.page_bytes());
    buffer.memory = buffer.memory.subspan(pages.size());
    reads.push_back({.segment = nullptr, .first_page = extent.offset / kPageBytes, .into = pages});
    found.emplace_back(pages.subspan(extent.offset % kPageBytes, extent.bytes));
  }
  as_scratch_work([&] { buffer.reader.read_unchecked(file_, reads); });
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (crc32c(found[i]) != extents[i].checksum)
      throw ScratchFailure{"a scratch file in " + file_.path().string() + " fails its checksum"};
  }
  return found;
}

}  // namespace edgeloam::storage
