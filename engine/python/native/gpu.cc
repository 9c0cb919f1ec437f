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

GpuMemory memory_of(const GpuSubgraph& batch, const void* data) {
  const GpuMemory own = batch.part(data);
  return own ? own : batch.memory;
}

GpuMemory memory_of(const GpuHop& hop, const void* /*data*/) { return hop.memory; }

template <class Result>
void def_gpu_bytes(nb::class_<Result>& result, const char* name,
                   GpuSpan<const std::int64_t> Result::* member) {
  result.def_prop_ro(name, [member](const Result& self) {
    return gpu_bytes(self.*member, memory_of(self, (self.*member).data));
  });
}

// `other_stream` is the reader's, where that is not the one in whose order the memory is freed.
template <class Array>
Array to_dlpack(const GpuBytes& self, const std::vector<std::size_t>& shape, std::uint8_t type_code,
                std::uint8_t bits, const Device& device,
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

nb::dlpack::dtype_code code_of(const Column& column) {
  using enum nb::dlpack::dtype_code;
  const ValueType type = column.value_type;
  return column.is_boolean              ? Bool
         : type == ValueType::kBfloat16 ? Bfloat
         : type > ValueType::kBfloat16  ? Float
         : type >= ValueType::kUint8    ? UInt
                                        : Int;
}

// A training loop pays for each call between two steps, so this one gives all of a batch: capsules
// of its vertices, seeds, edge ids and positions, of both ends of its edges if they are one array
// or else of each, and of its columns. An empty one of the first four is None.
std::vector<std::optional<nb::ndarray<>>> capsules(const GpuSubgraph& batch, const Device& device,
                                                   std::optional<std::uintptr_t> other_stream) {
  std::vector<std::optional<nb::ndarray<>>> all;
  const auto add = [&](auto values, const std::vector<std::size_t>& shape, const Column& column) {
    all.emplace_back(to_dlpack<nb::ndarray<>>(gpu_bytes(values, memory_of(batch, values.data)),
                                              shape, static_cast<std::uint8_t>(code_of(column)),
                                              8 * size_of(column.value_type), device,
                                              other_stream));
  };
  const Column integers{.value_type = ValueType::kInt64};
  for (const auto values : {batch.vertices, batch.seed_of, batch.edge_ids, batch.positions})
    values.size != 0 ? add(values, {values.size}, integers) : (void)all.emplace_back();
  if (const std::size_t edges = batch.neighbors.size; !batch.parts.empty()) {
    add(batch.neighbors, {2, edges}, integers);
  } else {
    for (const auto ends : {batch.neighbors, batch.expanded}) add(ends, {edges}, integers);
  }
  for (const auto& [column, bytes] : batch.columns) {
    std::vector<std::size_t> shape{bytes.size / column.row_bytes()};
    shape.insert(shape.end(), column.shape.begin(), column.shape.end());
    if (column.shape.empty() && column.width > 1) shape.push_back(column.width);
    add(bytes, shape, column);
  }
  return all;
}

}  // namespace

void bind_gpu(nb::module_& module) {
  nb::class_<GpuBytes>(module, "GpuBytes")
      .def_prop_ro("size", [](const GpuBytes& self) { return self.bytes.size(); })
      .def("to_dlpack", &to_dlpack<nb::ndarray<nb::array_api>>, nb::arg(), nb::arg(), nb::arg(),
           nb::arg(), nb::arg().none());

  nb::class_<GpuSubgraph> subgraph(module, "GpuSubgraph");
  subgraph.def("capsules", &capsules, nb::arg(), nb::arg().none())
      .def("take_host",
           [](GpuSubgraph& self) { return Lent<Subgraph>{std::exchange(self.host, {})}; })
      .def_prop_ro("columns", [](const GpuSubgraph& self) {
        std::vector<std::tuple<Column, GpuBytes>> columns;
        columns.reserve(self.columns.size());
        for (const GpuRows& rows : self.columns)
          columns.emplace_back(rows.column,
                               gpu_bytes(rows.bytes, memory_of(self, rows.bytes.data)));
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
