#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <functional>
#include <map>
#include <string>

#include "storage/base/fail.h"

namespace edgeloam::storage {

/// The words of a column, each with a number.
using Labels = std::map<std::string, std::size_t, std::less<>>;

/// For a notice, since the store keeps only the numbers.
inline std::string describe_sorted(const Labels& labels) {
  constexpr std::size_t kMostListed = 50;
  std::string text = fmt::format("the {} labels are numbered in sorted order:", labels.size());
  std::size_t next = 0;
  for (const auto& [label, number] : labels) {
    if (next == kMostListed) return text + ", ...";
    text += fmt::format("{} {} {}", next == 0 ? "" : ",", next, quote(label));
    ++next;
  }
  return text;
}

}  // namespace edgeloam::storage
