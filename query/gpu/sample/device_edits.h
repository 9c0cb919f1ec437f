#pragma once

#include <cstdint>

#include "query/gpu/cache/placed_lists.h"

namespace edgeloam::query {

/// A storage::EditedList.
struct EditedView {
  static constexpr std::uint64_t kSealedSums = UINT64_MAX;

  std::uint64_t first_sum;  ///< Among the own sums, for a list whose weights have a new scale.
  std::uint64_t first_edit;
  std::uint32_t count;
  std::uint32_t degree;
};

struct EditsView {
  const std::uint32_t* list_numbers;  ///< By vertex, from 1; or 0 for one with no edits.
  std::size_t vertices;
  const EditedView* lists;
  const storage::ListEdit* edits;
  const storage::EditData* data;
  const std::uint64_t* own_sums;
};

/// The pending edits of one edge type and direction, on a GPU.
struct DeviceEdits {
  std::uint64_t bytes() const {
    return list_numbers.bytes() + lists.bytes() + edits.bytes() + data.bytes() + own_sums.bytes();
  }
  EditsView view() const {
    return {.list_numbers = list_numbers.data(),
            .vertices = list_numbers.size(),
            .lists = lists.data(),
            .edits = edits.data(),
            .data = data.data(),
            .own_sums = own_sums.data()};
  }

  DeviceArray<std::uint32_t> list_numbers;
  DeviceArray<EditedView> lists;
  DeviceArray<storage::ListEdit> edits;
  DeviceArray<storage::EditData> data;
  DeviceArray<std::uint64_t> own_sums;
};

/// Those of the vertices in the request's range. Its arrays tell whether weights count.
DeviceEdits upload_edits(PartitionCache& cache, const PlacedLists::Request& request);

}  // namespace edgeloam::query
