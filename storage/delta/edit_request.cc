#include "storage/delta/edit_request.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "storage/base/fail.h"
#include "storage/format/digest.h"
#include "storage/format/id_text.h"
#include "storage/graph/graph_key.h"
#include "storage/graph/schema.h"
#include "storage/graph/schema_words.h"
#include "storage/graph/time_unit.h"
#include "storage/graph/values.h"
#include "storage/graph/words.h"

namespace edgeloam::storage {
namespace {

void check(const EditRequest& request, const Id& id) {
  if (request.size() == kMaxCommitEdits) {
    fail(ErrorCode::kInvalidArgument, "a commit takes at most {} edits", kMaxCommitEdits);
  }
  const auto* text = std::get_if<std::string>(&id);
  if (const std::string_view fault = text != nullptr ? id_fault(*text) : ""; !fault.empty()) {
    fail(ErrorCode::kInvalidArgument, "the id {} {}", quote(*text), fault);
  }
}

// The places of its added edges among them, type by type, since a type's new ids are consecutive.
std::vector<std::size_t> added_edges_by_type(const EditRequest& request) {
  std::vector<std::pair<std::uint16_t, std::size_t>> added;
  for (const Edit& edit : request.edits) {
    if (edit.kind == EditKind::kAddEdge || edit.kind == EditKind::kUpsertEdge)
      added.emplace_back(edit.type, added.size());
  }
  std::ranges::sort(added);
  std::vector<std::size_t> places(added.size());
  std::ranges::transform(added, places.begin(), [](const auto& one) { return one.second; });
  return places;
}

EdgeId id_in_run(std::int64_t first, std::int64_t place) {
  return first < 0 ? first : first + place;
}

}  // namespace

std::uint16_t EditRequest::type_number(std::string_view name) {
  if (name.empty()) return 0;
  if (const auto known = type_numbers.find(name); known != type_numbers.end()) return known->second;
  if (type_numbers.size() == 3 * kMaxTypes) {  // an edge type has two names
    fail(ErrorCode::kInvalidArgument, "the edits name more types than a graph can have");
  }
  return type_numbers.emplace(name, type_numbers.size() + 1).first->second;
}

void EditRequest::add(EditKind kind, Id source, Id target, std::string_view type) {
  check(*this, source);
  check(*this, target);
  const auto first = static_cast<Vertex>(ids.size());
  edits.push_back({.kind = kind, .type = type_number(type), .source = first, .target = first + 1});
  ids.push_back(std::move(source));
  ids.push_back(std::move(target));
}

void EditRequest::add(EditKind kind, Id id, std::string_view type) {
  check(*this, id);
  const auto at = static_cast<Vertex>(ids.size());
  edits.push_back({.kind = kind, .type = type_number(type), .source = at, .target = at});
  ids.push_back(std::move(id));
}

void EditRequest::remove_edges_older_than(DecimalTime time, std::string_view type) {
  add(EditKind::kRemoveOlderEdges, 0, type);
  set_values_of_last({.time = time});
}

void EditRequest::add(Condition condition) {
  check(*this, condition.id);
  constexpr std::size_t kLongestKey = 36;
  if (condition.since.size() > kLongestKey || !GraphKey::commit_in(condition.since)) {
    fail(ErrorCode::kInvalidArgument, "{} is neither a snapshot's key nor the number of a commit",
         quote(condition.since));
  }
  conditions.push_back(std::move(condition));
}

std::optional<DecimalTime> EditRequest::Row::time() const {
  if (form == ValueForm::kCell) return parse_time(text());
  std::array<std::int64_t, 2> parts{};
  if (form != ValueForm::kInstant || values.size() != sizeof parts) return std::nullopt;
  std::memcpy(parts.data(), values.data(), sizeof parts);
  return as_decimal({parts[0], static_cast<int>(std::clamp<std::int64_t>(parts[1], -1, 10))});
}

void EditRequest::add(Row row) {
  check(*this, row.id);
  if (row.form == ValueForm::kWord || row.form == ValueForm::kCell) {
    if (const std::string_view fault = word_fault(row.text()); !fault.empty())
      fail(ErrorCode::kInvalidArgument, "the value {} {}", quote(row.text()), fault);
  } else if (row.form == ValueForm::kNumbers && row.values.size() % size_of(row.value_type) != 0) {
    fail(ErrorCode::kInvalidArgument, "{} bytes are no whole number of {}", row.values.size(),
         to_string(row.value_type));
  }
  row.edits_before = std::min(row.edits_before, edits.size());
  rows.push_back(std::move(row));
}

void EditRequest::set_values_of_last(const Values& its_values) {
  if (!its_values.weight && !its_values.time && !its_values.mirrors) return;
  values.resize(edits.size());
  values.back() = its_values;
}

std::uint64_t EditRequest::digest() const {
  Digest digest;
  for (const Id& id : ids) digest.add_id(id);
  digest.add_all(edits);
  for (const auto& [name, number] : type_numbers) {
    digest.add_all(name);
    digest.add_number(number);
  }
  for (const Values& own : values) {
    digest.add_number(std::bit_cast<std::uint32_t>(own.weight.value_or(1)));
    digest.add_number(own.time ? own.time->value : 0);
  }
  for (const Row& row : rows) {
    digest.add_all(row.column);
    digest.add_all(row.type);
    digest.add_id(row.id);
    digest.add_all(row.values);
    if (row.edit) digest.add_number(*row.edit);
    if (row.form != ValueForm::kNumbers) digest.add_number(static_cast<int>(row.form));
  }
  for (const Alteration& one : alterations) digest.add_all(describe(one.change));
  return digest.value();
}

bool EditRequest::may_scan() const {
  return std::ranges::any_of(edits, [](const Edit& edit) {
    return edit.kind == EditKind::kRemoveEdgeById || edit.kind == EditKind::kRemoveOlderEdges;
  });
}

std::vector<std::int64_t> EditRequest::pack_edge_ids(std::span<const EdgeId> edge_ids) const {
  std::vector<std::int64_t> runs;
  if (edge_ids.empty()) return runs;
  for (const std::size_t place : added_edges_by_type(*this)) {
    if (runs.empty() || id_in_run(runs.end()[-2], runs.back()) != edge_ids[place])
      runs.insert(runs.end(), {edge_ids[place], 0});
    ++runs.back();
  }
  return runs;
}

std::vector<EdgeId> EditRequest::unpack_edge_ids(std::span<const std::int64_t> runs) const {
  if (runs.empty()) return {};
  const std::vector<std::size_t> places = added_edges_by_type(*this);
  std::vector<EdgeId> edge_ids(places.size());
  for (std::size_t done = 0; !runs.empty(); runs = runs.subspan(2)) {
    for (std::int64_t i = 0; i < runs[1]; ++i) edge_ids[places.at(done++)] = id_in_run(runs[0], i);
  }
  return edge_ids;
}

void EditRequest::fail_at(std::uint64_t line, const Error& error) const {
  const ErrorCode code = error.code();
  const bool is_of_input = code == ErrorCode::kInvalidArgument || code == ErrorCode::kNotFound ||
                           code == ErrorCode::kAlreadyExists || code == ErrorCode::kUnsupported;
  if (line == 0 || !(is_of_input || code == ErrorCode::kConflict)) throw error;
  fail(is_of_input ? ErrorCode::kBadInput : code, "{}, line {}: {}", file, line, error.message());
}

float checked_weight(double weight) {
  if (const std::string_view fault = weight_fault(weight); !fault.empty())
    fail(ErrorCode::kInvalidArgument, "the weight {} {}", weight, fault);
  return std::abs(static_cast<float>(weight));  // -0 is 0
}

}  // namespace edgeloam::storage
