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

// A date is its ticks and their digits.
using Cell =
    std::variant<std::monostate, std::int64_t, double, std::string, std::pair<std::int64_t, int>>;
// Numbers come as an array, and anything else as a name and a list.
using EditColumn = std::variant<ArrayColumn, std::pair<std::string, std::vector<Cell>>>;

RowValues row_at(const EditColumn& column, std::size_t i, std::size_t count) {
  if (const auto* rows = std::get_if<ArrayColumn>(&column)) {
    const std::size_t bytes = rows->bytes.size() / count;
    return {rows->name, rows->value_type, rows->bytes.subspan(i * bytes, bytes)};
  }
  const std::string& name = std::get<1>(column).first;
  return std::visit(
      [&]<class T>(const T& value) -> RowValues {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return {name, std::nullopt};
        } else if constexpr (requires { value.first; }) {
          return {name, Instant(value.first, value.second)};
        } else {
          return {name, value};
        }
      },
      std::get<1>(column).second[i]);
}

std::vector<RowValues> rows_at(const std::vector<EditColumn>& columns, std::size_t i,
                               std::size_t count) {
  std::vector<RowValues> rows;
  rows.reserve(columns.size());
  for (const EditColumn& one : columns) rows.push_back(row_at(one, i, count));
  return rows;
}

// As the digits of times: they are in the store's unit, and no dates.
constexpr int kStoreUnit = -1;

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
              int digits, const std::vector<EditColumn>& columns) {
             EdgeValues values{.type = type};
             for (std::size_t i = 0, count = count_of(sources); i < count; ++i) {
               if (weights.size() != 0) values.weight = weights(i);
               if (times.size() != 0 && digits == kStoreUnit) values.time = times(i);
               if (times.size() != 0 && digits != kStoreUnit)
                 values.instant = Instant(times(i), digits);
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
      .def("remove_edges_older_than",
           [](WriteBatch& self, Time time, int digits, std::string_view type) {
             digits == kStoreUnit ? self.remove_edges_older_than(time, type)
                                  : self.remove_edges_older_than(Instant(time, digits), type);
           })
      .def("add_vertices",
           [](WriteBatch& self, const ManyIds& ids, std::string_view type,
              const std::vector<EditColumn>& columns) {
             for (std::size_t i = 0, count = count_of(ids); i < count; ++i)
               self.add_vertex(id_at(ids, i), type, rows_at(columns, i, count));
           })
      .def("remove_vertices",
           [](WriteBatch& self, const ManyIds& ids, std::string_view type) {
             for (std::size_t i = 0; i < count_of(ids); ++i)
               self.remove_vertex(id_at(ids, i), type);
           })
      .def("set_rows",
           [](WriteBatch& self, const ManyIds& ids, const EditColumn& rows,
              const std::string& type) {
             for (std::size_t i = 0, count = count_of(ids); i < count; ++i)
               self.set_row(id_at(ids, i), row_at(rows, i, count), type);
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
