// Reads go round and round the windows of the lists. A batch joins wherever they are, and after one
// round it has a hop's draws. So each read serves as many batches as the wave's memory holds, at
// whatever hop, and the drive goes on while others are relabeled.
//
// The work is done in steps on the scheduler. A step either visits the next window for all flights
// that wait, or advances one flight to its next hop. A flight is charged before it takes memory.
// The oldest is never held back, so the reader always gets its batch.
#include "query/sample/fetch/disk_fetcher.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <numeric>
#include <utility>

#include "query/sample/draw/subgraph_edges.h"
#include "query/sample/fetch/window_ring.h"
#include "storage/runtime/block_pool.h"

namespace edgeloam::query {
namespace {

// The steps that wait for the drive, beyond those that compute.
constexpr unsigned kReadsAtOnce = 2;

unsigned most_steps(const SamplePlan& plan) {
  return plan.threads == 0 ? 1 : plan.threads + kReadsAtOnce;
}

// A batch on its way through the hops.
struct Flight {
  enum State {
    kFilled,   // it is new, or has a hop's draws to absorb
    kBusy,     // a thread is working on it
    kSized,    // it needs memory for its next hop
    kWaiting,  // for its windows
    kDone,
  };

  std::size_t batch = 0;
  State state = kFilled;
  bool started = false;
  BatchBuilder builder;
  ListsByWindow lists;
  std::size_t windows_to_start = 0;
  std::size_t windows_to_finish = 0;
  std::uint64_t bytes = 0;
  std::uint64_t bytes_wanted = 0;
};

class DiskSource : public BatchSource {
 public:
  DiskSource(const SampleJob& job, const SamplePlan& plan, std::size_t first_batch,
             storage::HotPages* hot, std::atomic<std::uint64_t>& bytes_read)
      : job_(job),
        plan_(plan),
        hot_(hot),
        bytes_read_(bytes_read),
        ring_(job.rule(), plan.window_bytes),
        launch_bytes_(plan.wave_bytes / 8 * 7),
        reader_tools_(plan.make_tools(job)),
        next_batch_(first_batch),
        hop_bytes_(job.rule().hops),
        tasks_(*plan.scheduler,
               job.delivery().only_batch ? Priority::kForeground : Priority::kBackground) {
    for (unsigned i = 0; i < plan.workers(); ++i) tools_.push_back(plan.make_tools(job));
    post(Lock(mutex_));
  }

  void next(Batch& subgraph) override {
    Lock lock(mutex_);
    wait_until(delivered_, lock, [&] {
      return error_ || (!flights_.empty() && flights_.front().state == Flight::kDone);
    });
    if (flights_.empty() || flights_.front().state != Flight::kDone) std::rethrow_exception(error_);
    Flight& flight = flights_.front();
    lock.unlock();
    count_reads(reader_tools_.scanner, [&] {
      finish_subgraph(flight.builder, reader_tools_.scanner, *reader_tools_.relabeler, subgraph);
    });
    flight.builder = BatchBuilder();
    lock.lock();
    held_bytes_ -= flight.bytes;
    done_bytes_ -= flight.bytes;
    flights_.pop_front();
    post(lock);
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  template <class Reader, class Read>
  void count_reads(const Reader& reader, Read read) {
    const std::uint64_t before = reader.bytes_read();
    read();
    bytes_read_ += reader.bytes_read() - before;
  }

  void post(const Lock& /*held*/) {
    for (; steps_ < most_steps(plan_) && !error_; ++steps_) tasks_.run([this] { step(); });
  }

  void step() {
    Lock lock(mutex_);
    try {
      // The drive comes first, so that it is busy while the cores are.
      const bool may_advance = !tools_.empty() && (reads_ >= kReadsAtOnce || !can_visit());
      Flight* flight = may_advance ? next_to_advance() : nullptr;
      if (flight == nullptr && !can_visit()) return (void)--steps_;
      flight != nullptr ? advance(*flight, lock) : visit(lock);
    } catch (...) {
      if (!lock) lock.lock();
      if (!error_) error_ = std::current_exception();
      delivered_.notify_one();
    }
    --steps_;
    post(lock);
  }

  bool has_room_for(const Flight& flight) const {
    const std::uint64_t limit = flight.state == Flight::kFilled ? plan_.wave_bytes : launch_bytes_;
    return &flight == &flights_.front() ||
           held_bytes_ - flight.bytes + flight.bytes_wanted <= limit;
  }

  // As many batches may start in one round as fit at each hop at once. In a long epoch they are
  // spread
  // over the round, so that they do not all need their most at one time.
  bool admit_batch() {
    if (next_batch_ == job_.batch_count() || flights_.empty())
      return next_batch_ < job_.batch_count();
    double bytes = 0;
    for (std::size_t hop = 0; hop < hop_bytes_.size(); ++hop) {
      const double most =
          (4 * job_.largest_batch(hop + 1).edges + 16 * job_.largest_batch(hop).rows) * fullness_ +
          sizeof(Flight);
      bytes += hop_bytes_[hop] != 0 ? hop_bytes_[hop]
                                    : std::min(most, static_cast<double>(plan_.wave_bytes) / 4);
    }
    const auto wave = static_cast<double>(launch_bytes_);

    if (static_cast<double>(starting_ + 1) * bytes > wave ||
        static_cast<double>(held_bytes_) + bytes > wave)
      return false;
    if (waiting_.empty() || static_cast<double>(job_.batch_count()) * bytes < 4 * wave) return true;
    if (visits_ < next_start_) return false;
    const double interval = 0.8 * static_cast<double>(ring_.size()) * bytes / wave;
    next_start_ = std::max(next_start_, visits_ - std::max(4 * interval, 1.0)) + interval;
    return true;
  }

  Flight* next_to_advance() {
    // Absorbing adds rows, so a flight needs room for that too.
    for (std::deque<Flight*>* queue : {&filled_, &sized_}) {
      const auto found =
          std::ranges::find_if(*queue, [&](const Flight* flight) { return has_room_for(*flight); });
      if (found == queue->end()) continue;
      Flight* flight = *found;
      queue->erase(found);
      return flight;
    }
    if (!filled_.empty() || !sized_.empty() || !admit_batch()) return nullptr;
    ++starting_;
    flights_.emplace_back().batch = next_batch_++;
    flights_.back().builder = BatchBuilder(&blocks_);
    return &flights_.back();
  }

  void charge(Flight& flight) {
    held_bytes_ += flight.bytes_wanted - std::exchange(flight.bytes, flight.bytes_wanted);
  }

  void advance(Flight& flight, Lock& lock) {
    if (std::exchange(flight.state, Flight::kBusy) == Flight::kFilled) {
      charge(flight);
      BatchTools tools = std::move(tools_.back());
      tools_.pop_back();
      lock.unlock();
      size_next_hop(flight, tools);

      lock.lock();
      tools_.push_back(std::move(tools));

      if (flight.bytes > flight.bytes_wanted) charge(flight);
      starting_ -= flight.builder.hops_done() == 1 ? 1 : 0;
    }
    if (flight.builder.hops_done() == job_.rule().hops) {
      charge(flight);
      done_bytes_ += flight.bytes;
      flight.state = Flight::kDone;
      delivered_.notify_one();
    } else if (has_room_for(flight)) {
      launch(flight, lock);
    } else {
      flight.state = Flight::kSized;
      sized_.push_back(&flight);
    }
  }

  void size_next_hop(Flight& flight, BatchTools& tools) {
    BatchBuilder& builder = flight.builder;
    flight.lists = {};
    if (std::exchange(flight.started, true)) {
      builder.absorb_hop(*tools.relabeler, /*loaded=*/false);
      builder.shrink();
    } else {
      count_reads(tools.scanner, [&] {
        builder.start(job_, flight.batch, plan_.limit, tools.scanner, *tools.relabeler);
      });
    }
    std::uint64_t numbers = 0;
    if (builder.hops_done() < job_.rule().hops) {
      std::array<FrontierList, ListSampler::kBlockLists> lists;
      for (const Expansion& expansion : builder.begin_hop()) {
        builder.size_lists(expansion, lists, [](std::span<FrontierList> /*sized*/) {});
        numbers += expansion.end_list - expansion.first_list;
      }
      numbers += ring_.size();
    }
    flight.bytes_wanted = builder.memory_bytes() + numbers * sizeof(std::uint32_t);
  }

  void launch(Flight& flight, Lock& lock) {
    charge(flight);
    const std::size_t hop = flight.builder.hops_done();
    double& usual = hop_bytes_[hop];
    if (usual == 0)
      fullness_ = flight.builder.size().edges / (job_.largest_batch(hop + 1).edges + 1);
    usual += (static_cast<double>(flight.bytes) - usual) / (usual == 0 ? 1 : 8);
    lock.unlock();
    flight.builder.make_room(/*tight=*/true);
    flight.lists = ring_.group(flight.builder, &blocks_);
    lock.lock();
    flight.windows_to_start = flight.windows_to_finish = ring_.size();
    flight.state = Flight::kWaiting;
    waiting_.push_back(&flight);
  }

  // A reader that is far behind lets batches gather, so that a round serves many.
  bool can_visit() const {
    return !waiting_.empty() &&
           !(flights_.front().state == Flight::kDone && done_bytes_ > plan_.wave_bytes / 2);
  }

  void visit(Lock& lock) {
    const std::size_t window = std::exchange(next_window_, (next_window_ + 1) % ring_.size());
    ++visits_;
    const std::vector<Flight*> served(waiting_.begin(), waiting_.end());
    std::vector<WindowVisitor::Share> shares;
    for (Flight* flight : served) {
      if (const auto lists = flight->lists.in(window); !lists.empty())
        shares.push_back({.batch = &flight->builder, .lists = lists});
      if (--flight->windows_to_start == 0) waiting_.pop_front();
    }
    if (!shares.empty()) {
      ++reads_;
      if (visitors_.empty()) visitors_.push_back(std::make_unique<WindowVisitor>());
      std::unique_ptr<WindowVisitor> visitor = std::move(visitors_.back());
      visitors_.pop_back();
      lock.unlock();
      visitor->plan(ring_.window(window), ring_.route(window), shares, hot_);
      count_reads(*visitor, [&] { visitor->read(); });
      --reads_;
      visitor->draw(shares);
      lock.lock();
      visitors_.push_back(std::move(visitor));
    }
    for (Flight* flight : served) {
      if (--flight->windows_to_finish != 0) continue;
      flight->state = Flight::kFilled;
      flight->bytes_wanted = flight->bytes + flight->builder.most_bytes_absorbed();
      filled_.push_back(flight);
    }
  }

  const SampleJob& job_;
  const SamplePlan& plan_;
  storage::HotPages* const hot_;
  std::atomic<std::uint64_t>& bytes_read_;
  const WindowRing ring_;
  const std::uint64_t launch_bytes_;  // the rest of a wave is left for absorbing
  BatchTools reader_tools_;
  BlockPool blocks_{plan_.wave_bytes};
  std::atomic<unsigned> reads_ = 0;  // windows that are being read, or wait for a core

  std::mutex mutex_;  // guards the rest, but for a flight's batch while a thread has it

  std::condition_variable delivered_;

  std::deque<Flight> flights_;
  std::deque<Flight*> filled_;
  std::deque<Flight*> sized_;
  std::deque<Flight*> waiting_;  // in the order in which they joined
  std::size_t next_batch_;
  std::size_t next_window_ = 0;
  double visits_ = 0;
  double next_start_ = 0;     // in visits
  std::size_t starting_ = 0;  // flights that have not absorbed a hop
  unsigned steps_ = 0;        // that are queued or run
  std::vector<std::unique_ptr<WindowVisitor>> visitors_;
  std::vector<BatchTools> tools_;
  std::vector<double> hop_bytes_;  // what a flight usually holds; 0 until one has
  double fullness_ = 1;            // of the deepest hop so far, against its worst case
  std::uint64_t held_bytes_ = 0;
  std::uint64_t done_bytes_ = 0;
  std::exception_ptr error_;
  TaskGroup tasks_;  // last, so that they stop before the rest goes
};

class DiskFetcher : public Fetcher {
 public:
  DiskFetcher(const SampleJob& job, std::shared_ptr<storage::HotPages> hot)
      : job_(job), hot_(std::move(hot)) {}

  Style style() const override { return Style::kWaves; }

  std::vector<Cache> caches(std::uint64_t budget_bytes) const override {
    std::vector<Cache> all{{hot_, hot_page_bytes(budget_bytes)}};
    for (const auto& [lists, arrays] : job_.lists_read())
      all = lists->pages(storage::EdgeArrays::kOffsets, std::move(all));
    return all;
  }

  Footprint footprint(const SamplePlan& plan) override {
    if (std::exchange(window_bytes_, plan.window_bytes) != plan.window_bytes)
      buffer_bytes_ = window_buffer_bytes(job_, plan.window_bytes);
    return {.buffer_bytes =
                buffer_bytes_ * (most_steps(plan) + (job_.scans_lists() ? plan.workers() + 1 : 0))};
  }

  std::unique_ptr<BatchSource> start(const SamplePlan& plan, std::size_t first_batch) override {
    return std::make_unique<DiskSource>(job_, plan, first_batch, hot_.get(), bytes_read_);
  }

  void report(SampleStats& stats) const override { stats.bytes_read += bytes_read_; }

 private:
  const SampleJob& job_;
  const std::shared_ptr<storage::HotPages> hot_;
  std::uint64_t window_bytes_ = 0;
  std::uint64_t buffer_bytes_ = 0;  // for those
  std::atomic<std::uint64_t> bytes_read_ = 0;
};

}  // namespace

std::unique_ptr<Fetcher> disk_fetcher(const SampleJob& job,
                                      std::shared_ptr<storage::HotPages> hot) {
  return std::make_unique<DiskFetcher>(job, std::move(hot));
}

std::uint64_t window_buffer_bytes(const SampleJob& job, std::uint64_t window_bytes) {
  std::uint64_t bytes = 0;
  for (const auto& [lists, arrays] : job.lists_read())
    bytes = std::max(bytes, storage::buffer_bytes(*lists, arrays, window_bytes));
  return bytes;
}

}  // namespace edgeloam::query
