#pragma once

#include <edgeloam/types.h>

#include <filesystem>
#include <string>
#include <vector>

namespace edgeloam {

struct RepairOptions {
  /// A backup, from which a damaged file is copied if it has the very same one. Ids and columns are
  /// stored once, so nothing else can bring them back.
  std::filesystem::path backup{};
  /// Gives up what cannot be brought back, so that the store is sound again. Lost rows become
  /// zeros, vertices with lost ids get made-up ones, and the log ends before its first lost commit.
  bool accept_loss = false;
  Resources resources{};
  ProgressHandler on_progress{};
};

/// What a repair did. Both lists are empty for a sound store.
struct RepairReport {
  /// A line for each damaged file that was made whole again.
  std::vector<std::string> mended{};
  /// A line for each run of commits, edges, rows or ids that could not be brought back. Without
  /// accept_loss, their files are left as they were.
  std::vector<std::string> lost{};
};
EDGELOAM_FIELDS(RepairReport, mended, lost)

}  // namespace edgeloam
