#include <unistd.h>

#include <thread>

#include "engine/python/native/fields.h"
#include "engine/python/native/ranks.h"

namespace edgeloam::python {
namespace {

// A message may quote a path or a line that is not UTF-8.
nb::str readable(std::string_view text) {
  return nb::steal<nb::str>(
      PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
}

void raise_in_python(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Interrupted& error) {
    if (PyErr_Occurred() == nullptr) PyErr_SetString(PyExc_RuntimeError, error.what());
  } catch (const Error& error) {
    const auto in_python = [&] {
      return nb::module_::import_("edgeloam._errors")
          .attr("error_of")(static_cast<int>(error.code()), with_keywords(error.message()));
    };
    try {
      const nb::object raised = in_python();
      PyErr_SetObject(raised.type().ptr(), raised.ptr());
    } catch (nb::python_error& interrupt) {  // a Ctrl-C that came during the call
      nb::setattr(interrupt.value(), "__context__", in_python());
      interrupt.restore();
    }
  }
}

// Once the interpreter is finishing, it ends each daemon thread that asks for the GIL by
// pthread_exit(). Unwinding C++ frames that way calls std::terminate, so such a thread sleeps
// instead until the process is gone, as all do from Python 3.14 on.
void park_daemon_threads() {
  static const std::thread::id exiting = std::this_thread::get_id();
  static const std::terminate_handler usual = std::get_terminate();
  std::set_terminate([] {
    while (std::this_thread::get_id() != exiting) pause();
    usual();
  });
}

void bind_monitor(nb::module_& module) {
  nb::class_<Monitor>(module, "Monitor")
      .def(nb::init<>())
      .def("adopt_thread", [](const Monitor& self) { NativeCall::token = self.token(); })
      .def("cancel", &Monitor::cancel)
      .def("progress", &Monitor::progress)
      .def("take_notices",
           [](Monitor& self) {
             std::vector<nb::str> notices;
             for (const Diagnostic& notice : self.take_notices())
               notices.push_back(with_keywords(notice));
             return notices;
           })
      .def("take_bad_lines", [](Monitor& self) {
        std::vector<std::tuple<nb::str, nb::str, nb::str, bool>> lines;
        for (const auto& [message, text, header, is_vertex] : self.take_bad_lines())
          lines.emplace_back(with_keywords(message), readable(text), readable(header), is_vertex);
        return lines;
      });
}

void bind_devices(nb::module_& module) {
  nb::class_<Device>(module, "Device")
      .def("__init__",
           [](Device* self, std::string_view name, std::uintptr_t stream) {
             new (self) Device(parse_device(name));
             self->stream = std::bit_cast<void*>(stream);
           })
      .def_prop_ro("name", [](const Device& self) { return to_string(self); })
      .def_prop_ro("unit",
                   [](const Device& self) { return self.units.empty() ? 0 : self.units[0]; })
      .def_prop_ro("stream",
                   [](const Device& self) { return std::bit_cast<std::uintptr_t>(self.stream); });
  bind_fields<DeviceInfo>(module);
  module.def("list_devices", &list_devices, WithoutGil());
  nb::class_<Resources>(module, "Resources").def(nb::init<int, std::uint64_t, int>());
}

void bind_schema(nb::module_& module) {
  bind_fields<EdgeType>(module);
  bind_fields<Column>(module);
  bind_fields<Schema>(module)
      .def("find_vertex_type", &find_vertex_type)
      .def("find_edge_type", &find_edge_type)
      .def("find_column", &find_column);
}

}  // namespace

nb::str with_keywords(const Diagnostic& text) {
  return readable(text.spelled([](const OptionMention& option) {
    const nb::object spell = nb::module_::import_("edgeloam._keywords").attr("spelled");
    return nb::cast<std::string>(spell(readable(option.field), readable(option.value)));
  }));
}

}  // namespace edgeloam::python

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace edgeloam::python;
  nb::set_leak_warnings(false);  // daemon threads keep what they hold at exit
  nb::register_exception_translator(raise_in_python);
  module.def("version", &edgeloam::version);
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(park_daemon_threads));
  bind_monitor(module);
  bind_devices(module);
  bind_schema(module);
  bind_import(module);
  bind_sampling(module);
  bind_gpu(module);
  bind_snapshot(module);
  bind_ranks(module);
  bind_database(module);
}
