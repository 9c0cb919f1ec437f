#include "tests/query/smartssd/kernel_job.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <random>
#include <stdexcept>

#include "storage/format/page.h"
#include "tests/reference/plain_sampler.h"

namespace edgeloam::test {
namespace {

namespace kernel = query::kernel;

// Just below a multiple of 2^32, so that addresses must carry.
std::uint64_t address_of(int buffer) { return ((std::uint64_t{0x1234} + buffer) << 40) - 4096; }

void append_bits(std::vector<bool>& bits, std::uint32_t value, unsigned width) {
  for (unsigned i = 0; i < width; ++i) bits.push_back((value >> i & 1) != 0);
}

// Returns how many lines that took.
std::uint32_t append_lines(std::vector<std::uint32_t>& words, const std::vector<bool>& bits) {
  const std::size_t first = words.size();
  words.resize(first + (bits.size() + 511) / 512 * 16);
  for (std::size_t i = 0; i < bits.size(); ++i)
    words[first + i / 32] |= std::uint32_t{bits[i]} << i % 32;
  return (words.size() - first) / 16;
}

std::vector<bool> pack_requests(const PlainSlice& slice, kernel::Slice& layout) {
  PlainRequest before = slice.requests.empty() ? PlainRequest() : slice.requests[0];
  layout.first_vertex = before.vertex;
  layout.first_begin = before.begin;
  const auto widen = [&](std::uint32_t& bits, std::uint32_t value, unsigned most = 32) {
    bits = std::max(bits, std::min<unsigned>(most, std::bit_width(value) + slice.spare_bits));
  };
  for (const PlainRequest& request : slice.requests) {
    widen(layout.key_bits, request.key, 31);
    widen(layout.vertex_bits, request.vertex - before.vertex);
    widen(layout.begin_bits, request.begin - before.begin);
    widen(layout.degree_bits, request.degree);
    widen(layout.seed_bits, request.seed);
    before = request;
  }
  before = {.begin = layout.first_begin, .vertex = layout.first_vertex};
  std::vector<bool> bits;
  for (const PlainRequest& request : slice.requests) {
    const bool same = request.vertex == before.vertex && request.begin == before.begin &&
                      request.degree == before.degree;
    bits.push_back(same);
    append_bits(bits, request.key, layout.key_bits);
    append_bits(bits, request.vertex - before.vertex, same ? 0 : layout.vertex_bits);
    append_bits(bits, request.begin - before.begin, same ? 0 : layout.begin_bits);
    append_bits(bits, request.degree, same ? 0 : layout.degree_bits);
    append_bits(bits, request.seed, layout.seed_bits);
    before = request;
  }
  bits.resize(bits.size() + 33);
  return bits;
}

}  // namespace

KernelJob::KernelJob(std::uint32_t edge_count, std::uint32_t key_count,
                     const std::vector<PlainSlice>& slices)
    : edge_count_(edge_count) {
  std::mt19937 random(edge_count);
  const std::uint32_t pages = (edge_count + 1023) / 1024;
  buffers_[kernel::kChunks].resize(std::size_t{pages} * 1024);
  buffers_[kernel::kKeys].resize((key_count + 7) / 8 * 16);
  std::ranges::generate(buffers_[kernel::kChunks], std::ref(random));
  std::ranges::generate(buffers_[kernel::kKeys], std::ref(random));
  buffers_[kernel::kChecksums].resize((pages + 15) / 16 * 16);
  for (std::uint32_t page = 0; page < pages; ++page) {
    buffers_[kernel::kChecksums][page] = storage::crc32c(
        std::as_bytes(std::span(buffers_[kernel::kChunks]).subspan(page * 1024UL, 1024)));
  }

  std::vector<std::uint32_t>& requests = buffers_[kernel::kRequests];
  requests.resize(16 * slices.size());
  std::uint32_t result_lines = 1;
  std::vector<bool> page_used(pages);
  for (std::size_t i = 0; i < slices.size(); ++i) {
    kernel::Slice layout{};
    layout.request_count = slices[i].requests.size();
    layout.fanout = slices[i].fanout;
    layout.replace = slices[i].replace ? 1 : 0;
    layout.neighbor_bits = slices[i].neighbor_bits;
    layout.position_bits = slices[i].position_bits;
    layout.first_request_line = requests.size() / 16;
    layout.request_lines = append_lines(requests, pack_requests(slices[i], layout));
    layout.first_result_line = result_lines;
    layout.result_lines = (answers_.emplace_back(answer(slices[i], page_used)).size() + 511) / 512;
    result_lines += layout.result_lines;
    slice(i) = layout;
  }
  pages_used_ = std::ranges::count(page_used, true);
  buffers_[kernel::kResults].resize(16UL * result_lines);

  for (int id = 0; id < kernel::kBufferCount; ++id) {
    const std::uint64_t address = address_of(id);
    std::memcpy(&argument(static_cast<kernel::Argument>(id)), &address, sizeof address);
  }
  argument(kernel::kEdgeCount) = edge_count;
  argument(kernel::kKeyCount) = key_count;
  argument(kernel::kSliceCount) = slices.size();
  argument(kernel::kRequestLines) = requests.size() / 16;
  argument(kernel::kResultLines) = result_lines;
}

std::vector<bool> KernelJob::answer(const PlainSlice& slice, std::vector<bool>& page_used) {
  std::vector<bool> bits;
  for (const auto& [begin, degree, key_number, vertex, seed] : slice.requests) {
    const bool whole = slice.fanout == UINT32_MAX || (!slice.replace && degree <= slice.fanout);
    std::vector<std::uint32_t> positions;
    for (std::uint32_t draw = 0; draw < (whole ? degree : slice.fanout) && degree != 0; ++draw) {
      const std::uint32_t bound = slice.replace ? degree : degree - slice.fanout + draw + 1;
      const std::uint32_t position =
          whole ? draw : plain_draw(key(key_number), vertex, draw, bound, seed);
      const bool taken = !whole && !slice.replace && std::ranges::count(positions, position) != 0;
      positions.push_back(taken ? bound - 1 : position);
    }
    for (const std::uint32_t position : positions) {
      if (begin + position >= edge_count_) continue;
      append_bits(bits, buffers_[kernel::kChunks][begin + position], slice.neighbor_bits);
      append_bits(bits, position, slice.position_bits);
      page_used[(begin + position) / 1024] = true;
      ++result_count_;
    }
  }
  return bits;
}

bool KernelJob::answered(const kernel::Status& status) {
  const std::vector<std::uint32_t>& results = buffers_[kernel::kResults];
  for (std::size_t i = 0; i < answers_.size(); ++i) {
    for (std::size_t bit = 0; bit < answers_[i].size(); ++bit) {
      if ((results[16UL * slice(i).first_result_line + bit / 32] >> bit % 32 & 1) !=
          answers_[i][bit])
        return false;
    }
  }
  return std::memcmp(results.data(), &status, sizeof status) == 0;
}

std::uint64_t KernelJob::key(std::uint32_t number) const {
  const std::vector<std::uint32_t>& words = buffers_[kernel::kKeys];
  return 2UL * number < words.size()
             ? std::uint64_t{words[2UL * number + 1]} << 32 | words[2UL * number]
             : 0;
}

kernel::Slice& KernelJob::slice(std::size_t number) {
  return *reinterpret_cast<kernel::Slice*>(&buffers_[kernel::kRequests].at(16 * number));
}

std::span<std::byte> KernelJob::access(std::uint64_t address, std::size_t bytes) {
  for (int id = 0; id < kernel::kBufferCount; ++id) {
    const auto buffer = std::as_writable_bytes(std::span(buffers_.at(id)));
    if (address >= address_of(id) && address - address_of(id) + bytes <= buffer.size())
      return buffer.subspan(address - address_of(id), bytes);
  }
  throw std::out_of_range("the kernel reached outside its buffers");
}

}  // namespace edgeloam::test
