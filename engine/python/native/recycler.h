// Python takes a batch's arrays over one by one, so that keeping a small one keeps no other. When
// it drops one, the source fills that memory again, since the page faults of fresh memory would
// take longer than sampling does. The GIL guards all of this.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "engine/python/native/binding.h"

namespace edgeloam::python {

template <class Batch>
struct Lent {
  /// `place` gives the same vector of any batch. A second call finds it empty.
  template <class T, class Place>
  OutArray<T> take(Place place) {
    using Vector = std::remove_reference_t<decltype(place(batch))>;
    const std::shared_ptr<Vector> taken(new Vector(std::exchange(place(batch), {})),
                                        [home = spare, place](Vector* values) {
                                          const std::unique_ptr<Vector> dropped(values);
                                          if (const auto its_spare = home.lock())
                                            place(*its_spare) = std::move(*dropped);
                                        });
    return {taken->data(), {taken->size()}, capsule_of(taken)};
  }

  std::vector<std::tuple<Column, OutArray<std::uint8_t>>> take_columns() {
    std::vector<std::tuple<Column, OutArray<std::uint8_t>>> columns;
    columns.reserve(batch.columns.size());
    for (std::size_t i = 0; i < batch.columns.size(); ++i) {
      const auto bytes = [i](Batch& any) -> std::vector<std::byte>& {
        any.columns.resize(std::max(any.columns.size(), i + 1));
        return any.columns[i].bytes;
      };
      columns.emplace_back(batch.columns[i].column, take<std::uint8_t>(bytes));
    }
    return columns;
  }

  Batch batch;
  std::weak_ptr<Batch> spare{};
};

/// A property that can be read once.
template <class Batch>
void def_taken(nb::class_<Lent<Batch>>& lent, const char* name,
               std::vector<std::int64_t> Batch::* member) {
  lent.def_prop_ro(
      name,
      [member](Lent<Batch>& self) { return self.template take<std::int64_t>(std::mem_fn(member)); },
      nb::rv_policy::automatic);
}

template <class Source, class Batch>
class Recycler {
 public:
  explicit Recycler(Source source) : source_(std::move(source)) {}

  Source& source() { return source_; }

  std::optional<Lent<Batch>> next() {
    if (current_ != nullptr) *current_ = std::exchange(*spare_, {});
    current_ = without_gil([&] { return source_.next(); });
    if (current_ == nullptr) return std::nullopt;
    return Lent<Batch>{std::exchange(*current_, {}), spare_};
  }

 private:
  Source source_;
  Batch* current_ = nullptr;
  std::shared_ptr<Batch> spare_ = std::make_shared<Batch>();
};

using PythonEpoch = Recycler<Epoch, Subgraph>;
using PythonRowLoader = Recycler<RowLoader, RowBatch>;

}  // namespace edgeloam::python
