#include "storage/delta/edit_request.h"

#include <bit>
#include <cmath>
#include <utility>

#include "storage/base/fail.h"
#include "storage/format/digest.h"
#include "storage/format/id_text.h"
#include "storage/graph/schema.h"
#include "storage/graph/values.h"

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

void EditRequest::add(EditKind kind, Id vertex, std::string_view type) {
  check(*this, vertex);
  const auto at = static_cast<Vertex>(ids.size());
  edits.push_back({.kind = kind, .type = type_number(type), .source = at, .target = at});
  ids.push_back(std::move(vertex));
}

void EditRequest::add(Row row) {
  check(*this, row.id);
  if (row.values.size() % size_of(row.value_type) != 0) {
    fail(ErrorCode::kInvalidArgument, "{} bytes are no whole number of {}", row.values.size(),
         to_string(row.value_type));
  }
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
  }
  return digest.value();
}

float checked_weight(double weight) {
  if (const std::string_view fault = weight_fault(weight); !fault.empty())
    fail(ErrorCode::kInvalidArgument, "the weight {} {}", weight, fault);
  return std::abs(static_cast<float>(weight));  // -0 is 0
}

}  // namespace edgeloam::storage
