// What whole-graph algorithms are built from: scanning lists, expanding a frontier, and arrays by
// vertex. They hide pending edits, the disk, threads, the budget and cancellation.
#pragma once

#include <edgeloam/neighbor_list.h>
#include <edgeloam/snapshot.h>

#include <algorithm>
#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace edgeloam {

namespace detail {

template <class T>
struct Unfilled : std::allocator<T> {
  Unfilled() = default;
  template <class Other>
  Unfilled(const Unfilled<Other>& /*other*/) {}
  template <class Value>
  void construct(Value* place) {
    ::new (static_cast<void*>(place)) Value;
  }
};

}  // namespace detail

/// A vector that all threads can fill: given only a size, it leaves its numbers unset. One thread
/// would take about as long to zero it as all take to search a graph.
template <class T>
using RawVector = std::vector<T, detail::Unfilled<T>>;

/// A value for each vertex. Its calls are atomic, and all threads see their effects once the
/// Traversal's call has returned. It does not check that a vertex is in range.
template <class T>
class VertexArray {
 public:
  T get(std::size_t vertex) const { return at(vertex).load(kOrder); }
  void prefetch(std::size_t vertex) const { __builtin_prefetch(&values_[vertex]); }
  void set(std::size_t vertex, T value) { at(vertex).store(value, kOrder); }
  /// Returns the value before.
  T add(std::size_t vertex, T amount) { return at(vertex).fetch_add(amount, kOrder); }
  /// Each says whether it changed the value.
  bool replace(std::size_t vertex, T expected, T value) {
    return at(vertex).compare_exchange_strong(expected, value, kOrder);
  }
  bool lower(std::size_t vertex, T value) {
    for (T old = get(vertex); value < old;) {
      if (at(vertex).compare_exchange_weak(old, value, kOrder)) return true;
    }
    return false;
  }

  /// For plain access, where no other thread touches the same values.
  std::span<T> values() { return values_; }
  RawVector<T> release() { return std::move(values_); }

 private:
  friend class Traversal;
  friend class VertexBits;
  static constexpr std::memory_order kOrder = std::memory_order_relaxed;

  std::atomic_ref<T> at(std::size_t vertex) const { return std::atomic_ref(values_[vertex]); }

  mutable RawVector<T> values_;
};

/// A set of vertices, with a bit for each. It suits a frontier that holds much of the graph. Its
/// calls for one vertex are atomic, as an array's are.
class VertexBits {
 public:
  bool contains(std::size_t vertex) const { return (words_.get(vertex / 64) & bit(vertex)) != 0; }
  /// Each says whether it changed the set.
  bool insert(std::size_t vertex) {
    return !contains(vertex) && (word_of(vertex).fetch_or(bit(vertex), kOrder) & bit(vertex)) == 0;
  }
  bool erase(std::size_t vertex) {
    return contains(vertex) && (word_of(vertex).fetch_and(~bit(vertex), kOrder) & bit(vertex)) != 0;
  }
  /// Returns the size of the other set.
  EDGELOAM_API std::size_t erase_all(const VertexBits& others);

 private:
  friend class Traversal;
  static constexpr std::memory_order kOrder = std::memory_order_relaxed;

  static std::uint64_t bit(std::size_t vertex) { return std::uint64_t{1} << vertex % 64; }
  std::atomic_ref<std::uint64_t> word_of(std::size_t vertex) { return words_.at(vertex / 64); }

  VertexArray<std::uint64_t> words_;
};

struct TraversalOptions {
  /// Those that count. By default all do but reverse types, which only show others again.
  std::vector<std::string> edge_types{};
  /// Lists come with their weights, which are 1 in a type with none. One type must have them.
  bool weighted = false;
  /// What the algorithm's arrays will take, and what those of each thread will. The edges stay in
  /// memory only if they fit beside that much.
  std::uint64_t bytes_per_vertex = 16;
  std::uint64_t bytes_per_vertex_and_thread = 0;
  ProgressHandler on_progress{};
};

/// One algorithm's run on a snapshot of a store on this host. It belongs to one thread at a time.
/// The functions that it is given run on many threads at once, in any order, and may use only its
/// const calls. An exception from one ends the call, and reaches the caller.
class EDGELOAM_API Traversal {
 public:
  /// An index. Where there are several vertex types, they are in one range, type after type.
  using Vertex = std::uint32_t;
  /// Distinct vertices, in any order.
  using Frontier = RawVector<Vertex>;

  using List = NeighborList;

  /// A frontier, a set of bits, or all().
  struct Vertices {
    Vertices() = default;
    Vertices(const Frontier& frontier) : listed(&frontier) {}
    Vertices(const VertexBits& bits) : marked(&bits) {}
    const Frontier* listed = nullptr;
    const VertexBits* marked = nullptr;
  };

  explicit Traversal(const Snapshot& graph, const TraversalOptions& options = {});
  Traversal(const Traversal&) = delete;
  Traversal& operator=(const Traversal&) = delete;
  ~Traversal();

  /// The number of indices. Those of removed vertices are never visited.
  Vertex size() const { return size_; }
  static Vertices all() { return {}; }
  /// Throws kNotFound unless that is a vertex.
  Vertex vertex(Index index, std::string_view type = {}) const;
  unsigned threads() const;
  std::uint64_t edge_count() const;
  std::uint64_t degree(Vertex vertex, Follow follow) const;
  /// Whether all its edge types are undirected, so that out-lists and in-lists are the same.
  bool is_undirected() const;
  /// False where each scan reads its lists from disk, so that fewer scans are worth more work.
  bool is_in_memory() const;

  /// Counts that much memory against the budget until the Traversal ends, or throws kOutOfMemory.
  void reserve(std::uint64_t bytes);
  /// The same for as much as is free, between those sizes. Returns the amount.
  std::uint64_t reserve_between(std::uint64_t least, std::uint64_t most);
  /// It is reserved.
  template <class T>
  VertexArray<T> array(T first_value = {}) {
    reserve(std::uint64_t{size_} * sizeof(T));
    VertexArray<T> made;
    made.values_.resize(size_);
    fill(made.values_.data(), sizeof(T), [&](std::size_t first, std::size_t end) {
      std::fill(made.values_.data() + first, made.values_.data() + end, first_value);
    });
    return made;
  }
  /// With every vertex or with none. Each takes an eighth of a byte a vertex, which is not counted.
  VertexBits bits(bool with_all) const;
  /// All vertices, type after type, in the order of their ids. Call it before making a Traversal,
  /// since it needs memory of its own for a while.
  static Frontier in_id_order(const Snapshot& graph);

  /// Starts a stage of progress, which counts the lists that are read from now on.
  void begin_stage(std::string stage, std::uint64_t expected_lists);

  template <std::invocable<Vertex> Visit>
  void for_each(Vertices vertices, Visit visit) {
    for_blocks(vertices, [&](std::span<const Vertex> block, unsigned /*thread*/) {
      for (const Vertex one : block) visit(one);
    });
  }

  /// Those for which `test` holds.
  template <std::predicate<Vertex> Test>
  Frontier select(Vertices vertices, Test test) {
    const std::span<Piece> found = pieces();
    for_blocks(vertices, [&](std::span<const Vertex> block, unsigned thread) {
      append_if(block, found[thread].vertices, test);
    });
    return joined_pieces();
  }

  /// Visits the list of each, even an empty one.
  template <std::invocable<const List&> Visit>
  void scan(Vertices vertices, Follow follow, Visit visit) {
    for_lists(vertices, follow, [&](std::span<const List> lists) {
      for (const List& list : lists) visit(list);
    });
  }

  /// Those for whose lists `test` holds.
  template <std::predicate<const List&> Test>
  VertexBits mark(Vertices vertices, Follow follow, Test test) {
    VertexBits found = bits(false);
    for_lists(vertices, follow, [&](std::span<const List> lists) {
      for (auto list = lists.begin(); list != lists.end();) {
        const Vertex first = list->vertex;
        std::uint64_t word = 0;
        for (; list != lists.end() && (list->vertex ^ first) < 64; ++list)
          word |= test(*list) ? VertexBits::bit(list->vertex) : 0;
        found.word_of(first).fetch_or(word, VertexBits::kOrder);
      }
    });
    return found;
  }

  /// Calls visit(list, found) for each list. Returns all that it has appended to `found`, a
  /// Frontier, which must be no vertex twice.
  template <std::invocable<const List&, Frontier&> Visit>
  Frontier collect(Vertices vertices, Follow follow, Visit visit) {
    const std::span<Piece> found = pieces();
    scan(vertices, follow, [&](const List& list) { visit(list, found[list.thread].vertices); });
    return joined_pieces();
  }
  /// The same for those that `is_due`. The others' lists are not read, and they are in the result.
  template <std::predicate<Vertex> Test, std::invocable<const List&, Frontier&> Visit>
  Frontier collect(Vertices vertices, Test is_due, Follow follow, Visit visit) {
    const std::span<Piece> found = pieces();
    const auto visit_all = [&](std::span<const List> lists) {
      for (const List& list : lists) visit(list, found[list.thread].vertices);
    };
    for_lists(vertices, follow, visit_all, [&](std::span<const Vertex> block, unsigned thread) {
      Piece& own = found[thread];
      own.due.clear();
      append_if(block, own.due, is_due);
      auto due = own.due.begin();
      append_if(block, own.vertices, [&, end = own.due.end()](Vertex one) {
        const bool is_next = due != end && *due == one;
        due += is_next ? 1 : 0;
        return !is_next;
      });
      return std::span<const Vertex>(own.due);
    });
    return joined_pieces();
  }

  /// Calls admit(vertex, neighbor) or admit(vertex, neighbor, weight) for each edge in their lists.
  /// Returns the neighbors for which that held at least once.
  template <class Admit>
  Frontier expand(Vertices vertices, Follow follow, Admit admit) {
    VertexBits& is_found = marks();
    return unmarked(collect(vertices, follow, [&](const List& list, Frontier& found) {
      for (std::size_t i = 0; i < list.neighbors.size(); ++i) {
        const Vertex to = list.neighbors[i];
        if constexpr (std::predicate<Admit, Vertex, Vertex>) {
          if (!admit(list.vertex, to)) continue;
        } else if (!admit(list.vertex, to, list.weights.empty() ? 1.0F : list.weights[i])) {
          continue;
        }
        if (is_found.insert(to)) found.push_back(to);
      }
    }));
  }

  /// Adds to each vertex's sum the value of the source of each of its in-edges, as PageRank does.
  /// It goes through whole partitions, and so is faster than a scan. The arrays must be two.
  void sum_sources(const VertexArray<std::uint64_t>& values, VertexArray<std::uint64_t>& sums);

 private:
  struct State;
  struct alignas(64) Piece {
    Frontier vertices;
    Frontier due;
  };
  using Choose = std::function<std::span<const Vertex>(std::span<const Vertex>, unsigned)>;

  // With no branch on the test.
  template <class Test>
  static void append_if(std::span<const Vertex> block, Frontier& to, Test&& test) {
    std::size_t count = to.size();
    to.resize(count + block.size());
    for (Vertex* const into = to.data(); const Vertex one : block) {
      into[count] = one;
      count += test(one) ? 1 : 0;
    }
    to.resize(count);
  }

  void for_blocks(Vertices vertices,
                  const std::function<void(std::span<const Vertex>, unsigned)>& visit,
                  bool reads_lists = false);
  void for_lists(Vertices vertices, Follow follow,
                 const std::function<void(std::span<const List>)>& visit,
                 const Choose& choose = {});
  std::span<Piece> pieces();
  Frontier joined_pieces();
  void fill(void* array, std::size_t value_bytes,
            const std::function<void(std::size_t first, std::size_t end)>& fill_range);
  VertexBits& marks();
  Frontier unmarked(Frontier frontier);

  std::unique_ptr<State> state_;
  Vertex size_;
};

}  // namespace edgeloam
