// Each array is its size, and then its values in words of 32 bits: one each if all fit, else two.
#include "query/sample/attach/batch_spool.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "storage/runtime/scratch_vector.h"

namespace edgeloam::query {
namespace {

using SpoolWord = std::uint32_t;
using Numbers = std::vector<std::int64_t>;

struct ArrayHead {
  std::uint64_t size;
  std::uint64_t is_narrow;
};

template <class SomeBatch, class OnNumbers, class OnText>
void for_each_array(SomeBatch& batch, OnNumbers on_numbers, OnText on_text) {
  for (auto* text : {&batch.packed.neighbors, &batch.packed.expanded, &batch.packed.counts})
    on_text(*text);
  detail::for_each_field<Subgraph>([&](auto field) {
    if constexpr (std::same_as<decltype(field.kMember), Numbers Subgraph::* const>)
      on_numbers(batch.*field.kMember);
  });
}

class SpoolOutput {
 public:
  explicit SpoolOutput(storage::ScratchBlocks::Writer& writer) : writer_(writer) {}

  /// Calls fill(first, words) for consecutive parts.
  template <class Fill>
  void put_words(std::size_t count, Fill fill) {
    for (std::size_t first = 0; first < count;) {
      if (used_ == room_.size()) {
        end_extent();
        const std::span<std::byte> room = writer_.room(64);
        room_ = {reinterpret_cast<SpoolWord*>(room.data()), room.size() / sizeof(SpoolWord)};
      }
      const auto words = room_.subspan(used_, std::min(count - first, room_.size() - used_));
      fill(first, words);
      first += words.size();
      used_ += words.size();
    }
  }
  void put(const void* values, std::size_t bytes) {
    put_words(bytes / sizeof(SpoolWord), [&](std::size_t first, std::span<SpoolWord> words) {
      std::memcpy(words.data(), static_cast<const SpoolWord*>(values) + first, words.size_bytes());
    });
  }
  SpooledBatch finish() {
    end_extent();
    return std::move(extents_);
  }

 private:
  void end_extent() {
    if (used_ != 0) extents_.push_back(writer_.commit(std::exchange(used_, 0) * sizeof(SpoolWord)));
  }

  storage::ScratchBlocks::Writer& writer_;
  std::span<SpoolWord> room_;
  std::size_t used_ = 0;
  SpooledBatch extents_;
};

class SpoolInput {
 public:
  SpoolInput(const SpooledBatch& spooled, const storage::ScratchBlocks& file,
             storage::ReadBuffer buffer)
      : left_(spooled), file_(file), buffer_(buffer) {}

  template <class Take>
  void get_words(std::size_t count, Take take) {
    for (std::size_t first = 0; first < count;) {
      if (ready_.empty()) {
        const std::span<const std::byte> bytes = file_.read(left_.first(1), buffer_)[0];
        ready_ = {reinterpret_cast<const SpoolWord*>(bytes.data()),
                  bytes.size() / sizeof(SpoolWord)};
        left_ = left_.subspan(1);
      }
      const auto words = ready_.first(std::min(count - first, ready_.size()));
      take(first, words);
      first += words.size();
      ready_ = ready_.subspan(words.size());
    }
  }
  void get(void* values, std::size_t bytes) {
    get_words(bytes / sizeof(SpoolWord), [&](std::size_t first, std::span<const SpoolWord> words) {
      std::memcpy(static_cast<SpoolWord*>(values) + first, words.data(), words.size_bytes());
    });
  }

 private:
  std::span<const storage::ScratchExtent> left_;
  const storage::ScratchBlocks& file_;
  storage::ReadBuffer buffer_;
  std::span<const SpoolWord> ready_;
};

}  // namespace

std::uint64_t spooled_bytes(const Batch& batch) {
  std::uint64_t bytes = 0;
  for_each_array(
      batch,
      [&](const Numbers& numbers) {
        bytes += sizeof(ArrayHead) + numbers.size() * sizeof(SpoolWord);
      },
      [&](const std::string& text) { bytes += sizeof(ArrayHead) + text.size(); });
  return bytes;
}

SpooledBatch spool(const Batch& batch, storage::ScratchBlocks::Writer& writer) {
  SpoolOutput out(writer);
  out.put(&batch.batch, sizeof batch.batch);
  for_each_array(
      batch,
      [&](const Numbers& numbers) {
        const std::uint64_t bits =
            std::reduce(numbers.begin(), numbers.end(), std::int64_t{0}, std::bit_or());
        const ArrayHead head{.size = numbers.size(), .is_narrow = bits <= UINT32_MAX ? 1U : 0U};
        out.put(&head, sizeof head);
        if (head.is_narrow == 0) return out.put(numbers.data(), numbers.size() * sizeof numbers[0]);
        out.put_words(numbers.size(), [&](std::size_t first, std::span<SpoolWord> words) {
          std::copy_n(&numbers[first], words.size(), words.data());
        });
      },
      [&](const std::string& text) {
        const ArrayHead head{.size = text.size(), .is_narrow = 0};
        out.put(&head, sizeof head);
        out.put(text.data(), text.size());
      });
  return out.finish();
}

void unspool(const SpooledBatch& spooled, const storage::ScratchBlocks& file,
             storage::ReadBuffer buffer, bool unpacks, Batch& batch) {
  SpoolInput in(spooled, file, buffer);
  in.get(&batch.batch, sizeof batch.batch);
  ArrayHead head{};
  for_each_array(
      batch,
      [&](Numbers& numbers) {
        in.get(&head, sizeof head);
        // Unpacking writes over these, which would first be zeroed if they were emptied.
        if (unpacks && !batch.packed.neighbors.empty() &&
            (&numbers == &batch.neighbors || &numbers == &batch.expanded))
          return;
        resize_to_overwrite(numbers, head.size);
        if (head.is_narrow == 0) return in.get(numbers.data(), numbers.size() * sizeof numbers[0]);
        in.get_words(numbers.size(), [&](std::size_t first, std::span<const SpoolWord> words) {
          std::ranges::copy(words, &numbers[first]);
        });
      },
      [&](std::string& text) {
        in.get(&head, sizeof head);
        text.resize(head.size);
        in.get(text.data(), text.size());
      });
  if (unpacks) batch.unpack_edges();
}

}  // namespace edgeloam::query
