#pragma once

#include <edgeloam/import_options.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "storage/import/parse/folder_keys.h"
#include "storage/import/parse/parsed_input.h"
#include "storage/import/table/arrow_table.h"
#include "storage/runtime/progress_meter.h"
#include "storage/runtime/runtime.h"
#include "storage/text/block_reader.h"

namespace edgeloam::storage {

/// What the reader of each format works with.
struct Reading {
  BlockReader open(const Path& path) const;
  /// Adds the edges in the rest of a text file, and returns how many rows it had, skipped ones too.
  /// Throws kBadInput for the first fault in the file. `told` takes the place of `options`.
  std::uint64_t parse(BlockReader& reader, const EdgeFile& file, const ImportOptions& told) const;
  /// The same for a table that has types.
  void parse(ArrowTable& table, const EdgeFile& file, const ImportOptions& told) const;
  /// Whether an edge gets its reverse too, given what its file says of it.
  bool mirrors(bool says_undirected) const {
    return options.undirected || (says_undirected && !options.directed);
  }
  /// Throws where an option names a column, for input that has none to choose.
  void refuse_columns(const std::string& name, std::string_view what_it_is) const;
  /// Counts each line, and gives it to the user's handler. Empty if there is none.
  BadLineHandler skipper(std::string_view header, bool is_vertex) const;
  /// From the edges so far and the share of the input that is read.
  void check_disk_ahead() const;

  const ImportOptions& options;
  Reservation& memory;
  ProgressMeter& progress;
  ParsedInput& input;
  std::vector<FolderKey> folder_keys{};  ///< Those of a file of edges.
};

/// Throws where the edges of `file` join two types of vertex.
void check_undirected(const EdgeType& type, const std::string& file);

/// Else a notice says that the column is left out, unless the options skip it anyway.
bool is_readable(const ArrowTable& table, std::size_t column, const ImportOptions& options);
/// A notice that names what an import leaves out of a folder or an archive, if anything.
void notify_left_out(const ImportOptions& options, const Path& whole,
                     std::span<const std::string> names);

/// Throws where `file` has another number of `things` than is declared `where`.
void check_declared_count(const std::string& file, std::string_view things, std::uint64_t found,
                          std::uint64_t declared, std::string_view where);

/// Such as "a.e" for "a.e.zst".
Path without_compression(const Path& path);
/// The file of this name, or else a compressed one; empty if there is neither.
Path find_plain_or_compressed(const Path& path);

}  // namespace edgeloam::storage
