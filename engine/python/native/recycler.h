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

/// Each array is a property that can be read once.
template <class Batch>
nb::class_<Lent<Batch>> bind_lent(nb::module_& module) {
  nb::class_<Lent<Batch>> lent(module, name_of(detail::Tag<Batch>()));
  detail::for_each_field<Batch>([&](auto field) {
    const auto read = [](Lent<Batch>& self) {
      constexpr auto kMember = decltype(field)::kMember;
      using Value = std::remove_reference_t<decltype(self.batch.*kMember)>;
      if constexpr (std::is_same_v<Value, std::vector<std::int64_t>>)
        return self.template take<std::int64_t>(std::mem_fn(kMember));
      else if constexpr (std::is_same_v<Value, std::vector<Rows>>)
        return self.take_columns();
      else if constexpr (std::is_same_v<Value, std::vector<Id>>)
        return to_python(self.batch.*kMember);
      else
        return self.batch.*kMember;
    };
    lent.def_prop_ro(field.name, read, nb::rv_policy::automatic);
  });
  return lent;
}

template <class Source, class Batch>
class Recycler {
 public:
  explicit Recycler(Source source) : source_(std::move(source)) {}

  Recycler(Recycler&&) = default;
  // Ending may wait for a call that needs the interpreter.
  ~Recycler() {
    if (!spare_) return;  // moved from, perhaps without the interpreter
    const nb::gil_scoped_release released;
    const Source ended = std::move(source_);
  }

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
