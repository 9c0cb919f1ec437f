#include <algorithm>
#include <functional>

#include "engine/python/native/monitor.h"
#include "engine/python/native/recycler.h"

namespace edgeloam::python {
namespace {

using Name = std::string_view;
using SnapshotClass = nb::class_<Snapshot>;
using GpuIntegers = nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig, nb::device::cuda>;

// Calls a method without the GIL, and gives its vector to NumPy.
template <class T, class... Arguments>
auto as_array(std::vector<T> (Snapshot::*method)(Arguments...) const) {
  return [method](const Snapshot& self, Arguments... arguments) {
    return to_numpy(without_gil([&] { return (self.*method)(arguments...); }));
  };
}

// Calls convert(value) for each, without the GIL.
template <class Values, class Convert>
auto each_of(const Values& values, Convert convert) {
  return without_gil([&] {
    std::vector<std::decay_t<decltype(convert(values[0]))>> results(values.size());
    std::ranges::transform(values, results.begin(), convert);
    return results;
  });
}

// In parts, since an Id is five times as large.
std::vector<Index> indices_of_integers(const Snapshot& graph, std::span<const std::int64_t> ids,
                                       Name type) {
  constexpr std::size_t kPart = 1 << 16;
  std::vector<Index> indices(ids.size());
  for (std::size_t first = 0; first < ids.size(); first += kPart) {
    const auto part = ids.subspan(first, std::min(kPart, ids.size() - first));
    std::ranges::copy(graph.indices_of(std::vector<Id>(part.begin(), part.end()), type),
                      &indices[first]);
  }
  return indices;
}

void bind_lookups(SnapshotClass& snapshot) {
  snapshot.def("commit_number", &Snapshot::commit_number)
      .def("key", &Snapshot::key)
      .def("schema", &Snapshot::schema)
      .def("vertex_count", &Snapshot::vertex_count)
      .def("edge_count", &Snapshot::edge_count)
      .def("index_count", &Snapshot::index_count)
      .def("edge_id_count", &Snapshot::edge_id_count)
      .def("vertices", as_array(&Snapshot::vertices))
      .def("has_index", &Snapshot::has_index)
      .def("split", &Snapshot::split, WithoutGil())
      .def("find", &Snapshot::find, WithoutGil())
      .def("parse_time", &Snapshot::parse_time)
      .def("format_time", &Snapshot::format_time)
      .def("indices_of_integers",
           [](const Snapshot& self, const Integers& ids, Name type) {
             return to_numpy(
                 without_gil([&] { return indices_of_integers(self, span_of(ids), type); }));
           })
      .def("indices_of",
           [](const Snapshot& self, const std::vector<Id>& ids, Name type) {
             return to_numpy(without_gil([&] { return self.indices_of(ids, type); }));
           })
      .def("ids_of",
           [](const Snapshot& self, const Integers& vertices, Name type) {
             return to_python(without_gil([&] { return self.ids_of(span_of(vertices), type); }));
           })
      .def("degrees",
           [](const Snapshot& self, const Integers& vertices, Direction direction, Name type) {
             return to_numpy(
                 without_gil([&] { return self.degrees(span_of(vertices), direction, type); }));
           })
      .def("neighbors", as_array(&Snapshot::neighbors))
      .def("edges", [](const Snapshot& self, Index vertex, Direction direction, Name type) {
        const auto edges = without_gil([&] { return self.edges(vertex, direction, type); });
        const auto field = [&](auto member) {
          return to_numpy(each_of(edges, std::mem_fn(member)));
        };
        return std::tuple(field(&Neighbor::vertex), field(&Neighbor::weight),
                          field(&Neighbor::time), field(&Neighbor::id));
      });
}

void bind_queries(SnapshotClass& snapshot) {
  snapshot
      .def(
          "sample",
          [](const Snapshot& self, Seeds& seeds, const SampleOptions& options, std::int64_t batch) {
            return Lent<Subgraph>{self.sample(std::exchange(seeds, {}), options, batch)};
          },
          WithoutGil())
      .def(
          "sample_epoch",
          [](const Snapshot& self, Seeds& seeds, const SampleOptions& options,
             const BatchOptions& batching) {
            return PythonEpoch(self.sample_epoch(std::exchange(seeds, {}), options, batching));
          },
          WithoutGil())
      .def(
          "sample_links",
          [](const Snapshot& self, Links& links, const SampleOptions& options,
             const BatchOptions& batching) {
            return PythonEpoch(self.sample_links(std::exchange(links, {}), options, batching));
          },
          WithoutGil())
      .def(
          "sample_hop",
          [](const Snapshot& self, const Integers& keys, const SampleOptions& options, Name type,
             std::int64_t batch) { return self.sample_hop(span_of(keys), options, type, batch); },
          WithoutGil())
      .def(
          "sample_hop_on_gpu",
          [](const Snapshot& self, const GpuIntegers& keys, const SampleOptions& options, Name type,
             std::int64_t batch) {
            return self.sample_hop_on_gpu({keys.data(), keys.size()}, options, type, batch);
          },
          WithoutGil())
      .def("walk",
           [](const Snapshot& self, const Integers& starts, const WalkOptions& options) {
             return to_numpy(without_gil([&] { return self.walk(span_of(starts), options); }));
           })
      .def(
          "gather",
          [](const Snapshot& self, Name column, const Integers& indices,
             const InArray<std::uint8_t>& into, Name type) {
            self.gather(column, span_of(indices), std::as_writable_bytes(span_of(into)), type);
          },
          WithoutGil())
      .def(
          "gather_on_gpu",
          [](const Snapshot& self, Name column, const GpuIntegers& indices,
             const nb::ndarray<nb::c_contig, nb::device::cuda>& into, Name type,
             const Device& device) {
            self.gather_on_gpu(column, {indices.data(), indices.size()},
                               {static_cast<std::byte*>(into.data()), into.nbytes()}, type, device);
          },
          WithoutGil())
      .def(
          "load_rows",
          [](const Snapshot& self, const RowLoaderOptions& options) {
            return PythonRowLoader(self.load_rows(options));
          },
          WithoutGil())
      .def("pagerank", &Snapshot::pagerank, WithoutGil());
}

void bind_pagerank(nb::module_& module) {
  nb::class_<PageRankOptions> options(module, "PageRankOptions");
  options.def(nb::init<>())
      .def_rw("damping", &PageRankOptions::damping)
      .def_rw("tolerance", &PageRankOptions::tolerance)
      .def_rw("max_iterations", &PageRankOptions::max_iterations)
      .def_rw("iterations", &PageRankOptions::iterations)
      .def_rw("weighted", &PageRankOptions::weighted)
      .def_rw("top", &PageRankOptions::top)
      .def_rw("device", &PageRankOptions::device)
      .def("personalize",
           [](PageRankOptions& self, const Integers& vertices,
              const InArray<const double>& weights) {
             for (std::size_t i = 0; i < std::min(vertices.size(), weights.size()); ++i)
               self.personalize.push_back({.vertex = vertices(i), .weight = weights(i)});
           })
      .def("report_to", [](PageRankOptions& self, const Monitor& monitor) {
        self.on_progress = monitor.on_progress();
      });
  def_array(options, "start", &PageRankOptions::start);

  nb::class_<PageRankResult> result(module, "PageRankResult");
  result.def_ro("iterations", &PageRankResult::iterations)
      .def_ro("converged", &PageRankResult::converged)
      .def_ro("bytes_uploaded", &PageRankResult::bytes_uploaded)
      .def_prop_ro("device", [](const PageRankResult& self) { return to_string(self.device); })
      .def("top", [](const PageRankResult& self) {
        return std::tuple(to_numpy(each_of(self.top, std::mem_fn(&RankedVertex::vertex))),
                          to_numpy(each_of(self.top, std::mem_fn(&RankedVertex::score))));
      });
  def_view(result, "scores", &PageRankResult::scores);
  module.def("top_k", [](const InArray<const double>& scores, std::size_t count) {
    return to_numpy(without_gil([&] { return top_k(span_of(scores), count); }));
  });
}

}  // namespace

void bind_snapshot(nb::module_& module) {
  nb::class_<WalkOptions>(module, "WalkOptions")
      .def(nb::init<std::int64_t, double, double, Direction, std::string, std::uint64_t,
                    std::uint32_t, std::int64_t>());
  bind_pagerank(module);
  SnapshotClass snapshot(module, "Snapshot");
  bind_lookups(snapshot);
  bind_queries(snapshot);
}

}  // namespace edgeloam::python
