// A batch is a few flat arrays that only grow. Rows are its vertices, in the order in which they
// were first met. Each row that a hop expands has a list, and the lists are numbered through all
// hops. List i owns the places from first_draws_[i] up to first_draws_[i + 1] in edges_.
//
// A list's places are set aside before any draw is made, so devices and threads can fill them in
// any order and still give the same bytes. A place first holds a neighbor. Absorbing a hop closes
// the gaps that filters left, and turns each neighbor into its row.
#include "query/sample/relabel/batch_builder.h"

#include <array>
#include <cstring>
#include <numeric>

namespace edgeloam::query {

BatchBuilder::BatchBuilder(std::pmr::memory_resource* memory)
    : rows_{.vertices = ScratchVector<Vertex>({memory}),
            .seeds = ScratchVector<std::uint32_t>({memory})},
      list_rows_({memory}),
      first_draws_({memory}),
      edges_({memory}),
      edge_ids_({memory}) {}

void BatchBuilder::turn_to(const SampleJob& job, std::size_t batch, const BatchLimit& limit) {
  job_ = &job;
  limit_ = &limit;
  batch_ = batch;
  typed_ = job.rule().routes.size() > 1 || job.rule().type_starts.size() > 2;
}

void BatchBuilder::start(const SampleJob& job, std::size_t batch, const BatchLimit& limit,
                         storage::ListScanner& scanner, Relabeler& relabeler,
                         const NonEdges& elsewhere) {
  turn_to(job, batch, limit);
  limit.check(job.largest_batch(0));
  seeds_ = BatchSeeds(job, batch, draw_negatives(job, batch, scanner, elsewhere));
  rows_.vertices.assign(seeds_.vertices.begin(), seeds_.vertices.end());
  const auto count = static_cast<std::uint32_t>(rows_.vertices.size());
  rows_.seeds.resize(job.options().disjoint ? count : 0);
  std::iota(rows_.seeds.begin(), rows_.seeds.end(), 0);
  relabeler.load(rows_, 0);
  repeated_seed_.assign(count, false);
  for (std::uint32_t row = 0; row < count && rows_.seeds.empty(); ++row)
    repeated_seed_[row] = relabeler.find(rows_, rows_.vertices[row], 0) != row;

  hop_ends_ = {count};
  expansions_.clear();
  list_rows_.clear();
  first_draws_.assign(1, 0);
  edges_.clear();
  edge_ids_.clear();
}

std::span<const Expansion> BatchBuilder::begin_hop() {
  const SampleRule& rule = job_->rule();
  const storage::Shard shard = job_->graph().shard();
  const std::size_t hop = hops_done();
  const std::uint32_t first_row = hop == 0 ? 0 : hop_ends_[hop - 1];
  hop_first_expansion_ = expansions_.size();
  std::uint32_t lists = hop_first_list_ = static_cast<std::uint32_t>(first_draws_.size() - 1);
  for (const Route& route : rule.routes) {
    if (typed_ && route.selections[hop].fanout == 0) continue;
    for (std::uint32_t row = first_row; typed_ && row < hop_ends_[hop]; ++row) {
      // Most vertices have few of many types.
      const Vertex start = rule.type_starts[route.own_type];
      const Vertex vertex = rows_.vertices[row] - start;
      if (vertex < rule.type_starts[route.own_type + 1] - start &&
          (route.lists.list(vertex).degree != 0 || !shard.owns(vertex)))
        list_rows_.push_back(row);
    }
    const auto end = typed_ ? static_cast<std::uint32_t>(list_rows_.size()) : hop_ends_[hop];
    expansions_.push_back({.route = &route,
                           .hop = hop,
                           .selection = route.selections[hop],
                           .key = rule.stream_key(Purpose::kNeighbors, job_->batch_number(batch_),
                                                  hop, route.edge_type),
                           .first_list = std::exchange(lists, end),
                           .end_list = end});
  }
  first_draws_.reserve(lists + 1);
  return expansions();
}

// All but their first draws.
template <class NumberAt>
void BatchBuilder::look_up(const Expansion& expansion, NumberAt number_at,
                           std::span<FrontierList> lists) const {
  constexpr std::size_t kStep = storage::LiveAdjacency::kMostAtOnce;
  const Vertex start = job_->rule().type_starts[expansion.route->own_type];
  const Vertex* const rows = rows_.vertices.data();
  std::array<Vertex, kStep> vertices;
  std::array<storage::LiveList, kStep> found;
  for (std::size_t first = 0; first < lists.size(); first += kStep) {
    const std::size_t count = std::min(kStep, lists.size() - first);
    for (std::size_t i = 0; i < count; ++i)
      vertices[i] = rows[row_of(number_at(first + i))] - start;
    expansion.flat != nullptr
        ? expansion.flat->find_lists({vertices.data(), count}, found.data())
        : expansion.route->lists.find_lists({vertices.data(), count}, found.data());
    for (std::size_t i = 0; i < count; ++i)
      lists[first + i] = {.live = found[i], .vertex = vertices[i], .seed = 0, .first_draw = 0};
  }
  for (std::size_t i = 0; i < lists.size() && (expansion.hop == 0 || !rows_.seeds.empty()); ++i) {
    const std::uint32_t row = row_of(number_at(i));
    if (!rows_.seeds.empty()) lists[i].seed = rows_.seeds[row];
    if (expansion.hop == 0 && repeated_seed_[row]) lists[i].live = storage::kEmptyList;
  }
}

void BatchBuilder::size_next_lists(const Expansion& expansion, std::span<FrontierList> lists) {
  const std::size_t first = first_draws_.size() - 1;
  look_up(
      expansion, [first](std::size_t i) { return static_cast<std::uint32_t>(first + i); }, lists);
  std::uint64_t draws = first_draws_.back();
  first_draws_.resize(first_draws_.size() + lists.size());
  std::uint32_t* next = &first_draws_[first];
  const std::uint32_t fanout = expansion.selection.fanout;
  const std::uint32_t longest_whole = expansion.selection.longest_whole();
  for (FrontierList& list : lists) {
    list.first_draw = static_cast<std::uint32_t>(draws);
    draws += std::array{fanout,
                        list.live.degree}[list.live.degree <= longest_whole ? 1 : 0];  // no branch
    *++next = static_cast<std::uint32_t>(draws);
  }
  if (draws > kMaxRows) limit_->check({.edges = static_cast<double>(draws)});
}

void BatchBuilder::find_lists(const Expansion& expansion, std::span<const std::uint32_t> numbers,
                              std::span<FrontierList> lists) const {
  for (const std::uint32_t number : numbers) {
    __builtin_prefetch(&rows_.vertices[row_of(number)]);
    __builtin_prefetch(&first_draws_[number]);
  }
  look_up(expansion, [numbers](std::size_t i) { return numbers[i]; }, lists);
  for (std::size_t i = 0; i < numbers.size(); ++i) lists[i].first_draw = first_draws_[numbers[i]];
  for (const FrontierList& list : lists) __builtin_prefetch(edges_.data() + list.first_draw, 1);
}

void BatchBuilder::make_room(bool tight) {
  limit_->check(size());
  const std::size_t ids = job_->options().edge_ids ? first_draws_.back() : 0;
  if (tight) {
    edges_.reserve(first_draws_.back());
    edge_ids_.reserve(ids);
  }
  edges_.resize(first_draws_.back());
  edge_ids_.resize(ids);
}

// Calls visit(array, how many of its values count).
template <class Self, class Visit>
void BatchBuilder::for_each_array(Self& self, Visit visit) {
  const auto all_of = [&](auto&... arrays) { (visit(arrays, arrays.size()), ...); };
  all_of(self.seeds_.positions, self.seeds_.vertices, self.seeds_.windows, self.seeds_.link_sources,
         self.seeds_.link_targets, self.rows_.vertices, self.rows_.seeds, self.hop_ends_,
         self.expansions_, self.list_rows_, self.first_draws_);
  for (auto& [type, excluded] : self.seeds_.excluded) all_of(excluded);
  const std::size_t absorbed = self.first_draws_[self.hop_first_list_];
  visit(self.edges_, absorbed);
  visit(self.edge_ids_, self.job_->options().edge_ids ? absorbed : 0);
}

void BatchBuilder::save(const std::function<void(std::span<const std::byte>)>& put) const {
  const auto put_number = [&](std::uint64_t number) { put(std::as_bytes(std::span(&number, 1))); };
  for (const std::uint64_t number :
       {batch_, hop_first_expansion_, std::size_t{hop_first_list_}, seeds_.excluded.size()})
    put_number(number);
  for (const auto& [type, excluded] : seeds_.excluded) put_number(type);
  for_each_array(*this, [&](const auto& values, std::size_t count) {
    put_number(count);
    put(std::as_bytes(std::span(values).first(count)));
  });
}

void BatchBuilder::restore(const SampleJob& job, const BatchLimit& limit,
                           const std::function<void(std::span<std::byte>)>& get) {
  const auto get_number = [&] {
    std::uint64_t number = 0;
    get(std::as_writable_bytes(std::span(&number, 1)));
    return number;
  };
  turn_to(job, get_number(), limit);
  hop_first_expansion_ = get_number();
  hop_first_list_ = static_cast<std::uint32_t>(get_number());
  seeds_.excluded.clear();
  for (std::uint64_t types = get_number(); types > 0; --types)
    seeds_.excluded.try_emplace(static_cast<int>(get_number()));
  for_each_array(*this, [&](auto& values, std::size_t /*count*/) {
    values.resize(get_number());
    get(std::as_writable_bytes(std::span(values)));
  });
  make_room();
}

Admitted BatchBuilder::admitted(const Route& route) const {
  const auto links = seeds_.excluded.find(route.edge_type);
  return {.common_window = job_->rule().window(),
          .seed_windows = seeds_.windows,
          .links_excluded =
              links != seeds_.excluded.end() ? links->second : std::span<const Exclusion>(),
          .has_window_starts = job_->has_window_starts(),
          .only_latest = job_->options().latest};
}

void BatchBuilder::close_gaps() {
  std::uint32_t from = first_draws_[hop_first_list_];
  std::uint32_t to = from;
  for (std::size_t list = hop_first_list_ + 1; list < first_draws_.size(); ++list) {
    for (; from < first_draws_[list]; ++from) {
      edges_[to] = edges_[from];
      if (edges_[to] == storage::kNoVertex) continue;
      if (!edge_ids_.empty()) edge_ids_[to] = edge_ids_[from];
      ++to;
    }
    first_draws_[list] = to;
  }
  make_room();
}

void BatchBuilder::absorb_hop(Relabeler& relabeler, bool loaded) {
  const auto hop = std::span(expansions_).subspan(hop_first_expansion_);
  if (std::ranges::any_of(hop, [&](const Expansion& one) { return is_filtered(*one.route); }))
    close_gaps();
  for (Expansion& expansion : hop) {
    const std::uint32_t first = first_draws_[expansion.first_list];
    expansion.edges = first_draws_[expansion.end_list] - first;
    const Vertex start = job_->rule().type_starts[expansion.route->neighbor_type];
    for (std::uint32_t i = 0; start != 0 && i < expansion.edges; ++i) edges_[first + i] += start;
  }
  const std::span drawn = std::span(edges_).subspan(first_draws_[hop_first_list_]);
  std::vector<std::uint32_t> seeds;
  if (!rows_.seeds.empty()) seeds.reserve(drawn.size());
  for (std::uint32_t list = hop_first_list_; !rows_.seeds.empty() && list + 1 < first_draws_.size();
       ++list)
    seeds.insert(seeds.end(), most_draws(list), rows_.seeds[row_of(list)]);

  loaded ? relabeler.reserve(rows_, drawn.size()) : relabeler.load(rows_, drawn.size());
  constexpr std::size_t kSlice = 1 << 16;
  for (std::size_t first = 0; first < drawn.size(); first += kSlice) {
    check_cancelled();
    const std::size_t count = std::min(kSlice, drawn.size() - first);
    relabeler.relabel(drawn.subspan(first, count),
                      seeds.empty() ? std::span(seeds) : std::span(seeds).subspan(first, count),
                      rows_);
  }
  hop_ends_.push_back(static_cast<std::uint32_t>(rows_.vertices.size()));
  limit_->check(size());
}

BatchSize BatchBuilder::size() const {
  return {.rows = static_cast<double>(rows_.vertices.size()),
          .edges = static_cast<double>(first_draws_.back())};
}

std::uint64_t BatchBuilder::memory_bytes() const {
  const std::size_t words = rows_.vertices.capacity() + rows_.seeds.capacity() +
                            list_rows_.capacity() + first_draws_.capacity() +
                            std::size_t{first_draws_.back()} * (job_->options().edge_ids ? 3 : 1);
  constexpr std::size_t kBytesPerSeed = 56;
  return words * sizeof(Vertex) + seeds_.vertices.size() * kBytesPerSeed +
         expansions_.capacity() * sizeof(Expansion) + sizeof *this;
}

void BatchBuilder::shrink() {
  rows_.vertices.shrink_to_fit();
  rows_.seeds.shrink_to_fit();
}

// Returns each row's place, or nothing where rows keep their places.
std::vector<std::uint32_t> BatchBuilder::write_vertices(Subgraph& subgraph) const {
  const std::vector<Vertex>& starts = job_->rule().type_starts;
  const std::size_t types = starts.size() - 1;
  const std::size_t levels = hop_ends_.size();
  resize_to_overwrite(subgraph.vertices, rows_.vertices.size());
  subgraph.vertices_per_hop.assign(types * levels, 0);
  if (types == 1) {
    std::ranges::copy(rows_.vertices, subgraph.vertices.begin());
    std::adjacent_difference(hop_ends_.begin(), hop_ends_.end(), subgraph.vertices_per_hop.begin());
    subgraph.vertex_type_starts = {0, std::ssize(rows_.vertices)};
    return {};
  }

  std::vector<std::uint32_t> places(rows_.vertices.size());  // types at first
  std::vector<std::int64_t> next(types + 1);
  for (std::size_t row = 0, level = 0; row < places.size(); ++row) {
    while (row == hop_ends_[level]) ++level;
    places[row] = std::ranges::upper_bound(starts, rows_.vertices[row]) - starts.begin() - 1;
    ++subgraph.vertices_per_hop[places[row] * levels + level];
    ++next[places[row] + 1];
  }
  std::partial_sum(next.begin(), next.end(), next.begin());
  subgraph.vertex_type_starts = next;
  for (std::size_t row = 0; row < places.size(); ++row) {
    const std::uint32_t type = places[row];
    places[row] = static_cast<std::uint32_t>(next[type]++);
    subgraph.vertices[places[row]] = rows_.vertices[row] - starts[type];
  }
  return places;
}

void BatchBuilder::write_edges(const Expansion& expansion, std::size_t at,
                               Subgraph& subgraph) const {
  const std::uint32_t first = first_draws_[expansion.first_list];
  if (!edge_ids_.empty())
    std::copy_n(edge_ids_.data() + first, expansion.edges, subgraph.edge_ids.data() + at);
  if (subgraph.neighbors.empty()) return;
  check_cancelled();
  std::copy_n(edges_.data() + first, expansion.edges, subgraph.neighbors.data() + at);

  // Writing a fixed number and letting the next row overwrite the excess saves a mispredicted
  // loop exit for each row.
  constexpr std::uint32_t kStride = 8;
  std::int64_t* next = subgraph.expanded.data() + at;
  const std::int64_t* end = next + expansion.edges;
  for (std::uint32_t list = expansion.first_list; list < expansion.end_list; ++list) {
    const std::uint32_t draws = most_draws(list);
    const std::int64_t row = row_of(list);
    if (end - next < std::int64_t{draws} + kStride) [[unlikely]] {
      std::fill_n(next, draws, row);
    } else {
      std::fill_n(next, kStride, row);
      for (std::uint32_t i = kStride; i < draws; i += kStride) std::fill_n(next + i, kStride, row);
    }
    next += draws;
  }
}

void BatchBuilder::pack_edges(PackedEdges& packed) const {
  packed.neighbors.assign(reinterpret_cast<const char*>(edges_.data()),
                          edges_.size() * sizeof(Vertex));
  const auto lists = static_cast<std::uint32_t>(first_draws_.size() - 1);
  packed.expanded.resize(lists * sizeof lists);
  packed.counts.resize(lists * sizeof lists);
  char* rows = packed.expanded.data();
  char* counts = packed.counts.data();
  const std::uint32_t* firsts = first_draws_.data();
  std::size_t bytes = 0;
  for (std::uint32_t list = 0; list < lists; ++list) {
    const std::uint32_t count = firsts[list + 1] - firsts[list];
    std::memcpy(rows + bytes, &list, sizeof list);
    std::memcpy(counts + bytes, &count, sizeof count);
    bytes += count != 0 ? sizeof count : 0;
  }
  packed.expanded.resize(bytes);
  packed.counts.resize(bytes);
}

void BatchBuilder::finish(Batch& subgraph) const {
  const std::size_t hops = hops_done();
  const std::size_t types = job_->rule().routes.size();
  subgraph.batch = job_->batch_number(batch_);
  subgraph.positions = seeds_.positions;
  subgraph.is_scarce = limit_->is_scarce;
  subgraph.link_sources.assign(seeds_.link_sources.begin(), seeds_.link_sources.end());
  subgraph.link_targets.assign(seeds_.link_targets.begin(), seeds_.link_targets.end());
  const bool is_packed = limit_->packs_edges && job_->can_pack_edges();
  if (is_packed) pack_edges(subgraph.packed);
  resize_to_overwrite(subgraph.neighbors, is_packed ? 0 : edges_.size());
  resize_to_overwrite(subgraph.expanded, is_packed ? 0 : edges_.size());
  resize_to_overwrite(subgraph.edge_ids, edge_ids_.size());

  subgraph.edges_per_hop.assign(types * hops, 0);
  std::vector<std::int64_t> next(types + 1);
  for (const Expansion& expansion : expansions_)
    next[expansion.route->edge_type + 1] += expansion.edges;
  std::partial_sum(next.begin(), next.end(), next.begin());
  subgraph.edge_type_starts = next;
  for (const Expansion& expansion : expansions_) {
    const int type = expansion.route->edge_type;
    write_edges(expansion, std::exchange(next[type], next[type] + expansion.edges), subgraph);
    subgraph.edges_per_hop[type * hops + expansion.hop] = expansion.edges;
  }

  const std::vector<std::uint32_t> places = write_vertices(subgraph);
  resize_to_overwrite(subgraph.seed_of, rows_.seeds.size());
  for (std::size_t row = 0; row < rows_.seeds.size(); ++row)
    subgraph.seed_of[places.empty() ? row : places[row]] = rows_.seeds[row];
  if (places.empty()) return;
  for (auto* column : {&subgraph.neighbors, &subgraph.expanded, &subgraph.seed_of,
                       &subgraph.link_sources, &subgraph.link_targets}) {
    for (std::int64_t& row : *column) row = places[row];
  }
}

}  // namespace edgeloam::query
