// Times cuSPARSE's float32 CSR matrix-vector product alone, by events, after its preprocessing.
#include <cuda_runtime_api.h>
#include <cusparse.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <source_location>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "cuda_memory.h"
#include "protocol.h"

namespace edgeloam::bench {
namespace {

constexpr float kOne = 1;
constexpr float kZero = 0;
constexpr int kWarmUpProducts = 10;

using bench::check;

void check(cusparseStatus_t status, std::source_location where = std::source_location::current()) {
  if (status != CUSPARSE_STATUS_SUCCESS) {
    throw std::runtime_error(
        fmt::format("cuSPARSE: {} (line {})", cusparseGetErrorString(status), where.line()));
  }
}

struct Destroy {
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

cusparseSpMVAlg_t parse_algorithm(const std::string& name) {
  if (name == "ALG_DEFAULT") return CUSPARSE_SPMV_ALG_DEFAULT;
  if (name == "CSR_ALG1") return CUSPARSE_SPMV_CSR_ALG1;
  if (name == "CSR_ALG2") return CUSPARSE_SPMV_CSR_ALG2;
  throw std::invalid_argument("no such algorithm: " + name);
}

// The matrix has a row for each target. Parallel edges are one entry, so there is less to read.
class CusparseWorker {
 public:
  explicit CusparseWorker(const Message& config) : library_(create(cusparseCreate)) {
    const auto load = [&](const char* name, std::shared_ptr<void>& into) {
      const auto words = read_array<std::uint32_t>(path_of(config, "matrix") / name);
      into = upload(words);
      return std::ssize(words);
    };
    size_ = load("vector", input_memory_);
    entries_ = load("columns", columns_);
    load("offsets", offsets_);
    load("values", values_);
    output_memory_ = allocate(size_ * sizeof(float));
    input_ = create(cusparseCreateDnVec, size_, input_memory_.get(), CUDA_R_32F);
    output_ = create(cusparseCreateDnVec, size_, output_memory_.get(), CUDA_R_32F);
  }

  Message handle(const Message& request) {
    algorithm_ = parse_algorithm(request.at("algorithm").get<std::string>());
    matrix_ = create(cusparseCreateCsr, size_, size_, entries_, offsets_.get(), columns_.get(),
                     values_.get(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                     CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F);
    std::size_t buffer_bytes = 0;
    call(cusparseSpMV_bufferSize, &buffer_bytes);
    buffer_ = allocate(std::max<std::size_t>(buffer_bytes, 1));
    call(cusparseSpMV_preprocess, buffer_.get());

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

    const auto product = download<float>(output_memory_.get(), size_);
    write_answer(request, "product", std::vector<double>(product.begin(), product.end()));
    return {{"seconds", static_cast<double>(milliseconds) / 1e3}};
  }

 private:
  /// The three SpMV functions differ only in their last argument.
  void call(auto function, auto last) const {
    check(function(library_.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &kOne, matrix_.get(),
                   input_.get(), &kZero, output_.get(), CUDA_R_32F, algorithm_, last));
  }

  cusparseSpMVAlg_t algorithm_{};
  std::int64_t size_ = 0;
  std::int64_t entries_ = 0;
  Owned<cusparseHandle_t> library_;
  std::shared_ptr<void> offsets_, columns_, values_, input_memory_, output_memory_, buffer_;
  Owned<cusparseSpMatDescr_t> matrix_;
  Owned<cusparseDnVecDescr_t> input_, output_;
};

}  // namespace
}  // namespace edgeloam::bench

int main(int argc, char** argv) {
  return edgeloam::bench::serve<edgeloam::bench::CusparseWorker>(argc, argv);
}
