// PageRank in float32 on SuiteSparse:GraphBLAS, pulling along in-edges with no matrix values.
// Like GAP's, it lets the rank of vertices without out-edges leak.
#include <fmt/format.h>

#include <algorithm>
#include <complex>  // GraphBLAS.h includes it, which must not first happen with C linkage.
#include <cstdlib>
#include <memory>
#include <new>
#include <source_location>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

extern "C" {
#include <GraphBLAS.h>
}

#include "protocol.h"

namespace edgeloam::bench {
namespace {

void check(GrB_Info info, std::source_location where = std::source_location::current()) {
  if (info != GrB_SUCCESS) {
    throw std::runtime_error(
        fmt::format("GraphBLAS error {} at line {}", static_cast<int>(info), where.line()));
  }
}

struct Free {
  void operator()(GrB_Matrix matrix) const { GrB_Matrix_free(&matrix); }
  void operator()(GrB_Vector vector) const { GrB_Vector_free(&vector); }
  void operator()(void* memory) const { std::free(memory); }
};
using Matrix = std::unique_ptr<std::remove_pointer_t<GrB_Matrix>, Free>;
using Vector = std::unique_ptr<std::remove_pointer_t<GrB_Vector>, Free>;

void fill(const Vector& vector, GrB_Index size, float value) {
  check(GrB_Vector_assign_FP32(vector.get(), nullptr, nullptr, value, GrB_ALL, size, nullptr));
}

Vector make_vector(GrB_Index size, float value) {
  GrB_Vector handle = nullptr;
  check(GrB_Vector_new(&handle, GrB_FP32, size));
  Vector vector(handle);
  fill(vector, size, value);
  return vector;
}

/// A copy in memory that GraphBLAS may take over and free.
template <typename T, typename Range>
std::unique_ptr<T, Free> malloc_copy(const Range& values) {
  std::unique_ptr<T, Free> copy(static_cast<T*>(std::malloc(values.size() * sizeof(T))));
  if (!copy) throw std::bad_alloc();
  std::ranges::copy(values, copy.get());
  return copy;
}

// Packing keeps parallel edges as repeated entries. Merged ones would need a value for each entry,
// which is slower; the check against the reference shows that the product counts them all.
Matrix make_matrix(const InEdges& graph) {
  GrB_Matrix handle = nullptr;
  check(GrB_Matrix_new(&handle, GrB_BOOL, graph.vertex_count(), graph.vertex_count()));
  Matrix matrix(handle);
  auto offsets = malloc_copy<GrB_Index>(graph.offsets);
  auto sources = malloc_copy<GrB_Index>(graph.sources);
  auto value = malloc_copy<bool>(std::vector{true});
  GrB_Index* raw_offsets = offsets.release();
  GrB_Index* raw_sources = sources.release();
  void* raw_value = value.release();
  const GrB_Info info = GxB_Matrix_pack_CSR(handle, &raw_offsets, &raw_sources, &raw_value,
                                            graph.offsets.size() * sizeof(GrB_Index),
                                            graph.sources.size() * sizeof(GrB_Index), sizeof(bool),
                                            /*iso=*/true, /*jumbled=*/false, nullptr);
  // It nulls the pointers that it took.
  offsets.reset(raw_offsets);
  sources.reset(raw_sources);
  value.reset(static_cast<bool*>(raw_value));
  check(info);
  return matrix;
}

class GraphBlasWorker {
 public:
  explicit GraphBlasWorker(const Message& config) {
    check(GrB_init(GrB_NONBLOCKING));  // It takes its thread count from OMP_NUM_THREADS.
    const InEdges graph(config);
    size_ = graph.vertex_count();
    in_edges_ = make_matrix(graph);
    out_degrees_.resize(size_);
    for (const auto source : graph.sources) ++out_degrees_[source];
  }

  Message handle(const Message& request) const {
    const int iterations = request.at("iterations").get<int>();
    const auto damping = request.at("damping").get<float>();
    const Vector factors = make_vector(size_, 0);
    for (GrB_Index v = 0; v < size_; ++v) {
      const auto degree = static_cast<float>(std::max<GrB_Index>(out_degrees_[v], 1));
      check(GrB_Vector_setElement_FP32(factors.get(), damping / degree, v));
    }

    const Stopwatch stopwatch;
    const float uniform = 1 / static_cast<float>(size_);
    Vector scores = make_vector(size_, uniform);
    Vector previous = make_vector(size_, 0);
    const Vector shares = make_vector(size_, 0);
    for (int i = 0; i < iterations; ++i) {
      std::swap(scores, previous);
      check(GrB_Vector_eWiseMult_BinaryOp(shares.get(), nullptr, nullptr, GrB_TIMES_FP32,
                                          previous.get(), factors.get(), nullptr));
      fill(scores, size_, (1 - damping) * uniform);
      check(GrB_mxv(scores.get(), nullptr, GrB_PLUS_FP32, GxB_PLUS_SECOND_FP32, in_edges_.get(),
                    shares.get(), nullptr));
      // Every contender's iteration includes the L1 change that would stop it.
      check(GrB_Vector_assign(previous.get(), nullptr, GrB_MINUS_FP32, scores.get(), GrB_ALL, size_,
                              nullptr));
      check(GrB_Vector_apply(previous.get(), nullptr, nullptr, GrB_ABS_FP32, previous.get(),
                             nullptr));
      float change = 0;
      check(
          GrB_Vector_reduce_FP32(&change, nullptr, GrB_PLUS_MONOID_FP32, previous.get(), nullptr));
    }
    const double seconds = stopwatch.seconds();

    std::vector<double> answer(size_);
    for (GrB_Index v = 0; v < size_; ++v) {
      check(GrB_Vector_extractElement_FP64(&answer[v], scores.get(), v));
    }
    write_answer(request, "scores", answer);
    return {{"seconds", seconds}};
  }

 private:
  GrB_Index size_ = 0;
  Matrix in_edges_;
  std::vector<GrB_Index> out_degrees_;
};

}  // namespace
}  // namespace edgeloam::bench

int main(int argc, char** argv) {
  return edgeloam::bench::serve<edgeloam::bench::GraphBlasWorker>(argc, argv);
}
