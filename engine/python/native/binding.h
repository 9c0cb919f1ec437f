// What the files of the module share. The module is private: the package gives it its Python face.
#pragma once

#include <edgeloam/edgeloam.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <exception>
#include <memory>
#include <span>
#include <utility>
#include <variant>
#include <vector>

namespace edgeloam::python {

namespace nb = nanobind;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

template <class T>
using InArray = nb::ndarray<T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Integers = InArray<const std::int64_t>;
using Bytes = InArray<const std::uint8_t>;
template <class T>
using OutArray = nb::ndarray<nb::numpy, T, nb::ndim<1>>;

template <class Array>
auto span_of(const Array& array) {
  return std::span(array.data(), array.size());
}

template <class T>
std::vector<T> vector_of(const InArray<const T>& array) {
  return {array.data(), array.data() + array.size()};
}

/// Keeps the owner for as long as Python has it.
inline nb::capsule capsule_of(std::shared_ptr<const void> owner) {
  using Owner = std::shared_ptr<const void>;
  return {new Owner(std::move(owner)),
          [](void* held) noexcept { delete static_cast<Owner*>(held); }};
}

/// Takes the values over, with no copy.
template <class T>
OutArray<T> to_numpy(std::vector<T> values) {
  const auto owned = std::make_shared<std::vector<T>>(std::move(values));
  return {owned->data(), {owned->size()}, capsule_of(owned)};
}

/// Ends a wait after a signal's handler has raised. The exception waits in the thread's state.
struct Interrupted : std::exception {};

/// An array while all are integers.
using Ids = std::variant<OutArray<std::int64_t>, std::vector<Id>>;
Ids to_python(std::vector<Id> ids);

template <class Work>
auto without_gil(Work work) {
  const nb::gil_scoped_release released;
  return work();
}

/// A property that shows a result's vector where it lies, and keeps the result alive.
template <class Result, class T>
void def_view(nb::class_<Result>& result, const char* name, std::vector<T> Result::* member) {
  result.def_prop_ro(name, [member](Result& self) {
    return OutArray<T>((self.*member).data(), {(self.*member).size()});
  });
}

/// A property of options, which copies an array in.
template <class Options, class T>
void def_array(nb::class_<Options>& options, const char* name, std::vector<T> Options::* member) {
  options.def_prop_rw(
      name, [member](const Options& self) { return to_numpy(self.*member); },
      [member](Options& self, const InArray<const T>& values) { self.*member = vector_of(values); },
      nb::rv_policy::automatic);  // what it gives owns its values
}

void bind_schema(nb::module_& module);
void bind_import(nb::module_& module);
void bind_sampling(nb::module_& module);
void bind_gpu(nb::module_& module);
void bind_epochs(nb::module_& module);
void bind_snapshot(nb::module_& module);
void bind_service(nb::module_& module);
void bind_database(nb::module_& module);

}  // namespace edgeloam::python
