#include "query/gpu/cuda/context.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "storage/base/fail.h"
#include "storage/runtime/call_context.h"

namespace edgeloam::query {
namespace {

// Pools are lent to one context after another, and never destroyed. Results outlive their context,
// and destroying a pool before they are freed can crash driver 580 in a later pool's allocation.
class Pools {
 public:
  static CudaOwned<cudaMemPool_t> lend(int index) {
    const std::scoped_lock lock(all().mutex_);
    std::vector<Pool>& pools = all().pools_;
    auto idle = std::ranges::find_if(
        pools, [&](const Pool& pool) { return pool.index == index && !pool.is_lent; });
    if (idle == pools.end()) idle = pools.insert(idle, {.handle = create(index), .index = index});
    idle->is_lent = true;
    return {idle->handle, take_back};
  }

 private:
  struct Pool {
    cudaMemPool_t handle;
    int index;
    bool is_lent = false;
  };

  static Pools& all() {
    static auto* const pools = new Pools;  // a static store may close after other statics
    return *pools;
  }

  static cudaMemPool_t create(int index) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = index;
    cudaMemPool_t pool = nullptr;
    check_cuda(cudaMemPoolCreate(&pool, &properties), "create a pool of memory");
    return pool;
  }

  // An idle pool keeps no memory, not even what results give back later.
  static cudaError_t take_back(cudaMemPool_t handle) {
    const std::scoped_lock lock(all().mutex_);
    std::ranges::find(all().pools_, handle, &Pool::handle)->is_lent = false;
    std::uint64_t kept_bytes = 0;
    cudaMemPoolSetAttribute(handle, cudaMemPoolAttrReleaseThreshold, &kept_bytes);
    return cudaMemPoolTrimTo(handle, 0);
  }

  std::mutex mutex_;
  std::vector<Pool> pools_;
};

}  // namespace

void check_cuda(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the next launch would report it again
  fail(status == cudaErrorMemoryAllocation ? ErrorCode::kOutOfMemory : ErrorCode::kDeviceFailure,
       "the GPU could not {}: {} ({})", action, cudaGetErrorString(status),
       cudaGetErrorName(status));
}

CudaOwned<cudaStream_t> make_stream(unsigned flags, int priority) {
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithPriority(&stream, flags, priority), "create a stream");
  return {stream, cudaStreamDestroy};
}

CudaOwned<cudaEvent_t> make_event() {
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
  return {event, cudaEventDestroy};
}

CudaOwned<void*> allocate_pinned(std::size_t bytes) {
  void* memory = nullptr;
  check_cuda(cudaHostAlloc(&memory, bytes, cudaHostAllocPortable | cudaHostAllocMapped),
             "pin " + format_bytes(bytes) + " of host memory");
  return {memory, cudaFreeHost};
}

std::string why_unusable(int index) {
  int has_pools = 0;
  check_cuda(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, index),
             "be queried");
  return has_pools != 0 ? "" : "it has no memory pools, as some virtual GPUs have none";
}

DeviceRestorer::~DeviceRestorer() {
  if (CallContext::current().priority == Priority::kForeground) cudaSetDevice(previous_);
}

GpuContext::GpuContext(int index, std::function<void()> free_memory)
    : index_(index), free_memory_(std::move(free_memory)) {
  check_cuda(cudaSetDevice(index), "be selected");
  const auto attribute = [&](cudaDeviceAttr which) {
    int value = 0;
    check_cuda(cudaDeviceGetAttribute(&value, which, index), "be queried");
    return static_cast<std::uint32_t>(value);
  };
  multiprocessors_ = attribute(cudaDevAttrMultiProcessorCount);
  shared_bytes_per_block_ = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  own_ = make_stream(cudaStreamDefault);
  // Its steps are short and wait for each other, so they should not queue behind a model's kernels.
  constexpr int kUrgent = -100;  // CUDA takes the most that it has
  beside_ = make_stream(cudaStreamNonBlocking, kUrgent);
  slices_ = allocate_pinned(2 * kSliceBytes);

  pool_ = Pools::lend(index);
  // Getting memory from the driver takes longer than most calls do, so the pool keeps some.
  std::uint64_t kept_bytes = free_bytes() / 16;
  check_cuda(cudaMemPoolSetAttribute(pool_.get(), cudaMemPoolAttrReleaseThreshold, &kept_bytes),
             "create a pool of memory");
}

cudaStream_t GpuContext::stream() const {
  cudaSetDevice(index_);
  if (queue_ == Queue::kBesideCaller) return beside_.get();
  return callers_ != nullptr ? callers_ : own_.get();
}

void GpuContext::synchronize() const {
  check_cuda(cudaStreamSynchronize(stream()), "finish its work");
}

void GpuContext::free_all() const {
  cudaGetLastError();
  synchronize();
  if (queue_ == Queue::kBesideCaller) cudaStreamSynchronize(callers_);  // which frees the results
  free_memory_();
  check_cuda(cudaMemPoolTrimTo(pool_.get(), 0), "free memory");
}

void GpuContext::fail_out_of_memory(std::string_view action) const {
  cudaGetLastError();
  fail(ErrorCode::kOutOfMemory,
       "the GPU could not {}: all but {} of its memory is in use; free some of it, or choose cpu",
       action, format_bytes(free_bytes()));
}

void* GpuContext::allocate(std::size_t bytes) const {
  void* memory = nullptr;
  if (bytes != 0)
    attempt("allocate memory for this call",
            [&] { return cudaMallocFromPoolAsync(&memory, bytes, pool_.get(), stream()); });
  return memory;
}

void* GpuContext::allocate_lasting(std::size_t bytes) const {
  stream();
  void* memory = nullptr;
  if (bytes != 0)
    attempt("allocate memory for the graph", [&] { return cudaMalloc(&memory, bytes); });
  return memory;
}

void GpuContext::copy(void* to, const void* from, std::size_t bytes) const {
  if (bytes != 0) check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()), "copy");
}

// One slice is copied while the one before it is taken.
void GpuContext::download_slices(const std::byte* from, std::size_t bytes, std::size_t slice_bytes,
                                 const std::function<void(const void*, std::size_t)>& take) const {
  const auto slice_at = [&](std::size_t offset) {
    return static_cast<std::byte*>(slices_.get()) + offset / slice_bytes % 2 * kSliceBytes;
  };
  const auto size_at = [&](std::size_t offset) { return std::min(slice_bytes, bytes - offset); };
  copy(slice_at(0), from, size_at(0));
  std::size_t offset = 0;
  do {
    synchronize();
    if (const std::size_t next = offset + slice_bytes; next < bytes)
      copy(slice_at(next), from + next, size_at(next));
    take(slice_at(offset), size_at(offset));
  } while ((offset += slice_bytes) < bytes);
}

void GpuContext::open_to(int peer) const {
  int has_link = 0;
  check_cuda(cudaDeviceCanAccessPeer(&has_link, peer, index_), "be queried");
  if (has_link == 0) return;
  // A copy still works without these, by way of the host. The application may have done the first.
  cudaSetDevice(peer);
  cudaDeviceEnablePeerAccess(index_, 0);
  cudaMemAccessDesc access{};
  access.location.type = cudaMemLocationTypeDevice;
  access.location.id = peer;
  access.flags = cudaMemAccessFlagsProtReadWrite;
  cudaMemPoolSetAccess(pool_.get(), &access, 1);
  cudaGetLastError();
}

std::uint64_t GpuContext::free_bytes() const {
  stream();
  std::size_t free = 0;
  std::size_t total = 0;
  check_cuda(cudaMemGetInfo(&free, &total), "be queried");
  return free;
}

}  // namespace edgeloam::query
