#include "query/smartssd/card_fetcher.h"

#include <atomic>
#include <optional>
#include <utility>

#include "storage/base/arithmetic.h"
#include "storage/base/fail.h"
#include "storage/base/parallel.h"

namespace edgeloam::query {
namespace {

// Bounds the card's request and result buffers. A busier chunk takes several runs, but one read.
constexpr std::uint64_t kResultsPerRun = std::uint64_t{1} << 22;

std::size_t page_count(const storage::Chunk& chunk) {
  return divide_up<std::size_t>(chunk.edges, storage::kEdgesPerPage);
}

std::span<const std::uint32_t> checksums_of(const ChunkVisit& visit) {
  return visit.partition->segment().checksums().subspan(visit.chunk.first_page,
                                                        page_count(visit.chunk));
}

// One hop on one card.
class CardPass {
 public:
  CardPass(Card& card, std::span<WaveBatch> batches) : card_(card), batches_(batches) {}

  // Returns the bytes that it read.
  std::uint64_t run(std::span<const ChunkVisit* const> visits) {
    if (visits.empty()) return 0;
    std::vector<StreamKey> keys;
    for (const WaveBatch& batch : batches_) keys.push_back(batch.expansion->key);
    card_.set_keys(keys);

    read(*visits[0], 0);
    for (std::size_t i = 0; i < visits.size(); ++i) {
      const ChunkVisit& visit = *visits[i];
      for (std::span<const ListShare> left = visit.shares; !left.empty();) {
        const std::span<const ListShare> shares = start(visit, i % Card::kSlots, left);
        left = left.subspan(shares.size());
        if (left.empty() && i + 1 < visits.size()) read(*visits[i + 1], (i + 1) % Card::kSlots);
        collect(visit, shares);
      }
    }
    return bytes_read_;
  }

 private:
  void read(const ChunkVisit& visit, unsigned slot) {
    const storage::Segment& segment = visit.partition->segment();
    if (!file_ || file_->path() != segment.path())
      file_.emplace(segment.open()).bypass_page_cache();
    const std::size_t bytes = checksums_of(visit).size() * storage::kPageBytes;
    file_->read(visit.chunk.first_page * storage::kPageBytes,
                card_.chunk_buffer(slot).first(bytes));
    bytes_read_ += bytes;
  }

  // Returns the first shares, which the run covers.
  std::span<const ListShare> start(const ChunkVisit& visit, unsigned slot,
                                   std::span<const ListShare> shares) {
    requests_.clear();
    std::uint64_t results = 0;
    for (const ListShare& share : shares) {
      if (results > 0 && results + share.draws > kResultsPerRun) break;
      const FrontierList& list = batches_[share.batch].lists[share.list];
      const bool chosen = share.chosen_edge != ListShare::kNotChosen;
      requests_.push_back(
          {.vertex = list.vertex,
           .key_index = chosen ? kernel::Request::kGather : share.batch,
           .list_begin = (chosen ? share.chosen_edge : list.live.begin) - visit.chunk.first_edge,
           .degree = chosen ? share.draws : list.live.degree});
      results += share.draws;
    }
    card_.start({.slot = slot,
                 .chunk_edges = visit.chunk.edges,
                 .checksums = checksums_of(visit),
                 .requests = requests_,
                 .result_count = static_cast<std::uint32_t>(results),
                 .selection = batches_.front().expansion->selection});
    return shares.first(requests_.size());
  }

  void collect(const ChunkVisit& visit, std::span<const ListShare> shares) {
    auto [status, results] = card_.wait();
    if (status.version != kernel::kVersion) {
      fail(ErrorCode::kDeviceFailure,
           "the xclbin's kernel is version {}, and this Edgeloam needs {}", status.version,
           kernel::kVersion);
    }
    if (status.outcome == kernel::Outcome::kBadPage) {
      visit.partition->segment().fail_page(visit.chunk.first_page + status.detail);
    }
    if (status.outcome != kernel::Outcome::kDone || status.result_count != results.size()) {
      fail(ErrorCode::kDeviceFailure,
           "the card's kernel stopped at request {}, with {} of {} draws", status.detail,
           status.result_count, results.size());
    }
    for (const ListShare& share : shares) {
      place_share(visit.chunk, share, results.first(share.draws), batches_[share.batch], taken_);
      results = results.subspan(share.draws);
    }
  }

  Card& card_;
  std::span<WaveBatch> batches_;
  std::optional<storage::File> file_;
  std::vector<kernel::Request> requests_;
  PositionSet taken_;
  std::uint64_t bytes_read_ = 0;
};

class CardFetcher : public ChunkFetcher {
 public:
  explicit CardFetcher(std::vector<std::unique_ptr<Card>> cards) : cards_(std::move(cards)) {}

  void fetch(std::span<const ChunkVisit> visits, std::span<WaveBatch> batches) override {
    run_workers(static_cast<unsigned>(cards_.size()), [&](unsigned card) {
      std::vector<const ChunkVisit*> own;
      for (const ChunkVisit& visit : visits) {
        if (visit.partition_index % cards_.size() == card) own.push_back(&visit);
      }
      bytes_read_ += CardPass(*cards_[card], batches).run(own);
    });
  }

  std::uint64_t bytes_read() const override { return bytes_read_; }

 private:
  std::vector<std::unique_ptr<Card>> cards_;
  std::atomic<std::uint64_t> bytes_read_ = 0;
};

}  // namespace

std::unique_ptr<ChunkFetcher> card_fetcher(std::vector<std::unique_ptr<Card>> cards) {
  return std::make_unique<CardFetcher>(std::move(cards));
}

}  // namespace edgeloam::query
