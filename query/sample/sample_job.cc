#include "query/sample/sample_job.h"

#include <algorithm>
#include <utility>

#include "storage/base/arithmetic.h"
#include "storage/base/fail.h"

namespace edgeloam::query {
namespace {

constexpr std::size_t kMaxHops = 255;

void check_fanouts(std::span<const int> fanouts) {
  if (fanouts.empty() || fanouts.size() > kMaxHops) {
    fail(ErrorCode::kInvalidArgument, "sampling takes 1 to {} fan-outs, one for each hop, not {}",
         kMaxHops, fanouts.size());
  }
  for (const int fanout : fanouts) {
    if (fanout < kAllNeighbors) {
      fail(ErrorCode::kInvalidArgument, "a fan-out is a count, or -1 for all neighbors, not {}",
           fanout);
    }
  }
}

}  // namespace

SampleJob::SampleJob(std::shared_ptr<const storage::Graph> graph, std::vector<Index> seeds,
                     SampleOptions options, const BatchOptions& batching, std::int64_t first_batch)
    : graph_(std::move(graph)),
      seeds_(std::move(seeds)),
      options_(std::move(options)),
      batch_size_(batching.batch_size),
      first_batch_(first_batch) {
  check_fanouts(options_.fanouts);
  if (batching.batch_size < 1) {
    fail(ErrorCode::kInvalidArgument, "the batch size must be at least 1, not {}",
         batching.batch_size);
  }
  if (first_batch < 0)
    fail(ErrorCode::kInvalidArgument, "batches count from 0, not {}", first_batch);
  if (seeds_.size() > UINT32_MAX) {
    fail(ErrorCode::kInvalidArgument, "an epoch takes at most {} seeds", UINT32_MAX);
  }
  for (const Index seed : seeds_) graph_->checked_vertex(seed);
  if (batching.shuffle) shuffle_seeds();
}

// Fisher and Yates' shuffle on our own draws, since std::shuffle differs between libraries.
void SampleJob::shuffle_seeds() {
  Draws draws(key_of({.random_seed = options_.random_seed,
                      .epoch = options_.epoch,
                      .purpose = Purpose::kShuffle}),
              /*vertex=*/0);
  for (auto size = static_cast<std::uint32_t>(seeds_.size()); size > 1; --size) {
    std::swap(seeds_[size - 1], seeds_[draws.below(size)]);
  }
}

Selection SampleJob::selection(std::size_t hop) const {
  const int fanout = options_.fanouts[hop];
  return {.fanout = fanout == kAllNeighbors ? Selection::kAll : static_cast<std::uint32_t>(fanout),
          .replace = options_.replace};
}

std::size_t SampleJob::batch_count() const { return divide_up(seeds_.size(), batch_size_); }

std::int64_t SampleJob::batch_number(std::size_t batch) const {
  return first_batch_ + static_cast<std::int64_t>(batch);
}

std::span<const Index> SampleJob::seeds(std::size_t batch) const {
  const auto rest = std::span(seeds_).subspan(batch * batch_size_);
  return rest.first(std::min(rest.size(), batch_size_));
}

StreamKey SampleJob::stream_key(std::size_t batch, std::size_t hop) const {
  return key_of({.random_seed = options_.random_seed,
                 .epoch = options_.epoch,
                 .purpose = Purpose::kNeighbors,
                 .batch = static_cast<std::uint64_t>(batch_number(batch)),
                 .hop = static_cast<std::uint8_t>(hop)});
}

}  // namespace edgeloam::query
