#pragma once

#include <edgeloam/import_options.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "storage/import/parse/parsed_input.h"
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
  /// Throws where an option names a column, for input that has none to choose.
  void refuse_columns(const std::string& name, std::string_view what_it_is) const;
  /// Counts it, and gives it to the user's handler, which must be set.
  void skip(const BadLine& line) const;
  /// From the edges so far and the share of the input that is read.
  void check_disk_ahead() const;

  const ImportOptions& options;
  Reservation& memory;
  ProgressMeter& progress;
  ParsedInput& input;
};

/// Throws where the edges of `file` join two types of vertex.
void check_undirected(const EdgeType& type, const std::string& file);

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
