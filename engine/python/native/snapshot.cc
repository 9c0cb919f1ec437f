#include <algorithm>
#include <functional>

#include "engine/python/native/buffers.h"
#include "engine/python/native/fields.h"
#include "engine/python/native/recycler.h"

namespace edgeloam::python {
namespace {

using Name = std::string_view;
using SnapshotClass = nb::class_<Snapshot>;
using GpuIntegers = nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig, nb::device::cuda>;

Direction direction_of(const std::string& name) {
  return detail::parse_choice<Direction>(name, "direction");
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
      .def("vertices",
           [](const Snapshot& self, Name type) {
             return to_numpy(without_gil([&] { return self.vertices(type); }));
           })
      .def("has_index", &Snapshot::has_index)
      .def("split", &Snapshot::split, WithoutGil())
      .def("find", &Snapshot::find, WithoutGil())
      .def("parse_time", &Snapshot::parse_time)
      .def("parse_start_time", &Snapshot::parse_start_time)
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
           [](const Snapshot& self, const Integers& vertices, const std::string& direction,
              Name type) {
             return to_numpy(without_gil(
                 [&] { return self.degrees(span_of(vertices), direction_of(direction), type); }));
           })
      .def("neighbors",
           [](const Snapshot& self, Index vertex, const std::string& direction, Name type) {
             return to_numpy(without_gil(
                 [&] { return self.neighbors(vertex, direction_of(direction), type); }));
           })
      .def("edges",
           [](const Snapshot& self, Index vertex, const std::string& direction, Name type) {
             const auto edges =
                 without_gil([&] { return self.edges(vertex, direction_of(direction), type); });
             const auto field = [&](auto member) {
               return to_numpy(each_of(edges, std::mem_fn(member)));
             };
             return std::tuple(field(&Neighbor::vertex), field(&Neighbor::weight),
                               field(&Neighbor::time), field(&Neighbor::id));
           });
}

void bind_meanings(SnapshotClass& snapshot) {
  snapshot.def("categories", &Snapshot::categories, WithoutGil())
      .def(
          "words",
          [](const Snapshot& self, Name column, const Integers& codes, Name type) {
            return self.words(column, span_of(codes), type);
          },
          WithoutGil())
      .def("nulls",
           [](const Snapshot& self, Name column, const Integers& indices, Name type) {
             const std::vector<bool> nulls =
                 without_gil([&] { return self.nulls(column, span_of(indices), type); });
             return to_numpy(std::vector<std::uint8_t>(nulls.begin(), nulls.end()));
           })
      .def("times_of",
           [](const Snapshot& self, const Integers& ticks, int digits) {
             return to_numpy(each_of(
                 span_of(ticks), [&](std::int64_t one) { return self.time_of({one, digits}); }));
           })
      .def("instant_digits", [](const Snapshot& self) { return self.instant_of(0).digits; });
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

// The library's threads share the buffers, and must not have to take the GIL to let go of them.
struct BufferOffers {
  std::shared_ptr<Buffers> buffers = std::make_shared<Buffers>();
};

std::optional<PlacedBatch> next_in(PythonEpoch& self, const BufferOffers& offers) {
  const std::shared_ptr<Buffers>& buffers = offers.buffers;
  GpuSubgraph* const taken = without_gil([&] {
    return self.source().next_in([buffers](std::size_t bytes) { return buffers->allocate(bytes); });
  });
  if (taken == nullptr) return std::nullopt;
  GpuSubgraph batch = std::exchange(*taken, {});
  const nb::capsule owner = capsule_of(batch.memory);
  const auto placed = [&](auto values, std::size_t arrays = 1) {
    return Placed({reinterpret_cast<const std::uint8_t*>(values.data),
                   {arrays * values.size * sizeof *values.data},
                   owner},
                  buffers->claim(values.data));
  };
  std::vector<std::tuple<Column, Placed>> columns;
  columns.reserve(batch.columns.size());
  for (const GpuRows& rows : batch.columns) columns.emplace_back(rows.column, placed(rows.bytes));
  return PlacedBatch(Lent<Subgraph>{std::move(batch.host)},
                     std::vector{placed(batch.vertices), placed(batch.neighbors, 2),
                                 placed(batch.seed_of), placed(batch.edge_ids)},
                     std::move(columns));
}

void bind_epochs(nb::module_& module) {
  bind_fields<CardStats>(module);
  bind_fields<RowStats>(module);
  bind_fields<SampleStats>(module);
  nb::class_<BufferOffers>(module, "Buffers")
      .def(nb::init<>())
      .def("offer", [](const BufferOffers& self, Buffers::Ticket ticket, std::uintptr_t address,
                       std::size_t bytes) { self.buffers->offer(ticket, address, bytes); })
      .def("withdraw", [](const BufferOffers& self, Buffers::Ticket ticket) {
        return self.buffers->withdraw(ticket);
      });
  nb::class_<PythonEpoch>(module, "Epoch")
      .def("next", &PythonEpoch::next)
      .def("next_in", &next_in)
      .def(
          "hold", [](PythonEpoch&, nb::handle) {}, nb::keep_alive<1, 2>())
      .def(
          "next_on_gpu",
          [](PythonEpoch& self) {
            GpuSubgraph* batch = self.source().next_on_gpu();
            return batch != nullptr ? std::optional(std::exchange(*batch, {})) : std::nullopt;
          },
          WithoutGil())
      .def("batch_count", [](PythonEpoch& self) { return self.source().batch_count(); })
      .def("stats", [](PythonEpoch& self) { return self.source().stats(); });

  bind_fields<RowLoaderOptions>(module);
  bind_lent<RowBatch>(module);
  nb::class_<PythonRowLoader>(module, "RowLoader").def("next", &PythonRowLoader::next);
}

void bind_pagerank(nb::module_& module) {
  bind_fields<PageRankOptions>(module, {"personalize"})
      .def("personalize", [](PageRankOptions& self, const Integers& vertices,
                             const InArray<const double>& weights, const std::string& type) {
        for (std::size_t i = 0; i < std::min(vertices.size(), weights.size()); ++i)
          self.personalize.push_back({.vertex = vertices(i), .weight = weights(i), .type = type});
      });
  bind_fields<PageRankResult>(module, {"top"}).def("top", [](const PageRankResult& self) {
    return std::tuple(to_numpy(each_of(self.top, std::mem_fn(&RankedVertex::vertex))),
                      to_numpy(each_of(self.top, std::mem_fn(&RankedVertex::score))));
  });
  module.def("top_k", [](const InArray<const double>& scores, std::size_t count) {
    return to_numpy(without_gil([&] { return top_k(span_of(scores), count); }));
  });
}

template <class Options, class Result>
void bind_algorithm(nb::module_& module, const char* name,
                    Result (*algorithm)(const Snapshot&, const Options&)) {
  bind_fields<Options>(module);
  module.def(name, [algorithm](const Snapshot& graph, const Options& options) {
    return to_numpy(without_gil([&] { return algorithm(graph, options); }));
  });
}

void bind_algorithms(nb::module_& module) {
  bind_fields<DistanceOptions>(module);
  module.def("distances", [](const Snapshot& graph, Index source, const DistanceOptions& options) {
    return to_numpy(without_gil([&] { return distances(graph, source, options); }));
  });
  bind_algorithm(module, "components", components);
  bind_algorithm(module, "communities", communities);
  bind_algorithm(module, "clustering", clustering);
}

}  // namespace

void bind_snapshot(nb::module_& module) {
  bind_epochs(module);
  bind_fields<WalkOptions>(module);
  bind_pagerank(module);
  SnapshotClass snapshot(module, "Snapshot");
  bind_lookups(snapshot);
  bind_meanings(snapshot);
  bind_queries(snapshot);
  bind_points(module, snapshot);
  bind_algorithms(module);
}

}  // namespace edgeloam::python
