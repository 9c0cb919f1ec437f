#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace edgeloam::query {

/// The file's bytes, once its header and sections are known to lie within it. XRT itself crashes
/// on an empty or truncated one.
std::vector<char> read_xclbin(const std::filesystem::path& path, std::string_view cure);

}  // namespace edgeloam::query
