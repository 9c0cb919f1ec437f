#include "engine/python/native/ranks.h"

#include "engine/python/native/fields.h"

namespace edgeloam::python {
namespace {

nb::list views_of(std::span<const Transfer> transfers) {
  nb::list views;
  for (const auto [rank, bytes] : transfers) {
    views.append(nb::make_tuple(
        rank, nb::steal(PyMemoryView_FromMemory(reinterpret_cast<char*>(bytes.data()),
                                                std::ssize(bytes), PyBUF_WRITE))));
  }
  return views;
}

// Python's exception must not outlive the GIL.
template <class Call>
void call_python(Call call) {
  const nb::gil_scoped_acquire acquired;
  try {
    call();
  } catch (const nb::python_error& error) {
    throw Error(ErrorCode::kUnreachable, nb::str(error.value()).c_str());
  }
}

}  // namespace

PythonRanks::PythonRanks(int rank, int ranks, double timeout_seconds, nb::object transfer,
                         nb::object all_gather_on_gpu)
    : transfer_(std::move(transfer)), all_gather_on_gpu_(std::move(all_gather_on_gpu)) {
  Exchange exchange{.rank = rank, .ranks = ranks, .timeout_seconds = timeout_seconds};
  exchange.transfer = [this](std::span<const Transfer> sends, std::span<const Transfer> receives) {
    call_python([&] { transfer_(views_of(sends), views_of(receives)); });
  };
  if (!all_gather_on_gpu_.is_none()) {
    exchange.all_gather_on_gpu = [this](GpuSpan<std::byte> parts) {
      call_python(
          [&] { all_gather_on_gpu_(std::bit_cast<std::uintptr_t>(parts.data), parts.size); });
    };
  }
  ranks_ = std::make_unique<Ranks>(std::move(exchange));
}

PythonRanks::~PythonRanks() {
  const nb::gil_scoped_release released;
  ranks_.reset();
}

void bind_ranks(nb::module_& module) {
  using std::filesystem::path;
  bind_fields<Traffic>(module);
  bind_fields<ShardOptions>(module);
  bind_fields<ShardSummary>(module);
  module.def("write_shards", &write_shards, WithoutGil());
  nb::class_<PythonRanks>(module, "Ranks")
      .def(nb::init<int, int, double, nb::object, nb::object>(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg(), nb::arg().none())
      .def(
          "import_files",
          [](const PythonRanks& self, const path& folder, const std::vector<EdgeFile>& files,
             const ImportOptions& options) {
            return self.ranks().import_files(folder, files, options);
          },
          WithoutGil())
      .def(
          "import_arrays",
          [](const PythonRanks& self, const path& folder, std::vector<ArrayEdges> edges,
             std::vector<ArrayVertices> vertices, const ImportOptions& options) {
            return self.ranks().import_arrays(folder, {std::move(edges), std::move(vertices)},
                                              options);
          },
          WithoutGil())
      .def("traffic", [](const PythonRanks& self) { return self.ranks().traffic(); })
      .def("abort",
           [](const PythonRanks& self, const std::string& cause) { self.ranks().abort(cause); })
      .def("leave", [](const PythonRanks& self) { self.ranks().leave(); }, WithoutGil());
}

}  // namespace edgeloam::python
