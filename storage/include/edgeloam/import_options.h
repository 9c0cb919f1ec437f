#pragma once

#include <edgeloam/types.h>

#include <cstdint>
#include <optional>
#include <string>

namespace edgeloam {

enum class FileFormat {
  kAuto,          ///< Matrix Market where the file's banner or name says so, else an edge list.
  kEdgeList,      ///< One edge a row; the first row shows the separator.
  kCsv,           ///< The same, but never separated by spaces.
  kTsv,           ///< An edge list separated by tabs.
  kMatrixMarket,  ///< Coordinate form; the row is the source.
};

struct ImportOptions {
  FileFormat format = FileFormat::kAuto;
  /// Overrides the format's separator. A space stands for any run of spaces and tabs.
  std::optional<char> delimiter{};
  /// Whether the first row names the columns. Unset, the first rows decide.
  std::optional<bool> header{};
  /// A column's name, or its number from 1. Empty means the columns that the header calls source
  /// and target (or the like), else the first two.
  std::string source_column{};
  std::string target_column{};

  /// Stores each edge in both directions, and a self loop once.
  bool undirected = false;
  /// Keeps one of each set of parallel edges.
  bool dedup = false;

  /// The unit in which edges travel to a device: a multiple of 4 KiB, up to 1 GiB.
  std::uint64_t chunk_bytes = std::uint64_t{4} << 20;
  /// About how large a partition's file is, from 4 KiB to 4 GiB. A vertex's list is never split.
  std::uint64_t partition_bytes = std::uint64_t{32} << 20;

  Resources resources{};
  ProgressHandler on_progress{};
  NoticeHandler on_notice{};
};

struct ImportSummary {
  std::int64_t vertices = 0;
  std::int64_t edges = 0;               ///< As stored: an undirected edge counts twice.
  std::int64_t duplicates_dropped = 0;  ///< By ImportOptions::dedup.
};

}  // namespace edgeloam
