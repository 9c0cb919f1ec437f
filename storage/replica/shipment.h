// What a primary sends its follower.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "storage/catalog/catalog.h"
#include "storage/log/log_entry.h"
#include "storage/log/receipts.h"

namespace edgeloam::storage {

struct Shipment {
  /// Where the follower's next commit is in no log, or is a sealing one: a later state to take.
  std::optional<CatalogContents> catalog{};
  Receipts receipts{};
  /// They come after that, or else after the follower's position.
  Log entries{};
  /// How far the primary has compacted.
  std::uint64_t sealed_commit = 0;
  /// Whether the primary had no later commit.
  bool is_current = false;
};

std::string encode_shipment(const Shipment& shipment);
/// Throws kCorruption, naming `origin`, unless the bytes are as they were sent.
Shipment decode_shipment(std::string_view bytes, const Location& origin);

}  // namespace edgeloam::storage
