#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace edgeloam::service {

/// The file's one word. An error never shows it.
std::string read_token(const std::filesystem::path& file);

/// Takes the same time wherever they differ, and whatever the secret's length.
bool same_token(std::string_view given, std::string_view secret);

}  // namespace edgeloam::service
