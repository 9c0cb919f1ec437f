#pragma once

#include <edgeloam/arrays.h>
#include <edgeloam/import_options.h>

#include <deque>

#include "storage/io/scratch_file.h"

namespace edgeloam::storage {

/// Arrays that come in parts, each in a scratch file until it is imported.
class SpooledColumns {
 public:
  struct Spooled {
    Spooled(ArrayColumn rows, const ColumnOptions& its_options, const Location& folder);
    std::size_t row_bytes() const;

    ArrayColumn form;  ///< With no bytes.
    ColumnOptions options;
    ScratchFile file;
    std::uint64_t bytes = 0;
  };

  /// Throws kNotFound for a folder that is missing.
  explicit SpooledColumns(const Location& folder);

  /// As ColumnBatch::append(). A failure leaves the column as it was.
  void append(const ArrayColumn& rows, const ColumnOptions& options);
  const std::deque<Spooled>& all() const { return columns_; }

 private:
  Location folder_;
  std::deque<Spooled> columns_;
};

}  // namespace edgeloam::storage
