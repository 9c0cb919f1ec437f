// Binds a struct from its EDGELOAM_FIELDS, with a property for each field under its name in C++.
// Choices are text, and vectors of wide numbers are NumPy arrays. Handlers have no property, since
// the library's threads never call Python: `report_to` points them at a Monitor.
#pragma once

#include <algorithm>
#include <initializer_list>

#include "engine/python/native/binding.h"
#include "engine/python/native/monitor.h"

namespace edgeloam::python {

template <class Struct, class T>
void def_field(nb::class_<Struct>& bound, const char* name, T Struct::* member) {
  const auto as_text = [&](auto show, auto parse) {
    bound.def_prop_rw(
        name, [=](const Struct& self) { return show(self.*member); },
        [=](Struct& self, const std::string& text) { self.*member = parse(text); });
  };
  if constexpr (detail::Chosen<T>) {
    as_text([](T value) { return choice_of(value).names[0]; },
            [name](const std::string& text) { return detail::parse_choice<T>(text, name); });
  } else if constexpr (std::is_same_v<T, std::optional<Missing>>) {
    as_text([](T value) { return value ? choice_of(*value).names[0] : ""; },
            [name](const std::string& text) { return detail::parse_choice<Missing>(text, name); });
  } else if constexpr (std::is_convertible_v<T, std::optional<ValueType>>) {
    as_text([](std::optional<ValueType> type) { return type ? to_string(*type) : ""; },
            parse_value_type);
  } else if constexpr (std::is_same_v<T, std::vector<std::int64_t>> ||
                       std::is_same_v<T, std::vector<double>> ||
                       std::is_same_v<T, std::vector<float>>) {
    using Value = typename T::value_type;
    bound.def_prop_rw(  // It shows the vector where it lies, and keeps the struct alive.
        name,
        [=](Struct& self) {
          return OutArray<Value>((self.*member).data(), {(self.*member).size()});
        },
        [=](Struct& self, const InArray<const Value>& values) {
          (self.*member).assign(values.data(), values.data() + values.size());
        });
  } else if constexpr (!requires(T handler) { handler.target_type(); }) {
    bound.def_rw(name, member);
  }
}

/// The caller binds the fields that it names.
template <class Struct>
nb::class_<Struct> bind_fields(nb::module_& module,
                               std::initializer_list<std::string_view> by_hand = {}) {
  nb::class_<Struct> bound(module, name_of(detail::Tag<Struct>()));
  bound.def(nb::init<>());
  detail::for_each_field<Struct>([&](auto field) {
    if (std::ranges::count(by_hand, field.name) == 0) def_field(bound, field.name, field.kMember);
  });
  if constexpr (requires { &Struct::on_progress; } || requires { &Struct::on_notice; }) {
    bound.def("report_to", [](Struct& self, const Monitor& monitor) {
      if constexpr (requires { self.on_progress; }) self.on_progress = monitor.on_progress();
      if constexpr (requires { self.on_notice; }) self.on_notice = monitor.on_notice();
    });
  }
  return bound;
}

}  // namespace edgeloam::python
