#include "engine/python/native/recycler.h"

namespace edgeloam::python {
namespace {

void bind_sample_stats(nb::module_& module) {
  nb::class_<CardStats>(module, "CardStats")
      .def_ro("waves", &CardStats::waves)
      .def_ro("reads", &CardStats::reads)
      .def_ro("link_bytes", &CardStats::link_bytes)
      .def_ro("host_chosen_edges", &CardStats::host_chosen_edges)
      .def_ro("kernel_edges", &CardStats::kernel_edges)
      .def_ro("pages_checked", &CardStats::pages_checked)
      .def_ro("kernel_cycles", &CardStats::kernel_cycles);
  nb::class_<SampleStats>(module, "SampleStats")
      .def_prop_ro("device", [](const SampleStats& self) { return to_string(self.device); })
      .def_ro("batches", &SampleStats::batches)
      .def_ro("sampled_edges", &SampleStats::sampled_edges)
      .def_ro("bytes_read", &SampleStats::bytes_read)
      .def_ro("cards", &SampleStats::cards);
}

}  // namespace

void bind_epochs(nb::module_& module) {
  bind_sample_stats(module);
  nb::class_<PythonEpoch>(module, "Epoch")
      .def("next", &PythonEpoch::next)
      .def(
          "next_on_gpu",
          [](PythonEpoch& self) {
            GpuSubgraph* batch = self.source().next_on_gpu();
            return batch != nullptr ? std::optional(std::exchange(*batch, {})) : std::nullopt;
          },
          WithoutGil())
      .def("batch_count", [](PythonEpoch& self) { return self.source().batch_count(); })
      .def("stats", [](PythonEpoch& self) { return self.source().stats(); });

  nb::class_<RowLoaderOptions>(module, "RowLoaderOptions")
      .def(nb::init<std::vector<std::string>, std::string, std::int64_t, std::int64_t, std::int64_t,
                    std::uint64_t, std::uint32_t>());
  nb::class_<Lent<RowBatch>> batch(module, "RowBatch");
  batch.def("take_columns", &Lent<RowBatch>::take_columns);
  def_taken(batch, "indices", &RowBatch::indices);
  nb::class_<PythonRowLoader>(module, "RowLoader").def("next", &PythonRowLoader::next);
}

}  // namespace edgeloam::python
