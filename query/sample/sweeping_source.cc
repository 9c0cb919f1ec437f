#include "query/sample/sweeping_source.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <numeric>
#include <thread>
#include <utility>

#include "query/sample/closure.h"
#include "query/sample/heap_trimmer.h"
#include "query/sample/window_ring.h"

namespace edgeloam::query {
namespace {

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

class SweepingSource : public BatchSource {
 public:
  SweepingSource(const SampleJob& job, const SamplePlan& plan, std::size_t first_batch,
                 std::shared_ptr<HotPages> hot)
      : job_(job),
        plan_(plan),
        hot_(std::move(hot)),
        ring_(job.rule(), plan.window_bytes),
        launch_bytes_(plan.wave_bytes / 8 * 7),
        reader_tools_(plan.make_tools(job)),
        trimmer_(plan.wave_bytes),
        next_batch_(first_batch),
        free_cores_(plan.workers()),
        hop_bytes_(job.rule().hops) {
    for (unsigned i = 0; i < plan.workers(); ++i) tools_.push_back(plan.make_tools(job));
    for (unsigned i = 0; i < plan.sweepers(); ++i)
      threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  }

  ~SweepingSource() override {
    for (std::jthread& thread : threads_) thread.request_stop();
  }

  void next(Subgraph& subgraph) override {
    Lock lock(mutex_);
    delivered_.wait(lock, [&] {
      return error_ || (!flights_.empty() && flights_.front().state == Flight::kDone);
    });
    if (flights_.empty() || flights_.front().state != Flight::kDone) std::rethrow_exception(error_);
    Flight& flight = flights_.front();
    lock.unlock();
    count_reads(reader_tools_.scanner, [&] {
      finish_subgraph(flight.builder, reader_tools_.scanner, *reader_tools_.relabeler, subgraph);
    });
    flight.builder = {};
    lock.lock();
    held_bytes_ -= flight.bytes;
    done_bytes_ -= flight.bytes;
    flights_.pop_front();
    ++changes_;
    changed_.notify_all();
  }

  std::uint64_t bytes_read() const override { return bytes_read_; }

 private:
  using Lock = std::unique_lock<std::mutex>;

  template <class Reader, class Read>
  void count_reads(const Reader& reader, Read read) {
    const std::uint64_t before = reader.bytes_read();
    read();
    bytes_read_ += reader.bytes_read() - before;
  }

  void work(const std::stop_token& stop) {
    Lock lock(mutex_);
    try {
      const auto visitor = std::make_unique<WindowVisitor>();
      while (!stop.stop_requested() && !error_) {
        // A core goes first to a window that has been read, which frees a thread for the next read.
        const bool may_advance = free_cores_ > windows_read_;
        if (Flight* flight = may_advance && (reads_ >= SamplePlan::kReadingThreads || !can_visit())
                                 ? next_to_advance()
                                 : nullptr) {
          advance(*flight, lock);
        } else if (can_visit()) {
          visit(*visitor, lock, stop);
        } else {
          const std::uint64_t seen = changes_;
          changed_.wait(lock, stop, [&] { return changes_ != seen; });
          continue;
        }
        ++changes_;
        changed_.notify_all();
      }
    } catch (...) {
      if (!lock) lock.lock();
      if (!error_) error_ = std::current_exception();
      delivered_.notify_one();
    }
  }

  bool has_room_for(const Flight& flight) const {
    const std::uint64_t limit = flight.state == Flight::kFilled ? plan_.wave_bytes : launch_bytes_;
    return &flight == &flights_.front() ||
           held_bytes_ - flight.bytes + flight.bytes_wanted <= limit;
  }

  // As many batches may start in one round as fit at each hop at once.
  bool may_start_batch() const {
    if (next_batch_ == job_.batch_count() || flights_.empty())
      return next_batch_ < job_.batch_count();
    double bytes = 0;
    for (std::size_t hop = 0; hop < hop_bytes_.size(); ++hop) {
      const double most = 4 * job_.largest_batch(hop + 1).edges +
                          16 * job_.largest_batch(hop).rows + sizeof(Flight);
      bytes += hop_bytes_[hop] != 0 ? hop_bytes_[hop]
                                    : std::min(most, static_cast<double>(plan_.wave_bytes) / 4);
    }
    const auto wave = static_cast<double>(launch_bytes_);
    return static_cast<double>(starting_ + 1) * bytes <= wave &&
           static_cast<double>(held_bytes_) + bytes <= wave;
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
    if (!filled_.empty() || !sized_.empty() || !may_start_batch()) return nullptr;
    ++starting_;
    flights_.emplace_back().batch = next_batch_++;
    return &flights_.back();
  }

  void charge(Flight& flight) {
    held_bytes_ += flight.bytes_wanted - std::exchange(flight.bytes, flight.bytes_wanted);
  }

  void advance(Flight& flight, Lock& lock) {
    --free_cores_;
    if (std::exchange(flight.state, Flight::kBusy) == Flight::kFilled) {
      charge(flight);
      BatchTools tools = std::move(tools_.back());
      tools_.pop_back();
      lock.unlock();
      size_next_hop(flight, tools);
      trimmer_.allocated(flight.bytes);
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
    ++free_cores_;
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
      std::array<FrontierList, Drawer::kBlockLists> lists;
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
    double& usual = hop_bytes_[flight.builder.hops_done()];
    usual += (static_cast<double>(flight.bytes) - usual) / (usual == 0 ? 1 : 8);
    lock.unlock();
    flight.builder.make_room(/*tight=*/true);
    flight.lists = ring_.group(flight.builder);
    trimmer_.allocated(flight.bytes);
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

  void visit(WindowVisitor& visitor, Lock& lock, const std::stop_token& stop) {
    const std::size_t window = std::exchange(next_window_, (next_window_ + 1) % ring_.size());
    const std::vector<Flight*> served(waiting_.begin(), waiting_.end());
    std::vector<WindowVisitor::Share> shares;
    for (Flight* flight : served) {
      if (const auto lists = flight->lists.in(window); !lists.empty())
        shares.push_back({.batch = &flight->builder, .lists = lists});
      if (--flight->windows_to_start == 0) waiting_.pop_front();
    }
    if (!shares.empty()) {
      ++reads_;
      lock.unlock();
      visitor.plan(ring_.window(window), ring_.route(window), shares, hot_.get());
      count_reads(visitor, [&] { visitor.read(); });
      lock.lock();
      ++windows_read_;
      if (!changed_.wait(lock, stop, [&] { return free_cores_ > 0; })) return;
      --windows_read_;
      --reads_;
      --free_cores_;
      ++changes_;
      changed_.notify_all();
      lock.unlock();
      visitor.draw(shares);
      lock.lock();
      ++free_cores_;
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
  const std::shared_ptr<HotPages> hot_;
  const WindowRing ring_;
  const std::uint64_t launch_bytes_;  // the rest of a wave is left for absorbing
  BatchTools reader_tools_;
  HeapTrimmer trimmer_;
  std::atomic<std::uint64_t> bytes_read_ = 0;

  std::mutex mutex_;  // guards the rest, but for a flight's batch while a thread has it
  std::condition_variable_any changed_;
  std::condition_variable delivered_;
  std::uint64_t changes_ = 0;
  std::deque<Flight> flights_;
  std::deque<Flight*> filled_;
  std::deque<Flight*> sized_;
  std::deque<Flight*> waiting_;  // in the order in which they joined
  std::size_t next_batch_;
  std::size_t next_window_ = 0;
  std::size_t starting_ = 0;  // flights that have not absorbed a hop
  unsigned free_cores_;
  unsigned reads_ = 0;         // windows that are being read, or wait for a core
  unsigned windows_read_ = 0;  // those that wait
  std::vector<BatchTools> tools_;
  std::vector<double> hop_bytes_;  // what a flight usually holds; 0 until one has
  std::uint64_t held_bytes_ = 0;
  std::uint64_t done_bytes_ = 0;
  std::exception_ptr error_;
  std::vector<std::jthread> threads_;  // last, so that they stop before the rest goes
};

}  // namespace

std::unique_ptr<BatchSource> sweeping_source(const SampleJob& job, const SamplePlan& plan,
                                             std::size_t first_batch,
                                             std::shared_ptr<HotPages> hot) {
  return std::make_unique<SweepingSource>(job, plan, first_batch, std::move(hot));
}

}  // namespace edgeloam::query
