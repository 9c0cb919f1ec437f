#include "storage/graph/words.h"

#include <utf8.h>

#include <algorithm>

namespace edgeloam::storage {

std::string_view word_fault(std::string_view text) {
  if (text.size() > kMaxWordBytes) return "is longer than the limit of 16 MiB";
  return utf8::is_valid(text.begin(), text.end()) ? "" : "is not UTF-8 text";
}

Words::Words(std::vector<std::shared_ptr<const IdRun>> runs, bool is_category)
    : count_(0), is_category_(is_category) {
  const auto sealed = std::make_shared<Sealed>();
  for (const auto& run : runs) {
    sealed->ends.push_back(count_ += run->size());
    if (run->segment() != nullptr) sealed->bytes += run->segment()->file_bytes();
  }
  sealed->runs = std::move(runs);
  sealed_ = sealed;
}

void Words::add(const RowUpdates& updates) {
  std::vector<Pending> words;
  std::vector<Hashed> codes;
  for (const auto& [code, word] : updates.words) {
    if (pending_.contains(code)) continue;
    words.push_back({static_cast<std::uint64_t>(code), std::make_shared<const std::string>(word)});
    if (is_category_) codes.push_back({std::hash<std::string>()(word), code});
    count_ = std::max(count_, code + 1);
  }
  std::ranges::sort(codes, {}, &Hashed::hash);
  pending_ = pending_.with(std::move(words));
  pending_codes_ = pending_codes_.with(std::move(codes));
}

std::optional<std::string> Words::at(std::int64_t code) const {
  const Pending* pending = pending_.find(code);
  return pending != nullptr ? *pending->word : sealed_at(code);
}

std::optional<std::string> Words::sealed_at(std::int64_t code) const {
  const auto end = std::ranges::upper_bound(sealed_->ends, code);
  if (code < 0 || end == sealed_->ends.end()) return std::nullopt;
  const IdRun& run = *sealed_->runs[end - sealed_->ends.begin()];
  if (!run.has_text()) return std::nullopt;
  auto word = std::get<std::string>(run.at(static_cast<std::uint32_t>(code + run.size() - *end)));
  if (word.empty()) return std::nullopt;
  return word == kEmptyWord ? std::string() : std::move(word);
}

std::optional<std::int64_t> Words::find(const std::string& word) const {
  const Hashed* pending = pending_codes_.find(std::hash<std::string>()(word));
  if (pending != nullptr && at(pending->code) == word) return pending->code;
  std::call_once(sealed_->has_codes, [&] {
    for (std::int64_t code = 0; code < sealed_count(); ++code) {
      if (auto one = sealed_at(code)) sealed_->codes[std::move(*one)] = code;
    }
  });
  const auto found = sealed_->codes.find(word);
  return found != sealed_->codes.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace edgeloam::storage
