#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "storage/text/arrow_module.h"
#include "storage/text/raw_input.h"

struct archive;  // NOLINT(readability-identifier-naming): libarchive's

namespace edgeloam::storage {

/// The bytes of a user's file, with any compression undone.
class InputStream {
 public:
  /// The arguments and the next two calls are RawInput's.
  InputStream(const Path& path, std::function<void()> while_idle);
  InputStream(const InputStream&) = delete;
  InputStream& operator=(const InputStream&) = delete;

  const std::string& name() const { return raw_.name(); }
  std::uint64_t position() const { return raw_.position(); }

  /// Fills `into`, unless the input ends first. Returns how many bytes it got.
  std::size_t read(std::span<char> into);

 private:
  bool next_member();
  void check_end();
  [[noreturn]] void fail_to_read() const;

  RawInput raw_;
  std::int64_t raw_bytes_ = 0;
  std::exception_ptr raw_error_;  // it cannot pass through libarchive
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  bool ended_ = false;
};

/// By a file's first bytes.
std::optional<TableFormat> table_format(std::string_view start);

}  // namespace edgeloam::storage
