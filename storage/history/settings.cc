#include "storage/history/settings.h"

#include <algorithm>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/history/past.h"

namespace edgeloam::storage {

void add_tag(Writer& writer, const std::string& name, std::string_view key) {
  constexpr std::size_t kLongestName = 255;
  constexpr std::size_t kMostTags = 10'000;
  if (const std::string_view fault =
          name.size() > kLongestName ? "has over 255 bytes" : id_fault(name);
      !fault.empty())
    fail(ErrorCode::kInvalidArgument, "the name {} of a tag {}", quote(name), fault);
  const PinnedState tagged = state_with_key(writer.folder(), key, writer.runtime());
  const auto commit = static_cast<std::int64_t>(tagged.state.last_commit());
  writer.change_settings([&](records::Settings& settings) {
    if (const auto old = std::ranges::find(settings.tags, name, &records::Tag::name);
        old != settings.tags.end()) {
      if (old->commit == commit &&
          key_of(state_as_of(writer.folder(), {.tag = name}, writer.runtime()).state) == key)
        return;
      fail(ErrorCode::kAlreadyExists,
           "the tag {} is of commit {}: drop it first, or choose another name", quote(name),
           old->commit);
    }
    if (settings.tags.size() == kMostTags)
      fail(ErrorCode::kTooLarge, "a store has at most {} tags: drop some", kMostTags);
    records::Tag& tag = settings.tags.emplace_back();
    tag.name = name;
    tag.snapshot = static_cast<std::int64_t>(tagged.state.snapshot);
    tag.commit = commit;
  });
}

void drop_tag(Writer& writer, const std::string& name) {
  writer.change_settings([&](records::Settings& settings) {
    const records::Tag dropped = tag_named(writer.folder().location(), settings, name);
    std::erase(settings.tags, dropped);
  });
}

void set_retention(Writer& writer, double seconds) {
  constexpr double kLongest = 100 * 365.25 * 24 * 3600;
  if (!(seconds >= 0 && seconds <= kLongest))
    fail(ErrorCode::kInvalidArgument, "a retention is from 0 seconds to 100 years, not {} seconds",
         seconds);
  writer.change_settings([&](records::Settings& settings) {
    settings.retention_microseconds = static_cast<std::int64_t>(seconds * 1e6);
  });
}

}  // namespace edgeloam::storage
