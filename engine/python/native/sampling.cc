// What a sample is asked for with, and what it gives on the host.
#include <algorithm>

#include "engine/python/native/recycler.h"

namespace edgeloam::python {
namespace {

void bind_sample_options(nb::module_& module) {
  nb::enum_<Direction>(module, "Direction")
      .value("IN", Direction::kIn)
      .value("OUT", Direction::kOut);
  nb::enum_<SubgraphKind>(module, "SubgraphKind")
      .value("directed", SubgraphKind::kDirected)
      .value("bidirectional", SubgraphKind::kBidirectional)
      .value("induced", SubgraphKind::kInduced);
  nb::class_<SampleOptions>(module, "SampleOptions")
      .def(nb::init<>())
      .def_rw("fanouts", &SampleOptions::fanouts)
      .def_rw("fanouts_by_type", &SampleOptions::fanouts_by_type)
      .def_rw("direction", &SampleOptions::direction)
      .def_rw("replace", &SampleOptions::replace)
      .def_rw("weighted", &SampleOptions::weighted)
      .def_rw("before", &SampleOptions::before)
      .def_rw("vertex_times", &SampleOptions::vertex_times)
      .def_rw("latest", &SampleOptions::latest)
      .def_rw("disjoint", &SampleOptions::disjoint)
      .def_rw("subgraph", &SampleOptions::subgraph)
      .def_rw("max_edges", &SampleOptions::max_edges)
      .def_rw("edge_ids", &SampleOptions::edge_ids)
      .def_rw("vertex_ids", &SampleOptions::vertex_ids)
      .def_rw("columns", &SampleOptions::columns)
      .def_rw("seed_columns", &SampleOptions::seed_columns)
      .def_rw("random_seed", &SampleOptions::random_seed)
      .def_rw("epoch", &SampleOptions::epoch)
      .def_rw("device", &SampleOptions::device)
      .def("exclude", [](SampleOptions& self, const Integers& sources, const Integers& targets,
                         const std::string& type) {
        for (std::size_t i = 0; i < std::min(sources.size(), targets.size()); ++i)
          self.excluded_edges.push_back({.source = sources(i), .target = targets(i), .type = type});
      });
  nb::class_<BatchOptions>(module, "BatchOptions")
      .def(nb::init<>())
      .def_rw("batch_size", &BatchOptions::batch_size)
      .def_rw("shuffle", &BatchOptions::shuffle)
      .def_rw("drop_last", &BatchOptions::drop_last)
      .def_rw("rank", &BatchOptions::rank)
      .def_rw("ranks", &BatchOptions::ranks)
      .def_rw("skip", &BatchOptions::skip)
      .def_rw("step", &BatchOptions::step);
}

void bind_starts(nb::module_& module) {
  nb::class_<Seeds> seeds(module, "Seeds");
  seeds.def(nb::init<>()).def_rw("type", &Seeds::type);
  def_array(seeds, "vertices", &Seeds::vertices);
  def_array(seeds, "times", &Seeds::times);

  nb::enum_<NegativeKind>(module, "NegativeKind")
      .value("non_edge", NegativeKind::kNonEdge)
      .value("any_target", NegativeKind::kAnyTarget)
      .value("any_pair", NegativeKind::kAnyPair);
  nb::class_<Links> links(module, "Links");
  links.def(nb::init<>())
      .def_rw("type", &Links::type)
      .def_rw("negatives", &Links::negatives)
      .def_rw("negative_kind", &Links::negative_kind)
      .def_rw("exclude_links", &Links::exclude_links);
  def_array(links, "sources", &Links::sources);
  def_array(links, "targets", &Links::targets);
  def_array(links, "times", &Links::times);
  def_array(links, "source_weights", &Links::source_weights);
  def_array(links, "target_weights", &Links::target_weights);
}

void bind_samples(nb::module_& module) {
  using Batch = Lent<Subgraph>;
  nb::class_<Batch> subgraph(module, "Subgraph");
  subgraph.def_prop_ro("batch", [](const Batch& self) { return self.batch.batch; })
      .def("take_columns", &Batch::take_columns)
      .def("vertex_ids", [](const Batch& self) { return to_python(self.batch.vertex_ids); });
  for (const auto& [name, counts] : {std::pair("vertices_per_hop", &Subgraph::vertices_per_hop),
                                     std::pair("edges_per_hop", &Subgraph::edges_per_hop),
                                     std::pair("vertex_type_starts", &Subgraph::vertex_type_starts),
                                     std::pair("edge_type_starts", &Subgraph::edge_type_starts)})
    subgraph.def_prop_ro(name, [member = counts](const Batch& self) { return self.batch.*member; });
  def_taken(subgraph, "vertices", &Subgraph::vertices);
  def_taken(subgraph, "neighbors", &Subgraph::neighbors);
  def_taken(subgraph, "expanded", &Subgraph::expanded);
  def_taken(subgraph, "positions", &Subgraph::positions);
  def_taken(subgraph, "seed_of", &Subgraph::seed_of);
  def_taken(subgraph, "link_sources", &Subgraph::link_sources);
  def_taken(subgraph, "link_targets", &Subgraph::link_targets);
  def_taken(subgraph, "edge_ids", &Subgraph::edge_ids);

  nb::class_<Hop> hop(module, "Hop");
  def_view(hop, "counts", &Hop::counts);
  def_view(hop, "neighbors", &Hop::neighbors);
  def_view(hop, "edge_ids", &Hop::edge_ids);
}

}  // namespace

Ids to_python(std::vector<Id> ids) {
  if (std::ranges::any_of(ids, [](const Id& id) { return id.index() != 0; })) return ids;
  std::vector<std::int64_t> integers(ids.size());
  std::ranges::transform(ids, integers.begin(),
                         [](const Id& id) { return std::get<std::int64_t>(id); });
  return to_numpy(std::move(integers));
}

void bind_sampling(nb::module_& module) {
  bind_sample_options(module);
  bind_starts(module);
  bind_samples(module);
}

}  // namespace edgeloam::python
