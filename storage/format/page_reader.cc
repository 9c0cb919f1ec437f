#include "storage/format/page_reader.h"

#include <fcntl.h>
#include <liburing.h>

#include <algorithm>
#include <atomic>
#include <deque>

#include "storage/runtime/scheduler.h"

namespace edgeloam::storage {
namespace {

constexpr unsigned kQueueDepth = 64;
constexpr std::size_t kLongestRequest = std::size_t{1} << 30;

// liburing maps by raw system calls, which ThreadSanitizer does not see. This shows it that a ring
// comes after any closed one whose address it gets.
std::atomic<unsigned> ring_changes = 0;

}  // namespace

PageReader::PageReader() : ring_(std::make_unique<io_uring>()) {
  if (io_uring_queue_init(kQueueDepth, ring_.get(), 0) != 0) ring_.reset();
  ++ring_changes;
}

PageReader::~PageReader() {
  if (ring_) close_ring();
}

void PageReader::close_ring() {
  ++ring_changes;
  io_uring_queue_exit(ring_.get());
  ring_.reset();
}

void add_read(std::vector<PageRead>& reads, const PageRead& read) {
  if (!reads.empty() && reads.back().segment == read.segment) {
    PageRead& last = reads.back();
    const std::uint64_t distance = read.first_page - last.first_page;
    if (distance <= last.into.size() / kPageBytes + kLongestGap &&
        last.into.data() + distance * kPageBytes == read.into.data()) {
      last.into = {last.into.data(), distance * kPageBytes + read.into.size()};
      return;
    }
  }
  reads.push_back(read);
}

void PageReader::read_unchecked(std::span<const PageRead> reads, bool for_others) {
  if (reads.empty()) return;
  const Blocking for_the_drive;
  while (!reads.empty()) {
    check_cancelled();
    std::deque<File> files;
    std::vector<Request> requests;
    for (const PageRead& read : reads) {
      if (requests.empty() || read.segment != requests.back().left.segment) {
        if (files.size() == kQueueDepth) break;
        const File& file = files.emplace_back(read.segment->open());
        for_others ? file.advise(POSIX_FADV_RANDOM) : (void)file.bypass_page_cache();
      }
      requests.push_back({.file = &files.back(), .left = read});
    }
    complete(requests);
    reads = reads.subspan(requests.size());
  }
}

void PageReader::read_unchecked(const File& file, std::span<const PageRead> reads) {
  std::vector<Request> requests;
  for (const PageRead& read : reads) requests.push_back({.file = &file, .left = read});
  const Blocking for_the_drive;
  complete(requests);
}

// Whatever the ring leaves undone is read the ordinary way, which also names any error.
void PageReader::complete(std::span<Request> requests) {
  for (const Request& request : requests) bytes_read_ += request.left.into.size();
  if (ring_) read_by_ring(requests);
  for (const auto& [file, left] : requests) file->read(left.first_page * kPageBytes, left.into);
}

void PageReader::check(std::span<const PageRead> reads) {
  for (const PageRead& read : reads) read.segment->check_pages(read.first_page, read.into);
}

void PageReader::read_by_ring(std::span<Request> requests) {
  io_uring* ring = ring_.get();
  std::size_t queued = 0;
  std::size_t submitted = 0;
  std::size_t done = 0;
  bool refused = false;
  while (done < (refused ? submitted : requests.size())) {
    for (; !refused && queued < requests.size() && queued - done < kQueueDepth; ++queued) {
      const auto& [file, read] = requests[queued];
      io_uring_sqe* request = io_uring_get_sqe(ring);
      io_uring_prep_read(request, file->descriptor(), read.into.data(),
                         std::min(read.into.size(), kLongestRequest), read.first_page * kPageBytes);
      request->user_data = queued;
    }
    if (!refused && queued > submitted) {
      const int taken = io_uring_submit(ring);
      refused = taken <= 0;
      submitted += std::max(taken, 0);
    }
    io_uring_cqe* result = nullptr;
    if (done == submitted || io_uring_wait_cqe(ring, &result) != 0) continue;
    do {
      PageRead& left = requests[result->user_data].left;
      const std::size_t pages = std::max(result->res, 0) / kPageBytes;
      left.first_page += pages;
      left.into = left.into.subspan(pages * kPageBytes);
      io_uring_cqe_seen(ring, result);
      ++done;
    } while (io_uring_peek_cqe(ring, &result) == 0);
  }
  if (refused) close_ring();
}

}  // namespace edgeloam::storage
