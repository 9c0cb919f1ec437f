#pragma once

#include <edgeloam/arrays.h>
#include <edgeloam/import_options.h>

#include <filesystem>
#include <memory>

namespace edgeloam {

namespace detail {
struct ColumnList;
}

/// Whole columns for Database::import_columns(), which are given a part at a time and may be larger
/// than memory. They wait in files with no name. It belongs to one thread at a time.
class EDGELOAM_API ColumnBatch {
 public:
  /// The files lie in `folder`, or else in the system's temporary one.
  explicit ColumnBatch(const std::filesystem::path& folder = {});
  ColumnBatch(ColumnBatch&& other) noexcept;
  ColumnBatch& operator=(ColumnBatch&& other) noexcept;
  ~ColumnBatch();

  /// Adds a column's next rows, by index from 0 on. Of the options it reads `type`, `of_edges` and
  /// `stored_as`. Throws kInvalidArgument for rows that are unlike the column's earlier ones.
  void append(const ArrayColumn& rows, const ColumnOptions& options = {});

 private:
  friend struct detail::ColumnList;
  std::unique_ptr<detail::ColumnList> columns_;
};

}  // namespace edgeloam
