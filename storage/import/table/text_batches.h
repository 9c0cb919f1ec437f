#pragma once

#include <functional>

#include "storage/import/table/table_head.h"
#include "storage/text/block_reader.h"

namespace edgeloam::storage {

struct TextHead : TableHead {
  std::string as_written{};  ///< The first row.
  std::size_t width = 0;     ///< With the empty cells at its end.
  std::size_t bytes = 0;     ///< What the reader must skip to pass it.
  std::uint64_t lines = 0;
};

/// The next rows, which it leaves unread. `first` is empty if there are none. Throws kBadInput for
/// a fault in the first.
TextHead read_text_head(BlockReader& reader, char delimiter);

/// How the rows of a text file become batches.
struct TextRows {
  char delimiter;
  std::vector<std::string> names;  ///< One for each cell of a row.
  /// May be empty. It gets each row first, and says whether to pass over it.
  std::function<bool(const RowScanner&)> skips{};
  BadLineHandler on_bad_line{};
};

/// Reads the rest of the file, as untyped cells. A row of another width has a fault.
void for_each_text_batch(BlockReader& reader, const TextRows& rows,
                         const std::function<void(Batch&)>& visit);

}  // namespace edgeloam::storage
