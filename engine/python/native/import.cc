#include "engine/python/native/binding.h"
#include "engine/python/native/monitor.h"

namespace edgeloam::python {
namespace {

using std::filesystem::path;

void bind_import_options(nb::module_& module) {
  nb::enum_<FileFormat>(module, "FileFormat")
      .value("auto", FileFormat::kAuto)
      .value("edgelist", FileFormat::kEdgeList)
      .value("csv", FileFormat::kCsv)
      .value("tsv", FileFormat::kTsv)
      .value("mtx", FileFormat::kMatrixMarket)
      .value("npy", FileFormat::kNumpy)
      .value("npz", FileFormat::kNumpy)
      .value("graphalytics", FileFormat::kGraphalytics)
      .value("konect", FileFormat::kKonect)
      .value("triples", FileFormat::kTriples)
      .value("parquet", FileFormat::kParquet)
      .value("arrow", FileFormat::kParquet)
      .value("ogb", FileFormat::kOgb);
  nb::class_<EdgeFile>(module, "EdgeFile")
      .def(nb::init<path, std::string, std::string, std::string>());
  nb::class_<VertexFile>(module, "VertexFile").def(nb::init<path, std::string, std::string>());
  nb::class_<ImportOptions>(module, "ImportOptions")
      .def(nb::init<>())
      .def_rw("format", &ImportOptions::format)
      .def_rw("delimiter", &ImportOptions::delimiter)
      .def_rw("header", &ImportOptions::header)
      .def_rw("source_column", &ImportOptions::source_column)
      .def_rw("target_column", &ImportOptions::target_column)
      .def_rw("weight", &ImportOptions::weight_column)
      .def_rw("time", &ImportOptions::time_column)
      .def_rw("type_column", &ImportOptions::type_column)
      .def_rw("edge_id_column", &ImportOptions::edge_id_column)
      .def_rw("edge_ids", &ImportOptions::edge_ids)
      .def_rw("vertex_files", &ImportOptions::vertex_files)
      .def_rw("undirected", &ImportOptions::undirected)
      .def_rw("dedup", &ImportOptions::dedup)
      .def_rw("chunk_size", &ImportOptions::chunk_bytes)
      .def_rw("partition_size", &ImportOptions::partition_bytes)
      .def_rw("folders", &ImportOptions::folders)
      .def_rw("resources", &ImportOptions::resources)
      .def("report_to", [](ImportOptions& self, const Monitor& monitor, bool skips_bad_lines) {
        self.on_progress = monitor.on_progress();
        self.on_notice = monitor.on_notice();
        if (skips_bad_lines) self.on_bad_line = monitor.on_bad_line();
      });
  nb::class_<ImportSummary>(module, "ImportSummary")
      .def_ro("vertices", &ImportSummary::vertices)
      .def_ro("edges", &ImportSummary::edges)
      .def_ro("duplicates_dropped", &ImportSummary::duplicates_dropped)
      .def_ro("bad_lines", &ImportSummary::bad_lines);
}

void bind_column_options(nb::module_& module) {
  nb::enum_<RowOrder>(module, "RowOrder")
      .value("auto", RowOrder::kAuto)
      .value("index", RowOrder::kByIndex)
      .value("id", RowOrder::kById);
  nb::class_<ColumnOptions>(module, "ColumnOptions")
      .def(nb::init<>())
      .def_rw("of_edges", &ColumnOptions::of_edges)
      .def_rw("type", &ColumnOptions::type)
      .def_prop_rw(
          "dtype",
          [](const ColumnOptions& self) {
            return self.value_type ? to_string(*self.value_type) : "";
          },
          [](ColumnOptions& self, std::string_view name) {
            self.value_type = parse_value_type(name);
          })
      .def_rw("order", &ColumnOptions::order)
      .def_rw("id_column", &ColumnOptions::id_column)
      .def_rw("skip_unknown", &ColumnOptions::skip_unknown)
      .def_rw("value_columns", &ColumnOptions::value_columns)
      .def_rw("delimiter", &ColumnOptions::delimiter)
      .def_rw("header", &ColumnOptions::header)
      .def("report_to", [](ColumnOptions& self, const Monitor& monitor) {
        self.on_progress = monitor.on_progress();
        self.on_notice = monitor.on_notice();
      });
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
  bind_import_options(module);
  bind_column_options(module);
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
