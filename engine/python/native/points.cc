// The point queries, and the streams of edges and vertices.
#include "engine/python/native/fields.h"

namespace edgeloam::python {
namespace {

// A reader that takes the stream over marks it as released.
nb::capsule capsule_of_stream(const Snapshot& graph, const StreamOptions& options, bool of_edges) {
  auto stream = std::make_unique<ArrowArrayStream>();
  without_gil([&] { (of_edges ? stream_edges : stream_vertices)(graph, *stream, options); });
  return {stream.release(), "arrow_array_stream", [](void* held) noexcept {
            const std::unique_ptr<ArrowArrayStream> own(static_cast<ArrowArrayStream*>(held));
            if (own->release != nullptr) own->release(own.get());
          }};
}

void bind_point_structs(nb::module_& module) {
  bind_fields<QueryOptions>(module);
  bind_fields<PageOptions>(module);
  bind_fields<PathOptions>(module);
  bind_fields<LocalRankOptions>(module);
  bind_fields<StreamOptions>(module);
  bind_fields<EdgeList>(module);
  bind_fields<VertexList>(module);
  bind_fields<EdgeRun>(module);
  bind_fields<Neighborhood>(module);
  bind_fields<ShortestPath>(module);
  bind_fields<LocalRanks>(module);
  bind_fields<EdgePage>(module, {"columns"}).def("take_columns", [](EdgePage& self) {
    std::vector<std::tuple<Column, OutArray<std::uint8_t>>> columns;
    columns.reserve(self.columns.size());
    for (Rows& rows : std::exchange(self.columns, {})) {
      const auto owned = std::make_shared<std::vector<std::byte>>(std::move(rows.bytes));
      columns.emplace_back(
          rows.column, OutArray<std::uint8_t>(owned->data(), {owned->size()}, capsule_of(owned)));
    }
    return columns;
  });
}

}  // namespace

void bind_points(nb::module_& module, nb::class_<Snapshot>& snapshot) {
  bind_point_structs(module);
  snapshot.def("has_edge", &Snapshot::has_edge, WithoutGil())
      .def("has_edges",
           [](const Snapshot& self, const Integers& sources, const Integers& targets,
              const QueryOptions& options) {
             const std::vector<bool> found = without_gil(
                 [&] { return self.has_edges(span_of(sources), span_of(targets), options); });
             return to_numpy(std::vector<std::uint8_t>(found.begin(), found.end()));
           })
      .def("edges_between", &Snapshot::edges_between, WithoutGil())
      .def("edge_page", &Snapshot::edge_page, WithoutGil())
      .def("scan_edges", &Snapshot::scan_edges, WithoutGil())
      .def("common_neighbors", &Snapshot::common_neighbors, WithoutGil())
      .def(
          "within_hops",
          [](const Snapshot& self, const Integers& sources, int hops, const QueryOptions& options) {
            return self.within_hops(span_of(sources), hops, options);
          },
          WithoutGil())
      .def("subgraph", &Snapshot::subgraph, WithoutGil())
      .def("shortest_path", &Snapshot::shortest_path, WithoutGil())
      .def(
          "local_pagerank",
          [](const Snapshot& self, const Integers& sources, const LocalRankOptions& ranking,
             const QueryOptions& options) {
            return self.local_pagerank(span_of(sources), ranking, options);
          },
          WithoutGil())
      .def("stream", &capsule_of_stream)
      .def("source_count", [](const Snapshot& self, const QueryOptions& options) {
        return self.index_count(
            self.schema().vertex_types[find_source_type(self.schema(), options)]);
      });
}

}  // namespace edgeloam::python
