#include <chrono>

#include "engine/python/native/binding.h"
#include "engine/python/native/monitor.h"

namespace edgeloam::python {
namespace {

// Seldom, since taking the interpreter can cost more than the wait.
void handle_signals() {
  using Clock = std::chrono::steady_clock;
  thread_local Clock::time_point due;
  if (Clock::now() < due) return;
  const bool raised = []() noexcept {  // so that park_daemon_threads() holds here too
    const nb::gil_scoped_acquire acquired;
    return PyErr_CheckSignals() != 0;
  }();
  due = Clock::now() + std::chrono::milliseconds(100);
  if (raised) throw Interrupted();
}

}  // namespace

void bind_service(nb::module_& module) {
  nb::class_<ConnectOptions>(module, "ConnectOptions")
      .def("__init__",
           [](ConnectOptions* self, const Monitor& monitor) {
             new (self) ConnectOptions{.on_notice = monitor.on_notice(), .on_wait = handle_signals};
           })
      .def_rw("token_file", &ConnectOptions::token_file)
      .def_rw("tls_ca", &ConnectOptions::tls_ca)
      .def_rw("identity", &ConnectOptions::identity)
      .def_rw("timeout", &ConnectOptions::timeout_seconds);
  nb::class_<CacheStats>(module, "CacheStats")
      .def_ro("name", &CacheStats::name)
      .def_ro("hits", &CacheStats::hits)
      .def_ro("misses", &CacheStats::misses);
  nb::class_<CallStats>(module, "CallStats")
      .def_ro("name", &CallStats::name)
      .def_ro("requests", &CallStats::requests)
      .def_ro("failures", &CallStats::failures)
      .def_ro("median_seconds", &CallStats::median_seconds)
      .def_ro("p99_seconds", &CallStats::p99_seconds)
      .def_ro("max_seconds", &CallStats::max_seconds);
  nb::class_<ServerStats>(module, "ServerStats")
      .def_ro("uptime_seconds", &ServerStats::uptime_seconds)
      .def_ro("connections", &ServerStats::connections)
      .def_ro("leases", &ServerStats::leases)
      .def_ro("refused_connections", &ServerStats::refused_connections)
      .def_ro("calls", &ServerStats::calls)
      .def_ro("caches", &ServerStats::caches);
}

}  // namespace edgeloam::python
