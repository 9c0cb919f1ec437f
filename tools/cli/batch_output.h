// How `sample` prints a batch. It must have come with its vertices' ids.
#pragma once

#include <edgeloam/edgeloam.h>

#include "tools/cli/output.h"

namespace edgeloam::cli {

struct BatchFormat {
  Direction direction = Direction::kIn;
  std::vector<std::string> type_names;  ///< Of the edge types, if lines are to have them.
  bool with_seeds = false;
};

/// A line for each link (hop 0), each negative pair (hop -1) and each edge.
void write_batch_lines(const Subgraph& batch, const Schema& schema, const BatchFormat& format,
                       Output& output);
/// One line, with the fields of a Subgraph.
void write_batch_json(const Subgraph& batch, const Snapshot& graph, Output& output);

}  // namespace edgeloam::cli
