#include <edgeloam/column_batch.h>

#include "engine/backend/store_backend.h"

namespace edgeloam {

ColumnBatch::ColumnBatch(const std::filesystem::path& folder)
    : columns_(new detail::ColumnList{storage::SpooledColumns(
          storage::Location(folder.empty() ? std::filesystem::temp_directory_path() : folder))}) {}
ColumnBatch::ColumnBatch(ColumnBatch&& other) noexcept = default;
ColumnBatch& ColumnBatch::operator=(ColumnBatch&& other) noexcept = default;
ColumnBatch::~ColumnBatch() = default;

void ColumnBatch::append(const ArrayColumn& rows, const ColumnOptions& options) {
  columns_->spooled.append(rows, options);
}

}  // namespace edgeloam
