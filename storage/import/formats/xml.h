#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "storage/text/block_reader.h"

namespace edgeloam::storage {

/// An element's start. Its name has no prefix.
struct XmlElement {
  std::optional<std::string> find(std::string_view attribute) const;
  /// Throws kBadInput, naming the place, where it is missing.
  std::string at(std::string_view attribute) const;
  [[noreturn]] void refuse(const Diagnostic& cause) const { reader.fail_at(line, cause); }

  const BlockReader& reader;
  std::string_view name;
  const char** attributes;
  std::uint64_t line;
};

/// Streams the document through Expat, which loads nothing from outside it. `on_end` gets an
/// element's name, and its text if it has no elements in it.
void parse_xml(BlockReader& reader, const std::function<void(const XmlElement&)>& on_start,
               const std::function<void(std::string_view name, std::string_view text)>& on_end);

}  // namespace edgeloam::storage
