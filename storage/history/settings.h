// Changes of what a store keeps of its past. Each is durable on return.
#pragma once

#include <string>
#include <string_view>

#include "storage/store/writer.h"

namespace edgeloam::storage {

/// Tags the graph with that key. It does nothing if that graph has the tag already.
void add_tag(Writer& writer, const std::string& name, std::string_view key);
void drop_tag(Writer& writer, const std::string& name);
void set_retention(Writer& writer, double seconds);

}  // namespace edgeloam::storage
