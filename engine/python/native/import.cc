#include "engine/python/native/fields.h"

namespace edgeloam::python {
namespace {

using std::filesystem::path;

// `source` has Arrow's PyCapsule interface. The opener does not keep it alive, since the library
// copies and drops openers without the GIL.
template <class Struct>
void read_table(Struct& self, nb::handle source) {
  self.table = [source](ArrowArrayStream& into) {
    const nb::gil_scoped_acquire acquired;
    const auto capsule = nb::cast<nb::capsule>(source.attr("__arrow_c_stream__")());
    auto* stream =
        static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule.ptr(), "arrow_array_stream"));
    if (stream == nullptr) throw nb::python_error();
    into = *stream;
    stream->release = nullptr;
  };
}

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
             std::tuple<std::string, std::string, std::string> type,
             std::optional<int> instant_digits) {
            auto& [source_type, relation, target_type] = type;
            new (self)
                ArrayEdges{std::move(source_type), std::move(relation), std::move(target_type),
                           span_of(sources),       span_of(targets),    span_of(weights),
                           span_of(times),         std::move(columns),  instant_digits};
          },
          as_it_is, as_it_is, as_it_is, as_it_is, nb::arg(), nb::arg(), nb::arg().none(),
          nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>(), nb::keep_alive<1, 4>(),
          nb::keep_alive<1, 5>(), nb::keep_alive<1, 6>());
}

}  // namespace

void bind_import(nb::module_& module) {
  nb::class_<EdgeFile>(module, "EdgeFile")
      .def(nb::init<path, std::string, std::string, std::string>())
      .def_rw("source_column", &EdgeFile::source_column)
      .def_rw("target_column", &EdgeFile::target_column)
      .def_rw("weight_column", &EdgeFile::weight_column)
      .def_rw("time_column", &EdgeFile::time_column)
      .def("read_table", &read_table<EdgeFile>, nb::keep_alive<1, 2>());
  bind_fields<VertexFile>(module).def("read_table", &read_table<VertexFile>,
                                      nb::keep_alive<1, 2>());
  bind_fields<ColumnUse>(module);
  bind_fields<ImportOptions>(module).def("skip_bad_lines",
                                         [](ImportOptions& self, const Monitor& monitor) {
                                           self.on_bad_line = monitor.on_bad_line();
                                         });
  bind_fields<ImportSummary>(module);
  bind_fields<ColumnOptions>(module).def("read_table", &read_table<ColumnOptions>,
                                         nb::keep_alive<1, 2>());
  bind_arrays(module);
  module.def("preview_import", &preview_import, WithoutGil());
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
