// Times cuSPARSE's float32 CSR matrix-vector product alone, by events, after its preprocessing.
#include <cuda_runtime_api.h>
#include <cusparse.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <source_location>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "protocol.h"

namespace edgeloam::bench {
namespace {

constexpr float kOne = 1;
constexpr float kZero = 0;
constexpr int kWarmUpProducts = 10;

void check(cudaError_t status, std::source_location where = std::source_location::current()) {
  if (status != cudaSuccess) {
    throw std::runtime_error(fmt::format("{} (line {})", cudaGetErrorString(status), where.line()));
  }
}

void check(cusparseStatus_t status, std::source_location where = std::source_location::current()) {
  if (status != CUSPARSE_STATUS_SUCCESS) {
    throw std::runtime_error(
        fmt::format("cuSPARSE: {} (line {})", cusparseGetErrorString(status), where.line()));
  }
}

struct Destroy {
  void operator()(void* memory) const { cudaFree(memory); }
  void operator()(cudaEvent_t event) const { cudaEventDestroy(event); }
  void operator()(cusparseHandle_t handle) const { cusparseDestroy(handle); }
  void operator()(cusparseSpMatDescr_t matrix) const { cusparseDestroySpMat(matrix); }
  void operator()(cusparseDnVecDescr_t vector) const { cusparseDestroyDnVec(vector); }
};
template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy>;

/// Calls a function that returns a new handle through its first argument.
template <typename Status, typename Handle, typename... Parameters>
Owned<Handle> create(Status (*function)(Handle*, Parameters...),
                     std::type_identity_t<Parameters>... arguments) {
  Handle handle = nullptr;
  check(function(&handle, arguments...));
  return Owned<Handle>(handle);
}

template <typename T>
Owned<void*> upload(const std::vector<T>& values) {
  auto memory = create(cudaMalloc, values.size() * sizeof(T));
  check(cudaMemcpy(memory.get(), values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return memory;
}

cusparseSpMVAlg_t parse_algorithm(const std::string& name) {
  if (name == "ALG_DEFAULT") return CUSPARSE_SPMV_ALG_DEFAULT;
  if (name == "CSR_ALG1") return CUSPARSE_SPMV_CSR_ALG1;
  if (name == "CSR_ALG2") return CUSPARSE_SPMV_CSR_ALG2;
  throw std::invalid_argument("no such algorithm: " + name);
}

/// A row for each target. Parallel edges are one entry that counts them, so there is less to read.
struct HostMatrix {
  explicit HostMatrix(const InEdges& graph) {
    if (graph.sources.size() > std::numeric_limits<std::int32_t>::max()) {
      throw std::length_error("the graph has too many edges for 32-bit offsets");
    }
    for (std::size_t row = 0; row < graph.vertex_count(); ++row) {
      for (auto edge = graph.offsets[row]; edge < graph.offsets[row + 1]; ++edge) {
        if (edge > graph.offsets[row] && graph.sources[edge] == graph.sources[edge - 1]) {
          ++values.back();
        } else {
          columns.push_back(static_cast<std::int32_t>(graph.sources[edge]));
          values.push_back(1);
        }
      }
      offsets.push_back(static_cast<std::int32_t>(columns.size()));
    }
  }

  std::vector<std::int32_t> offsets{0};
  std::vector<std::int32_t> columns;
  std::vector<float> values;
};

class CusparseWorker {
 public:
  explicit CusparseWorker(const Message& config)
      : algorithm_(parse_algorithm(config.at("algorithm").get<std::string>())) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, 0));
    device_name_ = properties.name;
    library_ = create(cusparseCreate);

    const HostMatrix host{InEdges(config)};
    const auto input = read_array<float>(path_of(config, "vector"));
    size_ = input.size();
    const std::int64_t rows = std::ssize(host.offsets) - 1;
    offsets_ = upload(host.offsets);
    columns_ = upload(host.columns);
    values_ = upload(host.values);
    input_memory_ = upload(input);
    output_memory_ = upload(std::vector<float>(size_));
    matrix_ = create(cusparseCreateCsr, rows, rows, std::ssize(host.columns), offsets_.get(),
                     columns_.get(), values_.get(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                     CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F);
    input_ = create(cusparseCreateDnVec, std::ssize(input), input_memory_.get(), CUDA_R_32F);
    output_ = create(cusparseCreateDnVec, std::ssize(input), output_memory_.get(), CUDA_R_32F);

    std::size_t buffer_bytes = 0;
    call(cusparseSpMV_bufferSize, &buffer_bytes);
    buffer_ = create(cudaMalloc, std::max<std::size_t>(buffer_bytes, 1));
    call(cusparseSpMV_preprocess, buffer_.get());
  }

  Message handle(const Message& request) const {
    const int products = request.at("products").get<int>();
    const auto start = create(cudaEventCreate);
    const auto stop = create(cudaEventCreate);
    for (int i = 0; i < kWarmUpProducts; ++i) call(cusparseSpMV, buffer_.get());
    check(cudaMemset(output_memory_.get(), 0, size_ * sizeof(float)));
    check(cudaEventRecord(start.get()));
    for (int i = 0; i < products; ++i) call(cusparseSpMV, buffer_.get());
    check(cudaEventRecord(stop.get()));
    check(cudaEventSynchronize(stop.get()));
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()));

    std::vector<float> product(size_);
    check(cudaMemcpy(product.data(), output_memory_.get(), size_ * sizeof(float),
                     cudaMemcpyDeviceToHost));
    write_answer(request, "product", std::vector<double>(product.begin(), product.end()));
    return {{"seconds", static_cast<double>(milliseconds) / 1e3}, {"device", device_name_}};
  }

 private:
  /// The three SpMV functions differ only in their last argument.
  void call(auto function, auto last) const {
    check(function(library_.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &kOne, matrix_.get(),
                   input_.get(), &kZero, output_.get(), CUDA_R_32F, algorithm_, last));
  }

  cusparseSpMVAlg_t algorithm_;
  std::string device_name_;
  std::size_t size_ = 0;
  Owned<cusparseHandle_t> library_;
  Owned<void*> offsets_, columns_, values_, input_memory_, output_memory_, buffer_;
  Owned<cusparseSpMatDescr_t> matrix_;
  Owned<cusparseDnVecDescr_t> input_, output_;
};

}  // namespace
}  // namespace edgeloam::bench

int main(int argc, char** argv) {
  return edgeloam::bench::serve<edgeloam::bench::CusparseWorker>(argc, argv);
}
