#include "query/sample/plan/row_plan.h"

#include <algorithm>

#include "query/gather/gather.h"
#include "query/gather/packs.h"

namespace edgeloam::query {
namespace {

// The columns of up to this size take at most a sixteenth of the budget together.
std::uint64_t small_column_limit(const SampleJob& job, std::uint64_t budget_bytes) {
  std::vector<std::uint64_t> sizes;
  for (const Attachment& attached : job.rule().attachments)
    sizes.push_back(job.graph().table(attached.column).sealed_bytes());
  std::ranges::sort(sizes);
  std::uint64_t all = 0;
  for (const std::uint64_t bytes : sizes) {
    all += bytes;
    if (all > budget_bytes / 16) return bytes - 1;
  }
  return UINT64_MAX;
}

std::uint64_t row_window_bytes(std::uint64_t budget_bytes) {
  return std::clamp<std::uint64_t>(budget_bytes / 64, 32 << 10, 32 << 20);
}

}  // namespace

std::uint64_t large_column_bytes(const SampleJob& job, std::uint64_t budget_bytes) {
  const std::uint64_t limit = small_column_limit(job, budget_bytes);
  std::uint64_t all = 0;
  for (const Attachment& attached : job.rule().attachments) {
    const std::uint64_t bytes = job.graph().table(attached.column).sealed_bytes();
    all += bytes > limit ? bytes : 0;
  }
  return all;
}

RowLayout::RowLayout(const SampleJob& job, const Runtime& runtime, RowHome home,
                     const Lessons& lessons, std::span<const storage::HotRowShelf::Claim> claims)
    : job_(job),
      runtime_(runtime),
      home_(home),
      lessons_(lessons),
      columns_(job.rule().attachments.size()) {
  if (home <= RowHome::kMapped) return;
  const std::uint64_t limit =
      home == RowHome::kLean ? 0 : small_column_limit(job, runtime.memory().limit());
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (table(i).sealed_bytes() <= limit) continue;
    columns_[i].is_mapped = false;
    if (home != RowHome::kLean) columns_[i].kept = claims[i];
    disk_bytes_ += static_cast<double>(table(i).sealed_bytes());
    kept_bytes_ += static_cast<double>(columns_[i].kept.bytes);
  }
}

const storage::Table& RowLayout::table(std::size_t attachment) const {
  return job_.graph().table(job_.rule().attachments[attachment].column);
}

RowPlan RowLayout::fullest(bool is_staged, std::uint64_t budget_bytes) const {
  if (!is_staged) return {};
  const bool works_ahead = job_.batch_count() > 1;
  RowPlan plan{.is_staged = true,
               .columns = columns_,
               .depth = works_ahead ? 2U : 0U,
               .widens = lessons_.rows != Lessons::Rows::kUploaded,
               .is_placed = lessons_.rows >= Lessons::Rows::kPlaced};
  if (!reads_disk()) return plan;
  plan.makes_runs = works_ahead && lessons_.has_sound_columns;
  const auto affordable =
      static_cast<unsigned>(std::clamp<std::uint64_t>(budget_bytes >> 25, 4, 64));
  plan.readers = std::min(row_readers(runtime_), affordable);
  plan.sweepers = std::min({runtime_.threads() + 1, 6U, affordable - 1});
  plan.block_bytes = plan.reader_bytes = row_block_bytes(budget_bytes);
  plan.window_bytes = row_window_bytes(budget_bytes);
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (columns_[i].is_mapped) continue;
    plan.reader_bytes = std::max(plan.reader_bytes, storage::buffer_bytes_for_row(table(i)));
    plan.sweeper_bytes =
        std::max(plan.sweeper_bytes,
                 storage::RowWindows(table(i), plan.window_bytes).buffer_bytes + plan.block_bytes);
  }
  if (home_ == RowHome::kLean) make_lean(plan);
  return plan;
}

void RowLayout::make_lean(RowPlan& plan) {
  plan.depth = 0;
  plan.makes_runs = false;
  plan.readers = 1;
}

std::vector<Cache> RowLayout::caches(storage::HotRowShelf& shelf) const {
  std::vector<Cache> all;
  all.reserve(columns_.size());
  for (std::size_t i = 0; i < columns_.size(); ++i)
    all.push_back(columns_[i].is_mapped ? table(i).pages() : shelf.cache_of(columns_[i].kept));
  return all;
}

double RowLayout::buffer_bytes(const RowPlan& plan) const {
  const std::uint64_t reading = in_huge_pages(plan.readers * plan.reader_bytes);
  if (!plan.makes_runs) return static_cast<double>(reading);
  // The stages move among the pool's threads, and the heap keeps for each some of what it frees.
  const std::uint64_t retained =
      (std::clamp(runtime_.threads(), 2U, 16U) - 2) * 2 * plan.block_bytes;
  return static_cast<double>(reading + in_huge_pages(plan.sweepers * plan.sweeper_bytes) +
                             2 * in_huge_pages(plan.block_bytes) + retained);
}

double RowLayout::list_bytes(BatchSize size) const {
  if (!lessons_.has_scratch || !lessons_.has_sound_columns || home_ == RowHome::kLean ||
      job_.batch_count() == 1)
    return 0;
  std::uint64_t bytes = 0;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (columns_[i].is_mapped) continue;
    const bool of_edges = job_.graph().schema().columns[job_.rule().attachments[i].column].of_edges;
    bytes += ColdList::bytes_for(static_cast<std::uint64_t>(of_edges ? size.edges : size.rows),
                                 {table(i), row_window_bytes(runtime_.memory().limit())});
  }
  return 2 * static_cast<double>(bytes);
}

// Seeds do not recur in an epoch, and a single batch learns too little to be given memory.
double RowLayout::hot_wish(std::size_t attachment) const {
  if (columns_[attachment].is_mapped || job_.rule().attachments[attachment].seeds_only ||
      home_ == RowHome::kLean || job_.batch_count() == 1)
    return 0;
  const std::uint64_t all =
      storage::HotRows::bytes_for(table(attachment), table(attachment).sealed_rows());
  return static_cast<double>(all - std::min(all, columns_[attachment].kept.bytes));
}

double RowLayout::hot_wish() const {
  double bytes = 0;
  for (std::size_t i = 0; i < columns_.size(); ++i) bytes += hot_wish(i);
  return bytes;
}

void RowLayout::add_hot_bytes(RowPlan& plan, double bytes) const {
  const double share = std::min(bytes / (hot_wish() + 1), 1.0);
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const auto more = static_cast<std::uint64_t>(share * hot_wish(i));
    // Counting the uses must leave most of it to the rows.
    if (columns_[i].kept.bytes + more >= 2 * storage::HotRows::bytes_for(table(i), 1))
      plan.columns[i].more_hot_bytes = more;
  }
}

}  // namespace edgeloam::query
