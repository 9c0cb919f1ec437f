#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "storage/graph/id_run_writer.h"
#include "storage/graph/words.h"

namespace edgeloam::storage {

/// Streams the words of consecutive codes into runs, each small enough to write anew for one word.
class WordWriter {
 public:
  static constexpr std::uint64_t kRunBytes = 16 << 20;

  WordWriter(const Location& store, records::Manifest& manifest, std::vector<records::IdRun>& runs)
      : store_(store), manifest_(manifest), runs_(runs) {}

  /// Nothing stands for an erased word.
  void add(std::optional<std::string_view> word) {
    if (!word && !run_) return add_erased();
    if (!run_) run_.emplace(store_, manifest_.next_segment_id++);
    run_->add(!word ? std::string_view() : word->empty() ? kEmptyWord : *word);
    bytes_ += word.value_or("").size() + sizeof(std::int64_t);
    if (bytes_ >= kRunBytes) finish();
  }

  void finish() {
    if (run_) runs_.push_back(run_->seal());
    run_.reset();
    bytes_ = 0;
  }

 private:
  void add_erased() {
    if (runs_.empty() || runs_.back().kind != records::IdKind::RANGE ||
        runs_.back().count == INT32_MAX)
      runs_.emplace_back().kind = records::IdKind::RANGE;
    ++runs_.back().count;
  }

  const Location& store_;
  records::Manifest& manifest_;
  std::vector<records::IdRun>& runs_;
  std::optional<IdRunWriter> run_;
  std::uint64_t bytes_ = 0;
};

}  // namespace edgeloam::storage
