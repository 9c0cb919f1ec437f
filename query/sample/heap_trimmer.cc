#include "query/sample/heap_trimmer.h"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace edgeloam::query {
namespace {

std::uint64_t process_resident_bytes() {
  std::uint64_t mapped_pages = 0;
  std::uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * getpagesize();
}

}  // namespace

void HeapTrimmer::allocated(std::uint64_t bytes) {
  unchecked_bytes_ += bytes;
  if (unchecked_bytes_ < step_bytes_) return;
  unchecked_bytes_ = 0;
  if (process_resident_bytes() <= needed_bytes_ + step_bytes_) return;
  malloc_trim(0);
  needed_bytes_ = std::max(needed_bytes_.load(), process_resident_bytes());
}

}  // namespace edgeloam::query
