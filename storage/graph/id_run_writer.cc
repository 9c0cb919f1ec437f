#include "storage/graph/id_run_writer.h"

#include <algorithm>
#include <vector>

namespace edgeloam::storage {

IdRunWriter::IdRunWriter(const Location& store, std::int64_t segment_id)
    : store_(store), segment_id_(segment_id), text_(store / kSegmentsFolder) {
  record_.kind = records::IdKind::RANGE;
}

void IdRunWriter::allow_blanks(bool of_text) {
  record_.kind = of_text ? records::IdKind::TEXT : records::IdKind::INTEGER;
  segment_.emplace(store_, segment_id_).leave_holes();
  if (of_text) append(0);
}

void IdRunWriter::add(std::int64_t id) {
  if (record_.count == 0) record_.first_value = id;
  if (!segment_ &&
      (id < record_.first_value || static_cast<std::uint64_t>(id) - record_.first_value !=
                                       static_cast<std::uint64_t>(record_.count))) {
    record_.kind = records::IdKind::INTEGER;
    segment_.emplace(store_, segment_id_);
    for (std::int64_t i = 0; i < record_.count; ++i) append(record_.first_value + i);
  }
  if (segment_) append(id);
  ++record_.count;
}

void IdRunWriter::add(std::string_view id) {
  if (!segment_) {
    record_.kind = records::IdKind::TEXT;
    segment_.emplace(store_, segment_id_);
    append(0);
  }
  text_.add(id);
  append(static_cast<std::int64_t>(text_.size()));
  ++record_.count;
}

records::IdRun IdRunWriter::seal(const WriteOrder& write_order) {
  record_.__isset.first_value = !segment_;
  if (!segment_) return record_;
  record_.first_value = 0;
  record_.__set_values(segment_->finish_extent());
  if (record_.kind == records::IdKind::TEXT) {
    for (ScratchReader<char> text = text_.reader(); !text.ended();) segment_->append(text.take());
    record_.__set_text(segment_->finish_extent());
  }
  if (write_order) {
    write_order(*segment_);
    record_.__set_order(segment_->finish_extent());
  }
  record_.__set_segment(segment_->seal());
  return record_;
}

template <class Value>
records::IdRun write_id_run(const Location& store, std::int64_t segment_id,
                            std::span<const Value> ids, const std::vector<bool>& is_erased) {
  const bool has_blanks = std::ranges::count(is_erased, true) != 0;
  IdRunWriter writer(store, segment_id);
  if (has_blanks) writer.allow_blanks(std::is_same_v<Value, std::string_view>);
  std::vector<std::uint32_t> order;
  for (std::uint32_t position = 0; position < ids.size(); ++position) {
    if (has_blanks && is_erased[position]) {
      writer.add_blank();
    } else {
      writer.add(ids[position]);
      order.push_back(position);
    }
  }
  if (!has_blanks && std::ranges::is_sorted(ids)) return writer.seal();
  std::ranges::sort(order, {}, [&](std::uint32_t position) { return ids[position]; });
  return writer.seal([&](SegmentWriter& segment) { segment.append(std::span(order)); });
}

template records::IdRun write_id_run(const Location&, std::int64_t, std::span<const std::int64_t>,
                                     const std::vector<bool>&);
template records::IdRun write_id_run(const Location&, std::int64_t,
                                     std::span<const std::string_view>, const std::vector<bool>&);

}  // namespace edgeloam::storage
