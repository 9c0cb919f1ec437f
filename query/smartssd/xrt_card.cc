// The host code on XRT's C++ API. It is the same for a real card and a simulated one.
#include <experimental/xrt_xclbin.h>
#include <xrt/xrt_bo.h>
#include <xrt/xrt_device.h>
#include <xrt/xrt_kernel.h>

#include <array>
#include <chrono>
#include <cstring>
#include <optional>
#include <utility>

#include "query/smartssd/card.h"
#include "query/smartssd/xclbin_file.h"
#include "storage/base/arithmetic.h"
#include "storage/base/fail.h"
#include "storage/format/page.h"

namespace edgeloam::query {
namespace {

using storage::kPageBytes;

constexpr std::chrono::seconds kRunTimeout{60};

// XRT throws standard exceptions that do not say which card, or what was being done.
template <class Call>
auto xrt_call(ErrorCode code, int card, std::string_view action, Call call) {
  try {
    return call();
  } catch (const Error&) {
    throw;
  } catch (const std::bad_alloc&) {
    fail(ErrorCode::kOutOfMemory, "SmartSSD {} has too little memory to {}", card, action);
  } catch (const std::exception& error) {
    fail(code, "SmartSSD {}: cannot {}: {}", card, action, error.what());
  }
}

xrt::device open_device(int index) {
  return xrt_call(ErrorCode::kDeviceUnavailable, index, "open the card",
                  [&] { return xrt::device(static_cast<unsigned>(index)); });
}

xrt::xclbin parse_xclbin(int card, const std::filesystem::path& path) {
  return xrt_call(ErrorCode::kBadInput, card, "read " + path.string(), [&] {
    xrt::xclbin xclbin(read_xclbin(path));
    const auto sampler = xclbin.get_kernel(std::string(kernel::kName));
    if (!sampler || sampler.get_num_args() != kernel::kArgumentCount) {
      fail(ErrorCode::kBadInput, "{} does not hold this version's kernel, {}", path.string(),
           kernel::kName);
    }
    return xclbin;
  });
}

class XrtCard : public Card {
 public:
  XrtCard(int index, const xrt::xclbin& xclbin, std::size_t chunk_bytes) : index_(index) {
    held_->device = open_device(index);
    call("load the kernel", [&] {
      held_->sampler =
          xrt::kernel(held_->device, held_->device.load_xclbin(xclbin), std::string(kernel::kName));
      held_->run = xrt::run(held_->sampler);
    });
    call("hold two chunks", [&] {
      try {
        allocate_chunks(chunk_bytes, xrt::bo::flags::p2p);
      } catch (const std::bad_alloc&) {  // what XRT throws where P2P is not enabled
        peer_to_peer_ = false;
        allocate_chunks(chunk_bytes, xrt::bo::flags::normal);
      }
    });
  }

  ~XrtCard() override {
    if (!running_) return;
    try {
      await_run();
    } catch (const std::exception&) {
      // The card may still write to its buffers, so they must never be freed.
      [[maybe_unused]] const Held* abandoned = held_.release();
    }
  }

  bool peer_to_peer() const override { return peer_to_peer_; }

  std::span<std::byte> chunk_buffer(unsigned slot) override {
    xrt::bo& chunk = held_->chunks.at(slot);
    return call("map a buffer", [&] { return std::span(chunk.map<std::byte*>(), chunk.size()); });
  }

  void set_keys(std::span<const StreamKey> keys) override {
    call("take the batches' keys", [&] {
      upload(kernel::kKeys, std::as_bytes(keys));
      set(kernel::kKeyCount, keys.size());
    });
  }

  void start(const KernelRun& run) override {
    call("start the kernel", [&] {
      xrt::bo& chunk = held_->chunks.at(run.slot);
      if (!peer_to_peer_)
        chunk.sync(XCL_BO_SYNC_BO_TO_DEVICE, run.checksums.size() * kPageBytes, 0);
      held_->run.set_arg(kernel::kChunk, chunk);
      upload(kernel::kChecksums, std::as_bytes(run.checksums));
      upload(kernel::kRequests, std::as_bytes(run.requests));
      result_count_ = run.result_count;
      reserve(kernel::kResults, result_count_ * sizeof(std::uint32_t));
      reserve(kernel::kStatus, sizeof(kernel::Status));
      set(kernel::kChunkEdges, run.chunk_edges);
      set(kernel::kRequestCount, run.requests.size());
      set(kernel::kResultCapacity, run.result_count);
      set(kernel::kFanout, run.selection.fanout);
      set(kernel::kReplace, run.selection.replace ? 1 : 0);
      held_->run.start();
      running_ = true;
    });
  }

  KernelOutput wait() override {
    return call("finish a run", [&] {
      if (const ert_cmd_state state = await_run(); state != ERT_CMD_STATE_COMPLETED) {
        fail(ErrorCode::kDeviceFailure, "SmartSSD {}: the kernel ended in XRT's state {}", index_,
             static_cast<int>(state));
      }
      return KernelOutput{.status = download<kernel::Status>(kernel::kStatus, 1).front(),
                          .results = download<std::uint32_t>(kernel::kResults, result_count_)};
    });
  }

 private:
  // All that a run in flight may be using.
  struct Held {
    xrt::device device;
    xrt::kernel sampler;
    std::array<xrt::bo, kSlots> chunks;
    std::array<std::optional<xrt::bo>, kernel::kBufferCount> buffers;
    xrt::run run;
  };

  template <class Call>
  std::invoke_result_t<Call> call(std::string_view action, Call body) const {
    return xrt_call(ErrorCode::kDeviceFailure, index_, action, body);
  }

  void allocate_chunks(std::size_t bytes, xrt::bo::flags flags) {
    for (xrt::bo& chunk : held_->chunks) {
      chunk = xrt::bo(held_->device, bytes, flags, held_->sampler.group_id(kernel::kChunk));
    }
  }

  xrt::bo& reserve(kernel::Argument argument, std::size_t bytes) {
    std::optional<xrt::bo>& buffer = held_->buffers.at(argument);
    if (!buffer || buffer->size() < bytes) {
      buffer.emplace(held_->device, round_up(bytes + bytes / 2, kPageBytes),
                     held_->sampler.group_id(argument));
      held_->run.set_arg(argument, *buffer);
    }
    return *buffer;
  }

  void upload(kernel::Argument argument, std::span<const std::byte> bytes) {
    xrt::bo& buffer = reserve(argument, bytes.size());
    std::memcpy(buffer.map(), bytes.data(), bytes.size());
    buffer.sync(XCL_BO_SYNC_BO_TO_DEVICE, bytes.size(), 0);
  }

  template <class T>
  std::span<const T> download(kernel::Argument argument, std::size_t count) {
    xrt::bo& buffer = reserve(argument, count * sizeof(T));
    buffer.sync(XCL_BO_SYNC_BO_FROM_DEVICE, count * sizeof(T), 0);
    return {buffer.map<const T*>(), count};
  }

  void set(kernel::Argument argument, std::size_t value) {
    held_->run.set_arg(argument, static_cast<std::uint32_t>(value));
  }

  ert_cmd_state await_run() {
    const ert_cmd_state state = held_->run.wait(kRunTimeout);
    if (state < ERT_CMD_STATE_COMPLETED || state == ERT_CMD_STATE_TIMEOUT) {
      fail(ErrorCode::kDeviceFailure,
           "SmartSSD {}: the kernel did not finish in {} s; reset the card", index_,
           kRunTimeout.count());
    }
    running_ = false;
    return state;
  }

  int index_;
  std::unique_ptr<Held> held_ = std::make_unique<Held>();
  bool peer_to_peer_ = true;
  bool running_ = false;
  std::size_t result_count_ = 0;
};

class XrtDriver : public CardDriver {
 public:
  std::string card_name(int index) const override {
    return xrt_call(ErrorCode::kDeviceUnavailable, index, "read the card's name",
                    [&] { return open_device(index).get_info<xrt::info::device::name>(); });
  }

  std::unique_ptr<Card> open(int index, const std::filesystem::path& xclbin,
                             std::size_t chunk_bytes) const override {
    return std::make_unique<XrtCard>(index, parse_xclbin(index, xclbin), chunk_bytes);
  }
};

}  // namespace
}  // namespace edgeloam::query

const edgeloam::query::CardDriver* edgeloam_card_driver() {
  static const edgeloam::query::XrtDriver driver;
  return &driver;
}
