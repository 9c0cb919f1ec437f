#include <edgeloam/traversal.h>

#include <algorithm>
#include <bit>
#include <mutex>
#include <numeric>
#include <optional>

#include "engine/backend/graph_backend.h"
#include "query/traverse/edge_sums.h"
#include "storage/base/mapping.h"
#include "storage/runtime/progress_meter.h"

namespace edgeloam {

std::size_t VertexBits::erase_all(const VertexBits& others) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < words_.values_.size(); ++i) {
    count += std::popcount(others.words_.values_[i]);
    words_.values_[i] &= ~others.words_.values_[i];
  }
  return count;
}

struct Traversal::State {
  State(Snapshot its_snapshot, const TraversalOptions& options)
      : snapshot(std::move(its_snapshot)),
        local(detail::GraphBackend::of(snapshot).on_this_host("a whole-graph algorithm")),
        routes(local.graph, query::followed_edge_types(snapshot.schema(), options.edge_types),
               options.weighted),
        traverser(local.graph, routes,
                  {.work = "traversing this graph",
                   .array_bytes = routes.type_starts.back() * options.bytes_per_vertex,
                   .array_bytes_per_thread =
                       routes.type_starts.back() * options.bytes_per_vertex_and_thread},
                  local.runtime),
        pieces(traverser.threads()),
        blocks(traverser.threads()),
        on_progress(options.on_progress) {}

  const Snapshot snapshot;
  const detail::GraphBackend::OnThisHost local;
  const query::ListRoutes routes;
  query::Traverser traverser;
  std::optional<query::EdgeSums<query::ExactWord>> sums;
  std::optional<VertexBits> present;  // empty where no vertex was removed
  std::vector<Piece> pieces;          // of the frontier that is being made
  std::vector<Piece> blocks;          // each thread's vertices, where no frontier lists them
  std::optional<VertexBits> marks;
  bool has_marks_set = false;
  const ProgressHandler on_progress;
  std::mutex mutex;  // for the stage
  std::string stage;
  std::uint64_t lists_left = 0;
  std::optional<ProgressMeter> meter;
};

Traversal::Traversal(const Snapshot& graph, const TraversalOptions& options)
    : state_(std::make_unique<State>(graph, options)), size_(state_->routes.type_starts.back()) {
  const std::vector<Vertex>& starts = state_->routes.type_starts;
  for (std::size_t type = 0; type + 1 < starts.size(); ++type) {
    for (const Vertex vertex : state_->local.graph.vertex_sets()[type].removed.all()) {
      if (!state_->present) state_->present = bits(true);
      state_->present->erase(starts[type] + vertex);
    }
  }
}

Traversal::~Traversal() = default;

Traversal::Vertex Traversal::vertex(Index index, std::string_view type) const {
  const int number = find_vertex_type(state_->snapshot.schema(), type);
  return state_->routes.type_starts[number] + state_->local.graph.vertices(number).checked(index);
}

unsigned Traversal::threads() const { return state_->traverser.threads(); }
std::uint64_t Traversal::edge_count() const { return state_->routes.edge_count; }
bool Traversal::is_undirected() const { return state_->routes.is_undirected; }
bool Traversal::is_in_memory() const { return state_->traverser.plan().reading.window_bytes == 0; }

std::uint64_t Traversal::degree(Vertex vertex, Follow follow) const {
  return state_->routes.degree(vertex, follow);
}

void Traversal::reserve(std::uint64_t bytes) { state_->traverser.reserve(bytes); }

std::uint64_t Traversal::reserve_between(std::uint64_t least, std::uint64_t most) {
  return state_->traverser.reserve_between(least, most);
}

VertexBits Traversal::bits(bool with_all) const {
  if (with_all && state_->present) return *state_->present;
  VertexBits made;
  made.words_.values_.assign(size_ / 64, with_all ? UINT64_MAX : 0);
  made.words_.values_.push_back(with_all ? VertexBits::bit(size_) - 1 : 0);
  return made;
}

void Traversal::begin_stage(std::string stage, std::uint64_t expected_lists) {
  if (!state_->on_progress) return;
  state_->stage = std::move(stage);
  state_->lists_left = expected_lists;
  state_->meter.emplace(state_->on_progress, state_->stage, expected_lists);
}

void Traversal::for_blocks(Vertices vertices,
                           const std::function<void(std::span<const Vertex>, unsigned)>& visit,
                           bool reads_lists) {
  State& state = *state_;
  const VertexBits* present = state.present ? &*state.present : nullptr;
  const std::size_t longest = round_up<std::size_t>(state.traverser.plan().reading.block_lists, 64);
  if (vertices.listed != nullptr) {
    // The few vertices of an early frontier may have very long lists.
    const std::size_t count = vertices.listed->size();
    const std::size_t even = divide_up<std::size_t>(count, threads());
    const std::size_t step =
        reads_lists ? std::clamp<std::size_t>(divide_up<std::size_t>(even, 2), 32, longest)
                    : std::clamp<std::size_t>(even, 128, 2048);
    return state.traverser.for_ranges(
        count, step, [&](std::size_t first, std::size_t end, unsigned thread) {
          const std::span block = std::span(*vertices.listed).subspan(first, end - first);
          for (const Vertex one : block) {
            if (one >= size_ || (present != nullptr && !present->contains(one)))
              fail(ErrorCode::kNotFound, "a frontier has the index {}, which is no vertex", one);
          }
          visit(block, thread);
        });
  }
  const VertexBits* marked = vertices.marked != nullptr ? vertices.marked : present;
  if (marked != nullptr && marked->words_.values_.size() != size_ / 64 + 1)
    fail(ErrorCode::kInvalidArgument, "the bits are not of this Traversal");
  state.traverser.for_ranges(size_, reads_lists ? longest : 2048,
                             [&](std::size_t first, std::size_t end, unsigned thread) {
                               Frontier& block = state.blocks[thread].vertices;
                               block.resize(end - first);
                               if (marked == nullptr) {
                                 std::iota(block.begin(), block.end(), static_cast<Vertex>(first));
                                 return visit(block, thread);
                               }
                               Vertex* next = block.data();
                               for (; first < end; first += 64) {
                                 std::uint64_t word = marked->words_.get(first / 64);
                                 if (present != nullptr) word &= present->words_.get(first / 64);
                                 for (; word != 0; word &= word - 1)
                                   *next++ = first + std::countr_zero(word);
                               }
                               visit({block.data(), next}, thread);
                             });
}

void Traversal::for_lists(Vertices vertices, Follow follow,
                          const std::function<void(std::span<const List>)>& visit,
                          const Choose& choose) {
  State& state = *state_;
  Frontier sorted;  // so that no page is read twice
  if (state.traverser.plan().reading.window_bytes != 0 && vertices.listed != nullptr &&
      !std::ranges::is_sorted(*vertices.listed)) {
    sorted = *vertices.listed;
    std::ranges::sort(sorted);
    vertices = sorted;
  }
  const auto read = [&](std::span<const Vertex> block, unsigned thread) {
    if (choose) block = choose(block, thread);
    state.traverser.reader(thread).read(block, follow, visit);
    if (!state.meter) return;
    const std::scoped_lock lock(state.mutex);
    const std::uint64_t done = std::min<std::uint64_t>(block.size(), state.lists_left);
    state.lists_left -= done;
    state.meter->advance(done);
  };
  for_blocks(vertices, read, /*reads_lists=*/true);
}

void Traversal::sum_sources(const VertexArray<std::uint64_t>& values,
                            VertexArray<std::uint64_t>& sums) {
  if (&values == &sums || values.values_.size() != size_ || sums.values_.size() != size_)
    fail(ErrorCode::kInvalidArgument, "the values and the sums are two arrays of this Traversal");
  if (!state_->sums) {
    reserve(query::EdgeSums<query::ExactWord>::bytes_for(state_->local.graph));
    state_->sums.emplace(state_->traverser);
  }
  state_->sums->add(values.values_.data(), sums.values_.data());
}

// A call that threw has left its pieces, and its marks.
std::span<Traversal::Piece> Traversal::pieces() {
  for (Piece& piece : state_->pieces) piece.vertices.clear();
  return state_->pieces;
}

VertexBits& Traversal::marks() {
  if (std::exchange(state_->has_marks_set, true) || !state_->marks) state_->marks = bits(false);
  return *state_->marks;
}

Traversal::Frontier Traversal::joined_pieces() {
  constexpr std::size_t kMostKept = 1 << 12;
  std::vector<std::size_t> starts{0};
  for (const Piece& piece : state_->pieces) starts.push_back(starts.back() + piece.vertices.size());
  Frontier all(starts.back());
  prefer_huge_pages(all.data(), all.size() * sizeof(Vertex));
  const std::size_t together = all.size() < kMostKept ? threads() : 1;
  state_->traverser.for_ranges(threads(), together,
                               [&](std::size_t next, std::size_t end, unsigned) {
                                 for (; next < end; ++next) {
                                   Frontier& own = state_->pieces[next].vertices;
                                   std::ranges::copy(own, all.data() + starts[next]);
                                   if (own.capacity() > kMostKept + size_ / threads())
                                     own = Frontier();
                                 }
                               });
  return all;
}

void Traversal::fill(void* array, std::size_t value_bytes,
                     const std::function<void(std::size_t, std::size_t)>& fill_range) {
  prefer_huge_pages(array, size_ * value_bytes);
  state_->traverser.for_ranges(size_, 1 << 14, [&](std::size_t first, std::size_t end, unsigned) {
    fill_range(first, end);
  });
}

Traversal::Frontier Traversal::unmarked(Frontier frontier) {
  RawVector<std::uint64_t>& words = state_->marks->words_.values_;
  if (frontier.size() > words.size()) {
    std::ranges::fill(words, 0);
  } else {
    for (const Vertex one : frontier) words[one / 64] = 0;
  }
  state_->has_marks_set = false;
  return frontier;
}

}  // namespace edgeloam
