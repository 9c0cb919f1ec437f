#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "storage/import/columns/column_target.h"
#include "storage/import/columns/feature_plan.h"
#include "storage/io/scratch_file.h"

namespace edgeloam::storage {

/// The cells beside the ids of a vertex file, or of its shards. They wait in a scratch file until
/// the vertices have indices, by when the type of each column is known too.
class VertexFeatures {
 public:
  VertexFeatures(int type, FeaturePlan plan, const Location& scratch_folder)
      : type_(type), plan_(std::move(plan)), rows_(scratch_folder) {}

  bool takes(int type, const FeatureHead& head) const {
    return type == type_ && head == plan_.head();
  }
  /// `places` is what precedes a row's number in a message, such as "a.csv, line".
  void start_file(std::string places) { places_.push_back(std::move(places)); }
  /// Throws the row's RowError for a bad cell, and then keeps nothing of it.
  void add(const RowScanner& row, std::uint64_t number);

  void write(const ColumnTarget& target);

 private:
  struct Row {
    std::size_t file = 0;
    std::uint64_t number = 0;
    std::vector<std::string> cells{};
  };

  Row next_row(ScratchReader<char>& reader) const;
  void refuse_repeat(const Row& row, const ColumnTarget& target) const;

  int type_;
  FeaturePlan plan_;
  std::vector<std::string> places_;
  Spool<char> rows_;  // its file, its number and its cells, each as text that ends in a NUL
};

}  // namespace edgeloam::storage
