// At each hop a batch sends its lists to their owners, and relabels what comes back. Many batches
// are in flight. So the cores stay busy, and each round of the exchange carries the requests and
// answers of many batches, at whatever hop.
//
// The ranks do not go in step: one may sample while the others train, rank or have ended.
#include "query/shard/shard_source.h"

#include "query/sample/attach/attachments.h"
#include "query/sample/draw/subgraph_edges.h"
#include "query/shard/flights.h"
#include "query/shard/shard_draws.h"
#include "query/shard/shard_rows.h"
#include "storage/runtime/lender.h"

namespace edgeloam::query {
namespace {

// Small batches need many in flight to hide the rounds that each waits for.
constexpr double kUsualFlightBytes = 256 << 20;
constexpr double kMostFlights = 64;
constexpr double kLeastFlightsForAThread = 8;

// What a batch keeps between its steps.
struct Flight {
  enum class Awaited { kNothing, kDraws, kRows };

  Awaited awaited = Awaited::kNothing;
  BatchBuilder builder;
  // For the steps that may wait for other ranks, and so take no relabeler that is shared.
  std::unique_ptr<Relabeler> own_labels;
  std::deque<ShardDraws> draws;
  std::deque<ShardRows> rows;
};

class ShardSource : public BatchSource {
 public:
  ShardSource(const SampleJob& job, const Owners& owners, HotCopies& hot)
      : job_(job), owners_(owners), hot_(hot), memory_(owners.runtime.memory()) {
    limit_.max_edges = job.options().max_edges;
    limit_.row_bytes = 64 + (job.options().vertex_ids ? sizeof(Id) : 0);
    limit_.edge_bytes = 40 + (job.options().edge_ids ? 32 : 0);
    // A row is in the batch, in an answer, and as much again in what this rank answers others.
    for (const Attachment& attached : job.rule().attachments) {
      const Column& column = job.graph().schema().columns[attached.column];
      (column.of_edges ? limit_.edge_bytes : limit_.row_bytes) +=
          attached.seeds_only ? 0
                              : static_cast<double>(24 + column.row_bytes() +
                                                    job.graph().table(attached.column).row_bytes());
    }
    limit_.memory = &room_;
  }

  // The first batch goes alone, to learn the size to plan for.
  void next(Batch& batch) override {
    while (true) {
      try {
        if (!flights_) start();
        flights_->next(batch);
        break;
      } catch (const BatchOverflow& overflow) {
        stop();
        seen_ = overflow.size;
        has_overflowed_ = true;
        std::exchange(batch, {});
      } catch (...) {
        stop();
        throw;
      }
    }
    count_rows(batch);
    has_overflowed_ = false;
    if (++delivered_ == job_.batch_count()) return stop();
    if (delivered_ > 1) return;
    stop();
    seen_ = {.rows = static_cast<double>(batch.vertices.size()),
             .edges = static_cast<double>(batch.neighbors.size())};
    start();
  }

  void report(SampleStats& stats) const override {
    stats.device = DeviceKind::kCpu;
    stats.rows = rows_;
  }

 private:
  // Its memory is settled, since the work for other ranks must never wait for an epoch, which may
  // itself be waiting for theirs.
  void start() {
    constexpr double kHeadroom = 1.25;
    const double each =
        kHeadroom * limit_.cost(seen_.value_or(job_.largest_batch(0))) + sizeof(BatchBuilder);
    const auto threads = static_cast<double>(owners_.runtime.threads());
    const auto share = static_cast<double>(memory_.most()) / 4;
    const double left = static_cast<double>(job_.batch_count() - delivered_);
    const double least = kLeastFlightsForAThread * threads;
    const double wanted =
        std::clamp(kUsualFlightBytes / each, least, std::max(kMostFlights, least));
    const auto depth =
        static_cast<unsigned>(delivered_ == 0 || has_overflowed_
                                  ? 0
                                  : std::min({wanted, left, std::max(share / each - 1, 0.0)}));
    const Vertex indices = job_.rule().type_starts.back();
    const double array_bytes = 4.0 * indices * threads;
    const bool has_arrays = !job_.options().disjoint && depth > 2 && array_bytes <= share / 4 &&
                            array_bytes < each * left / 8;

    limit_.other_bytes = depth * each + (has_arrays ? array_bytes : 0);
    Demand demand{.least =
                      static_cast<std::uint64_t>(limit_.other_bytes + each) + job_.memory_bytes()};
    own_rows_are_mapped_ = map_own_rows(demand);
    room_ = memory_.reserve("sampling one batch", demand);
    room_.settle();
    relabelers_.emplace(std::min(owners_.runtime.threads(), depth + 1),
                        [&] { return has_arrays ? array_relabeler(indices) : hash_relabeler(); });
    states_ = std::vector<Flight>(std::max(depth, 1U));
    flights_.emplace(owners_.runtime.scheduler(), delivered_, job_.batch_count(), depth,
                     std::bind_front(&ShardSource::step, this));
  }

  // Only where that leaves room for the lists.
  bool map_own_rows(Demand& demand) const {
    Demand mapped = demand;
    for (const Attachment& attached : job_.rule().attachments)
      mapped.caches.push_back(job_.graph().table(attached.column).pages());
    std::uint64_t list_bytes = 0;
    for (const auto& [lists, arrays] : job_.lists_read())
      list_bytes += lists->offset_bytes() + lists->array_bytes(arrays);
    const std::uint64_t most = memory_.most();
    if (mapped.least_alone() + std::min(list_bytes, most / 4) > most / 4 * 3) return false;
    demand = std::move(mapped);
    return true;
  }

  void stop() {
    flights_.reset();
    states_.clear();
    relabelers_.reset();
    room_ = {};
  }

  bool step(std::size_t number, Batch& batch, const Wake& wake) {
    Flight& flight = states_[number % states_.size()];
    storage::ListScanner unused;
    switch (std::exchange(flight.awaited, Flight::Awaited::kNothing)) {
      case Flight::Awaited::kNothing:
        flight.own_labels = hash_relabeler();
        flight.builder.start(job_, number, limit_, unused, *flight.own_labels,
                             std::bind_front(&ShardSource::draw_non_edges, this));
        break;
      case Flight::Awaited::kDraws:
        take_draws(flight);
        break;
      case Flight::Awaited::kRows:
        take_rows(flight, batch);
        return true;
    }
    if (flight.builder.hops_done() < job_.rule().hops) {
      ask_for_draws(flight, wake);
      return false;
    }
    finish_subgraph(flight.builder, unused, *flight.own_labels, batch,
                    std::bind_front(&ShardSource::find_edges, this, std::cref(flight.builder)));
    flight.own_labels.reset();
    ask_for_rows(flight, batch, wake);
    return false;
  }

  std::vector<Vertex> draw_non_edges(NonEdgeRule rule, std::span<const LinkEnds> links) const {
    return owners_.ask_each<Vertex>([&] { return owners_.request(Ask::kNonEdges).put(rule); },
                                    links, std::mem_fn(&LinkEnds::source), rule.each);
  }

  void ask_for_draws(Flight& flight, const Wake& wake) {
    BatchBuilder& builder = flight.builder;
    const std::span<const Expansion> expansions = builder.begin_hop();
    for (const Expansion& one : expansions) {
      flight.draws.emplace_back(
          owners_, hot_,
          DrawOrder{job_, *one.route, builder.admitted(*one.route), one.selection, one.key},
          one.end_list - one.first_list, [&](std::size_t i) {
            return builder.key_of(one, one.first_list + static_cast<std::uint32_t>(i));
          });
    }
    for (ShardDraws& own : flight.draws) {
      own.draw_own();
      own.hold(wake);
    }
    flight.awaited = Flight::Awaited::kDraws;
  }

  void take_draws(Flight& flight) {
    BatchBuilder& builder = flight.builder;
    std::deque<ShardDraws>& draws = flight.draws;
    BatchSize size = builder.size();
    const auto first = static_cast<std::size_t>(size.edges);
    for (ShardDraws& own : draws) size.edges += static_cast<double>(own.wait());
    limit_.check(size);

    for (const ShardDraws& own : draws)
      own.for_each([&](std::uint32_t count, auto, auto) { builder.size_next_list(count); });
    builder.make_room();
    for (std::size_t next = first; const ShardDraws& own : draws) {
      own.for_each([&](std::uint32_t count, const Vertex* neighbors, const EdgeId* ids) {
        std::copy_n(neighbors, count, builder.drawn() + next);
        if (ids != nullptr) std::copy_n(ids, count, builder.drawn_ids() + next);
        next += count;
      });
    }
    draws.clear();
    builder.absorb_hop(**relabelers_->borrow(), /*loaded=*/false);
  }

  void find_edges(const BatchBuilder& builder, const Route& route, std::span<const ListKey> lists,
                  std::span<const Vertex> among,
                  const std::function<void(std::size_t, Vertex, EdgeId)>& visit) {
    ShardDraws edges(owners_, hot_,
                     {job_, route, builder.admitted(route), {.fanout = Selection::kAll}, 0, among},
                     lists.size(), [&](std::size_t i) { return lists[i]; });
    edges.draw_own();
    edges.wait();
    edges.for_each([&, list = std::size_t{0}](std::uint32_t count, const Vertex* neighbors,
                                              const EdgeId* ids) mutable {
      for (std::uint32_t i = 0; i < count; ++i)
        visit(list, neighbors[i], ids != nullptr ? ids[i] : 0);
      ++list;
    });
  }

  void ask_for_rows(Flight& flight, Batch& batch, const Wake& wake) {
    batch.rows_read_directly = 0;
    for (std::size_t i = 0; i < job_.rule().attachments.size(); ++i) {
      ShardRows& rows = flight.rows.emplace_back(
          owners_, job_.rule().attachments[i].column, rows_wanted(job_, i, batch),
          ShardRows::Sources{&hot_, job_.options().direction, own_rows_are_mapped_});
      batch.rows_read_directly += rows.asked();
      rows.hold(wake);
    }
    flight.awaited = Flight::Awaited::kRows;
  }

  void take_rows(Flight& flight, Batch& batch) {
    attach_with(job_, batch, RowPlan(),
                [&](std::size_t i, const RowCopier& copier, auto /*wanted*/, auto into) {
                  flight.rows[i].copy_to(copier, into);
                });
    flight.rows.clear();
  }

  void count_rows(const Batch& batch) {
    for (const Attachment& attached : job_.rule().attachments)
      rows_.from_memory += rows_attached(job_, attached, batch).second;
    rows_.from_memory -= batch.rows_read_directly;
    rows_.read_directly += batch.rows_read_directly;
  }

  const SampleJob& job_;
  const Owners& owners_;
  HotCopies& hot_;
  MemoryPool& memory_;
  BatchLimit limit_;
  std::optional<BatchSize> seen_;
  bool has_overflowed_ = false;  // the next batch then goes alone
  std::size_t delivered_ = 0;
  RowStats rows_;
  Reservation room_;
  bool own_rows_are_mapped_ = false;
  std::optional<Lender<std::unique_ptr<Relabeler>>> relabelers_;
  std::vector<Flight> states_;
  std::optional<Flights> flights_;
};

}  // namespace

std::unique_ptr<BatchSource> shard_source(const SampleJob& job, const Owners& owners,
                                          HotCopies& hot) {
  if (const Device& device = job.options().device;
      device.kind != DeviceKind::kCpu && device.kind != DeviceKind::kAuto)
    fail(ErrorCode::kUnsupported, "shards are not sampled on {}: choose cpu", to_string(device));
  return std::make_unique<ShardSource>(job, owners, hot);
}

}  // namespace edgeloam::query
