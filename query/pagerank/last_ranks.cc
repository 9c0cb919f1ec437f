#include "query/pagerank/last_ranks.h"

#include <algorithm>
#include <array>

namespace edgeloam::query {

void LastRanks::keep(const RankJob& job, std::span<const double> scores, MemoryPool& memory) {
  release(0);
  const std::uint64_t bytes = scores.size() * sizeof(float);
  if (2 * bytes > memory.unused()) return;
  auto kept = std::make_shared<Ranks>();
  kept->settings = job.settings;
  kept->type_starts = job.type_starts;
  kept->scores.reserve(scores.size());
  prefer_huge_pages(kept->scores.data(), bytes);
  kept->scores.assign(scores.begin(), scores.end());
  if (!memory.admit(std::array{Cache(shared_from_this(), bytes)})) return;
  const std::scoped_lock lock(mutex_);
  last_ = std::move(kept);
}

bool LastRanks::start(const RankJob& job, std::span<std::uint64_t> into) const {
  if (!job.is_warm) return job.start_ranks(into);
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const Ranks> last = last_;
  lock.unlock();
  if (!last || last->settings != job.settings) return false;
  const IndexMap earlier = index_map(job.type_starts, last->type_starts);
  return job.spread_scores(into, [&](storage::Vertex vertex) {
    const storage::Vertex index = earlier(vertex);
    return index != IndexMap::kMissing ? last->scores[index] : 1.0 / job.rule.vertices;
  });
}

void LastRanks::release(unsigned /*part*/) {
  const std::scoped_lock lock(mutex_);
  last_.reset();
}

}  // namespace edgeloam::query
