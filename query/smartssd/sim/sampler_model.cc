#include "query/smartssd/sim/sampler_model.h"

#include <stdexcept>
#include <vector>

#include "query/sample/draw.h"
#include "query/sample/position_set.h"
#include "query/smartssd/kernel_abi.h"
#include "storage/base/arithmetic.h"
#include "storage/format/page.h"

namespace edgeloam::query::sim {
namespace {

using kernel::Outcome;
using storage::kEdgesPerPage;

class SamplerModel {
 public:
  SamplerModel(std::span<const std::uint32_t> registers, MemoryPort& memory)
      : registers_(registers),
        memory_(memory),
        chunk_edges_(scalar(kernel::kChunkEdges)),
        page_passed_(divide_up<std::size_t>(chunk_edges_, kEdgesPerPage)),
        chunk_(buffer<std::uint32_t>(kernel::kChunk, page_passed_.size() * kEdgesPerPage)),
        checksums_(buffer<std::uint32_t>(kernel::kChecksums, page_passed_.size())),
        keys_(buffer<StreamKey>(kernel::kKeys, scalar(kernel::kKeyCount))),
        results_(buffer<std::uint32_t>(kernel::kResults, scalar(kernel::kResultCapacity))),
        selection_{.fanout = scalar(kernel::kFanout), .replace = scalar(kernel::kReplace) != 0} {}

  void run() {
    const auto requests = buffer<kernel::Request>(kernel::kRequests, scalar(kernel::kRequestCount));
    for (; request_ < requests.size() && status_.outcome == Outcome::kDone; ++request_) {
      serve(requests[request_]);
    }
    buffer<kernel::Status>(kernel::kStatus, 1).front() = status_;
  }

 private:
  std::uint32_t word(std::size_t offset) const {
    if (offset / 4 >= registers_.size()) throw std::out_of_range("no such register");
    return registers_[offset / 4];
  }
  std::uint32_t scalar(kernel::Argument argument) const {
    return word(kernel::register_offset(argument));
  }
  template <class T>
  std::span<T> buffer(kernel::Argument argument, std::size_t count) const {
    const std::uint64_t address =
        std::uint64_t{word(kernel::register_offset(argument) + 4)} << 32 | scalar(argument);
    return {reinterpret_cast<T*>(memory_.access(address, count * sizeof(T)).data()), count};
  }

  void serve(const kernel::Request& request) {
    const std::uint32_t first_here =
        request.list_begin < chunk_edges_ ? 0 : 0U - request.list_begin;
    const bool chosen = request.key_index == kernel::Request::kGather;
    if ((!chosen && request.key_index >= keys_.size()) || first_here >= request.degree) {
      return stop(Outcome::kBadRequest, request_);
    }
    if (chosen || selection_.takes_all(request.degree)) {
      // Only this chunk's part of a hub's list is walked.
      for (std::uint32_t position = first_here;
           position < request.degree && request.list_begin + position < chunk_edges_; ++position) {
        gather(request.list_begin + position);
      }
      return;
    }
    select_positions(selection_, request.degree, Draws(keys_[request.key_index], request.vertex),
                     taken_, [&](std::uint32_t position) {
                       const std::uint32_t edge = request.list_begin + position;
                       if (edge < chunk_edges_) gather(edge);
                     });
  }

  void gather(std::uint32_t edge) {
    const std::uint32_t page = edge / kEdgesPerPage;
    if (!page_passed_[page]) {
      const auto bytes = std::as_bytes(chunk_.subspan(page * kEdgesPerPage, kEdgesPerPage));
      if (storage::crc32c(bytes) != checksums_[page]) return stop(Outcome::kBadPage, page);
      page_passed_[page] = true;
    }
    if (status_.result_count == results_.size()) return stop(Outcome::kBadRequest, request_);
    results_[status_.result_count++] = chunk_[edge];
  }

  void stop(Outcome outcome, std::uint32_t detail) {
    if (status_.outcome != Outcome::kDone) return;
    status_.outcome = outcome;
    status_.detail = detail;
  }

  std::span<const std::uint32_t> registers_;
  MemoryPort& memory_;
  std::uint32_t chunk_edges_;
  std::vector<bool> page_passed_;
  std::span<const std::uint32_t> chunk_;
  std::span<const std::uint32_t> checksums_;
  std::span<const StreamKey> keys_;
  std::span<std::uint32_t> results_;
  Selection selection_;
  PositionSet taken_;
  std::uint32_t request_ = 0;
  kernel::Status status_{
      .version = kernel::kVersion, .outcome = Outcome::kDone, .detail = 0, .result_count = 0};
};

}  // namespace

void run_sampler_model(std::span<const std::uint32_t> registers, MemoryPort& memory) {
  SamplerModel(registers, memory).run();
}

}  // namespace edgeloam::query::sim
