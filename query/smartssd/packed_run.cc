#include "query/smartssd/packed_run.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "query/smartssd/abi/bit_stream.h"
#include "storage/base/arithmetic.h"

namespace edgeloam::query {
namespace {

using kernel::kLineBytes;

// A lane takes some 400 cycles to change slices, and smaller ones have narrower fields.
constexpr std::uint32_t kSliceResults = 4096;
constexpr std::uint32_t kSliceRequests = 512;

bool same_edges(const ListShare& one, const ListShare& other) {
  return one.begin == other.begin && one.degree == other.degree;
}

std::uint32_t lines_for(std::uint64_t bits) {
  return static_cast<std::uint32_t>(divide_up(bits, 8 * kLineBytes));
}

std::uint32_t width_of(std::uint32_t value) { return std::bit_width(value); }

}  // namespace

PackedRun::PackedRun(const ChunkRead& read, std::span<const ListShare> shares,
                     std::span<WaveBatch> batches, CardBuffers buffers)
    : read_(read), batches_(batches), edge_ids_(batches[0].builder.job().options().edge_ids) {
  const std::vector<Vertex>& starts = batches[0].builder.job().rule().type_starts;
  const int type = batches[0].expansion->route->neighbor_type;
  neighbor_bits_ = width_of(starts[type + 1] - starts[type] - 1);

  while (share_count_ < shares.size()) {
    PlannedSlice slice = plan_slice(shares.subspan(share_count_));
    kernel::Slice& layout = slice.layout;
    // The last result is read with the bytes after it, so one line stays free.
    if ((request_lines_ + 1 + layout.request_lines) * kLineBytes > buffers.request_bytes() ||
        (result_lines_ + layout.result_lines) * kLineBytes >= buffers.result_bytes())
      break;
    layout.first_request_line = request_lines_ - slice_count();
    layout.first_result_line = result_lines_;
    request_lines_ += 1 + layout.request_lines;
    result_lines_ += layout.result_lines;
    result_count_ += slice.result_count;
    share_count_ += slice.shares.size();
    slices_.push_back(slice);
  }
  for (PlannedSlice& slice : slices_) slice.layout.first_request_line += slice_count();
}

PackedRun::PlannedSlice PackedRun::plan_slice(std::span<const ListShare> shares) const {
  const bool drawn = shares[0].drawn;
  std::uint32_t results = 0;
  std::uint32_t requests = 0;
  std::uint32_t lists = 0;
  ListShare widest{};  // the bits that each field uses
  std::size_t end = 0;
  for (; end < shares.size() && shares[end].drawn == drawn; ++end) {
    const ListShare& share = shares[end];
    const ListShare& before = shares[end == 0 ? 0 : end - 1];
    const bool repeats = end > 0 && same_edges(share, before);
    if (repeats && !drawn) continue;
    if (end > 0 && (results + share.draws > kSliceResults || requests == kSliceRequests)) break;
    results += share.draws;
    ++requests;
    lists += repeats ? 0 : 1;
    widest.batch |= share.batch;
    widest.vertex |= share.vertex - before.vertex;
    widest.begin |= share.begin - before.begin;
    widest.degree |= share.degree;
    widest.seed |= share.seed;
  }

  const Selection selection = drawn ? batches_[0].expansion->selection : Selection{Selection::kAll};
  kernel::Slice layout{};
  layout.request_count = requests;
  layout.fanout = selection.fanout;
  layout.replace = selection.replace ? 1 : 0;
  layout.first_vertex = shares[0].vertex;
  layout.first_begin = shares[0].begin - read_.first_edge;
  layout.key_bits = drawn ? width_of(widest.batch) : 0;
  layout.vertex_bits = width_of(widest.vertex);
  layout.begin_bits = width_of(widest.begin);
  layout.degree_bits = width_of(widest.degree);
  layout.seed_bits = width_of(widest.seed);
  layout.neighbor_bits = neighbor_bits_;
  layout.position_bits = drawn && edge_ids_ ? layout.degree_bits : 0;
  constexpr std::uint32_t kSpareBits = 33;
  layout.request_lines =
      lines_for(requests * (1 + layout.key_bits + layout.seed_bits) +
                lists * (layout.vertex_bits + layout.begin_bits + layout.degree_bits) + kSpareBits);
  layout.result_lines =
      lines_for(std::uint64_t{results} * (layout.neighbor_bits + layout.position_bits));
  return {.layout = layout, .shares = shares.first(end), .result_count = results};
}

void PackedRun::write_requests(std::span<std::byte> buffer) const {
  for (std::size_t i = 0; i < slices_.size(); ++i) {
    const auto& [layout, shares, result_count] = slices_[i];
    std::memcpy(&buffer[i * kLineBytes], &layout, sizeof layout);
    BitWriter bits(&buffer[layout.first_request_line * kLineBytes]);
    const ListShare* before = shares.data();
    for (const ListShare& share : shares) {
      const bool repeats = &share != before && same_edges(share, *before);
      if (repeats && !share.drawn) continue;
      bits.put((share.drawn ? share.batch << 1 : 0) | (repeats ? 1 : 0), layout.key_bits + 1);
      if (!repeats) {
        bits.put(share.vertex - before->vertex, layout.vertex_bits);
        bits.put(share.begin - before->begin, layout.begin_bits);
        bits.put(share.degree, layout.degree_bits);
      }
      bits.put(share.seed, layout.seed_bits);
      before = &share;
    }
    bits.flush();
  }
}

void PackedRun::place_results(std::size_t slice, std::span<const std::byte> buffer) const {
  constexpr std::size_t kLookAhead = 8;
  const auto& [layout, shares, result_count] = slices_[slice];
  const std::byte* results = buffer.data() + layout.first_result_line * kLineBytes;
  thread_local PositionSet taken;
  std::uint64_t first_bit = 0;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    const ListShare& ahead = shares[std::min(i + kLookAhead, shares.size() - 1)];
    __builtin_prefetch(batches_[ahead.batch].builder.drawn() + ahead.first_draw, 1);
    if (i > 0 && (shares[i].drawn || !same_edges(shares[i], shares[i - 1])))
      first_bit +=
          std::uint64_t{shares[i - 1].draws} * (layout.neighbor_bits + layout.position_bits);
    place_share(shares[i], layout, results, first_bit, taken);
  }
}

void PackedRun::place_share(const ListShare& share, const kernel::Slice& layout,
                            const std::byte* results, std::uint64_t first_bit,
                            PositionSet& taken) const {
  WaveBatch& batch = batches_[share.batch];
  Vertex* const neighbors = batch.builder.drawn() + share.first_draw;
  const unsigned neighbor_bits = layout.neighbor_bits;
  const unsigned position_bits = layout.position_bits;
  const auto place = [&](std::uint32_t draw) {
    neighbors[draw] = bits_at(results, first_bit, neighbor_bits);
    if (edge_ids_) {
      const std::uint32_t position =
          share.drawn ? bits_at(results, first_bit + neighbor_bits, position_bits) : draw;
      batch.builder.drawn_ids()[share.first_draw + draw] =
          static_cast<EdgeId>(read_.partition->edges().id(share.begin + position));
    }
    first_bit += neighbor_bits + position_bits;
  };
  if (!share.drawn || share.draws == layout.fanout) {
    for (std::uint32_t draw = 0, end = share.draws; draw < end; ++draw) place(draw);
    return;
  }
  // The list spans reads, so the host repeats the draws to put the parts in order.
  std::uint32_t draw = 0;
  select_positions(batch.expansion->selection, share.degree,
                   Draws(batch.expansion->key, share.vertex, share.seed), taken,
                   [&](std::uint32_t position) {
                     if (share.begin + position - read_.first_edge < read_.edges) place(draw);
                     ++draw;
                   });
}

}  // namespace edgeloam::query
