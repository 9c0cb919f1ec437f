// A change of the schema as words: ACTION PART NAME, and then FIELD or FIELD=VALUE.
#pragma once

#include <edgeloam/schema_change.h>

#include <string>

namespace edgeloam::storage {

/// As an edit file has it, after "alter".
std::string describe(const SchemaChange& change);

}  // namespace edgeloam::storage
