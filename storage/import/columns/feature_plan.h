#pragma once

#include <edgeloam/schema.h>
#include <edgeloam/types.h>

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "storage/graph/values.h"
#include "storage/import/columns/labels.h"
#include "storage/text/row_scanner.h"

namespace edgeloam::storage {

/// What the first row of a vertex file shows.
struct FeatureHead {
  char delimiter = kWholeLine;
  std::size_t width = 1;
  std::size_t id_column = 0;
  bool is_id_guessed = false;
  std::vector<std::string> names{};  ///< Empty with no header.

  bool operator==(const FeatureHead&) const = default;
};

/// A column of the store, and the cells that it is made of.
struct Feature {
  Column column{};
  std::vector<std::size_t> cells{};
  std::optional<std::string> mask_of{};  ///< The label for which it holds 1.
  std::size_t offset = 0;                ///< In a row of all features.
};

/// Finds which columns the cells of a vertex file make, and of which types.
class FeaturePlan {
 public:
  /// `sample` is rows from the file's start. Most of them decide whether a cell is a word.
  FeaturePlan(FeatureHead head, std::string_view sample);

  const FeatureHead& head() const { return head_; }
  /// Throws the row's RowError for a bad cell, and then notes nothing of it.
  void survey(const RowScanner& row);
  /// After the last survey().
  std::vector<Feature> features(int type, const NoticeHandler& notify);
  bool holds_labels(const Feature& feature) const {
    return !feature.mask_of && surveys_[feature.cells[0]].is_word;
  }
  void encode(const Feature& feature, std::span<const std::string> cells, std::byte* into) const;

 private:
  struct Survey {
    bool is_word = false;
    bool is_prose = false;  // too many or too long to be labels
    bool has_value = false;
    bool fits_int64 = true;
    bool fits_float32 = true;
    Labels labels{};
  };

  /// NaN for a missing one.
  std::optional<Number> value_of(std::string_view cell) const;
  std::vector<Feature> group_cells(const NoticeHandler& notify) const;
  ValueType type_of(const Feature& feature) const;

  FeatureHead head_;
  std::vector<Survey> surveys_;  // by cell
  std::vector<Number> values_;
};

}  // namespace edgeloam::storage
