#include "query/smartssd/card_team.h"

#include <algorithm>
#include <cstring>
#include <future>
#include <optional>
#include <utility>

#include "query/smartssd/packed_run.h"
#include "storage/base/fail.h"
#include "storage/base/parallel.h"

namespace edgeloam::query {
namespace {

// One expansion on one card.
class CardPass {
 public:
  CardPass(Card& card, std::span<WaveBatch> batches, unsigned workers)
      : card_(card), batches_(batches), workers_(workers) {}

  // The drive fills one slot while the other is sampled, and its results are placed.
  void run(std::span<const ChunkRead* const> reads) {
    if (reads.empty()) return;
    std::vector<StreamKey> keys;
    for (const WaveBatch& batch : batches_) keys.push_back(batch.expansion->key);
    card_.set_keys(keys);
    stats_.link_bytes += keys.size() * sizeof(StreamKey);

    fill(0, *reads[0]);
    for (std::size_t i = 0; i < reads.size(); ++i) {
      std::future<void> next;
      if (i + 1 < reads.size()) {
        next =
            std::async(std::launch::async, [&, i] { fill((i + 1) % Card::kSlots, *reads[i + 1]); });
      }
      sample(i % Card::kSlots, *reads[i]);
      if (next.valid()) next.get();
    }
  }

  std::uint64_t bytes_read() const { return bytes_read_; }
  const CardStats& stats() const { return stats_; }

 private:
  void fill(unsigned slot, const ChunkRead& read) {
    const storage::Segment& segment = read.partition->segment();
    if (!file_ || file_->path() != segment.path())
      file_.emplace(segment.open()).bypass_page_cache();
    card_.fill(slot, *file_, read.first_page * storage::kPageBytes,
               read.pages() * storage::kPageBytes);
  }

  // A read with more requests or results than the card's buffers hold takes several runs.
  void sample(unsigned slot, const ChunkRead& read) {
    bytes_read_ += read.pages() * storage::kPageBytes;
    ++stats_.reads;
    if (!card_.peer_to_peer()) stats_.link_bytes += read.pages() * storage::kPageBytes;
    const auto checksums =
        read.partition->segment().checksums().subspan(read.first_page, read.pages());
    const std::vector<ListShare> shares(read.shares.begin(), read.shares.end());
    for (std::span<const ListShare> left = shares; !left.empty();) {
      const PackedRun packed(read, left, batches_, card_.buffers());
      left = left.subspan(packed.share_count());
      packed.write_requests(card_.requests());
      const std::span<const std::byte> results = card_.run({.slot = slot,
                                                            .edge_count = read.edges,
                                                            .checksums = checksums,
                                                            .slice_count = packed.slice_count(),
                                                            .request_lines = packed.request_lines(),
                                                            .result_lines = packed.result_lines()});
      kernel::Status status{};
      std::memcpy(&status, results.data(), sizeof status);
      check(status, read, packed);
      // The status goes up blank, too.
      stats_.link_bytes += checksums.size_bytes() + results.size() +
                           (packed.request_lines() + 1) * kernel::kLineBytes;
      stats_.kernel_cycles += status.cycles;
      stats_.kernel_edges += status.result_count;
      stats_.pages_checked += status.pages_checked;

      constexpr std::uint32_t kSlicesForAThread = 16;
      parallel_for(
          std::min(workers_, packed.slice_count() / kSlicesForAThread + 1), packed.slice_count(),
          [&](std::size_t slice, unsigned /*worker*/) { packed.place_results(slice, results); });
    }
  }

  void check(const kernel::Status& status, const ChunkRead& read, const PackedRun& packed) const {
    using kernel::Outcome;
    if (status.outcome == Outcome::kDone && status.result_count == packed.result_count()) return;
    if (status.outcome == Outcome::kBadPage && status.detail < read.pages()) {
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
  std::span<WaveBatch> batches_;
  unsigned workers_;
  std::optional<storage::File> file_;
  std::uint64_t bytes_read_ = 0;
  CardStats stats_;
};

}  // namespace

CardTeam::CardTeam(Device device, std::vector<std::unique_ptr<Card>> cards)
    : device_(std::move(device)), cards_(std::move(cards)) {
  for (const auto& card : cards_)
    buffers_.chunk_bytes = std::min(buffers_.chunk_bytes, card->buffers().chunk_bytes);
}

std::uint64_t CardTeam::host_bytes() const {
  std::uint64_t bytes = 0;
  for (const auto& card : cards_) bytes += card->buffers().host_bytes();
  return bytes;
}

bool CardTeam::peer_to_peer() const { return std::ranges::all_of(cards_, &Card::peer_to_peer); }

void CardTeam::fetch(std::span<WaveBatch> batches, unsigned workers) {
  const ChunkPlan plan = plan_chunk_reads(batches, buffers_, workers);
  const bool placed = batches[0].builder.job().graph().drive_count() != 0;
  std::vector<std::vector<const ChunkRead*>> reads(cards_.size());
  for (const ChunkRead& read : plan.reads)
    reads[(placed ? read.partition->drive() : read.partition_index) % cards_.size()].push_back(
        &read);

  run_workers(size(), [&](unsigned card) {
    CardPass pass(*cards_[card], batches, std::max(workers / size(), 1U));
    pass.run(reads[card]);
    const std::scoped_lock lock(mutex_);
    bytes_read_ += pass.bytes_read();
    for (const auto count : {&CardStats::reads, &CardStats::link_bytes, &CardStats::kernel_edges,
                             &CardStats::pages_checked, &CardStats::kernel_cycles})
      stats_.*count += pass.stats().*count;
  });
  const std::scoped_lock lock(mutex_);
  stats_.host_chosen_edges += plan.host_chosen_edges;
}

std::uint64_t CardTeam::bytes_read() const {
  const std::scoped_lock lock(mutex_);
  return bytes_read_;
}

CardStats CardTeam::stats() const {
  const std::scoped_lock lock(mutex_);
  return stats_;
}

}  // namespace edgeloam::query
