#include "query/sampler.h"

#include <utility>

#include "query/sample/plan/planner.h"

namespace edgeloam::query {

constexpr std::chrono::seconds kSettlingTime{10};

Sampler::Sampler(const SampleJob& job, const Runtime& runtime, Fetchers fetchers,
                 storage::CacheCounters& row_counters)
    : job_(job),
      runtime_(runtime),
      fetchers_(std::move(fetchers)),
      fetcher_(fetchers_[0].get()),
      rows_{.counters = row_counters} {
  if (job.memory_bytes() > 64 << 10) {
    seeds_ = runtime.memory().reserve("holding these seeds", {.least = job.memory_bytes()});
    if (!job.delivery().only_batch) seeds_.settle();
  }
  if (job.batch_count() > 0) start();
}

void Sampler::start() {
  Fetcher& fetcher =
      plan_sampling(job_, runtime_, fetchers_, overflowed_,
                    {.elastic = !job_.delivery().only_batch, .ceiling = ceiling_}, memory_, plan_);
  fetcher_ = &fetcher;
  granted_ = memory_.bytes_with_caches();
  started_ = std::chrono::steady_clock::now();
  source_ = fetcher.start(plan_, delivered_);
  const bool attaches = fetcher.style() == Fetcher::Style::kOffHost ||
                        (fetcher.style() == Fetcher::Style::kBatches && plan_.columns_mapped);
  if (!attaches && has_attachments(job_))
    source_ = attaching_source(job_, plan_, delivered_, rows_, std::move(source_));
}

void Sampler::stop() {
  if (memory_.resume()) source_.reset();
  memory_ = {};
}

// Work that comes again and again would stop it each time, unless it leaves that work some room.
void Sampler::lower_ceiling() {
  const auto now = std::chrono::steady_clock::now();
  const bool is_again = last_stopped_ && now - *last_stopped_ < kSettlingTime;
  ceiling_ = is_again ? granted_ / 4 * 3 : UINT64_MAX;
  last_stopped_ = now;
}

// An epoch that began beside other work takes the room that has come free since.
bool Sampler::could_grow() {
  const auto now = std::chrono::steady_clock::now();
  if (!memory_.was_short() || now - started_ < kSettlingTime) return false;
  started_ = now;
  return runtime_.memory().has_room_for({.least = granted_});
}

template <class Result>
void Sampler::take(void (BatchSource::*next_of)(Result&), Result& batch) {
  bool runs = memory_.resume();
  if (!runs) lower_ceiling();
  if (runs && could_grow()) {
    stop();
    ceiling_ = UINT64_MAX;
    runs = false;
  }
  for (;; runs = false) {
    try {
      if (!runs) start();
      (*source_.*next_of)(batch);
      ++delivered_;
      return;
    } catch (const BatchOverflow& overflow) {
      stop();
      std::exchange(batch, {});
      overflowed_ = overflow.size;
    } catch (...) {
      stop();
      throw;
    }
  }
}

void Sampler::next(Batch& batch) { take(&BatchSource::next, batch); }
void Sampler::next_on_gpu(GpuSubgraph& batch) { take(&BatchSource::next_on_gpu, batch); }

void Sampler::rest(const std::function<void()>& release) {
  if (delivered_ == job_.batch_count()) {
    stop();
    seeds_ = {};
  }
  memory_.park([this, release] {
    source_.reset();
    if (release) release();
  });
}

void Sampler::report(SampleStats& stats) const {
  stats.device = fetcher_->device();
  stats.bytes_read += rows_.bytes_read;
  for (const auto& fetcher : fetchers_) fetcher->report(stats);
}

}  // namespace edgeloam::query
