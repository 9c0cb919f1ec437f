#include "query/gpu/sample/upload_source.h"

#include <algorithm>
#include <utility>

#include "query/common/device_units.h"
#include "query/gpu/cache/copy_rows.h"
#include "query/gpu/cache/kept_rows.h"
#include "query/gpu/cache/pinned_ring.h"
#include "query/gpu/sample/hand_over.h"
#include "query/sample/attach/attachments.h"
#include "query/sample/attach/placement.h"
#include "storage/base/fail.h"

namespace edgeloam::query {
namespace {

// Chooses what the GPU keeps of each column by the epoch's first wave, which it samples once more.
class RowKeeper {
 public:
  RowKeeper(GpuJob& gpus, const SamplePlan& plan, std::size_t first_batch)
      : gpus_(gpus),
        job_(gpus.job),
        plan_(plan),
        batches_(job_.batch_count() - first_batch),
        waves_(gpus, plan, first_batch),
        wave_(waves_.next()) {}

  // By attachment; null for none. Each column gets the same share of its rows.
  std::vector<std::shared_ptr<const KeptRows>> keep() {
    const std::vector<Attachment>& attachments = job_.rule().attachments;
    std::vector<std::shared_ptr<const KeptRows>> kept(attachments.size());
    const GpuJob::Step step(gpus_);
    double bytes = 1;
    for (const Attachment attached : attachments)
      bytes += attached.seeds_only ? 0 : static_cast<double>(table_of(attached).sealed_bytes());
    const double share = std::min(static_cast<double>(step.first().usable_room()) / bytes, 1.0);
    for (std::size_t i = 0; i < attachments.size(); ++i) {
      if (attachments[i].seeds_only || table_of(attachments[i]).sealed_rows() == 0) continue;
      try {
        // A damaged page fails only the batch that asks for it.
        storage::damage_in([&] { kept[i] = keep(step.first(), attachments[i], share); });
      } catch (const Error& error) {
        if (error.code() != ErrorCode::kOutOfMemory) throw;
      }
    }
    return kept;
  }

 private:
  const storage::Table& table_of(Attachment attached) const {
    return job_.graph().table(attached.column);
  }

  std::vector<Index> rows_of(const GpuContext& gpu, Attachment attached,
                             const GpuSubgraph& batch) const {
    const auto [first, count] = rows_attached(job_, attached, batch.host);
    const bool of_edges = job_.graph().schema().columns[attached.column].of_edges;
    std::vector<Index> rows;
    gpu.download((of_edges ? batch.edge_ids : batch.vertices).data + first, count, rows);
    return rows;
  }

  static double share_in(const RowChoice& choice, std::span<const Index> rows) {
    const auto hits = std::ranges::count_if(rows, [&](Index row) { return choice.contains(row); });
    return static_cast<double>(hits) / static_cast<double>(std::max<std::size_t>(rows.size(), 1));
  }

  std::shared_ptr<const KeptRows> keep(PartitionCache& cache, Attachment attached, double share) {
    const storage::Table& table = table_of(attached);
    PinningCache::Key key = key_for(Derived::kKeptRows, nullptr, attached.column);
    const std::size_t alike = key.size();
    for (const auto& piece : table.pieces()) key.push_back(piece->segment.id());
    // The first batch tests a choice, so it has no part in making one.
    const std::vector<Index> test = rows_of(cache.gpu, attached, wave_[0]);
    const auto capacity = static_cast<std::uint32_t>(
        std::min<double>(share * static_cast<double>(table.sealed_rows()), UINT32_MAX));
    const bool pays = capacity > 0 && batches_ * test.size() >= table.sealed_rows() &&
                      2 * table.sealed_rows() <= plan_.limit.memory->bytes();
    auto old = cache.kept.find<const KeptRows>(key);
    constexpr double kStillGood = 0.75;
    const bool is_shared = old.use_count() > 2;  // with another epoch
    if (!pays || is_shared ||
        (old && share_in(old->choice(), test) >= kStillGood * old->expected_share()))
      return old;

    old.reset();
    cache.kept.evict_variants(key, alike, /*itself_too=*/true);
    std::vector<std::uint8_t> uses(table.sealed_rows());
    for (const GpuSubgraph& batch : std::span(wave_).subspan(wave_.size() > 1 ? 1 : 0)) {
      for (const Index row : rows_of(cache.gpu, attached, batch)) {
        if (std::cmp_less(row, uses.size()) && uses[row] < UINT8_MAX) ++uses[row];
      }
    }
    RowChoice choice(uses, capacity);
    if (!cache.kept.make_room(std::uint64_t{choice.size()} * table.row_bytes())) return nullptr;
    const double served = share_in(choice, test);
    const auto made = std::make_shared<KeptRows>(cache, table, std::move(choice), served,
                                                 gpus_.caches.runtime.memory());
    cache.kept.insert(std::move(key), made, made->bytes(), table.pieces()[0]);
    return made;
  }

  GpuJob& gpus_;
  const SampleJob& job_;
  const SamplePlan& plan_;
  const std::size_t batches_;
  WaveSource waves_;  // which keeps the edges in the cache meanwhile
  const std::vector<GpuSubgraph> wave_;
};

class UploadSource : public BatchSource {
 public:
  UploadSource(GpuJob& gpus, SamplePlan& plan, std::size_t first_batch,
               const StartSource& start_host)
      : gpus_(gpus), job_(gpus.job), kept_(job_.rule().attachments.size()) {
    if (gpus.depth(1) != 0) kept_ = RowKeeper(gpus, plan, first_batch).keep();
    plan.rows.allocate = pinned_ring(units_of(job_.options().device)[0]);
    for (std::size_t i = 0; i < kept_.size(); ++i)
      plan.rows.columns[i].on_device = kept_[i] ? &kept_[i]->choice() : nullptr;
    host_ = start_host();
    ahead_.emplace(*plan.scheduler, first_batch, job_.batch_count(), 1, gpus.depth(2),
                   [this](std::size_t, Batch& batch) { upload(batch); });
  }

  void next(Batch& batch) override { gpus_.take(*ahead_, batch); }

 private:
  void upload(Batch& batch) {
    host_->next(on_host_);
    const GpuSubgraph pinned = std::exchange(on_host_.placed, {});
    const GpuJob::Step step(gpus_);
    PartitionCache& cache = step.first();
    batch.rows_from_packs = on_host_.rows_from_packs;
    batch.rows_read_directly = on_host_.rows_read_directly;
    GpuSubgraph& into = batch.placed = copy_arrays(cache.gpu, pinned);
    on_host_.host_rows.clear();  // so that all rows are wanted
    for (std::size_t i = 0; i < pinned.columns.size(); ++i) {
      const Column& column = pinned.columns[i].column;
      const storage::Table& table = job_.graph().table(job_.rule().attachments[i].column);
      const std::span stored(pinned.columns[i].bytes.data, pinned.columns[i].bytes.size);
      const std::span<const Index> wanted = rows_wanted(job_, i, on_host_);
      DeviceArray<std::byte> rows(cache.gpu, wanted.size() * column.row_bytes());
      kept_[i] ? kept_[i]->deliver(table, wanted, stored, rows.data())
               : upload_rows(cache.gpu, table.format(), stored, rows.data());
      cache.stats.rows_gathered += wanted.size();
      cache.stats.rows_from_host += stored.size() / table.row_bytes();
      hand_over_rows(column, std::move(rows), into);
    }
    cache.gpu.synchronize();
  }

  GpuJob& gpus_;
  const SampleJob& job_;
  std::vector<std::shared_ptr<const KeptRows>> kept_;
  std::unique_ptr<BatchSource> host_;
  Batch on_host_;
  std::optional<Prefetcher<Batch>> ahead_;
};

}  // namespace

std::unique_ptr<BatchSource> upload_source(GpuJob& gpus, SamplePlan& plan, std::size_t first_batch,
                                           const StartSource& start_host) {
  return std::make_unique<UploadSource>(gpus, plan, first_batch, start_host);
}

}  // namespace edgeloam::query
