// What the files of the module share. The module is private: the package gives it its Python face.
#pragma once

#include <edgeloam/edgeloam.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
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

/// Ends a call after a signal's handler has raised. The exception waits in the thread's state.
struct Interrupted : Error {
  Interrupted() : Error(ErrorCode::kCancelled, "the pass was interrupted: begin another") {}
};

/// Around each call into the library, so that other threads run and Ctrl-C cancels it.
struct NativeCall {
  static void handle_signals() {
    const bool raised = []() noexcept {  // so that park_daemon_threads() holds here too
      const nb::gil_scoped_acquire acquired;
      return PyErr_CheckSignals() != 0;
    }();
    if (raised) throw Interrupted();
  }

  /// For a thread that takes no signals, since it works for one that does.
  static inline thread_local std::stop_token token;

  nb::gil_scoped_release released;
  CancelScope scope{token, handle_signals};
};
using WithoutGil = nb::call_guard<NativeCall>;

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

/// Keeps the owner for as long as Python has it.
inline nb::capsule capsule_of(std::shared_ptr<const void> owner) {
  using Owner = std::shared_ptr<const void>;
  return {new Owner(std::move(owner)),
          [](void* held) noexcept { delete static_cast<Owner*>(held); }};
}

/// Takes the values over, with no copy.
template <class T, class Allocator>
OutArray<T> to_numpy(std::vector<T, Allocator> values) {
  const auto owned = std::make_shared<std::vector<T, Allocator>>(std::move(values));
  return {owned->data(), {owned->size()}, capsule_of(owned)};
}

/// An array while all are integers.
using Ids = std::variant<OutArray<std::int64_t>, std::vector<Id>>;
Ids to_python(std::vector<Id> ids);

template <class Work>
auto without_gil(Work work) {
  const NativeCall call;
  return work();
}

/// The text with a keyword for each option that it names.
nb::str with_keywords(const Diagnostic& text);

void bind_import(nb::module_& module);
void bind_sampling(nb::module_& module);
void bind_gpu(nb::module_& module);
void bind_snapshot(nb::module_& module);
void bind_points(nb::module_& module, nb::class_<Snapshot>& snapshot);
void bind_write_batch(nb::module_& module);
void bind_database(nb::module_& module);

}  // namespace edgeloam::python
