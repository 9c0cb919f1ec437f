#include "engine/service/wire/arrays.h"

#include "storage/base/fail.h"

namespace edgeloam::service {

void fail_malformed(std::string_view what) {
  fail(ErrorCode::kInvalidArgument, "the message is malformed: {}", what);
}

void fail_no_index(Index index) { fail(ErrorCode::kNotFound, "index {} is not a vertex", index); }

void pack_ids(std::span<const Id> ids, wire::Ids& packed_ids) {
  std::vector<std::int64_t> integers;
  std::vector<std::int32_t> lengths;
  packed_ids.text.clear();
  for (const Id& id : ids) {
    const auto* text = std::get_if<std::string>(&id);
    lengths.push_back(text != nullptr ? static_cast<std::int32_t>(text->size()) : -1);
    text != nullptr ? (void)packed_ids.text.append(*text)
                    : integers.push_back(std::get<std::int64_t>(id));
  }
  if (integers.size() == ids.size()) lengths.clear();
  pack<std::int64_t>(integers, packed_ids.integers);
  pack<std::int32_t>(lengths, packed_ids.lengths);
}

std::vector<Id> unpacked_ids(const wire::Ids& packed_ids) {
  const auto integers = unpacked<std::int64_t>(packed_ids.integers);
  auto lengths = unpacked<std::int32_t>(packed_ids.lengths);
  if (lengths.empty()) lengths.assign(integers.size(), -1);
  std::vector<Id> ids;
  ids.reserve(lengths.size());
  auto integer = integers.begin();
  std::string_view text = packed_ids.text;
  for (const std::int32_t length : lengths) {
    if (length == -1 && integer != integers.end()) {
      ids.emplace_back(*integer++);
    } else if (length >= 0 && length <= std::ssize(text)) {
      ids.emplace_back(std::string(text.substr(0, length)));
      text.remove_prefix(length);
    } else {
      break;
    }
  }
  if (ids.size() != lengths.size() || integer != integers.end() || !text.empty())
    fail_malformed("the ids' lengths do not match their integers and text");
  return ids;
}

}  // namespace edgeloam::service
