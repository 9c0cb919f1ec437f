// Results that stay in a GPU's memory.
#include "engine/python/native/fields.h"
#include "engine/python/native/recycler.h"

namespace edgeloam::python {
namespace {

struct GpuBytes {
  std::span<const std::byte> bytes;
  GpuMemory memory;
};

template <class T>
GpuBytes gpu_bytes(GpuSpan<const T> values, GpuMemory memory) {
  return {std::as_bytes(std::span(values.data, values.size)), std::move(memory)};
}

template <class Result>
void def_gpu_bytes(nb::class_<Result>& result, const char* name,
                   GpuSpan<const std::int64_t> Result::* member) {
  result.def_prop_ro(name,
                     [member](const Result& self) { return gpu_bytes(self.*member, self.memory); });
}

// `other_stream` is the reader's, where that is not the one in whose order the memory is freed.
nb::ndarray<nb::array_api> to_dlpack(const GpuBytes& self, const std::vector<std::size_t>& shape,
                                     std::uint8_t type_code, std::uint8_t bits,
                                     const Device& device,
                                     std::optional<std::uintptr_t> other_stream) {
  const nb::capsule owner = capsule_of(
      other_stream ? use_on_stream(self.memory, device, std::bit_cast<void*>(*other_stream))
                   : self.memory);
  return {const_cast<std::byte*>(self.bytes.data()),
          shape.size(),
          shape.data(),
          owner,
          nullptr,
          {.code = type_code, .bits = bits, .lanes = 1},
          nb::device::cuda::value,
          device.units.empty() ? 0 : device.units[0]};
}

}  // namespace

void bind_gpu(nb::module_& module) {
  nb::class_<GpuBytes>(module, "GpuBytes")
      .def_prop_ro("size", [](const GpuBytes& self) { return self.bytes.size(); })
      .def("to_dlpack", &to_dlpack, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());

  nb::class_<GpuSubgraph> subgraph(module, "GpuSubgraph");
  subgraph
      .def("take_host",
           [](GpuSubgraph& self) { return Lent<Subgraph>{std::exchange(self.host, {})}; })
      .def_prop_ro("columns", [](const GpuSubgraph& self) {
        std::vector<std::tuple<Column, GpuBytes>> columns;
        columns.reserve(self.columns.size());
        for (const GpuRows& rows : self.columns)
          columns.emplace_back(rows.column, gpu_bytes(rows.bytes, rows.memory));
        return columns;
      });
  def_gpu_bytes(subgraph, "vertices", &GpuSubgraph::vertices);
  def_gpu_bytes(subgraph, "neighbors", &GpuSubgraph::neighbors);
  def_gpu_bytes(subgraph, "expanded", &GpuSubgraph::expanded);
  def_gpu_bytes(subgraph, "seed_of", &GpuSubgraph::seed_of);
  def_gpu_bytes(subgraph, "edge_ids", &GpuSubgraph::edge_ids);

  nb::class_<GpuHop> hop(module, "GpuHop");
  def_gpu_bytes(hop, "counts", &GpuHop::counts);
  def_gpu_bytes(hop, "neighbors", &GpuHop::neighbors);
  def_gpu_bytes(hop, "edge_ids", &GpuHop::edge_ids);

  bind_fields<GpuStats>(module);
}

}  // namespace edgeloam::python
