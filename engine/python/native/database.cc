#include <functional>

#include "engine/python/native/fields.h"

namespace edgeloam::python {
namespace {

using std::filesystem::path;

// Closing does not wait for Python to drop its references, of which a traceback may hold one.
struct OpenStore {
  // A call has its own copy of the handle, so the store closes when the last one ends.
  template <class Call>
  auto with(Call call) const {
    if (!database) throw Error(ErrorCode::kInvalidArgument, "the store is closed");
    return without_gil([&call, held = *database]() mutable { return call(held); });
  }

  // Closing may compact, and wait for calls that need the interpreter.
  ~OpenStore() {
    if (PyGILState_Check() == 0) return;
    const nb::gil_scoped_release released;
    database.reset();
  }
  OpenStore(OpenStore&&) = default;
  OpenStore(Database opened) : database(std::move(opened)) {}

  std::optional<Database> database;
};

template <class... Arguments, class Method>
auto on_store(Method method) {
  return [method](const OpenStore& self, const Arguments&... arguments) {
    return self.with(
        [&](Database& database) { return std::invoke(method, database, arguments...); });
  };
}

// Integers come as an array, and anything else as a list.
using ManyIds = std::variant<Integers, std::vector<Id>>;

std::size_t size_of(const ManyIds& ids) {
  return std::visit([](const auto& all) { return all.size(); }, ids);
}

Id id_at(const ManyIds& ids, std::size_t i) {
  return std::visit([&](const auto& all) { return Id(all.data()[i]); }, ids);
}

// The package has checked that all arguments have as many values.
void bind_write_batch(nb::module_& module) {
  nb::class_<WriteBatch>(module, "WriteBatch")
      .def(nb::init<>())
      .def_static("from_file", &WriteBatch::from_file, WithoutGil())
      .def(
          "add_edges",
          [](WriteBatch& self, const ManyIds& sources, const ManyIds& targets,
             const std::string& type, const InArray<const double>& weights, const Integers& times) {
            EdgeValues values{.type = type};
            for (std::size_t i = 0; i < size_of(sources); ++i) {
              if (weights.size() != 0) values.weight = weights(i);
              if (times.size() != 0) values.time = times(i);
              self.add_edge(id_at(sources, i), id_at(targets, i), values);
            }
          })
      .def("remove_edges",
           [](WriteBatch& self, const ManyIds& sources, const ManyIds& targets,
              std::string_view type) {
             for (std::size_t i = 0; i < size_of(sources); ++i)
               self.remove_edge(id_at(sources, i), id_at(targets, i), type);
           })
      .def("add_vertices",
           [](WriteBatch& self, const ManyIds& ids, std::string_view type) {
             for (std::size_t i = 0; i < size_of(ids); ++i) self.add_vertex(id_at(ids, i), type);
           })
      .def("remove_vertices",
           [](WriteBatch& self, const ManyIds& ids, std::string_view type) {
             for (std::size_t i = 0; i < size_of(ids); ++i) self.remove_vertex(id_at(ids, i), type);
           })
      .def("set_rows",
           [](WriteBatch& self, const ManyIds& ids, const ArrayColumn& rows,
              const std::string& type) {
             for (std::size_t i = 0, count = size_of(ids); i < count; ++i) {
               const std::size_t bytes = rows.bytes.size() / count;
               self.set_row(rows.name, id_at(ids, i), rows.value_type,
                            rows.bytes.subspan(i * bytes, bytes), type);
             }
           })
      .def("size", &WriteBatch::size)
      .def("clear", &WriteBatch::clear);
}

void bind_upkeep(nb::module_& module) {
  module.def(
      "verify",
      [](const path& folder, const Resources& resources, const Monitor& monitor) {
        return verify(folder, resources, monitor.on_progress());
      },
      WithoutGil());
  bind_fields<RepairReport>(module);
  module.def(
      "repair",
      [](const path& folder, const std::optional<path>& backup, bool accept_loss,
         const Resources& resources, const Monitor& monitor) {
        return repair(folder, {.backup = backup.value_or(path()),
                               .accept_loss = accept_loss,
                               .resources = resources,
                               .on_progress = monitor.on_progress()});
      },
      nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), WithoutGil());
  module.def(
      "restore",
      [](const path& folder, const path& backup, const Resources& resources,
         const Monitor& monitor) { restore(folder, backup, resources, monitor.on_progress()); },
      WithoutGil());
}

}  // namespace

void bind_database(nb::module_& module) {
  bind_fields<ConnectOptions>(module);
  bind_fields<CacheStats>(module);
  bind_fields<CallStats>(module);
  bind_fields<ServerStats>(module);
  bind_write_batch(module);
  bind_fields<FolderInfo>(module);
  bind_fields<StoreInfo>(module);
  bind_fields<CompactionSummary>(module);
  bind_fields<OpenOptions>(module);
  nb::class_<OpenStore>(module, "Database")
      .def_static(
          "open",
          [](const path& folder, const OpenOptions& options) {
            return OpenStore{Database::open(folder, options)};
          },
          WithoutGil())
      .def_static(
          "connect",
          [](std::string_view addresses, const ConnectOptions& options) {
            return OpenStore{Database::connect(addresses, options)};
          },
          WithoutGil())
      .def_static(
          "create",
          [](const path& folder, const Schema& schema, const std::vector<path>& folders) {
            Database::create(folder, {.schema = schema, .folders = folders});
          },
          WithoutGil())
      .def("close",
           [](OpenStore& self) {
             without_gil([last = std::exchange(self.database, {})]() mutable { last.reset(); });
             if (PyErr_Occurred() != nullptr) throw Interrupted();  // during its last compaction
           })
      .def("snapshot", on_store(nb::overload_cast<>(&Database::snapshot, nb::const_)))
      .def("snapshot", on_store<std::string>(
                           nb::overload_cast<std::string_view>(&Database::snapshot, nb::const_)))
      .def("identity", on_store(&Database::identity))
      .def("info", on_store(&Database::info))
      .def("cache_stats", on_store(&Database::cache_stats))
      .def("server_stats", on_store(&Database::server_stats))
      .def("gpu_stats", on_store(&Database::gpu_stats))
      .def("backup",
           on_store<path, Monitor>([](Database& self, const path& folder, const Monitor& monitor) {
             self.backup(folder, monitor.on_progress());
           }))
      .def("commit", on_store<WriteBatch, std::string>([](Database& self, const WriteBatch& batch,
                                                          const std::string& request_id) {
             return self.commit(batch, {.request_id = request_id});
           }))
      .def("append_files", on_store<std::vector<EdgeFile>, ImportOptions>(&Database::append_files))
      .def("import_column",
           on_store<std::string, path, ColumnOptions>(
               nb::overload_cast<const std::string&, const path&, const ColumnOptions&>(
                   &Database::import_column)))
      .def("import_column", on_store<ArrayColumn, ColumnOptions>(
                                nb::overload_cast<const ArrayColumn&, const ColumnOptions&>(
                                    &Database::import_column)))
      .def("publish", on_store(&Database::publish))
      .def("compact", on_store<Monitor>([](Database& self, const Monitor& monitor) {
             return self.compact(monitor.on_progress());
           }));
  bind_upkeep(module);
}

}  // namespace edgeloam::python
