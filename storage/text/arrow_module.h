// Parquet and Arrow files, through Apache Arrow's own library. It lies behind a module that is
// loaded at the first such file, so no other program needs it, or clashes with its own copy.
#pragma once

#include <edgeloam/arrow.h>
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

/// A file's record batches. Its columns may be in several parts, which threads can read side by
/// side, and whose batches then have equally many rows. Calls throw kBadInput.
class TableFile {
 public:
  virtual ~TableFile() = default;
  virtual int parts() const = 0;
  /// Its rows may also be in several groups of at most 32 MiB, which threads can read side by side.
  virtual int groups() const = 0;
  /// The stream must not outlive this.
  virtual void open(int part, int group, ArrowArrayStream& into) = 0;
  /// 0 where it is unknown.
  virtual std::int64_t rows() const = 0;
};

struct TableField {
  enum class Kind { kInteger, kFloat32, kFloat64, kText, kBoolean, kInstant };

  std::string name;
  Kind kind;
  int decimals = 0;  ///< An integer stands for itself over 10 to this power.
  int width = 0;     ///< If not 0, the field is a list, which takes that many cells of a row.
};

/// Its alternative follows the field's kind. A boolean and an instant are integers. Nothing is a
/// null.
using TableCell = std::variant<std::monostate, std::int64_t, float, double, std::string_view>;

/// Each call returns the next bytes of the file, if any, valid until the next call.
class ParquetEncoder {
 public:
  virtual ~ParquetEncoder() = default;

  virtual std::string_view add(std::span<const TableCell> row) = 0;
  virtual std::string_view finish() = 0;
};

using ByteSink = std::function<void(std::string_view)>;

struct ArrowModule {
  std::unique_ptr<TableFile> (*read)(const std::filesystem::path& file, TableFormat format);
  std::unique_ptr<ParquetEncoder> (*write)(std::span<const TableField> fields);
  /// Writes a stream in Arrow's IPC format, as a file if it has a footer, and releases it.
  void (*send)(ArrowArrayStream& stream, bool has_footer, const ByteSink& sink);
};

/// Throws kUnsupported where the build has none, naming the file and how to get it.
const ArrowModule& arrow_module(const std::filesystem::path& needed_for);

/// Its entries, which only the module itself has.
std::unique_ptr<TableFile> open_table_file(const std::filesystem::path& file, TableFormat format);
std::unique_ptr<ParquetEncoder> make_parquet_encoder(std::span<const TableField> fields);
void send_batches(ArrowArrayStream& stream, bool has_footer, const ByteSink& sink);

}  // namespace edgeloam::storage

extern "C" EDGELOAM_API const edgeloam::storage::ArrowModule* edgeloam_arrow_module();
