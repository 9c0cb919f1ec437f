// The steps of an import, in their order. Reading fills a ParsedInput with edges whose ends are
// keys that stand for ids. Numbering sorts the ids, and replaces each key by a vertex index. The
// edges are then sorted into partitions. An append takes the first two steps, and goes on in
// append/.
#pragma once

#include <edgeloam/arrays.h>
#include <edgeloam/import_options.h>

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "storage/catalog/catalog.h"
#include "storage/import/parse/parsed_input.h"
#include "storage/runtime/progress_meter.h"
#include "storage/runtime/runtime.h"

namespace edgeloam::storage {

/// The first step of an import or an append: checks the options, and reads each file in its format.
void read_input_files(std::span<const EdgeFile> files, const ImportOptions& options,
                      Reservation& memory, ParsedInput& input);

/// The first step of an import from the caller's memory, which must outlive the import.
void read_array_graph(const ArrayGraph& graph, const ImportOptions& options, ParsedInput& input);

/// Throws kIo, with the amounts, where a drive surely lacks the room to sort and store that many
/// edges of the kind that `input` has, and its columns.
void require_disk_room(const Location& store, std::uint64_t edges, const ParsedInput& input,
                       const ImportOptions& options);

/// Takes ids in the order of their indices: as integers if all are, and else as text.
struct SortedIdSink {
  std::function<void(std::int64_t)> integer;
  std::function<void(std::string_view)> text;
};

/// Numbers one type's ids in sorted order, and replaces each of its keys in the edges by its index.
/// Requires that the input's last generation has ended.
void number_vertices(ParsedInput& input, int type, Reservation& memory, const SortedIdSink& sink);

/// Where one type's partitions go, and what they have.
struct PartitionTarget {
  const Location& store;
  records::Manifest& manifest;  ///< It gives the segments their ids and their folders.
  EdgeColumns columns;
  Vertex sources;  ///< How many indices each end has.
  Vertex targets;
  std::size_t first_drive = 0;
};

/// Sorts one type's numbered edges into sealed partitions, for the direction out and then in. The
/// files depend on the edges and the options alone, not on the limits. Progress is in edges.
std::array<std::vector<records::Partition>, 2> build_partitions(const ParsedInput& input, int type,
                                                                const ImportOptions& options,
                                                                const PartitionTarget& target,
                                                                ProgressMeter& progress);

/// Gives the input's schema its time unit and decimals. Throws kBadInput where dates and numbers
/// do not go together. Returns whether any time is early.
bool settle_time_unit(ParsedInput& input);
/// Gives all edges' times that many decimals.
void set_time_digits(ParsedInput& input, int digits);

}  // namespace edgeloam::storage
