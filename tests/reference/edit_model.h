// A plain graph that takes edits, and a repeatable stream of them.
#pragma once

#include <edgeloam/write_batch.h>

#include <cstdint>
#include <string>
#include <vector>

#include "tests/reference/plain_graph.h"

namespace edgeloam::test {

struct PlainEdit {
  enum Kind { kAddEdge, kRemoveEdge, kAddVertex, kRemoveVertex };

  Kind kind;
  std::string source;
  std::string target{};
};

using PlainEdits = std::vector<PlainEdit>;

void apply_edits(PlainGraph& graph, const PlainEdits& edits);
WriteBatch to_batch(const PlainEdits& edits);

/// Commit `number` of a stream. It always changes something. Its ids are those of random_edges()
/// for `ids`, with new integers among them.
PlainEdits random_edits(std::uint64_t seed, std::int64_t number, int ids);

/// `start` after the stream's first commits.
PlainGraph replay(PlainGraph start, std::uint64_t seed, std::int64_t commits, int ids);

}  // namespace edgeloam::test
