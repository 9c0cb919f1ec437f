#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "storage/import/table/table_head.h"
#include "storage/io/file.h"
#include "storage/runtime/scheduler.h"
#include "storage/text/arrow_module.h"

namespace edgeloam::storage {

/// A table that has types: a Parquet or Arrow file, or the caller's stream. Faults are kBadInput.
class ArrowTable {
 public:
  /// By the file's first bytes.
  static std::optional<TableFormat> format_of(const Path& file);

  /// With an opener, the path only names the table. Else it requires such a file.
  ArrowTable(const Path& path, const TableOpener& opener, const Workers& workers);
  ~ArrowTable();

  const TableHead& head() const { return head_; }
  /// Empty for a column that can be read, and else what it holds.
  std::string_view unreadable(std::size_t column) const { return columns_[column].unreadable; }

  /// Each batch has all columns, of which only the wanted ones have rows. `on_bytes` gets about how
  /// many more of the file have been read. Throws for a wanted column that cannot be read.
  void for_each_batch(std::span<const std::size_t> wanted, const std::function<void(Batch&)>& visit,
                      const std::function<void(std::uint64_t)>& on_bytes);

 private:
  template <class Struct>
  struct Released;
  struct Part;
  struct Field {
    Part* part;  // null for a range of numbers that pandas only describes
    std::int64_t child;
    std::string_view unreadable{};
    std::size_t list_width = 0;
    bool is_wanted = true;
  };

  void open(const TableOpener& opener);
  void find_index(const char* metadata);
  void read_groups(std::span<Part* const> parts);
  void refill(std::span<Part* const> parts);
  Batch next();
  void check(Part& part, int status) const;

  Workers workers_;
  std::unique_ptr<TableFile> file_;
  std::uint64_t file_bytes_ = 0;
  std::vector<std::unique_ptr<Part>> parts_;
  std::vector<Field> columns_;
  std::uint64_t range_start_ = 0;  // they wrap around, and so may stand for negative numbers
  std::uint64_t range_step_ = 1;
  std::uint64_t rows_read_ = 0;
  int next_group_ = 1;
  std::size_t slice_rows_ = 1024;
  TableHead head_;
  Batch first_;
};

}  // namespace edgeloam::storage
