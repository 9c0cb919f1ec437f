#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "query/sample/draw/list_sampler.h"
#include "storage/base/range_index.h"
#include "storage/read/edge_window.h"

namespace edgeloam::query {

/// One batch's lists of a hop, grouped by window.
struct ListsByWindow {
  std::span<const std::uint32_t> in(std::size_t window) const {
    return std::span(numbers).subspan(starts[window], starts[window + 1] - starts[window]);
  }

  ScratchVector<std::uint32_t> numbers;
  std::vector<std::uint32_t> starts;
};

/// The windows of all the edge types that a job draws from.
class WindowRing {
 public:
  WindowRing(const SampleRule& rule, std::uint64_t window_bytes);

  std::size_t size() const { return windows_.size(); }
  const storage::Window& window(std::size_t number) const { return windows_[number]; }
  const Route& route(std::size_t number) const { return *routes_[number]; }

  /// Requires a hop whose lists are sized. Those that draw nothing are left out.
  ListsByWindow group(const BatchBuilder& batch, std::pmr::memory_resource* memory) const;

 private:
  std::vector<storage::Window> windows_;
  std::vector<const Route*> routes_;
  std::vector<RangeIndex> windows_by_vertex_;  // by edge type
  std::vector<std::size_t> first_windows_;     // by edge type, then the end
};

/// Tells the buffer what a list's draws will read: of a long one, only the pages that they fall on.
void want_draws(const Expansion& expansion, const FrontierList& list, bool is_filtered,
                PositionSet& taken, storage::WindowBuffer& buffer);

/// Reads one window, and fills the draws that some batches make in it.
class WindowVisitor {
 public:
  struct Share {
    BatchBuilder* batch;
    std::span<const std::uint32_t> lists;
  };

  /// It calls these in turn: only the second waits for the drive.
  void plan(const storage::Window& window, const Route& route, std::span<const Share> shares,
            storage::HotPages* hot);
  void read() { buffer_.read(hot_); }
  void draw(std::span<const Share> shares);

  std::uint64_t bytes_read() const { return buffer_.bytes_read(); }

 private:
  template <class Visit>
  void for_each_block(const Share& share, Visit visit);

  const Route* route_ = nullptr;
  storage::HotPages* hot_ = nullptr;
  storage::WindowBuffer buffer_;
  ListSampler sampler_;
  PositionSet taken_;
  std::array<FrontierList, ListSampler::kBlockLists> lists_{};
};

}  // namespace edgeloam::query
