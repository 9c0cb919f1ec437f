#include "engine/service/client/remote_epoch.h"

#include <atomic>
#include <deque>
#include <utility>

#include "engine/service/client/remote_pass.h"
#include "engine/service/wire/codec.h"
#include "query/sample/sample_job.h"
#include "query/sample/threaded_source.h"
#include "storage/base/arithmetic.h"

namespace edgeloam::service {
namespace {

class RemoteEpoch final : public query::BatchSource {
 public:
  RemoteEpoch(const std::shared_ptr<const Pinned>& pinned, wire::EpochRequest request,
              const BatchOptions& batching, std::int64_t count) {
    const std::int64_t lanes = std::clamp<std::int64_t>(count, 1, std::ssize(pinned->replicas()));
    const std::size_t first_replica = pinned->replicas().next_in_turn();
    const WhileWaiting& on_wait = pinned->replicas()[0].endpoint().on_wait;
    const auto shared = std::make_shared<const wire::EpochRequest>(std::move(request));
    for (std::int64_t number = 0; number < lanes; ++number) {
      Lane& lane = lanes_.emplace_back();
      const std::int64_t own_count = divide_up(count - number, lanes);
      const auto begin = [=, this, &lane](std::size_t replica, Connection& connection,
                                          std::int64_t done) {
        wire::EpochRequest own = *shared;
        own.batching.skip = batching.skip + (number + done * lanes) * batching.step;
        own.batching.step = batching.step * lanes;
        wire::BegunEpoch begun;
        pinned->call_on(replica, connection, "begin_epoch", own, begun);
        const std::scoped_lock lock(mutex_);
        from_wire(begun.device, stats_.device);
        lane.counted = {};
      };
      lane.pass.emplace(pinned, (first_replica + number) % pinned->replicas().size(), begin,
                        "next_batch", own_count, [this, on_wait] {
                          if (dropped_) throw std::runtime_error("the epoch was dropped");
                          if (!begun_ && on_wait) on_wait();
                        });
      if (number == 0) {
        lane.pass->begin();
        begun_ = true;
      }
      lane.source = query::threaded_source(
          0, own_count, 1,
          [this, &lane](std::size_t /*batch*/, Subgraph& subgraph) { fetch(lane, subgraph); },
          nullptr, on_wait);
    }
  }
  RemoteEpoch(const RemoteEpoch&) = delete;
  RemoteEpoch& operator=(const RemoteEpoch&) = delete;
  ~RemoteEpoch() override { dropped_ = true; }

  void next(Subgraph& subgraph) override {
    lanes_[taken_++ % lanes_.size()].source->next(subgraph);
  }
  void next_on_gpu(GpuSubgraph& /*subgraph*/) override { fail_on_gpu(); }

  Device device() const override { return stats().device; }
  CardStats card_stats() const override { return stats().cards; }
  std::uint64_t bytes_read() const override { return stats().bytes_read; }

 private:
  struct Lane {
    std::optional<RemotePass> pass;
    wire::EpochBatch received;  // kept for its memory
    SampleStats counted;        // of the server's present epoch
    std::unique_ptr<BatchSource> source;
  };

  void fetch(Lane& lane, Subgraph& subgraph) {
    lane.pass->next(lane.received);
    from_wire(lane.received.subgraph, subgraph);
    const std::scoped_lock lock(mutex_);
    const auto add = [](std::uint64_t& total, std::uint64_t& counted, std::uint64_t now) {
      total += now - std::exchange(counted, now);
    };
    add(stats_.bytes_read, lane.counted.bytes_read, lane.received.bytes_read);
    for (const auto& [name, counter] : kCardCounters) {
      if (const auto found = lane.received.card_stats.find(name);
          found != lane.received.card_stats.end())
        add(stats_.cards.*counter, lane.counted.cards.*counter, found->second);
    }
  }

  SampleStats stats() const {
    const std::scoped_lock lock(mutex_);
    return stats_;
  }

  bool begun_ = false;  // after which the lanes wait on threads of their own
  std::atomic<bool> dropped_ = false;
  mutable std::mutex mutex_;
  SampleStats stats_;
  std::size_t taken_ = 0;
  std::deque<Lane> lanes_;  // last, so that their threads stop before the rest goes
};

}  // namespace

detail::Batches remote_epoch(const std::shared_ptr<const Pinned>& pinned,
                             wire::EpochRequest request, std::int64_t inputs,
                             const BatchOptions& batching) {
  const std::int64_t count = query::count_batches(inputs, batching);
  to_wire(batching, request.batching);
  return {.needs = nullptr,
          .source = std::make_unique<RemoteEpoch>(pinned, std::move(request), batching, count),
          .count = count};
}

void fail_on_gpu() {
  fail(ErrorCode::kUnsupported,
       "a server's results come to this host's memory, so none stays on a GPU");
}

}  // namespace edgeloam::service
