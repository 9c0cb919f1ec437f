#include "storage/graph/id_run.h"

#include <string>

#include "storage/format/records_types.h"
#include "storage/format/segment_writer.h"
#include "storage/graph/id_text.h"

namespace edgeloam::storage {
namespace {

template <class Value, class ValueAt>
std::optional<std::uint32_t> search(std::uint32_t size, const Value& wanted, ValueAt value_at) {
  std::uint32_t low = 0;
  std::uint32_t high = size;
  while (low < high) {
    const std::uint32_t middle = low + (high - low) / 2;
    const auto order = value_at(middle) <=> wanted;
    if (std::is_eq(order)) return middle;
    if (std::is_lt(order)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return std::nullopt;
}

}  // namespace

IdRun::IdRun(const Path& file, const records::IdRun& record)
    : size_(static_cast<std::uint32_t>(record.count)), first_value_(record.first_value) {
  if (record.kind == records::IdKind::RANGE) return;
  const Segment& segment = segment_.emplace(file, record.segment);
  if (record.kind == records::IdKind::TEXT) text_.emplace(segment, record.text);
  if (values_.emplace(segment, record.values).size() != std::uint64_t{size_} + (text_ ? 1 : 0)) {
    fail_damaged(file, "the catalog gives it the wrong number of ids");
  }
}

std::int64_t IdRun::integer_at(std::uint32_t position) const {
  return values_ ? (*values_)[position] : first_value_ + position;
}

std::string_view IdRun::text_at(std::uint32_t position) const {
  const auto bounds = values_->slice(position, 2);
  const auto text = text_->slice(bounds[0], bounds[1] - bounds[0]);
  return {text.data(), text.size()};
}

std::optional<std::uint32_t> IdRun::find(const Id& id) const {
  if (text_) {
    const std::string text = to_string(id);
    return search(size_, std::string_view(text), [&](std::uint32_t at) { return text_at(at); });
  }
  const auto* text = std::get_if<std::string>(&id);
  const auto value = text != nullptr ? plain_integer(*text) : std::get<std::int64_t>(id);
  if (!value) return std::nullopt;
  return search(size_, *value, [&](std::uint32_t at) { return integer_at(at); });
}

Id IdRun::at(std::uint32_t position) const {
  if (text_) return std::string(text_at(position));
  return integer_at(position);
}

records::IdRun write_id_run(const Path& store, std::int64_t segment_id,
                            std::span<const std::int64_t> ids) {
  records::IdRun record;
  record.count = std::ssize(ids);
  const auto width = static_cast<std::uint64_t>(ids.back()) - static_cast<std::uint64_t>(ids[0]);
  if (width == ids.size() - 1) {
    record.kind = records::IdKind::RANGE;
    record.__set_first_value(ids.front());
    return record;
  }
  record.kind = records::IdKind::INTEGER;
  SegmentWriter segment(store, segment_id);
  segment.append(ids);
  record.__set_values(segment.finish_extent());
  record.__set_segment(segment.seal());
  return record;
}

records::IdRun write_id_run(const Path& store, std::int64_t segment_id,
                            std::span<const std::string_view> ids) {
  records::IdRun record;
  record.count = std::ssize(ids);
  record.kind = records::IdKind::TEXT;
  SegmentWriter segment(store, segment_id);
  std::int64_t end = 0;
  segment.append(std::span(&end, 1));
  for (const std::string_view id : ids) {
    end += std::ssize(id);
    segment.append(std::span(&end, 1));
  }
  record.__set_values(segment.finish_extent());
  for (const std::string_view id : ids) segment.append(std::span(id));
  record.__set_text(segment.finish_extent());
  record.__set_segment(segment.seal());
  return record;
}

}  // namespace edgeloam::storage
