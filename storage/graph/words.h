#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "storage/base/sorted_runs.h"
#include "storage/format/commit.h"
#include "storage/graph/id_run.h"
#include "storage/runtime/memory_pool.h"

namespace edgeloam::storage {

inline constexpr std::size_t kMaxWordBytes = std::size_t{16} << 20;
/// Why the text cannot be a word, or empty if it can.
std::string_view word_fault(std::string_view text);
/// How a run holds the empty word, since an empty entry is an erased one.
inline constexpr std::string_view kEmptyWord = "\xFF";

/// What the codes in a column of categories or of text stand for, as a snapshot has it: sealed
/// runs, and the words that commits have used since. Immutable, and safe from many threads.
class Words {
 public:
  struct Pending {
    operator std::uint64_t() const { return code; }

    std::uint64_t code;
    std::shared_ptr<const std::string> word;
  };

  Words(std::vector<std::shared_ptr<const IdRun>> runs, bool is_category);

  void add(const RowUpdates& updates);

  std::int64_t count() const { return count_; }
  /// Empty for a word that was erased, and for a number that is no code.
  std::optional<std::string> at(std::int64_t code) const;
  std::optional<std::string> sealed_at(std::int64_t code) const;
  /// For a category. The first call of a generation reads all sealed words.
  std::optional<std::int64_t> find(const std::string& word) const;

  std::int64_t sealed_count() const { return sealed_->ends.empty() ? 0 : sealed_->ends.back(); }
  const std::vector<std::shared_ptr<const IdRun>>& runs() const { return sealed_->runs; }
  /// By rising code.
  std::vector<Pending> pending() const { return pending_.all(); }
  Cache pages() const { return {sealed_, sealed_->bytes}; }

 private:
  struct Sealed {
    void release(unsigned /*part*/) const {
      for (const auto& run : runs) run->release_pages();
    }

    std::vector<std::shared_ptr<const IdRun>> runs;
    std::vector<std::int64_t> ends;
    std::uint64_t bytes = 0;
    mutable std::once_flag has_codes;
    mutable std::unordered_map<std::string, std::int64_t> codes;
  };
  struct Hashed {
    operator std::uint64_t() const { return hash; }

    std::uint64_t hash;
    std::int64_t code;
  };

  std::shared_ptr<const Sealed> sealed_;
  SortedRuns<Pending> pending_;
  SortedRuns<Hashed> pending_codes_;
  std::int64_t count_;
  bool is_category_;
};

}  // namespace edgeloam::storage
