#include "storage/base/mapping.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <tuple>

#include "storage/base/fail.h"

namespace edgeloam {

Mapping Mapping::zeroed(std::size_t bytes, bool huge_pages) {
  Mapping mapping;
  if (bytes == 0) return mapping;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) {
    fail(ErrorCode::kOutOfMemory, "the system refused {} of memory", format_bytes(bytes));
  }
  madvise(memory, bytes, huge_pages ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);  // only a hint
  mapping.memory_ = {static_cast<std::byte*>(memory), Unmap{bytes}};
  return mapping;
}

Mapping Mapping::of_file(int descriptor, std::size_t offset, std::size_t bytes) {
  Mapping mapping;
  if (bytes == 0) return mapping;
  mapping.skipped_ = offset % sysconf(_SC_PAGESIZE);
  bytes += mapping.skipped_;
  void* memory = mmap(nullptr, bytes, PROT_READ, MAP_SHARED, descriptor,
                      static_cast<off_t>(offset - mapping.skipped_));
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category());
  // Around a small one, that would read megabytes into the page cache.
  if (bytes >= kMappedPageBytes / 2) madvise(memory, bytes, MADV_HUGEPAGE);
  mapping.memory_ = {static_cast<std::byte*>(memory), Unmap{bytes}};
  return mapping;
}

void fault_in(void* memory, std::size_t bytes) {
  constexpr int kPopulateWrite = 23;  // only a hint, which glibc 2.28 has no name for
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  if (std::align(page, page, memory, bytes) != nullptr)
    madvise(memory, bytes - bytes % page, kPopulateWrite);
}

void prefer_huge_pages(void* memory, std::size_t bytes) {
  constexpr std::size_t kHugePage = 2 << 20;
  if (bytes >= 4 * kHugePage && std::align(kHugePage, kHugePage, memory, bytes) != nullptr)
    madvise(memory, bytes - bytes % kHugePage, MADV_HUGEPAGE);  // only a hint
}

void discard_pages(void* memory, std::size_t bytes) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  if (bytes >= 16 * page && std::align(page, page, memory, bytes) != nullptr)
    madvise(memory, bytes - bytes % page, MADV_DONTNEED);
}

void Mapping::resize(std::size_t bytes) {
  void* memory = mremap(memory_.get(), memory_.get_deleter().bytes, bytes, MREMAP_MAYMOVE);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  std::ignore = memory_.release();
  memory_ = {static_cast<std::byte*>(memory), Unmap{bytes}};
}

void Mapping::release_pages() const {
  if (memory_) madvise(memory_.get(), memory_.get_deleter().bytes, MADV_DONTNEED);
}

void Mapping::Unmap::operator()(std::byte* memory) const { munmap(memory, bytes); }

}  // namespace edgeloam
