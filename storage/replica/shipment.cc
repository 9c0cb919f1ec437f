#include "storage/replica/shipment.h"

#include "storage/format/record_codec.h"
#include "storage/format/store_layout.h"
#include "storage/log/entry_bytes.h"

namespace edgeloam::storage {

// The checksum of the rest comes last.
std::string encode_shipment(const Shipment& shipment) {
  std::string bytes;
  const EntryWriter out(bytes);
  out.number(kFormatVersion);
  out.number(shipment.sealed_commit);
  out.number(shipment.is_current ? 1 : 0);
  const KeyValues catalog = shipment.catalog ? encode_catalog(*shipment.catalog) : KeyValues();
  out.number(catalog.size());
  for (const auto& [key, value] : catalog) {
    out.array(key);
    out.array(value);
  }
  if (shipment.catalog) out.array(encode(shipment.receipts.record()));
  for (const LogEntry& entry : shipment.entries) {
    std::string encoded;
    append_encoded(entry, encoded);
    out.array(encoded);
  }
  out.number(crc32c(std::as_bytes(std::span(bytes))));
  return bytes;
}

Shipment decode_shipment(std::string_view bytes, const Location& origin) {
  const std::string_view body =
      bytes.substr(0, bytes.size() - std::min(bytes.size(), sizeof(std::uint64_t)));
  if (EntryReader(bytes.substr(body.size()), origin).number() !=
      crc32c(std::as_bytes(std::span(body))))
    fail_damaged(origin, "what it sent fails its checksum");
  EntryReader in(body, origin);
  check_format_version(origin, static_cast<int>(in.number()));
  Shipment shipment{.sealed_commit = in.number(), .is_current = in.number() != 0};
  KeyValues catalog;
  for (std::uint64_t left = in.number(); left > 0; --left) {
    std::string& value = catalog[std::string(in.array())];
    value = in.array();
  }
  if (!catalog.empty()) {
    shipment.catalog = decode_catalog(catalog, origin);
    shipment.receipts = Receipts(decode<records::Receipts>(in.array(), origin));
  }
  while (!in.ended()) shipment.entries.push_back(decode_entry(in.array(), origin));
  return shipment;
}

}  // namespace edgeloam::storage
