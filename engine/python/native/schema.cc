#include "engine/python/native/binding.h"

namespace edgeloam::python {

void bind_schema(nb::module_& module) {
  nb::class_<EdgeType>(module, "EdgeType")
      .def(nb::init<std::string, int, int, bool, bool, bool>())
      .def_ro("relation", &EdgeType::relation)
      .def_ro("source_type", &EdgeType::source_type)
      .def_ro("target_type", &EdgeType::target_type)
      .def_ro("has_weights", &EdgeType::has_weights)
      .def_ro("has_times", &EdgeType::has_times)
      .def_ro("has_ids", &EdgeType::has_ids);
  nb::class_<Column>(module, "Column")
      .def(nb::init<>())
      .def_rw("name", &Column::name)
      .def_prop_rw(
          "value_type", [](const Column& self) { return to_string(self.value_type); },
          [](Column& self, std::string_view name) { self.value_type = parse_value_type(name); })
      .def_rw("width", &Column::width)
      .def_rw("of_edges", &Column::of_edges)
      .def_rw("type", &Column::type)
      .def_rw("shape", &Column::shape)
      .def_rw("is_boolean", &Column::is_boolean);
  nb::class_<Schema>(module, "Schema")
      .def(nb::init<std::vector<std::string>, std::vector<EdgeType>, std::vector<Column>, int,
                    std::string, std::string>())
      .def_ro("vertex_types", &Schema::vertex_types)
      .def_ro("edge_types", &Schema::edge_types)
      .def_ro("columns", &Schema::columns)
      .def_ro("time_digits", &Schema::time_digits)
      .def_ro("weight_name", &Schema::weight_name)
      .def_ro("time_name", &Schema::time_name)
      .def("find_vertex_type", &find_vertex_type)
      .def("find_edge_type", &find_edge_type)
      .def("find_column", &find_column);
}

}  // namespace edgeloam::python
