#include <algorithm>
#include <string>
#include <vector>

#include "storage/compaction/draft.h"
#include "storage/format/record_codec.h"
#include "storage/graph/id_run_writer.h"

namespace edgeloam::storage {
namespace {

// New ids take in the latest runs that are not much longer, so a store has few runs. Returns how
// many runs stay as they were.
std::size_t seal_new_ids(Draft& draft, const VertexSet& vertices,
                         std::vector<records::IdRun>& runs) {
  constexpr std::uint64_t kBytesPerId = 64;

  Vertex first = vertices.ids->sealed_size();
  if (first == vertices.index_count) return runs.size();
  for (; !runs.empty(); runs.pop_back()) {
    const std::uint64_t count = vertices.index_count - first;
    const auto last = static_cast<std::uint64_t>(runs.back().count);
    if (last > 2 * count || !draft.room.try_grow((last + count) * kBytesPerId)) break;
    first -= static_cast<Vertex>(last);
  }

  std::vector<std::int64_t> integers;
  std::vector<std::string> texts;
  std::vector<bool> is_erased;
  for (Vertex vertex = first; vertex < vertices.index_count; ++vertex) {
    check_cancelled();
    Id id = vertices.id_of(vertex);  // all of one kind
    if (auto* text = std::get_if<std::string>(&id)) {
      texts.push_back(std::move(*text));
    } else {
      integers.push_back(std::get<std::int64_t>(id));
    }
    is_erased.push_back(vertices.is_removed(vertex));
  }
  for (const auto& merged : vertices.ids->runs().subspan(runs.size())) {
    if (merged->segment() != nullptr) check_again(*merged->segment());
  }
  const std::int64_t segment_id = draft.catalog.manifest.next_segment_id++;
  runs.push_back(texts.empty()
                     ? write_id_run<std::int64_t>(draft.store, segment_id, integers, is_erased)
                     : write_id_run<std::string_view>(
                           draft.store, segment_id,
                           std::vector<std::string_view>(texts.begin(), texts.end()), is_erased));
  return runs.size() - 1;
}

// It streams, since a run may be of any length. `first` is the index of its first vertex.
records::IdRun without_removed(Draft& draft, const IdRun& run, Vertex first,
                               const VertexSet& vertices) {
  const auto pass = [&](std::uint32_t done) {
    if (done % (1 << 16) != 0) return;
    check_cancelled();
    run.release_pages();
  };
  IdRunWriter writer(draft.store, draft.catalog.manifest.next_segment_id++);
  writer.allow_blanks(run.has_text());
  for (std::uint32_t position = 0; position < run.size(); pass(++position)) {
    vertices.is_removed(first + position)
        ? writer.add_blank()
        : std::visit([&](const auto& id) { writer.add(id); }, run.at(position));
  }
  records::IdRun written = writer.seal([&](SegmentWriter& segment) {
    for (std::uint32_t rank = 0; rank < run.rank_count(); pass(++rank)) {
      const std::uint32_t position = run.position_of(rank);
      if (!vertices.is_removed(first + position)) segment.append(std::span(&position, 1));
    }
  });
  check_again(*run.segment());
  return written;
}

}  // namespace

void seal_ids(Draft& draft, const Graph& graph, int type) {
  const VertexSet& vertices = graph.vertices(type);
  records::VertexType& record = draft.catalog.manifest.vertex_types[type];
  const std::vector<Vertex> removed = vertices.removed.all();
  std::vector<Vertex> to_erase;
  std::ranges::set_difference(removed,
                              unpack_array<Vertex>(record.may_hold_removed ? "" : record.removed),
                              std::back_inserter(to_erase));

  Vertex first = 0;
  for (std::size_t i = 0, kept = seal_new_ids(draft, vertices, record.id_runs); i < kept; ++i) {
    const IdRun& run = *vertices.ids->runs()[i];
    const auto next = std::ranges::lower_bound(to_erase, first);
    if (run.segment() != nullptr && next != to_erase.end() && *next - first < run.size())
      record.id_runs[i] = without_removed(draft, run, first, vertices);
    first += run.size();
  }
  record.removed = pack_array<Vertex>(removed);
  record.has_text_ids = vertices.text_ids;
  record.may_hold_removed = false;
}

}  // namespace edgeloam::storage
