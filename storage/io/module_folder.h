#pragma once

#include <filesystem>

namespace edgeloam::storage {

/// lib/edgeloam/, whether this code is in lib/ or in a program in bin/.
std::filesystem::path module_folder();

}  // namespace edgeloam::storage
