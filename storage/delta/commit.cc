#include "storage/delta/commit.h"

#include <unordered_map>
#include <utility>

#include "storage/base/fail.h"
#include "storage/graph/id_map.h"
#include "storage/graph/id_text.h"

namespace edgeloam::storage {
namespace {

void check(const EditRequest& request, const Id& id) {
  if (request.edits.size() == kMaxCommitEdits) {
    fail(ErrorCode::kInvalidArgument, "a commit takes at most {} edits", kMaxCommitEdits);
  }
  const auto* text = std::get_if<std::string>(&id);
  if (const std::string_view fault = text != nullptr ? id_fault(*text) : ""; !fault.empty()) {
    fail(ErrorCode::kInvalidArgument, "the id {} {}", quote(*text), fault);
  }
}

}  // namespace

void EditRequest::add(EditKind kind, Id source, Id target) {
  check(*this, source);
  check(*this, target);
  const auto first = static_cast<Vertex>(ids.size());
  ids.push_back(std::move(source));
  ids.push_back(std::move(target));
  edits.push_back({.kind = kind, .source = first, .target = first + 1});
}

void EditRequest::add(EditKind kind, Id vertex) {
  check(*this, vertex);
  const auto position = static_cast<Vertex>(ids.size());
  ids.push_back(std::move(vertex));
  edits.push_back({.kind = kind, .source = position, .target = position});
}

Commit resolve(const EditRequest& request, const IdMap& ids, std::uint64_t number) {
  Commit commit{.number = number, .new_ids = {}, .edits = {}};
  commit.edits.reserve(request.edits.size());
  std::vector<Vertex> indices = ids.find_all(request.ids);
  const std::uint64_t first_new = ids.size();
  std::unordered_map<Id, Vertex> added;

  const auto index_of = [&](Vertex position, bool adds) {
    if (indices[position] != kNoVertex) return indices[position];
    const Id id = canonical(request.ids[position]);
    if (const auto known = added.find(id); known != added.end()) return known->second;
    if (!adds) return kNoVertex;
    if (first_new + added.size() == kMaxVertices) {
      fail(ErrorCode::kUnsupported, "a store holds at most {} vertices", kMaxVertices);
    }
    indices[position] = static_cast<Vertex>(first_new + added.size());
    added.emplace(id, indices[position]);
    commit.new_ids.push_back(id);
    return indices[position];
  };
  for (const Edit& edit : request.edits) {
    const bool adds = edit.kind == EditKind::kAddEdge || edit.kind == EditKind::kAddVertex;
    const Vertex source = index_of(edit.source, adds);
    const Vertex target = index_of(edit.target, adds);
    if (source != kNoVertex && target != kNoVertex) {
      commit.edits.push_back({.kind = edit.kind, .source = source, .target = target});
    }
  }
  return commit;
}

}  // namespace edgeloam::storage
