#include <unistd.h>

#include <thread>

#include "engine/python/native/binding.h"
#include "engine/python/native/monitor.h"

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
  } catch (const Error& error) {
    const auto in_python = [&] {
      return nb::module_::import_("edgeloam._errors")
          .attr("error_of")(static_cast<int>(error.code()), readable(error.what()));
    };
    try {
      const nb::object raised = in_python();
      PyErr_SetObject(raised.type().ptr(), raised.ptr());
    } catch (nb::python_error& interrupt) {  // a Ctrl-C that came during the call
      nb::setattr(interrupt.value(), "__context__", in_python());
      interrupt.restore();
    }
  } catch (const Interrupted&) {
    if (PyErr_Occurred() == nullptr)
      PyErr_SetString(PyExc_RuntimeError, "the pass was interrupted: begin another");
  }
}

// Once the interpreter is finishing, it ends each daemon thread that asks for the GIL by
// pthread_exit(). Unwinding C++ frames that way calls std::terminate, so such a thread sleeps
// instead until the process is gone, as all do from Python 3.14 on.
void park_daemon_threads() {
  static const std::thread::id exiting = std::this_thread::get_id();
  static const std::terminate_handler usual = std::get_terminate();
  std::set_terminate([] {
    while (std::this_thread::get_id() != exiting && !std::current_exception()) pause();
    usual();
  });
}

void bind_monitor(nb::module_& module) {
  nb::class_<Monitor>(module, "Monitor")
      .def(nb::init<>())
      .def("cancel", &Monitor::cancel)
      .def("progress", &Monitor::progress)
      .def("take_notices",
           [](Monitor& self) {
             std::vector<nb::str> notices;
             for (const std::string& notice : self.take_notices())
               notices.push_back(readable(notice));
             return notices;
           })
      .def("take_bad_lines", [](Monitor& self) {
        std::vector<std::tuple<nb::str, nb::str, nb::str, bool>> lines;
        for (const auto& [message, text, header, is_vertex] : self.take_bad_lines())
          lines.emplace_back(readable(message), readable(text), readable(header), is_vertex);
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
  nb::class_<DeviceInfo>(module, "DeviceInfo")
      .def_prop_ro("device", [](const DeviceInfo& self) { return to_string(self.device); })
      .def_ro("available", &DeviceInfo::available)
      .def_ro("detail", &DeviceInfo::detail);
  module.def("list_devices", &list_devices, WithoutGil());
  nb::class_<Resources>(module, "Resources").def(nb::init<int, std::uint64_t>());
}

}  // namespace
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
  bind_epochs(module);
  bind_snapshot(module);
  bind_service(module);
  bind_database(module);
}
