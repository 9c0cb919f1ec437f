#include "query/smartssd/hop_requests.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "query/smartssd/kernel_limits.h"
#include "query/smartssd/slice_packer.h"

namespace edgeloam::query {

using storage::kNoVertex;

Regions::Regions(const SampleJob& job, CardBuffers buffers)
    : bits_(std::countr_zero(buffers.chunk_bytes / sizeof(Vertex))) {
  for (const Route& route : job.rule().routes) {
    std::vector<std::uint32_t>& starts = starts_.emplace_back(1, size());
    if (!route.draws()) continue;
    for (const auto& partition : route.lists.sealed.partitions()) {
      const std::uint64_t edges = partition->edge_count();
      for (std::uint64_t first = 0; first < edges; first += 1U << bits_) {
        const storage::RawPages raw = partition->raw_pages(
            static_cast<std::uint32_t>(first),
            static_cast<std::uint32_t>(std::min(first + (1U << bits_), edges)));
        all_.push_back({.partition = partition.get(),
                        .first_edge = raw.first_edge,
                        .pages = {partition->segment(), raw.first_page, raw.count},
                        .drive = job.graph().drive_count() != 0 ? partition->drive() : size()});
      }
      starts.push_back(size());
    }
  }
}

void Destinations::start_filling(BatchBuilder& batch) const {
  for (const Expansion& expansion : batch.expansions()) {
    if (batch.is_filtered(*expansion.route))
      std::ranges::fill(batch.places_of(expansion), kNoVertex);
  }
  for (const auto& [draw, neighbor, id] : added) {
    batch.drawn()[draw] = neighbor;
    if (batch.job().options().edge_ids) batch.drawn_ids()[draw] = id;
  }
}

void Destinations::place(std::span<const std::byte> record, const Regions& regions,
                         BatchBuilder& batch) const {
  constexpr std::size_t kLookAhead = 8;
  const SliceNote note = SliceNote::of(record);
  const std::byte* const results = record.data() + sizeof note;
  Vertex* const neighbors = batch.drawn();
  const unsigned bits = note.neighbor_bits + note.position_bits;
  const std::size_t end = note.first_request + note.requests;
  for (std::size_t request = note.first_request, bit = 0; request < end; ++request) {
    __builtin_prefetch(neighbors + runs[std::min(request + kLookAhead, end - 1)].first_draw, 1);
    const auto [first, count] = runs[request];
    for (std::uint32_t i = 0; i < count; ++i, bit += bits)
      neighbors[first + i] = bits_at(results, bit, note.neighbor_bits);
  }
  if (begins.empty()) return;
  const storage::EdgeArrays& edges = regions[note.region].partition->edges();
  for (std::size_t request = note.first_request, bit = note.neighbor_bits; request < end;
       ++request) {
    const auto [first, count] = runs[request];
    for (std::uint32_t i = 0; i < count; ++i, bit += bits) {
      batch.drawn_ids()[first + i] = static_cast<EdgeId>(
          edges.id(begins[request] + bits_at(results, bit, note.position_bits)));
    }
  }
}

std::span<const RequestMaker::Packed> RequestMaker::make(BatchBuilder& batch, std::uint32_t number,
                                                         const WantedPages& wanted,
                                                         Destinations& destinations) {
  wanted_ = wanted;
  destinations.runs.clear();
  destinations.begins.clear();
  destinations.added.clear();
  slices_.clear();
  packed_.clear();
  host_chosen_edges_ = 0;
  const SampleJob& job = batch.job();
  const auto bits_of_type = [&](int type) -> std::uint32_t {
    return std::bit_width(job.rule().type_starts[type + 1] - job.rule().type_starts[type] - 1);
  };
  std::array<FrontierList, storage::LiveAdjacency::kMostAtOnce> block;
  for (const Expansion& expansion : batch.begin_hop()) {
    requests_.clear();
    batch.size_lists(expansion, block, [&](std::span<FrontierList> lists) {
      batch.make_room();
      ask(batch, expansion, lists, destinations);
    });
    if (requests_.empty()) continue;
    group_by_region(*expansion.route);
    kernel::Slice slice{};
    slice.fanout = kernel_draws(expansion.selection, buffers_) ? expansion.selection.fanout : 0;
    slice.replace = expansion.selection.replace ? 1 : 0;
    slice.key = expansion.key;
    slice.vertex_bits = bits_of_type(expansion.route->own_type);
    slice.neighbor_bits = bits_of_type(expansion.route->neighbor_type);
    for (std::span<const Request> left = grouped_; !left.empty();)
      left = left.subspan(pack_slice(left, slice, number, job.options().edge_ids, destinations));
  }
  // Their bytes have moved while more were packed.
  for (const std::byte* next = packed_.data(); Packed& one : slices_) {
    one.requests = {next, one.requests.size()};
    next += one.requests.size();
  }
  return slices_;
}

inline std::uint32_t RequestMaker::region_of(const Route& route, Vertex vertex,
                                             std::uint32_t edge) const {
  return regions_.starts(route.edge_type)[route.lists.sealed.partition_index(vertex)] +
         (edge >> regions_.bits());
}

void RequestMaker::ask(BatchBuilder& batch, const Expansion& expansion,
                       std::span<FrontierList> lists, Destinations& destinations) {
  const Route& route = *expansion.route;
  const Selection selection = expansion.selection;
  if (selection.fanout == 0) return;
  if (kernel_lacks(route)) return choose_on_host(batch, expansion, lists, destinations);
  std::span<const Candidates> filtered;
  if (batch.is_filtered(route))
    filtered = finder_.find(batch.admitted(route), route, lists,
                            batch.job().options().latest ? selection.fanout : Selection::kAll);
  const std::uint32_t region_edges = 1U << regions_.bits();
  const std::uint32_t longest_whole = selection.longest_whole();
  const bool draws = kernel_draws(selection, buffers_);
  std::size_t left = 0;
  for (std::size_t i = 0; i < lists.size(); ++i) {
    const FrontierList& list = lists[i];
    const std::uint32_t degree = filtered.empty() ? list.live.degree : filtered[i].count();
    if (degree == 0) continue;
    const std::uint32_t edge = list.live.begin + (filtered.empty() ? 0 : filtered[i].first);
    const std::uint32_t begin = edge & (region_edges - 1);
    const bool is_plain = !list.live.has_edits() && (filtered.empty() || filtered[i].holes.empty());
    if (is_plain && draws && degree <= region_edges - begin) [[likely]] {
      requests_.push_back({.region = region_of(route, list.vertex, edge),
                           .begin = begin,
                           .degree = degree,
                           .vertex = list.vertex | (0U - (degree <= longest_whole ? 1U : 0U)),
                           .seed = list.seed,
                           .first_draw = list.first_draw});
    } else if (is_plain && degree <= longest_whole) {
      ask_for_run(route, list.vertex, edge, degree, list.first_draw);
    } else {
      lists[left++] = list;
    }
  }
  choose_on_host(batch, expansion, lists.first(left), destinations);
}

void RequestMaker::choose_on_host(BatchBuilder& batch, const Expansion& expansion,
                                  std::span<const FrontierList> lists, Destinations& destinations) {
  while (!lists.empty()) {
    const std::size_t count = EdgeSelector::lists_at_once(*expansion.route, lists);
    for (const auto& [list, place, draw, edges] :
         selector_.choose(batch.target(*expansion.route), expansion, lists.first(count))) {
      host_chosen_edges_ += edges;
      if (place.added == nullptr) {
        ask_for_run(*expansion.route, list->vertex, place.edge, edges, draw);
      } else {
        destinations.added.push_back(
            {.draw = draw,
             .neighbor = place.added->neighbor,
             .id = batch.job().options().edge_ids ? batch.drawn_ids()[draw] : 0});
      }
    }
    lists = lists.subspan(count);
  }
}

void RequestMaker::ask_for_run(const Route& route, Vertex vertex, std::uint32_t edge,
                               std::uint32_t count, std::uint32_t draw) {
  const std::uint32_t region_edges = 1U << regions_.bits();
  for (std::uint32_t here = 0; count > 0; edge += here, draw += here, count -= here) {
    const std::uint32_t begin = edge & (region_edges - 1);
    here = std::min({count, region_edges - begin, most_slice_results(buffers_)});
    requests_.push_back({.region = region_of(route, vertex, edge),
                         .begin = begin,
                         .degree = here,
                         .vertex = kNoVertex,
                         .seed = 0,
                         .first_draw = draw});
  }
}

void RequestMaker::group_by_region(const Route& route) {
  const std::span<const std::uint32_t> own = regions_.starts(route.edge_type);
  region_starts_.assign(own.back() - own.front() + 1, 0);
  for (const Request& request : requests_) ++region_starts_[request.region - own.front() + 1];
  std::partial_sum(region_starts_.begin(), region_starts_.end(), region_starts_.begin());
  grouped_.resize(requests_.size());
  for (const Request& request : requests_)
    grouped_[region_starts_[request.region - own.front()]++] = request;
}

// Takes as many of the first requests as go in one slice, and returns their number.
std::size_t RequestMaker::pack_slice(std::span<const Request> requests, kernel::Slice slice,
                                     std::uint32_t number, bool edge_ids,
                                     Destinations& destinations) {
  const std::uint32_t region = requests[0].region;
  const PageRange pages = regions_[region].pages;
  const std::uint32_t most_results = most_slice_results(buffers_);
  const std::size_t most = std::min<std::size_t>(requests.size(), most_results / 8);
  const std::size_t first_request = destinations.runs.size();
  destinations.runs.resize(first_request + most);
  Destinations::Run* const runs = &destinations.runs[first_request];
  Request widest{};  // the bits that each field uses
  std::uint32_t results = 0;
  std::uint32_t drawn = 0;
  std::uint32_t count = 0;
  for (; count < most && requests[count].region == region; ++count) {
    const Request& request = requests[count];
    const std::uint32_t is_drawn = request.vertex != kNoVertex ? 1 : 0;
    const std::uint32_t own =
        request.degree + is_drawn * (slice.fanout - request.degree);  // no branch
    if (results + own > most_results) break;
    runs[count] = {.first_draw = request.first_draw, .count = own};
    results += own;
    drawn += is_drawn;
    widest.begin |= request.begin;
    widest.degree |= request.degree;
    widest.seed |= request.seed;
  }
  destinations.runs.resize(first_request + count);
  const std::uint64_t all = pages.mask_of_all();
  std::uint64_t wanted = wanted_[region].load(std::memory_order_relaxed);
  for (std::uint32_t i = 0; i < count && wanted != all; ++i)
    wanted |= pages.mask_of(requests[i].begin, requests[i].degree);
  for (std::uint32_t i = 0; edge_ids && i < count; ++i)
    destinations.begins.push_back(regions_[region].first_edge + requests[i].begin);

  slice.request_count = count;
  slice.begin_bits = std::bit_width(widest.begin);
  slice.degree_bits = std::bit_width(widest.degree);
  slice.seed_bits = std::bit_width(widest.seed);
  slice.position_bits = edge_ids ? slice.degree_bits : 0;
  const std::uint32_t request_bits =
      count * bits_of_whole_request(slice) + drawn * (slice.vertex_bits + slice.seed_bits);
  size_slice(slice, request_bits, results);
  const std::size_t bytes = (request_bits / 32 + 1) * sizeof(std::uint32_t);
  packed_.resize(packed_.size() + bytes);
  std::byte* const start = packed_.data() + packed_.size() - bytes;
  BitWriter bits(start);
  const kernel::Slice widths = slice;  // which no store can change, so they stay in registers
  for (const Request request : requests.first(count)) {
    const bool whole = request.vertex == kNoVertex;
    const std::uint32_t if_drawn = whole ? 0 : UINT32_MAX;
    put_list(bits, widths, whole, request.begin, request.degree);
    bits.put(request.vertex & if_drawn, widths.vertex_bits & if_drawn);
    if (widths.seed_bits != 0) bits.put(request.seed & if_drawn, widths.seed_bits & if_drawn);
  }
  bits.flush();
  slices_.push_back({.note = {.batch = number,
                              .region = region,
                              .first_request = static_cast<std::uint32_t>(first_request),
                              .requests = count,
                              .results = results,
                              .neighbor_bits = static_cast<std::uint16_t>(slice.neighbor_bits),
                              .position_bits = static_cast<std::uint16_t>(slice.position_bits)},
                     .slice = slice,
                     .wanted = wanted,
                     .requests = {start, bytes}});
  return count;
}

}  // namespace edgeloam::query
