#include <functional>

#include "engine/python/native/fields.h"
#include "engine/python/native/ranks.h"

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
    if (!database) return;  // as after a move, which may be without the interpreter
    const nb::gil_scoped_release released;
    database.reset();
  }
  OpenStore(OpenStore&& other) noexcept : database(std::exchange(other.database, {})) {}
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

void bind_history(nb::module_& module) {
  bind_fields<AsOf>(module);
  bind_fields<Hold>(module);
  bind_fields<BackupSummary>(module);
  bind_fields<Change>(module, {"values"}).def_prop_ro("values", [](const Change& self) {
    return nb::bytes(self.values.data(), self.values.size());
  });
  bind_fields<ChangeBatch>(module);
  nb::class_<ChangeFeed>(module, "ChangeFeed").def("next", &ChangeFeed::next, WithoutGil());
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

// What a Database's calls take and return.
void bind_store_types(nb::module_& module) {
  bind_fields<ConnectOptions>(module);
  bind_fields<CacheStats>(module);
  bind_fields<CallStats>(module);
  bind_fields<StoreStats>(module);
  bind_fields<ServerStats>(module);
  bind_history(module);
  bind_fields<FolderInfo>(module);
  bind_fields<StoreInfo>(module);
  bind_fields<CompactionSummary>(module);
  bind_fields<OpenOptions>(module);
  bind_write_batch(module);
  nb::class_<ColumnBatch>(module, "ColumnBatch")
      .def(nb::init<const path&>())
      .def("append", &ColumnBatch::append, WithoutGil());
}

void bind_writes(nb::class_<OpenStore>& store) {
  store
      .def("commit",
           [](const OpenStore& self, const WriteBatch& batch, const std::string& request_id) {
             std::vector<EdgeId> edge_ids;
             const std::int64_t number = self.with([&](Database& database) {
               return database.commit(batch, {.request_id = request_id, .edge_ids = &edge_ids});
             });
             return std::tuple(number, to_numpy(std::move(edge_ids)));
           })
      .def("append_files",
           on_store<std::vector<EdgeFile>, ImportOptions, std::string>(&Database::append_files))
      .def("tag", on_store<std::string, Snapshot>(&Database::tag))
      .def("drop_tag", on_store<std::string>(&Database::drop_tag))
      .def("set_retention", on_store<double>(&Database::set_retention))
      .def("restore_to",
           on_store<AsOf, Monitor>([](Database& self, const AsOf& as_of, const Monitor& monitor) {
             return self.restore_to(as_of, monitor.on_progress());
           }))
      .def("promote", on_store(&Database::promote))
      .def("import_column",
           on_store<std::string, path, ColumnOptions>(
               nb::overload_cast<const std::string&, const path&, const ColumnOptions&>(
                   &Database::import_column)))
      .def("import_column", on_store<ArrayColumn, ColumnOptions>(
                                nb::overload_cast<const ArrayColumn&, const ColumnOptions&>(
                                    &Database::import_column)))
      .def("import_columns",
           on_store<ColumnBatch, Monitor>(
               [](Database& self, const ColumnBatch& columns, const Monitor& monitor) {
                 self.import_columns(columns, monitor.on_progress());
               }))
      .def("publish", on_store(&Database::publish))
      .def("compact", on_store<Monitor>([](Database& self, const Monitor& monitor) {
             return self.compact(monitor.on_progress());
           }));
}

}  // namespace

void bind_database(nb::module_& module) {
  bind_store_types(module);
  nb::class_<OpenStore> database(module, "Database");
  database
      .def_static(
          "open",
          [](const path& folder, const OpenOptions& options) {
            return OpenStore{Database::open(folder, options)};
          },
          WithoutGil())
      .def_static(
          "open_shards",
          [](const PythonRanks& ranks, const path& folder, const OpenOptions& options) {
            return OpenStore{ranks.ranks().open(folder, options)};
          },
          WithoutGil())
      .def_static(
          "connect",
          [](std::string_view addresses, const ConnectOptions& options) {
            return OpenStore{Database::connect(addresses, options)};
          },
          WithoutGil())
      .def_static(
          "follow",
          [](const path& folder, std::string_view primary, const ConnectOptions& connect_options,
             const OpenOptions& options, const Monitor& monitor) {
            return OpenStore{
                Database::follow(folder, primary, connect_options, options, monitor.on_progress())};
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
      .def("stats", on_store(&Database::stats))
      .def("cache_stats", on_store(&Database::cache_stats))
      .def("server_stats", on_store(&Database::server_stats))
      .def("gpu_stats", on_store(&Database::gpu_stats))
      .def("snapshot_at", on_store<AsOf>(&Database::snapshot_at))
      .def("changes", on_store<std::int64_t>(&Database::changes))
      .def("backup", on_store<path, Monitor, AsOf, bool>([](Database& self, const path& folder,
                                                            const Monitor& monitor,
                                                            const AsOf& as_of, bool incremental) {
             return self.backup(folder, monitor.on_progress(),
                                {.as_of = as_of, .incremental = incremental});
           }));
  bind_writes(database);
  bind_upkeep(module);
}

}  // namespace edgeloam::python
