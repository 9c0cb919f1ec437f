// Changed rows go into the column's patch, which is small and is written anew each time. A piece is
// rewritten only once its share of the patch is worth that, or if it holds a row to erase.
#include <algorithm>
#include <vector>

#include "storage/base/arithmetic.h"
#include "storage/compaction/orphans.h"
#include "storage/format/piece_layout.h"
#include "storage/format/table_writer.h"
#include "storage/runtime/progress_meter.h"

namespace edgeloam::storage {
namespace {

// Every reader maps a patch whatever its budget, and a GPU gets it with each snapshot.
constexpr std::uint64_t kMostPatchBytes = 8 << 20;
constexpr std::uint64_t kPieceToPatch = 16;

class RowSealer {
 public:
  RowSealer(Draft& draft, const Table& table, records::Column& record, std::vector<bool> orphans)
      : draft_(draft),
        table_(table),
        record_(record),
        orphans_(std::move(orphans)),
        rows_(table.sealed_rows()) {}

  // `row_count` is that of the column's vertices or edge ids.
  void seal(std::uint64_t row_count) {
    plan();
    if (resize_pieces(draft_.catalog.manifest, record_, row_count, table_.row_bytes())) {
      for (Piece& piece : pieces_) piece.is_rewritten = true;
    }
    ProgressMeter progress(draft_.on_progress, "compacting rows", pieces_.size());
    std::vector<Table::ChangedRow> patched;
    for (std::size_t number = 0; number < pieces_.size();) {
      if (const Piece& piece = pieces_[number]; !piece.is_rewritten) {
        patched.insert(patched.end(), piece.set.begin(), piece.set.end());
        progress.advance(1);
        ++number;
        continue;
      }
      // Neighbors share a writer, since its pieces may have another size than these.
      TableWriter writer(draft_.store, draft_.catalog.manifest, record_, table_.row_bytes(),
                         number * table_.piece_rows());
      writer.leave_holes();
      for (; number < pieces_.size() && pieces_[number].is_rewritten; progress.advance(1))
        rewrite(number++, writer);
      writer.finish();
    }
    record_.patch = records::Patch();
    record_.__isset.patch = !patched.empty();
    if (!patched.empty()) {
      record_.patch = write_patch(
          draft_.store, draft_.catalog.manifest.next_segment_id++,
          std::vector<std::uint64_t>(patched.begin(), patched.end()),
          [&](std::size_t i) { return std::span(patched[i].values, table_.row_bytes()); });
    }
    if (table_.patch()) check_again(table_.patch()->segment);
  }

 private:
  struct Piece {
    std::vector<Table::ChangedRow> set;
    bool is_rewritten = false;
  };

  bool is_orphan(std::uint64_t row) const { return row < orphans_.size() && orphans_[row]; }
  std::uint64_t patch_bytes(const Piece& piece) const {
    return piece.is_rewritten ? 0 : piece.set.size() * (table_.row_bytes() + sizeof(std::uint64_t));
  }
  std::uint64_t sealed_bytes(std::size_t number) const {
    return number < table_.pieces().size() ? table_.pieces()[number]->rows.bytes() : 0;
  }

  void plan() {
    pieces_.resize(table_.pieces().size());
    const auto erase = [&](std::uint64_t row) {
      if (table_.is_set_in_piece(row)) pieces_[row / table_.piece_rows()].is_rewritten = true;
    };
    for (std::uint64_t row = 0; row < orphans_.size(); ++row) {
      if (orphans_[row]) erase(row);
    }
    for (const Table::ChangedRow& changed : table_.changed_rows()) {
      if (table_.is_blank(changed.values) || is_orphan(changed.row)) {
        erase(changed.row);
        continue;
      }
      rows_ = std::max(rows_, changed.row + 1);
      pieces_.resize(divide_up(rows_, table_.piece_rows()));
      pieces_[changed.row / table_.piece_rows()].set.push_back(changed);
    }

    std::uint64_t total = 0;
    std::vector<Piece*> fullest_first;
    for (std::size_t number = 0; number < pieces_.size(); ++number) {
      Piece& piece = pieces_[number];
      // All pieces but the last are full, so one that comes after it makes it grow.
      const bool grows = pieces_.size() > table_.pieces().size() &&
                         sealed_bytes(number) < table_.piece_rows() * table_.row_bytes();
      piece.is_rewritten |= grows || patch_bytes(piece) * kPieceToPatch > sealed_bytes(number);
      total += patch_bytes(piece);
      fullest_first.push_back(&piece);
    }
    if (total <= kMostPatchBytes) return;
    std::ranges::stable_sort(fullest_first, std::greater(),
                             [&](Piece* one) { return patch_bytes(*one); });
    for (auto piece = fullest_first.begin(); total > kMostPatchBytes / 2; ++piece) {
      total -= patch_bytes(**piece);
      (*piece)->is_rewritten = true;
    }
  }

  void rewrite(std::size_t number, TableWriter& writer) {
    const std::uint64_t first = number * table_.piece_rows();
    for (std::uint64_t row = first; row < std::min(first + table_.piece_rows(), rows_); ++row) {
      if (row % 4096 == 0) check_cancelled();
      const bool is_set = table_.is_set(row) && !is_orphan(row);
      writer.append(is_set ? std::span(table_.row(row), table_.row_bytes()) : table_.blank_row(),
                    is_set);
    }
    if (first >= table_.sealed_rows()) return;
    table_.piece_of(first).release_pages();
    check_again(table_.piece_of(first).segment());
  }

  Draft& draft_;
  const Table& table_;
  records::Column& record_;
  const std::vector<bool> orphans_;
  std::uint64_t rows_;  // up to the last that is sealed or set
  std::vector<Piece> pieces_;
};

}  // namespace

void seal_rows(Draft& draft, const Graph& graph, int column, Collective* ranks) {
  records::Column& record = draft.catalog.manifest.columns[column];
  std::vector<bool> orphans;
  const bool can_tell = !record.of_edges || graph.shard().is_whole() || ranks != nullptr;
  if (can_tell && std::exchange(record.may_hold_removed, false))
    orphans = find_orphans(draft, graph, column, ranks);
  const bool erases = !orphans.empty() || graph.table(column).has_erased_rows();
  if (graph.table(column).has_pending_rows() || !orphans.empty()) {
    RowSealer(draft, graph.table(column), record, std::move(orphans))
        .seal(graph.own_row_count(column));
  }
  if (graph.schema().columns[column].has_words()) seal_words(draft, graph, column, erases);
}

}  // namespace edgeloam::storage
