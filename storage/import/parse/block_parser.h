#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/import/parse/edge_blocks.h"
#include "storage/import/parse/edge_sink.h"
#include "storage/import/parse/id_keys.h"
#include "storage/import/parse/row_layout.h"
#include "storage/text/row_scanner.h"

namespace edgeloam::storage {

/// The first row of a block that shows something. The line counts from 0, within the block.
struct Sighting {
  std::uint64_t line;
  std::string text;
};

struct BlockReport {
  std::uint64_t lines = 0;
  std::optional<Sighting> extra_column;
  std::optional<Sighting> repeated_header;
  std::optional<Sighting> wider_than_header;
  std::optional<Sighting> row_like_comment;
  std::optional<Sighting> decimal_id;
  std::optional<Sighting> text_id;
  std::uint64_t text_ids = 0;
};

/// What the rows of a block are read with. All threads share it.
struct BlockRules {
  const RowLayout& layout;
  TimeUnits time_units;
  const Typer& typer;
  /// Whether a row with a fault is skipped, so that its other columns must be checked at once.
  bool skips_faults;
};

/// Takes a row that adds nothing, and returns whether to go on.
using FaultHandler = std::function<bool(const RowError& error, std::string_view row)>;

/// Appends the edges of a block of whole rows. Requires a NUL after `text`.
BlockReport parse_block(std::string_view text, const BlockRules& rules, IdKeys& sources,
                        IdKeys& targets, ParsedRows& parsed, const FaultHandler& on_fault);

}  // namespace edgeloam::storage
