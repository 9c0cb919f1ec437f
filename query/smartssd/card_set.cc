#include "query/smartssd/card_set.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <optional>
#include <set>
#include <utility>

#include "query/smartssd/packed_run.h"
#include "storage/base/fail.h"
#include "storage/runtime/scheduler.h"

namespace edgeloam::query {
namespace {

// The reads of one expansion on one card, which its slots take in turn.
struct ReadQueue {
  const ChunkRead* take() {
    const std::size_t number = taken++;
    return number < reads.size() ? reads[number] : nullptr;
  }

  std::vector<const ChunkRead*> reads;
  std::atomic<std::size_t> taken = 0;
};

// One slot's thread.
class SlotPass {
 public:
  SlotPass(Card& card, unsigned slot, std::span<WaveBatch> batches, Workers workers)
      : card_(card), slot_(slot), batches_(batches), workers_(workers) {}

  void serve(const ChunkRead& read) {
    const storage::Segment& segment = read.partition->segment();
    if (!file_ || file_->path() != segment.path())
      direct_ = file_.emplace(segment.open()).bypass_page_cache();
    const std::size_t bytes = read.pages * storage::kPageBytes;
    check_cancelled();
    card_.fill(slot_, *file_, read.first_page * storage::kPageBytes, bytes);
    bytes_read_ += bytes;
    ++stats_.reads;
    if (!direct_ || !card_.peer_to_peer()) stats_.link_bytes += bytes;

    // A read with more requests or results than the slot holds takes several runs.
    const std::vector<ListShare> shares(read.shares.begin(), read.shares.end());
    for (std::span<const ListShare> left = shares; !left.empty();) {
      const PackedRun packed(read, left, batches_, card_.buffers());
      run(read, packed);
      left = left.subspan(packed.share_count());
    }
  }

  std::uint64_t bytes_read() const { return bytes_read_; }
  const CardStats& stats() const { return stats_; }

 private:
  void run(const ChunkRead& read, const PackedRun& packed) {
    const auto checksums =
        read.partition->segment().checksums().subspan(read.first_page, read.pages);
    packed.write_requests(card_.requests(slot_));
    const std::span<const std::byte> results =
        card_.run(slot_, {.edge_count = read.edges,
                          .checksums = checksums,
                          .slice_count = packed.slice_count(),
                          .request_lines = packed.request_lines(),
                          .result_lines = packed.result_lines()});
    kernel::Status status{};
    std::memcpy(&status, results.data(), sizeof status);
    check(status, read, packed);
    // The status goes up blank, too.
    stats_.link_bytes +=
        checksums.size_bytes() + results.size() + (packed.request_lines() + 1) * kernel::kLineBytes;
    stats_.kernel_cycles += status.cycles;
    stats_.kernel_edges += status.result_count;
    stats_.pages_checked += status.pages_checked;

    constexpr std::uint32_t kSlicesForAThread = 16;
    workers_.at_most(packed.slice_count() / kSlicesForAThread + 1)
        .for_each(packed.slice_count(), [&](std::size_t slice, unsigned /*worker*/) {
          packed.place_results(slice, results);
        });
  }

  void check(const kernel::Status& status, const ChunkRead& read, const PackedRun& packed) const {
    using kernel::Outcome;
    if (status.outcome == Outcome::kDone && status.result_count == packed.result_count()) return;
    if (status.outcome == Outcome::kBadPage && status.detail < read.pages) {
      // Only a page that fails on the host as well is damaged on the drive.
      const storage::Segment& segment = read.partition->segment();
      const std::uint64_t page = read.first_page + status.detail;
      std::vector<std::byte> bytes(storage::kPageBytes);
      segment.open().read(page * storage::kPageBytes, bytes);
      segment.check_pages(page, bytes);
    }
    fail(ErrorCode::kDeviceFailure,
         "the kernel on {} {}: reset the card with `xbutil reset`, and test it with `edgeloam "
         "devices --check`",
         card_.name(),
         status.outcome == Outcome::kBadPage
             ? "got a damaged copy of a page that is sound on the drive"
         : status.outcome == Outcome::kBusError ? "met a bus error in the card's memory"
         : status.outcome == Outcome::kDone
             ? fmt::format("gave {} of {} neighbors", status.result_count, packed.result_count())
             : "refused its requests as out of range");
  }

  Card& card_;
  unsigned slot_;
  std::span<WaveBatch> batches_;
  Workers workers_;
  std::optional<storage::File> file_;
  bool direct_ = false;
  std::uint64_t bytes_read_ = 0;
  CardStats stats_;
};

}  // namespace

std::optional<storage::Path> file_without_direct_reads(const storage::Graph& graph) {
  std::set<unsigned> tried;
  for (const storage::EdgeSet& edges : graph.edge_sets()) {
    for (const auto& partition : edges.in->partitions()) {
      if (tried.insert(partition->drive()).second &&
          !partition->segment().open().bypass_page_cache())
        return partition->segment().path();
    }
  }
  return std::nullopt;
}

CardSet::CardSet(Device device, std::vector<std::unique_ptr<Card>> cards)
    : device_(std::move(device)), cards_(std::move(cards)) {
  for (const auto& card : cards_)
    buffers_.chunk_bytes = std::min(buffers_.chunk_bytes, card->buffers().chunk_bytes);
}

bool CardSet::peer_to_peer() const { return std::ranges::all_of(cards_, &Card::peer_to_peer); }

void CardSet::count_wave() {
  const std::scoped_lock lock(mutex_);
  ++stats_.waves;
}

void CardSet::fetch(std::span<WaveBatch> batches, Workers workers) {
  const ChunkPlan plan = plan_chunk_reads(batches, buffers_, workers);
  const bool placed = batches[0].builder.job().graph().drive_count() != 0;
  std::vector<ReadQueue> queues(size());
  for (const ChunkRead& read : plan.reads)
    queues[(placed ? read.partition->drive() : read.partition_index) % size()].reads.push_back(
        &read);

  std::vector<StreamKey> keys;
  for (const WaveBatch& batch : batches) keys.push_back(batch.expansion->key);
  std::vector<std::pair<unsigned, unsigned>> slots;
  for (unsigned card = 0; card < size(); ++card) {
    if (!queues[card].reads.empty()) cards_[card]->set_keys(keys);
    for (unsigned slot = 0; slot < kCardSlots && slot < queues[card].reads.size(); ++slot)
      slots.emplace_back(card, slot);
  }

  const auto threads = static_cast<unsigned>(slots.size());
  Workers{workers.scheduler, std::max(threads, 1U)}.for_each(threads, [&](std::size_t task,
                                                                          unsigned /*worker*/) {
    const Blocking for_the_card;
    const auto [card, slot] = slots[task];
    SlotPass pass(*cards_[card], slot, batches, workers.at_most(workers.count / threads));
    while (const ChunkRead* read = queues[card].take()) pass.serve(*read);
    const std::scoped_lock lock(mutex_);
    bytes_read_ += pass.bytes_read();
    if (slot == 0) stats_.link_bytes += keys.size() * sizeof(StreamKey);
    for (const auto count : {&CardStats::reads, &CardStats::link_bytes, &CardStats::kernel_edges,
                             &CardStats::pages_checked, &CardStats::kernel_cycles})
      stats_.*count += pass.stats().*count;
  });
  const std::scoped_lock lock(mutex_);
  stats_.host_chosen_edges += plan.host_chosen_edges;
}

void CardSet::report(SampleStats& stats) const {
  const std::scoped_lock lock(mutex_);
  stats.bytes_read += bytes_read_;
  stats.cards = stats_;
}

}  // namespace edgeloam::query
