#include "engine/python/native/fields.h"

namespace edgeloam::python {
namespace {

using std::filesystem::path;

// These point into their arguments, so each keeps them alive, and takes none that it would convert.
void bind_arrays(nb::module_& module) {
  const auto as_it_is = nb::arg().noconvert();
  nb::class_<ArrayColumn>(module, "ArrayColumn")
      .def(
          "__init__",
          [](ArrayColumn* self, const Bytes& bytes, std::string name, std::string_view value_type,
             std::vector<std::int64_t> shape, bool is_boolean) {
            new (self) ArrayColumn{std::move(name), parse_value_type(value_type),
                                   std::as_bytes(span_of(bytes)), std::move(shape), is_boolean};
          },
          as_it_is, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::keep_alive<1, 2>());
  nb::class_<ArrayVertices>(module, "ArrayVertices")
      .def(nb::init<std::string, std::int64_t, std::vector<ArrayColumn>>(), nb::keep_alive<1, 4>());
  nb::class_<ArrayEdges>(module, "ArrayEdges")
      .def(
          "__init__",
          [](ArrayEdges* self, const Integers& sources, const Integers& targets,
             const InArray<const float>& weights, const Integers& times,
             std::vector<ArrayColumn> columns,
             std::tuple<std::string, std::string, std::string> type) {
            auto& [source_type, relation, target_type] = type;
            new (self)
                ArrayEdges{std::move(source_type), std::move(relation), std::move(target_type),
                           span_of(sources),       span_of(targets),    span_of(weights),
                           span_of(times),         std::move(columns)};
          },
          as_it_is, as_it_is, as_it_is, as_it_is, nb::arg(), nb::arg(), nb::keep_alive<1, 2>(),
          nb::keep_alive<1, 3>(), nb::keep_alive<1, 4>(), nb::keep_alive<1, 5>(),
          nb::keep_alive<1, 6>());
}

}  // namespace

void bind_import(nb::module_& module) {
  nb::class_<EdgeFile>(module, "EdgeFile")
      .def(nb::init<path, std::string, std::string, std::string>());
  bind_fields<VertexFile>(module).def(nb::init<path, std::string, std::string>());
  bind_fields<ImportOptions>(module).def("skip_bad_lines",
                                         [](ImportOptions& self, const Monitor& monitor) {
                                           self.on_bad_line = monitor.on_bad_line();
                                         });
  bind_fields<ImportSummary>(module);
  bind_fields<ColumnOptions>(module);
  bind_arrays(module);
  module.def("import_files", &import_files, WithoutGil());
  module.def(
      "import_arrays",
      [](const path& folder, std::vector<ArrayEdges> edges, std::vector<ArrayVertices> vertices,
         const ImportOptions& options) {
        return import_arrays(folder, {std::move(edges), std::move(vertices)}, options);
      },
      WithoutGil());
}

}  // namespace edgeloam::python
