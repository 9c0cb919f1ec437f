#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "storage/base/mapping.h"
#include "storage/import/parse/edge_blocks.h"
#include "storage/import/parse/id_keys.h"
#include "storage/io/scratch_file.h"

namespace edgeloam::storage {

/// Ids with their keys, in a scratch file: each is its key and its length in 32 bits, then itself.
struct IdList {
  struct Entry {
    IdKey key;
    std::string_view id;
  };

  static IdList write(ScratchFile& file, std::span<const Entry> entries);

  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
  std::uint64_t count = 0;
};

class IdListReader {
 public:
  IdListReader(const ScratchFile& file, const IdList& list, std::size_t buffer_bytes)
      : bytes_(file, list.offset, list.bytes, buffer_bytes) {}

  /// False at the end.
  bool next();
  IdKey key() const { return key_; }
  std::string_view id() const { return id_; }

 private:
  void read(std::span<char> into);

  ScratchReader<char> bytes_;
  IdKey key_ = 0;
  std::string id_;
};

/// The ids of one vertex type that an import has met. When the interned ones outgrow their room
/// they go to disk, and keys start afresh: a key means something only within its *generation*.
struct InputVertices {
  explicit InputVertices(bool huge) : huge_pages(huge) {}

  /// Both are safe from many threads.
  void mark_small(std::span<const InputEdge> edges, IdKey InputEdge::* end);
  void raise_small_end(IdKey end);
  void end_generation(ScratchFile& file);

  bool huge_pages;  ///< For the arrays by small id: faster, but whole pages of 2 MiB are resident.
  /// A bit for each small integer that is an id.
  LargeArray<std::uint64_t> small_ids{IdKeys::kFirstInterned / 64, huge_pages};
  std::atomic<IdKey> small_end = 0;  ///< Above all that are marked.
  std::unique_ptr<IdKeys> keys = std::make_unique<IdKeys>();
  std::vector<IdList> generations;
  bool has_text = false;  ///< Whether any id in them is no plain integer.
};

}  // namespace edgeloam::storage
