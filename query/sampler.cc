#include "query/sampler.h"

#include <utility>

#include "query/sample/attachments.h"
#include "query/sample/sweeping_source.h"
#include "query/sample/threaded_source.h"
#include "query/smartssd/wave_source.h"

namespace edgeloam::query {

std::shared_ptr<HotPages> SampleCaches::hot_pages(std::uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  if (!hot_pages_ || hot_pages_->bytes != bytes)
    hot_pages_ = bytes != 0 ? std::make_shared<HotPages>(bytes, page_counters) : nullptr;
  return hot_pages_;
}

void SampleCaches::release() {
  workspaces.release();
  hot_pages(0);
}

Sampler::Sampler(const SampleJob& job, const Budget& budget, SampleCaches& caches,
                 Residency& residency, std::unique_ptr<CardTeam> cards)
    : job_(job),
      budget_(budget),
      caches_(caches),
      residency_(residency),
      cards_(std::move(cards)),
      bytes_before_(mapped_bytes_touched()) {
  if (job.batch_count() > 0) start(std::nullopt);
}

void Sampler::start(std::optional<BatchSize> outgrown) {
  try {
    plan_ = plan_sampling(job_, budget_, cards_ ? cards_->size() : 0, outgrown);
  } catch (const Error&) {
    // Cards need more memory than the CPU, and `auto` must not fail for having tried them.
    if (!cards_ || job_.options().device.kind != DeviceKind::kAuto) throw;
    cards_.reset();
    return start(outgrown);
  }
  const bool all_mapped = plan_.edges == EdgePath::kMapped && plan_.columns_mapped;
  residency_.turn_to(job_.graph(), &job_.rule().routes[0].lists.sealed,
                     plan_.mapped_bytes + (all_mapped ? 0 : budget_.memory_bytes));

  const std::size_t end = job_.batch_count();
  if (plan_.edges == EdgePath::kMapped) {
    source_ = threaded_source(delivered_, end, plan_.threads,
                              [this, all_mapped](std::size_t batch, Subgraph& subgraph) {
                                caches_.workspaces.sample(job_, plan_, batch, subgraph);
                                if (all_mapped) attach(job_, subgraph);
                              });
  } else if (cards_) {
    source_ = wave_source(job_, plan_, delivered_, *cards_);
  } else {
    source_ = sweeping_source(job_, plan_, delivered_, caches_.hot_pages(plan_.hot_page_bytes));
  }
  if (all_mapped || !has_attachments(job_)) return;
  auto attaching =
      attaching_source(job_, plan_, delivered_, caches_.row_counters, std::move(source_));
  MakeBatch make = [&inner = *attaching](std::size_t /*batch*/, Subgraph& subgraph) {
    inner.next(subgraph);
  };
  source_ = threaded_source(delivered_, end, std::min(plan_.threads, 1U), std::move(make),
                            std::move(attaching));
}

void Sampler::next(Subgraph& subgraph) {
  while (true) {
    try {
      source_->next(subgraph);
      ++delivered_;
      return;
    } catch (const Outgrown& outgrown) {
      bytes_of_earlier_plans_ += source_->bytes_read();
      source_.reset();
      subgraph = {};
      caches_.workspaces.release();
      start(outgrown.size);
    }
  }
}

std::uint64_t Sampler::mapped_bytes_touched() const {
  std::uint64_t bytes = 0;
  for (const Route& route : job_.rule().routes) bytes += route.lists.sealed.edge_bytes_checked();
  return bytes;
}

std::uint64_t Sampler::bytes_read() const {
  // Other calls touch the same mappings, so those count only where they are this one's path.
  const std::uint64_t mapped =
      plan_.edges == EdgePath::kMapped ? mapped_bytes_touched() - bytes_before_ : 0;
  return bytes_of_earlier_plans_ + (source_ ? source_->bytes_read() : 0) + mapped;
}

}  // namespace edgeloam::query
