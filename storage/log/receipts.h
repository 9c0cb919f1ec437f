#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "storage/format/records_types.h"
#include "storage/log/log_entry.h"

namespace edgeloam::storage {

/// Which commit each recent request made.
class Receipts {
 public:
  Receipts() = default;
  explicit Receipts(const records::Receipts& record);

  /// Oldest first. Each does nothing if the request has no id, or is known.
  void add(const records::Receipt& receipt);
  void add(const LogEntry& entry);
  /// Null for an unknown id.
  const records::Receipt* find(const std::string& request_id) const;

  /// Keeps those of the 100,000 commits up to this one, and as many that changed nothing. The
  /// latest keep their edge ids, up to 16 MiB.
  void trim(std::uint64_t last_commit);
  const records::Receipts& record() const { return record_; }

 private:
  records::Receipts record_;
  std::unordered_map<std::string, std::size_t> places_;
};

}  // namespace edgeloam::storage
