// Parquet and Arrow files, through Apache Arrow's own library. It lies behind a module that is
// loaded at the first such file, so no other program needs it, or clashes with its own copy.
#pragma once

#include <edgeloam/error.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>

namespace edgeloam::storage {

enum class TableFormat { kParquet, kArrowFile, kArrowStream };

/// A table as CSV with a header, so that every rule for text holds for it too. A null is an empty
/// cell, a time is seconds since 1970, and a list of numbers is a column for each.
class TableText {
 public:
  virtual ~TableText() = default;

  /// Some whole rows, valid until the next call; empty at the end. Throws kBadInput.
  virtual std::string_view next() = 0;
  /// About how many bytes of the file have been read.
  virtual std::uint64_t position() const = 0;
};

struct TableField {
  enum class Kind { kInteger, kFloat32, kFloat64, kText };

  std::string name;
  Kind kind;
  int decimals = 0;  ///< An integer stands for itself over 10 to this power.
};

/// Its alternative follows the field's kind. Nothing is a null.
using TableCell = std::variant<std::monostate, std::int64_t, float, double, std::string_view>;

/// Each call returns the next bytes of the file, if any, valid until the next call.
class ParquetEncoder {
 public:
  virtual ~ParquetEncoder() = default;

  virtual std::string_view add(std::span<const TableCell> row) = 0;
  virtual std::string_view finish() = 0;
};

struct ArrowModule {
  std::unique_ptr<TableText> (*read)(const std::filesystem::path& file, TableFormat format);
  std::unique_ptr<ParquetEncoder> (*write)(std::span<const TableField> fields);
};

/// Throws kUnsupported where the build has none, naming the file and how to get it.
const ArrowModule& arrow_module(const std::filesystem::path& needed_for);

/// Its two entries, which only the module itself has.
std::unique_ptr<TableText> read_table_text(const std::filesystem::path& file, TableFormat format);
std::unique_ptr<ParquetEncoder> make_parquet_encoder(std::span<const TableField> fields);

}  // namespace edgeloam::storage

extern "C" EDGELOAM_API const edgeloam::storage::ArrowModule* edgeloam_arrow_module();
