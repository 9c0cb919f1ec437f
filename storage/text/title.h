#pragma once

#include <edgeloam/types.h>

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "storage/text/block_reader.h"

namespace edgeloam::storage {

/// Whether a row shows by its names that it is a header.
using HeaderTest = std::function<bool(std::span<const std::string> cells)>;

/// Passes up to ten lines, with a notice, that are above such a header, or that lack the separator
/// of the rows below them. Throws kBadInput where they could as well be rows.
void skip_title(BlockReader& reader, std::optional<char> delimiter, const HeaderTest& is_header,
                const NoticeHandler& on_notice);

}  // namespace edgeloam::storage
