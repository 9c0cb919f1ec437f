// What a sample is asked for with, and what it gives on the host.
#include <algorithm>

#include "engine/python/native/fields.h"
#include "engine/python/native/recycler.h"

namespace edgeloam::python {

Ids to_python(std::vector<Id> ids) {
  if (std::ranges::any_of(ids, [](const Id& id) { return id.index() != 0; })) return ids;
  std::vector<std::int64_t> integers(ids.size());
  std::ranges::transform(ids, integers.begin(),
                         [](const Id& id) { return std::get<std::int64_t>(id); });
  return to_numpy(std::move(integers));
}

void bind_sampling(nb::module_& module) {
  bind_fields<SampleOptions>(module, {"excluded_edges"})
      .def("exclude", [](SampleOptions& self, const Integers& sources, const Integers& targets,
                         const std::string& type) {
        for (std::size_t i = 0; i < std::min(sources.size(), targets.size()); ++i)
          self.excluded_edges.push_back({.source = sources(i), .target = targets(i), .type = type});
      });
  bind_fields<BatchOptions>(module);
  bind_fields<Seeds>(module);
  bind_fields<Links>(module);
  bind_fields<Hop>(module);
  bind_lent<Subgraph>(module).def("counts", [](const Lent<Subgraph>& self) {
    const Subgraph& batch = self.batch;
    return std::tuple(batch.vertex_type_starts, batch.edge_type_starts, batch.vertices_per_hop,
                      batch.edges_per_hop);
  });
}

}  // namespace edgeloam::python
