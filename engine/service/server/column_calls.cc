// The calls that take whole columns from a client.
#include "engine/backend/store_backend.h"
#include "engine/service/server/calls.h"
#include "engine/service/wire/codec.h"
#include "storage/format/store_layout.h"

namespace edgeloam::service {
namespace {

[[noreturn]] void fail_without_parts() {
  fail(ErrorCode::kInvalidArgument, "this connection has no columns: begin with a first part");
}

}  // namespace

wire::Nothing Calls::append_column(const wire::ColumnPart& request) {
  auto columns = std::move(columns_);  // an error drops them, so that none is imported with a gap
  if (request.is_first) {
    columns = std::make_unique<storage::SpooledColumns>(
        host_.folders.empty() ? storage::Location(std::filesystem::temp_directory_path())
                              : host_.folders[0] / storage::kSegmentsFolder);
  }
  if (!columns) fail_without_parts();
  columns->append(
      {.name = request.name,
       .value_type = parse_value_type(request.value_type),
       .bytes = std::as_bytes(std::span(request.bytes)),
       .shape = request.shape,
       .is_boolean = request.is_boolean},
      {.of_edges = request.of_edges,
       .type = request.type,
       .stored_as = request.__isset.stored_as ? std::optional(parse_value_type(request.stored_as))
                                              : std::nullopt});
  columns_ = std::move(columns);
  return {};
}

wire::Imported Calls::import_columns(const wire::ImportColumnsRequest& request) {
  const auto columns = std::move(columns_);
  if (!columns) fail_without_parts();
  require_store_of(request.identity);
  detail::StoreBackend::of(host_.database).import_columns(*columns, {});
  wire::Imported imported;
  imported.identity = host_.database.identity();
  return imported;
}

}  // namespace edgeloam::service
