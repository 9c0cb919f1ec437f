#include <algorithm>
#include <array>
#include <bit>
#include <memory_resource>
#include <optional>
#include <queue>
#include <string>
#include <utility>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/format/page.h"
#include "storage/import/steps.h"

namespace edgeloam::storage {
namespace {

constexpr IdKey kFirstInterned = IdKeys::kFirstInterned;

bool touches(const Schema& schema, const EdgeBlock& block, int type) {
  const EdgeType& edge_type = schema.edge_types[block.type];
  return edge_type.source_type == type || edge_type.target_type == type;
}

// Calls visit(key) for each end of the block's edges that is of the type.
template <class Block, class Visit>
void for_each_key(const Schema& schema, Block& block, int type, Visit visit) {
  const bool sources = schema.edge_types[block.type].source_type == type;
  const bool targets = schema.edge_types[block.type].target_type == type;
  for (auto& edge : block.edges) {
    if (sources) visit(edge.source);
    if (targets) visit(edge.target);
  }
}

// The small integers that are ids. An id's rank among them is a count of bits, which takes a
// twentieth of the memory of a table, and so of the cache.
class SmallIds {
 public:
  explicit SmallIds(const InputVertices& vertices)
      : words_(vertices.small_ids.span().first((vertices.small_end + 63) / 64)) {
    ranks_ = LargeArray<Vertex>(words_.size(), vertices.huge_pages);
    for (std::size_t word = 0; word < words_.size(); ++word) {
      if (words_[word] != 0)
        ranks_[word] = std::exchange(count_, count_ + std::popcount(words_[word]));
    }
  }

  Vertex count() const { return count_; }
  /// Only pages with an id are resident.
  std::uint64_t memory_bytes() const {
    return std::min(words_.size() * 12, std::uint64_t{count_} * 2 * kPageBytes);
  }
  Vertex rank_of(IdKey key) const {
    return ranks_[key / 64] +
           std::popcount(words_[key / 64] & ((std::uint64_t{1} << key % 64) - 1));
  }
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (std::size_t word = 0; word < words_.size(); ++word) {
      for (std::uint64_t bits = words_[word]; bits != 0; bits &= bits - 1)
        visit(static_cast<IdKey>(64 * word + std::countr_zero(bits)));
    }
  }

 private:
  std::span<const std::uint64_t> words_;
  LargeArray<Vertex> ranks_;
  Vertex count_ = 0;
};

// An integer as eight bytes that sort as it does, so that one merge serves both kinds of id.
using SortableInteger = std::array<char, 8>;
constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;

SortableInteger sortable(std::int64_t id) {
  return std::bit_cast<SortableInteger>(__builtin_bswap64(id ^ kSignBit));
}

std::int64_t from_sortable(std::string_view bytes) {
  SortableInteger copy{};
  std::ranges::copy(bytes, copy.begin());
  return static_cast<std::int64_t>(__builtin_bswap64(std::bit_cast<std::uint64_t>(copy)) ^
                                   kSignBit);
}

// Sorts each generation of interned ids, and the small ids in pieces, into a run on disk. Merging
// the runs gives each id its index, and each run a list of its keys' indices.
class IdMerger {
 public:
  IdMerger(ParsedInput& input, int type, const SmallIds& small)
      : input_(input), file_(input.scratch_folder()), as_text_(input.vertices[type].has_text) {
    for (const IdList& generation : input.vertices[type].generations) {
      for (IdListReader reader(input.id_file(), generation, kMostBufferBytes); reader.next();)
        hold(reader.key(), reader.id());
      end_run();
    }
    first_small_run_ = runs_.size();
    constexpr std::uint64_t kBytesPerSmallId = 64;
    IdKey rank = 0;
    small.for_each([&](IdKey id) {
      hold(rank++, std::to_string(id));
      if (held_.size() > input.limits().id_bytes / kBytesPerSmallId) end_run();
    });
    end_run();
  }

  void merge(const SortedIdSink& sink) {
    const std::size_t buffer_bytes = std::clamp<std::uint64_t>(
        input_.limits().id_bytes / 4 / runs_.size(), 256, kMostBufferBytes);
    std::deque<IdListReader> readers;
    std::vector<ScratchWriter<KeyIndex>> writers;
    const auto later = [&](std::size_t a, std::size_t b) {
      return readers[a].id() > readers[b].id();
    };
    std::priority_queue<std::size_t, std::vector<std::size_t>, decltype(later)> heads(later);
    for (Run& run : runs_) {
      run.indices_at = file_.reserve(run.ids.count * sizeof(KeyIndex));
      writers.emplace_back(file_, run.indices_at, buffer_bytes / sizeof(KeyIndex));
      if (readers.emplace_back(file_, run.ids, buffer_bytes).next()) heads.push(readers.size() - 1);
    }
    std::uint64_t count = 0;
    for (std::string last; !heads.empty();) {
      const std::size_t run = heads.top();
      heads.pop();
      if (count == 0 || readers[run].id() != last) {
        last = readers[run].id();
        if (++count > kMaxVertices)
          fail(ErrorCode::kUnsupported, "the input has more vertices than the limit of {}",
               kMaxVertices);
        as_text_ ? sink.text(last) : sink.integer(from_sortable(last));
        if (count % (1 << 20) == 0 && input_.between_blocks) input_.between_blocks();
      }
      if (run >= first_small_run_ && !first_small_index_) first_small_index_ = count - 1;
      writers[run].add({readers[run].key(), static_cast<Vertex>(count - 1)});
      if (readers[run].next()) heads.push(run);
    }
    for (auto& writer : writers) writer.flush();
  }

  /// Among integers the small ones are consecutive, from this index on.
  Vertex first_small_index() const { return first_small_index_.value_or(0); }
  /// By key less kFirstInterned, and by rank.
  std::vector<Vertex> indices_of_generation(std::size_t generation) const {
    return indices_of(std::span(runs_).subspan(generation, 1));
  }
  std::vector<Vertex> indices_of_small() const {
    return indices_of(std::span(runs_).subspan(first_small_run_));
  }

 private:
  static constexpr std::size_t kMostBufferBytes = 1 << 18;

  struct KeyIndex {
    IdKey key;
    Vertex index;
  };
  struct Run {
    IdList ids;
    std::uint64_t indices_at = 0;
  };

  void hold(IdKey key, std::string_view id) {
    const SortableInteger bytes = sortable(as_text_ ? 0 : *plain_integer(id));
    if (!as_text_) id = {bytes.data(), bytes.size()};
    auto* copy = static_cast<char*>(text_.allocate(id.size(), 1));
    std::ranges::copy(id, copy);
    held_.push_back({.key = key, .id = {copy, id.size()}});
  }

  void end_run() {
    if (input_.between_blocks) input_.between_blocks();
    std::ranges::sort(held_, {}, &IdList::Entry::id);
    runs_.push_back({.ids = IdList::write(file_, std::exchange(held_, {}))});
    text_.release();
  }

  std::vector<Vertex> indices_of(std::span<const Run> runs) const {
    std::uint64_t count = 0;
    for (const Run& run : runs) count += run.ids.count;
    std::vector<Vertex> indices(count);
    for (const Run& run : runs) {
      for (ScratchReader<KeyIndex> pairs(file_, run.indices_at, run.ids.count, 1 << 15);
           !pairs.ended();) {
        for (const auto [key, index] : pairs.take()) indices[key] = index;
      }
    }
    return indices;
  }

  ParsedInput& input_;
  ScratchFile file_;
  bool as_text_;
  std::pmr::monotonic_buffer_resource text_;
  std::vector<IdList::Entry> held_;
  std::vector<Run> runs_;
  std::size_t first_small_run_ = 0;
  std::optional<Vertex> first_small_index_;
};

}  // namespace

void number_vertices(ParsedInput& input, int type, Reservation& memory, const SortedIdSink& sink) {
  const SmallIds small(input.vertices[type]);
  const std::vector<IdList>& generations = input.vertices[type].generations;
  const bool only_small = std::ranges::none_of(generations, &IdList::count);
  const bool as_text = input.vertices[type].has_text;
  memory.grow("this import", input.memory_bytes() + small.memory_bytes() +
                                 (as_text ? small.count() * sizeof(Vertex) : 0));

  if (only_small) {
    small.for_each(sink.integer);
    input.update_blocks([&](const EdgeBlock& block) { return touches(input.schema, block, type); },
                        [&](EdgeBlock& block) {
                          for_each_key(input.schema, block, type,
                                       [&](IdKey& key) { key = small.rank_of(key); });
                        });
  } else {
    IdMerger merger(input, type, small);
    merger.merge(sink);
    const std::vector<Vertex> of_small =
        as_text ? merger.indices_of_small() : std::vector<Vertex>();
    const auto index_of_small = [&, first = merger.first_small_index()](IdKey key) {
      return as_text ? of_small[small.rank_of(key)] : first + small.rank_of(key);
    };
    for (std::size_t generation = 0; generation < generations.size(); ++generation) {
      const std::vector<Vertex> of_interned = merger.indices_of_generation(generation);
      input.update_blocks(
          [&](const EdgeBlock& block) {
            return block.generation == generation && touches(input.schema, block, type);
          },
          [&](EdgeBlock& block) {
            for_each_key(input.schema, block, type, [&](IdKey& key) {
              key = key < kFirstInterned ? index_of_small(key) : of_interned[key - kFirstInterned];
            });
          });
    }
  }
  input.vertices[type].small_ids = {};
}

}  // namespace edgeloam::storage
