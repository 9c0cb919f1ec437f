#include "engine/python/native/fields.h"

namespace edgeloam::python {
namespace {

// Integers come as an array, and anything else as a list.
using ManyIds = std::variant<Integers, std::vector<Id>>;

std::size_t count_of(const ManyIds& ids) {
  return std::visit([](const auto& all) { return all.size(); }, ids);
}

Id id_at(const ManyIds& ids, std::size_t i) {
  return std::visit([&](const auto& all) { return Id(all.data()[i]); }, ids);
}

std::span<const std::byte> row_at(const ArrayColumn& rows, std::size_t i, std::size_t count) {
  const std::size_t bytes = rows.bytes.size() / count;
  return rows.bytes.subspan(i * bytes, bytes);
}

std::vector<RowValues> rows_at(const std::vector<ArrayColumn>& columns, std::size_t i,
                               std::size_t count) {
  std::vector<RowValues> rows;
  rows.reserve(columns.size());
  for (const ArrayColumn& one : columns)
    rows.emplace_back(one.name, one.value_type, row_at(one, i, count));
  return rows;
}

}  // namespace

// The package has checked that all arguments have as many values.
void bind_write_batch(nb::module_& module) {
  bind_fields<SchemaChange>(module);
  nb::class_<WriteBatch>(module, "WriteBatch")
      .def(nb::init<>())
      .def_static("from_file", &WriteBatch::from_file, WithoutGil())
      .def("put_edges",
           [](WriteBatch& self, bool upserts, const ManyIds& sources, const ManyIds& targets,
              const std::string& type, const InArray<const double>& weights, const Integers& times,
              const std::vector<ArrayColumn>& columns) {
             EdgeValues values{.type = type};
             for (std::size_t i = 0, count = count_of(sources); i < count; ++i) {
               if (weights.size() != 0) values.weight = weights(i);
               if (times.size() != 0) values.time = times(i);
               values.rows = rows_at(columns, i, count);
               upserts ? self.upsert_edge(id_at(sources, i), id_at(targets, i), values)
                       : self.add_edge(id_at(sources, i), id_at(targets, i), values);
             }
           })
      .def("remove_edges",
           [](WriteBatch& self, const ManyIds& sources, const ManyIds& targets,
              std::string_view type) {
             for (std::size_t i = 0; i < count_of(sources); ++i)
               self.remove_edge(id_at(sources, i), id_at(targets, i), type);
           })
      .def("remove_edges_by_id",
           [](WriteBatch& self, const Integers& ids, std::string_view type) {
             for (const EdgeId id : span_of(ids)) self.remove_edge_by_id(id, type);
           })
      .def("remove_edges_before",
           [](WriteBatch& self, Time time, std::string_view type) {
             self.remove_edges_before(time, type);
           })
      .def("add_vertices",
           [](WriteBatch& self, const ManyIds& ids, std::string_view type,
              const std::vector<ArrayColumn>& columns) {
             for (std::size_t i = 0, count = count_of(ids); i < count; ++i)
               self.add_vertex(id_at(ids, i), type, rows_at(columns, i, count));
           })
      .def("remove_vertices",
           [](WriteBatch& self, const ManyIds& ids, std::string_view type) {
             for (std::size_t i = 0; i < count_of(ids); ++i)
               self.remove_vertex(id_at(ids, i), type);
           })
      .def("set_rows",
           [](WriteBatch& self, const ManyIds& ids, const ArrayColumn& rows,
              const std::string& type) {
             for (std::size_t i = 0, count = count_of(ids); i < count; ++i)
               self.set_row(rows.name, id_at(ids, i), rows.value_type, row_at(rows, i, count),
                            type);
           })
      .def("alter", [](WriteBatch& self, const SchemaChange& change) { self.alter(change); })
      .def("require_unchanged",
           [](WriteBatch& self, const Snapshot& snapshot, const std::string& read,
              const ManyIds& ids, const std::string& type) {
             const auto what = detail::parse_choice<Read>(read, "read");
             for (std::size_t i = 0; i < count_of(ids); ++i)
               self.require_unchanged(snapshot, what, id_at(ids, i), type);
           })
      .def("size", &WriteBatch::size)
      .def("clear", &WriteBatch::clear);
}

}  // namespace edgeloam::python
