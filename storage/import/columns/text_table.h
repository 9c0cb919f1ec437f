#pragma once

#include <edgeloam/import_options.h>

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "storage/graph/values.h"
#include "storage/import/columns/labels.h"
#include "storage/import/parse/row_layout.h"
#include "storage/text/block_reader.h"

namespace edgeloam::storage {

/// A text file with a row of numbers on each line, or one class label.
class TextTable {
 public:
  using Visit = std::function<void(std::string_view id, std::span<const std::byte> values)>;

  /// The first rows decide the separator, the header, the width and the type of the values.
  TextTable(BlockReader& reader, const ColumnOptions& options, const KnownId& is_known_id);

  ValueType value_type() const { return value_type_; }
  std::size_t width() const { return value_columns_.size(); }
  bool has_header() const { return has_header_; }
  bool has_labels() const { return has_labels_; }

  /// The id is empty where the file has no id column. An Error from `visit` gets the file and the
  /// line. Labels are numbered as they first appear.
  void for_each_row(const Visit& visit);
  const Labels& labels() const { return labels_; }

 private:
  using Row = std::vector<std::string>;

  std::vector<Row> read_sample();
  std::size_t column(const std::string& choice, const Row& first);
  void choose_columns(const Row& first);
  std::optional<Number> value_of(std::string_view cell) const;
  void inspect(std::span<const Row> sample, const KnownId& is_known_id);
  void read_values(const RowScanner& row, std::span<std::byte> into);

  BlockReader& reader_;
  const ColumnOptions& options_;
  char delimiter_ = kBlanks;
  std::size_t cells_in_row_ = 0;
  std::optional<std::size_t> id_column_;
  std::vector<std::size_t> value_columns_;
  ValueType value_type_ = ValueType::kFloat32;
  bool has_header_ = false;
  bool has_labels_ = false;
  Labels labels_;
};

}  // namespace edgeloam::storage
