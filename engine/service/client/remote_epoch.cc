#include "engine/service/client/remote_epoch.h"

#include <atomic>
#include <deque>
#include <utility>

#include "engine/service/client/remote_pass.h"
#include "engine/service/wire/codec.h"
#include "query/sample/job/sample_job.h"
#include "storage/base/arithmetic.h"
#include "storage/runtime/prefetcher.h"

namespace edgeloam::service {
namespace {

class RemoteEpoch final : public query::BatchSource {
 public:
  RemoteEpoch(const std::shared_ptr<const Pinned>& pinned, wire::EpochRequest request,
              const BatchOptions& batching, std::int64_t count)
      : on_wait_(pinned->replicas()[0].endpoint().on_wait), threads_(pinned->replicas().size()) {
    const std::int64_t lanes = std::clamp<std::int64_t>(count, 1, std::ssize(pinned->replicas()));
    const std::size_t first_replica = pinned->replicas().next_in_turn();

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
                        "next_batch", own_count,
                        [this] { begun_ ? check_cancelled() : on_wait_(); });
      if (number == 0) {
        lane.pass->begin();
        begun_ = true;
      }
      lane.batches.emplace(
          threads_, 0, own_count, 1, kDepth,
          [this, &lane](std::size_t own, query::Batch& batch) { fetch(lane, own, batch); });
    }
  }

  void next(query::Batch& batch) override {
    const CancelScope waiting({}, on_wait_);
    Lane& lane = lanes_[taken_++ % lanes_.size()];
    lane.batches->next(batch);
    ++lane.taken;
  }
  void next_on_gpu(GpuSubgraph& /*subgraph*/) override { fail_on_gpu(); }

  void report(SampleStats& stats) const override {
    const std::scoped_lock lock(mutex_);
    stats.device = stats_.device;
    stats.bytes_read = stats_.bytes_read;
    stats.cards = stats_.cards;
    stats.rows = stats_.rows;
  }

 private:
  static constexpr std::size_t kDepth = 3;

  struct Lane {
    std::optional<RemotePass> pass;
    wire::EpochBatch received;  // kept for its memory
    SampleStats counted;        // of the server's present epoch
    std::atomic<std::size_t> taken = 0;
    std::optional<Prefetcher<query::Batch>> batches;
  };

  // It asks only for batches that it will read at once, since the server holds memory for each
  // until it is sent.
  void fetch(Lane& lane, std::size_t number, Subgraph& subgraph) {
    lane.pass->next(lane.received, /*ask_ahead=*/number + 1 < lane.taken + kDepth);
    from_wire(lane.received.subgraph, subgraph);
    const std::scoped_lock lock(mutex_);
    const auto add = [](std::uint64_t& total, std::uint64_t& counted, std::uint64_t now) {
      total += now - std::exchange(counted, now);
    };
    add(stats_.bytes_read, lane.counted.bytes_read, lane.received.bytes_read);
    const auto add_each = [&]<class Counts>(Counts& total, Counts& counted, const auto& by_name) {
      detail::for_each_field<Counts>([&](auto field) {
        if (const auto found = by_name.find(field.name); found != by_name.end())
          add(total.*field.kMember, counted.*field.kMember, found->second);
      });
    };
    add_each(stats_.cards, lane.counted.cards, lane.received.card_stats);
    add_each(stats_.rows, lane.counted.rows, lane.received.row_stats);
  }

  const WhileWaiting on_wait_;
  Scheduler threads_;  // one for each lane, which mostly waits

  bool begun_ = false;  // after which the lanes wait on threads of their own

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
