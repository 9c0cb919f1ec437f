// The one owner of a memory budget. It hands out no bytes: work says what it will make resident,
// and the pool decides when it may start and how much it gets.
//
// The budget is spent on three things, which never add up to more than the limit:
//  - Reservations. Work offers its plans, each with a least and a wish, and gets one plan.
//  - Caches, such as mapped files. Calls share them, and they stay until their room is needed.
//  - Charges, for pending edits, which nothing can take away.
//
// To make room the pool evicts the caches that nobody uses, then stops the epochs that are between
// two batches, which start again with a smaller share, and then waits. Wishes leave a sixteenth
// free, so that a point query disturbs nobody. It refuses only what could not fit were it alone.
#pragma once

#include <edgeloam/stats.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <thread>
#include <vector>

namespace edgeloam {

/// Memory that can be given up at any time, even while it is used.
struct Cache {
  /// Its owner's release(part) gives it up. The pool does not keep the owner alive.
  template <class Owner>
  Cache(const std::shared_ptr<Owner>& its_owner, std::uint64_t its_bytes, unsigned its_part = 0)
      : key(its_owner.get(), its_part), owner(its_owner), bytes(its_bytes) {
    release = [](const void* any, unsigned part) {
      const_cast<Owner*>(static_cast<const Owner*>(any))->release(part);
    };
  }

  using Key = std::pair<const void*, unsigned>;
  Key key;
  std::weak_ptr<const void> owner;
  std::uint64_t bytes;
  void (*release)(const void* owner, unsigned part);
};

/// What one way to do some work takes.
struct Demand {
  /// With the caches, as if no other work shared them.
  std::uint64_t least_alone() const {
    std::uint64_t bytes = least;
    for (const Cache& cache : caches) bytes += cache.bytes;
    return bytes;
  }

  std::uint64_t least = 0;
  std::uint64_t wish = 0;  ///< What it could use; no more than `least` by default.
  std::vector<Cache> caches{};
};

class Reservation;
class Charge;

/// Safe from many threads. It must outlive its reservations, and a forked child must not use it.
class MemoryPool {
 public:
  struct Terms {
    /// Whether the holder will park() it between the steps of its work.
    bool elastic = false;
    std::uint64_t ceiling = UINT64_MAX;  ///< On what it gets beyond the leanest plan.
  };

  explicit MemoryPool(std::uint64_t limit) : limit_(limit) {}

  std::uint64_t limit() const { return limit_; }
  /// What this thread's call could get, were all other calls to end.
  std::uint64_t most();
  /// What it could get now, were the epochs to stop.
  std::uint64_t reachable();
  /// What nothing uses, not even an idle cache.
  std::uint64_t unused();
  /// Sets its fields about memory.
  void report(StoreStats& stats);
  /// Whether the whole wish could be granted now. It spares working out the slower plans.
  bool has_room_for(const Demand& plan);

  /// Grants the first plan that fits the caller's share, or else waits for a lean one. Throws
  /// kOutOfMemory, naming `work` and the amount, if none can ever fit.
  Reservation reserve(std::string_view work, std::span<const Demand> plans, Terms terms);
  Reservation reserve(std::string_view work, std::span<const Demand> plans);
  Reservation reserve(std::string_view work, const Demand& plan);
  /// While one lives, a call that lacks only the room of pending edits waits, since that may come
  /// free.
  std::shared_ptr<void> expect_compaction() const { return compactions_; }
  bool is_compacting() const { return compactions_.use_count() > 1; }
  /// Throws the same unless that much fits the limit, and reserves nothing.
  void require(std::string_view work, std::uint64_t bytes) const;
  /// Throws it for work that needs `bytes` where most() is less.
  [[noreturn]] void refuse(std::string_view work, std::uint64_t bytes,
                           std::string_view advice = {});

  // For point queries and upkeep, which must not wait.

  /// Counts the caches as resident if they are already, or fit with ease.
  bool admit(std::span<const Cache> caches);
  /// Counts more of one as resident, up to its size. If that does not fit, it is emptied first.
  void touch(const Cache& cache, std::uint64_t bytes);

 private:
  friend class Reservation;
  friend class Charge;
  struct Lease;
  struct Usage;
  class Evictions;
  struct Entry {
    Cache cache;  // with the bytes that are resident
    unsigned pins = 0;
    std::uint64_t last_use = 0;
  };

  struct Waiter {
    std::thread::id caller;
    bool wants_epochs = false;  // stopping them would make its room
  };

  // These require the mutex.
  Usage usage(bool counts_running_epochs = false) const;
  std::uint64_t spare() const;
  std::uint64_t unpinned_bytes(std::span<const Cache> caches) const;
  std::pair<std::size_t, std::uint64_t> choose(std::span<const Demand> plans, const Usage& now,
                                               std::uint64_t ceiling) const;
  bool stop_epochs_for(std::uint64_t bytes, const Demand& plan, Evictions& evictions);
  void evict_idle(Evictions& evictions, const Entry* spared = nullptr);
  Entry& enter(const Cache& cache, std::uint64_t bytes);
  void pin(Entry& entry, int change);
  void end(Lease& lease);

  const std::uint64_t limit_;
  const std::shared_ptr<std::atomic<std::uint64_t>> charged_ =
      std::make_shared<std::atomic<std::uint64_t>>();
  const std::shared_ptr<void> compactions_ = std::make_shared<int>();
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::shared_ptr<Lease>> leases_;
  std::map<Cache::Key, Entry> entries_;
  std::list<Waiter> waiters_;  // the oldest first
  std::uint64_t reserved_ = 0;
  std::uint64_t pinned_ = 0;
  std::uint64_t idle_ = 0;
  std::uint64_t clock_ = 0;
};

/// Some bytes and a plan's caches, until it is destroyed.
class Reservation {
 public:
  Reservation() = default;
  Reservation(Reservation&& other) noexcept = default;
  Reservation& operator=(Reservation&& other) noexcept;
  ~Reservation();

  /// The position of the plan that was granted.
  std::size_t plan() const;
  /// Whether others kept it from a faster plan, or from its wish.
  bool was_short() const;
  /// Besides the caches. This and the next two are safe from many threads.
  std::uint64_t bytes() const;
  std::uint64_t bytes_with_caches() const;
  /// Each grows it to at least that. The first takes only what no other work has.
  bool try_grow(std::uint64_t bytes);
  void grow(std::string_view work, std::uint64_t bytes);

  /// Gives that many of its bytes to a cache, which it holds from now on and which may outlast it.
  void give_to(const Cache& cache, std::uint64_t bytes);

  /// For memory that is held between calls and cannot be given up, so that nobody waits for it.
  void settle();
  /// Until resume(), the pool may call `stop` on any thread to free the memory, and take it back.
  void park(std::function<void()> stop);
  /// False if it is empty, as it is once `stop` has run.
  bool resume();

 private:
  friend class MemoryPool;

  MemoryPool* pool_ = nullptr;
  std::shared_ptr<MemoryPool::Lease> lease_;
};

/// Counts memory that a snapshot holds. Whoever adds to it has reserved the room. It takes no lock
/// and may outlive the pool, so it can be dropped anywhere, even in a forked child.
class Charge {
 public:
  explicit Charge(const MemoryPool& pool, std::uint64_t bytes = 0) : total_(pool.charged_) {
    add(bytes);
  }
  Charge(const Charge&) = delete;
  Charge& operator=(const Charge&) = delete;
  ~Charge() { set(0); }

  void add(std::uint64_t bytes) {
    bytes_ += bytes;
    *total_ += bytes;
  }
  void set(std::uint64_t bytes) { *total_ += bytes - bytes_.exchange(bytes); }

 private:
  std::shared_ptr<std::atomic<std::uint64_t>> total_;
  std::atomic<std::uint64_t> bytes_ = 0;
};

}  // namespace edgeloam
