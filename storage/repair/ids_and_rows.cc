// Ids and rows are stored once, so only what is left of their own files can be kept.
#include <limits>

#include "storage/base/fail.h"
#include "storage/format/page.h"
#include "storage/format/piece_layout.h"
#include "storage/format/record_codec.h"
#include "storage/format/table_writer.h"
#include "storage/graph/id_run_writer.h"
#include "storage/graph/row_format.h"
#include "storage/graph/schema.h"
#include "storage/repair/repair_job.h"

namespace edgeloam::storage {
namespace {

constexpr std::string_view kFromItsPages = "it was written anew from its own pages";
constexpr std::int64_t kFirstMadeUpId = std::numeric_limits<std::int64_t>::min();

std::string of_type(const std::string& name) { return name.empty() ? "" : " of " + quote(name); }

// `first` is the index of the run's first vertex. The indices of the lost ids go to `lost`.
records::IdRun rebuild_run(RepairJob& job, const records::IdRun& run, std::uint64_t first,
                           const std::vector<Vertex>& erased, std::vector<std::uint64_t>& lost) {
  constexpr std::uint64_t kBytesPerId = 64;
  const Reservation room = job.runtime.memory().reserve(
      "repairing the ids", {.least = run.count * kBytesPerId + run.text.bytes});
  const SoundPages pages = job.pages_of(run.segment);
  std::vector<std::int64_t> integers;
  std::vector<std::string> texts;
  std::vector<bool> is_erased;
  for (std::int64_t i = 0; i < run.count; ++i) {
    const bool is_text = run.kind == records::IdKind::TEXT;
    const auto* values = pages.find<std::int64_t>(run.values, i, is_text ? 2 : 1);
    const char* text = is_text && values != nullptr
                           ? pages.find<char>(run.text, values[0], values[1] - values[0])
                           : nullptr;
    const auto index = static_cast<std::int64_t>(first) + i;
    is_erased.push_back(std::ranges::binary_search(erased, index));
    if (!is_erased.back() && (values == nullptr || (is_text && text == nullptr)))
      lost.push_back(index);
    if (!is_text) {
      integers.push_back(values != nullptr ? *values : kFirstMadeUpId + index);
    } else {
      texts.push_back(text != nullptr ? std::string(text, values[1] - values[0])
                                      : fmt::format("lost-id-{}", index));
    }
  }
  if (texts.empty())
    return write_id_run<std::int64_t>(job.store, job.new_segment_id(), integers, is_erased);
  return write_id_run<std::string_view>(job.store, job.new_segment_id(),
                                        std::vector<std::string_view>(texts.begin(), texts.end()),
                                        is_erased);
}

// Returns the rows whose values are lost.
std::vector<std::uint64_t> repair_patch(RepairJob& job, records::Column& column,
                                        std::size_t row_bytes) {
  const records::Patch old = column.patch;
  const SoundPages pages = job.pages_of(old.segment);
  const std::vector<std::byte> blank = RowFormat(column_of(column)).blank_row();
  const std::uint64_t count = old.rows.bytes / sizeof(std::uint64_t);
  std::vector<std::uint64_t> rows;
  std::vector<const std::byte*> values;
  std::vector<std::uint64_t> lost;
  for (std::uint64_t i = 0; i < count; ++i) {
    const auto* row = pages.find<std::uint64_t>(old.rows, i);
    if (row == nullptr) continue;
    const auto* own = pages.find<std::byte>(old.values, i * row_bytes, row_bytes);
    if (own == nullptr) lost.push_back(*row);
    rows.push_back(*row);
    values.push_back(own != nullptr ? own : blank.data());
  }
  const records::Patch rebuilt =
      write_patch(job.store, job.new_segment_id(), rows,
                  [&](std::size_t i) { return std::span(values[i], row_bytes); });
  const bool is_mended = job.is_mended(old.segment, rebuilt.segment, kFromItsPages);
  if (rows.size() != count) {
    job.report.lost.push_back(
        fmt::format("the latest values of {} rows of the column {}, which go back to earlier ones",
                    count - rows.size(), quote(column.name)));
  }
  if (is_mended || job.options.accept_loss) {
    column.patch = rows.empty() ? records::Patch() : rebuilt;
    column.__isset.patch = !rows.empty();
  }
  return is_mended ? std::vector<std::uint64_t>() : lost;
}

}  // namespace

void repair_ids(RepairJob& job, int type) {
  records::VertexType& vertices = job.catalog.manifest.vertex_types[type];
  std::uint64_t end = 0;
  for (records::IdRun& run : vertices.id_runs) {
    const std::uint64_t first = std::exchange(end, end + run.count);
    if (!run.__isset.segment || job.damage_of(run.segment) == nullptr) continue;
    std::vector<std::uint64_t> lost;
    const records::IdRun rebuilt =
        rebuild_run(job, run, first,
                    unpack_array<Vertex>(vertices.may_hold_removed ? "" : vertices.removed), lost);
    for_each_run(lost, [&](std::uint64_t from, std::uint64_t to) {
      job.report.lost.push_back(fmt::format(
          "the ids of the vertices{} with the indices {} to {}; the made-up ones start at {}",
          of_type(vertices.name), from, to,
          run.kind == records::IdKind::TEXT
              ? fmt::format("lost-id-{}", from)
              : std::to_string(kFirstMadeUpId + static_cast<std::int64_t>(from))));
    });
    if (job.is_mended(run.segment, rebuilt.segment, kFromItsPages) || job.options.accept_loss)
      run = rebuilt;
  }
}

void repair_words(RepairJob& job, int column) {
  records::Column& record = job.catalog.manifest.columns[column];
  std::uint64_t end = 0;
  for (records::IdRun& run : record.words) {
    const std::uint64_t first = std::exchange(end, end + run.count);
    if (!run.__isset.segment || job.damage_of(run.segment) == nullptr) continue;
    const SoundPages pages = job.pages_of(run.segment);
    IdRunWriter writer(job.store, job.new_segment_id());
    std::vector<std::uint64_t> lost;
    for (std::int64_t i = 0; i < run.count; ++i) {
      const auto* bounds = pages.find<std::int64_t>(run.values, i, 2);
      const std::size_t size = bounds != nullptr ? bounds[1] - bounds[0] : 0;
      const char* text = size != 0 ? pages.find<char>(run.text, bounds[0], size) : "";
      if (bounds == nullptr || text == nullptr) lost.push_back(first + i);
      writer.add(text != nullptr ? std::string_view(text, size) : "");
    }
    for_each_run(lost, [&](std::uint64_t from, std::uint64_t to) {
      job.report.lost.push_back(fmt::format("the words of the column {} with the codes {} to {}",
                                            quote(record.name), from, to));
    });
    const records::IdRun rebuilt = writer.seal();
    if (job.is_mended(run.segment, rebuilt.segment, kFromItsPages) || job.options.accept_loss)
      run = rebuilt;
  }
}

void repair_rows(RepairJob& job, int column) {
  const Schema schema = schema_of(job.catalog.manifest);
  const std::size_t row_bytes = RowFormat(schema.columns[column]).stored_bytes();
  records::Column& record = job.catalog.manifest.columns[column];
  std::vector<std::uint64_t> lost;
  std::vector<std::uint64_t> unchecked;
  std::vector<std::uint64_t> unmarked;
  std::int64_t end = 0;
  for (records::SegmentFile& segment : record.segments) {
    const std::int64_t first = std::exchange(end, std::min(end + record.segment_rows, record.rows));
    if (job.damage_of(segment) == nullptr) continue;
    // Rows that are most likely right are of more use than blanks.
    SegmentDamage kept = *job.damage_of(segment);
    const bool is_unchecked = std::ranges::count(kept.unchecked, true) != 0;
    if (is_unchecked) kept.sound = kept.unchecked;
    const SoundPages pages(job.store / job.catalog.path_of(segment), segment, &kept);
    const std::vector<std::byte> blank = RowFormat(schema.columns[column]).blank_row();
    SegmentWriter writer(job.store, job.new_segment_id(),
                         piece_folder(job.catalog.manifest, record, first / record.segment_rows));
    writer.leave_holes();
    for (std::int64_t row = first; row < end; ++row) {
      const auto* values = pages.find<std::byte>({}, (row - first) * row_bytes, row_bytes);
      if (values == nullptr || is_unchecked) (values == nullptr ? lost : unchecked).push_back(row);
      writer.append(std::span(values != nullptr ? values : blank.data(), row_bytes));
    }
    const records::Extent written = writer.finish_extent();
    const bool had_bits = divide_up<std::int64_t>(written.bytes, kPageBytes) < segment.pages;
    if (had_bits || (!lost.empty() && std::cmp_greater_equal(lost.back(), first))) {
      // Which rows are set. A lost row is not, and where only its bit is lost, a row is.
      constexpr std::uint8_t kAllSet = UINT8_MAX;
      for (std::int64_t byte = 0; byte < divide_up(end - first, 8); ++byte) {
        const auto* bits =
            had_bits ? pages.find<std::uint8_t>({}, round_up(written.bytes, kPageBytes) + byte)
                     : &kAllSet;
        std::uint8_t value = bits != nullptr ? *bits : kAllSet;
        for (int bit = 0; bit < 8; ++bit) {
          if (std::ranges::binary_search(lost, static_cast<std::uint64_t>(first + 8 * byte + bit)))
            value &= ~(1U << bit);
        }
        for (std::int64_t row = first + 8 * byte;
             bits == nullptr && row < std::min(first + 8 * byte + 8, end); ++row)
          unmarked.push_back(row);
        writer.append(std::span(&value, 1));
      }
      writer.finish_extent();
    }
    const records::SegmentFile rebuilt = writer.seal();
    if (job.is_mended(segment, rebuilt, kFromItsPages)) {
      for (auto* rows : {&lost, &unchecked, &unmarked})
        std::erase_if(*rows, [&](std::uint64_t row) { return std::cmp_greater_equal(row, first); });
      segment = rebuilt;  // what was lost were blanks
    } else if (job.options.accept_loss) {
      segment = rebuilt;
    }
  }
  const auto list = [&](const std::vector<std::uint64_t>& rows, std::string_view what) {
    for_each_run(rows, [&](std::uint64_t from, std::uint64_t to) {
      job.report.lost.push_back(
          fmt::format("{} of the column {}{} for the {} {} to {}", what, quote(record.name),
                      of_type(record.of_edges ? schema.edge_types[record.type].relation
                                              : schema.vertex_types[record.type]),
                      record.is_split   ? "shard's places"
                      : record.of_edges ? "edge ids"
                                        : "indices",
                      from, to));
    });
  };
  list(unchecked, "the checksums, though not the rows,");
  list(unmarked, "the marks of rows that were never set");
  list(lost, "the rows");
  if (record.__isset.patch && job.damage_of(record.patch.segment) != nullptr)
    list(repair_patch(job, record, row_bytes), "the rows");
}

}  // namespace edgeloam::storage
