// One small batch is too little work to hide the launches and the waits of a wave's steps. So where
// its size has a bound, one kernel takes all its hops, in arrays of that size.
#include <algorithm>
#include <array>

#include "query/gpu/sample/list_drawer.h"
#include "query/gpu/sample/wave.h"

namespace edgeloam::query {
namespace {

constexpr std::size_t kMostLoneHops = 6;
constexpr double kMostLoneEdges = 1 << 21;
constexpr unsigned kLoneThreads = 512;
constexpr std::uint64_t kNoEntry = UINT64_MAX;

// A place is a seed's, or after those a draw's.
struct LoneBatch {
  HopView hop;
  std::array<HopRequest, kMostLoneHops> usual;
  std::uint32_t hops;
  std::uint32_t seed_count;
  const std::uint64_t* seeds;

  std::uint64_t* table;  // a hash table of vertices, each above its lowest place
  std::uint32_t table_size;
  std::uint32_t* entries;  // by place, as is the next
  std::uint32_t* rows_of;
  std::uint32_t* block_sums;

  std::uint64_t* rows;
  std::uint64_t* origins;  // by edge, as are the next
  std::uint32_t* neighbors;
  EdgeId* ids;
  std::uint64_t* ends;  // by hop: of its edges, and in the low half of its rows
};

using WarpSums = std::array<std::uint32_t, kLoneThreads / 32>;

// Of the block's threads before this one.
__device__ std::uint32_t sum_in_block(std::uint32_t own, std::uint32_t& total) {
  WarpSums& warps = shared_memory<WarpSums>();
  std::uint32_t through = own;
  for (unsigned distance = 1; distance < 32; distance *= 2) {
    const std::uint32_t other = __shfl_up_sync(~0U, through, distance);
    through += threadIdx.x % 32 >= distance ? other : 0;
  }
  __syncthreads();
  if (threadIdx.x % 32 == 31) warps[threadIdx.x / 32] = through;
  __syncthreads();
  total = 0;
  for (unsigned warp = 0; warp < warps.size(); ++warp) {
    through += warp < threadIdx.x / 32 ? warps[warp] : 0;
    total += warps[warp];
  }
  return through - own;
}

// Calls use(i, the sum of the sizes before it, its own) for each size above 0. Returns their sum.
template <class SizeOf, class Use>
__device__ std::uint32_t pack_in_order(const LoneBatch& batch, std::uint32_t first,
                                       std::uint32_t end, SizeOf size_of, Use use) {
  const std::uint32_t each = divide_up(end - first, gridDim.x * kLoneThreads);
  const std::uint32_t own_first = first + (blockIdx.x * kLoneThreads + threadIdx.x) * each;
  const std::uint32_t own_end = std::min(own_first + each, end);
  std::uint32_t own = 0;
  for (std::uint32_t i = own_first; i < own_end; ++i) own += size_of(i);
  std::uint32_t total = 0;
  std::uint32_t before = sum_in_block(own, total);
  if (threadIdx.x == 0) batch.block_sums[blockIdx.x] = total;
  sync_grid();
  const std::uint32_t of_block = threadIdx.x < gridDim.x ? batch.block_sums[threadIdx.x] : 0;
  sum_in_block(threadIdx.x < blockIdx.x ? of_block : 0, total);
  before += total;
  sum_in_block(of_block, total);
  for (std::uint32_t i = own_first; own != 0 && i < own_end; ++i) {
    const std::uint32_t size = size_of(i);
    if (size != 0) use(i, before, size);
    before += size;
  }
  sync_grid();
  return total;
}

template <class Work>
__device__ void for_all_in_grid(std::uint32_t first, std::uint32_t end, Work work) {
  for (std::uint32_t i = first + blockIdx.x * kLoneThreads + threadIdx.x; i < end;
       i += gridDim.x * kLoneThreads)
    work(i);
}

__device__ void note_place(const LoneBatch& batch, Vertex vertex, std::uint32_t place) {
  std::uint32_t at = high_half(std::uint64_t{vertex * 0x9E37'79B9U} * batch.table_size);
  for (const std::uint64_t own = halves(vertex, place);;
       at = at + 1 == batch.table_size ? 0 : at + 1) {
    const std::uint64_t seen = atomicCAS(cuda_word(batch.table + at), kNoEntry, own);
    if (seen != kNoEntry && high_half(seen) != vertex) continue;
    if (seen != kNoEntry && own < seen) atomicMin(cuda_word(batch.table + at), own);
    batch.entries[place] = at;
    return;
  }
}

__global__ __launch_bounds__(kLoneThreads) void sample_alone(
    const __grid_constant__ LoneBatch batch) {
  const auto lowest_place = [&](std::uint32_t place) {
    return low_half(batch.table[batch.entries[place]]);
  };
  const std::uint32_t seeds = batch.seed_count;
  for_all_in_grid(0, batch.table_size, [&](std::uint32_t at) { batch.table[at] = kNoEntry; });
  sync_grid();
  for_all_in_grid(0, seeds, [&](std::uint32_t row) {
    batch.rows[row] = batch.seeds[row];
    batch.rows_of[row] = row;
    note_place(batch, low_half(batch.seeds[row]), row);
  });
  sync_grid();

  Span frontier{.first = 0, .end = seeds};
  Span edges{.first = 0, .end = 0};
  for (std::uint32_t hop = 0; hop < batch.hops; ++hop) {
    HopRequest request = batch.usual[hop];
    HopView own = batch.hop;
    own.requests = &request;
    const auto list_of = [&](std::uint32_t row) {
      request.vertex = low_half(batch.rows[row]);
      return ListDrawer<true>(own, {}, 0);
    };
    edges.first = edges.end;
    edges.end += pack_in_order(
        batch, frontier.first, frontier.end,
        [&](std::uint32_t row) {
          return hop > 0 || lowest_place(row) == row ? list_of(row).count() : 0;
        },
        [&](std::uint32_t row, std::uint32_t before, std::uint32_t count) {
          list_of(row).draw(count, batch.neighbors + edges.first + before, nullptr, nullptr);
          for (std::uint32_t i = 0; i < count; ++i)
            batch.origins[edges.first + before + i] = halves(hop, row);
        });
    for_all_in_grid(edges.first, edges.end, [&](std::uint32_t edge) {
      const DeviceList list(own.routes->lists, low_half(batch.rows[low_half(batch.origins[edge])]));
      const storage::Place place = list.locate(batch.neighbors[edge]);
      if (batch.ids != nullptr) batch.ids[edge] = static_cast<EdgeId>(list.id(place));
      note_place(batch, batch.neighbors[edge] = list.neighbor(place), seeds + edge);
    });
    sync_grid();
    frontier.first = frontier.end;
    frontier.end += pack_in_order(
        batch, seeds + edges.first, seeds + edges.end,
        [&](std::uint32_t place) { return lowest_place(place) == place ? 1U : 0U; },
        [&](std::uint32_t place, std::uint32_t before, std::uint32_t /*count*/) {
          batch.rows_of[place] = frontier.first + before;
          batch.rows[frontier.first + before] = batch.neighbors[place - seeds];
        });
    if (blockIdx.x == 0 && threadIdx.x == 0) batch.ends[hop] = halves(edges.end, frontier.end);
  }
  for_all_in_grid(0, edges.end, [&](std::uint32_t edge) {
    batch.neighbors[edge] = batch.rows_of[lowest_place(seeds + edge)];
  });
}

// It ignores the graph's size, and is past every limit where a hop has no bound.
double most_edges(const SampleRule& rule, std::size_t seeds) {
  double edges = 0;
  auto frontier = static_cast<double>(seeds);
  for (const Selection one : rule.routes[0].selections) {
    if (one.fanout == 0 || one.fanout > DrawnIndices::kMostCompared) return INFINITY;
    edges += frontier *= one.fanout;
  }
  return edges;
}

}  // namespace

bool sample_lone_batch(const SampleJob& job, ShardedSampler& sampler, Wave& wave) {
  const SampleRule& rule = job.rule();
  const std::size_t seeds = wave.rows.size();
  if (wave.seeds.size() != 1 || seeds == 0 || !job.can_pack_edges() || rule.options.disjoint ||
      rule.hops > kMostLoneHops || most_edges(rule, seeds) > kMostLoneEdges)
    return false;
  const std::optional<HopView> hop = sampler.plain_view();
  if (!hop) return false;

  const GpuContext& gpu = sampler.gpu();
  const auto most = static_cast<std::size_t>(most_edges(rule, seeds));
  const std::size_t most_rows = std::min<std::size_t>(most, rule.type_starts.back()) + seeds;
  const unsigned blocks = std::min<std::size_t>(
      {gpu.multiprocessors(), divide_up(most, kLoneThreads), std::size_t{kLoneThreads}});
  const Keys table(gpu, most_rows + most_rows / 4 + 1);
  const DeviceArray<std::uint32_t> scratch(gpu, 2 * (seeds + most) + blocks);
  Keys rows(gpu, most_rows);
  WaveHop edges;
  edges.origins = {gpu, most};
  edges.neighbor_rows = {gpu, most};
  edges.ids = {gpu, rule.options.edge_ids ? most : 0};
  const std::span<std::uint64_t> ends = gpu.mailbox(rule.hops);
  LoneBatch batch{.hop = *hop,
                  .usual = {},
                  .hops = static_cast<std::uint32_t>(rule.hops),
                  .seed_count = static_cast<std::uint32_t>(seeds),
                  .seeds = wave.rows.view().keys,
                  .table = table.data(),
                  .table_size = static_cast<std::uint32_t>(table.size()),
                  .entries = scratch.data(),
                  .rows_of = scratch.data() + seeds + most,
                  .block_sums = scratch.data() + 2 * (seeds + most),
                  .rows = rows.data(),
                  .origins = edges.origins.data(),
                  .neighbors = edges.neighbor_rows.data(),
                  .ids = edges.ids.data(),
                  .ends = ends.data()};
  for (std::size_t number = 0; number < rule.hops; ++number)
    batch.usual[number] = blank_request(rule, job.batch_number(wave.first_batch), number, 0);
  launch_together(gpu, sample_alone, blocks, kLoneThreads, sizeof(WarpSums), batch);
  gpu.synchronize();

  std::vector<std::uint64_t> level_ends;
  edges.segment_starts.push_back(0);
  for (const std::uint64_t end : ends) {
    edges.groups.push_back(edges.groups.size());
    edges.segment_starts.push_back(high_half(end));
    level_ends.push_back(low_half(end));
  }
  count_edges(job, wave, 0, edges.segment_starts.back());
  edges.neighbor_rows.shorten(edges.segment_starts.back());
  wave.rows.replace(std::move(rows), level_ends);
  wave.hops.push_back(std::move(edges));
  return true;
}

}  // namespace edgeloam::query
