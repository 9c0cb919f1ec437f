// Each decision is made whole under the mutex, and the memory that it frees is given up after
// that, before the caller takes its own. So no callback ever runs under the mutex.
#include "storage/runtime/memory_pool.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "storage/base/fail.h"
#include "storage/runtime/call_context.h"

namespace edgeloam {
namespace {

std::uint64_t less(std::uint64_t bytes, std::uint64_t taken) {
  return bytes - std::min(bytes, taken);
}

}  // namespace

struct MemoryPool::Lease {
  enum State { kRunning, kParked, kSettled, kEnded };

  std::atomic<std::uint64_t> bytes = 0;
  std::size_t plan = 0;
  State state = kRunning;
  bool elastic = false;
  bool was_short = false;
  bool wanted = false;  // by a waiter, so that it ends at its next pause
  std::thread::id caller = CallContext::current().caller;
  std::vector<Entry*> pins;
  std::function<void()> stop;
  std::once_flag stopped;
};

// As this thread's call sees it.
struct MemoryPool::Usage {
  std::uint64_t most = 0;
  std::uint64_t settled = 0;
  std::uint64_t reclaimable = 0;  // from epochs
  unsigned peers = 0;             // others that have a large part
  bool holds_some = false;
  bool others_run = false;   // so that waiting can help
  bool others_wait = false;  // with memory of their own
};

class MemoryPool::Evictions {
 public:
  explicit Evictions(std::mutex& mutex) : lock(mutex) {}
  ~Evictions() { flush(); }

  void flush() {
    if (lock) lock.unlock();
    for (const auto& lease : std::exchange(leases, {})) std::call_once(lease->stopped, lease->stop);
    for (const Cache& cache : std::exchange(caches, {})) {
      if (const auto owner = cache.owner.lock()) cache.release(owner.get(), cache.key.second);
    }
  }

  std::unique_lock<std::mutex> lock;
  std::vector<std::shared_ptr<Lease>> leases;
  std::vector<Cache> caches;
};

MemoryPool::Usage MemoryPool::usage(bool counts_running_epochs) const {
  Usage now{.most = less(limit_, *charged_)};
  for (const auto& lease : leases_) {
    const bool runs = lease->state == Lease::kRunning;
    const bool is_own = runs && lease->caller == CallContext::current().caller;
    now.holds_some |= is_own;
    if (is_own || lease->state == Lease::kSettled) {
      now.most = less(now.most, lease->bytes);
      now.settled += is_own ? 0 : lease->bytes.load();
      continue;
    }
    now.peers += lease->elastic || lease->bytes > limit_ / 64 ? 1 : 0;
    if (runs)
      (std::ranges::count(waiters_, lease->caller, &Waiter::caller) != 0 ? now.others_wait
                                                                         : now.others_run) = true;
    if (!lease->elastic || (runs && !counts_running_epochs)) continue;
    now.reclaimable += lease->bytes;
    for (const Entry* entry : lease->pins) now.reclaimable += entry->cache.bytes / entry->pins;
  }
  return now;
}

std::uint64_t MemoryPool::spare() const { return less(limit_, *charged_ + reserved_ + pinned_); }

std::uint64_t MemoryPool::unpinned_bytes(std::span<const Cache> caches) const {
  std::uint64_t bytes = 0;
  for (const Cache& cache : caches) {
    const auto found = entries_.find(cache.key);
    const bool is_pinned = found != entries_.end() && found->second.pins != 0;
    bytes += less(cache.bytes, is_pinned ? found->second.cache.bytes : 0);
  }
  return bytes;
}

std::uint64_t MemoryPool::most() {
  const std::scoped_lock lock(mutex_);
  return usage().most;
}

std::uint64_t MemoryPool::reachable() {
  const std::scoped_lock lock(mutex_);
  return spare() + usage(true).reclaimable;
}

std::uint64_t MemoryPool::unused() {
  const std::scoped_lock lock(mutex_);
  return less(spare(), idle_);
}

void MemoryPool::report(StoreStats& stats) {
  const std::scoped_lock lock(mutex_);
  stats.budget_bytes = limit_;
  stats.working_bytes = reserved_;
  stats.cached_bytes = pinned_ + idle_;
  stats.pending_bytes = *charged_;
}

bool MemoryPool::has_room_for(const Demand& plan) {
  const std::scoped_lock lock(mutex_);
  return std::max(plan.least, plan.wish) + unpinned_bytes(plan.caches) + limit_ / 16 <= spare();
}

// Returns a plan and its bytes. They mean nothing unless one fits `now.most`.
std::pair<std::size_t, std::uint64_t> MemoryPool::choose(std::span<const Demand> plans,
                                                         const Usage& now,
                                                         std::uint64_t ceiling) const {
  std::pair<std::size_t, std::uint64_t> leanest{0, 0};
  std::uint64_t its_cost = UINT64_MAX;
  for (std::size_t i = 0; i < plans.size(); ++i) {
    const Demand& plan = plans[i];
    if (plan.least_alone() > now.most) continue;
    const std::uint64_t caches = unpinned_bytes(plan.caches);
    const std::uint64_t shared = plan.least_alone() - plan.least - caches;
    const std::uint64_t wish = std::clamp(plan.wish, plan.least, now.most);
    const std::uint64_t fair = less(now.most, shared + limit_ / 16) / (now.peers + 1);
    const std::uint64_t reachable = less(spare() + now.reclaimable, limit_ / 16);
    std::uint64_t room = std::max(less(spare(), limit_ / 16), std::min(fair, reachable));
    if (caches + wish <= limit_ / 8 && caches + plan.least <= spare()) room = spare();
    room = std::min(room, ceiling);
    if (caches + plan.least <= room) return {i, std::min(wish, room - caches)};
    if (caches + plan.least >= its_cost / 3 * 2) continue;  // it is slower, and saves little
    leanest = {i, plan.least};
    its_cost = caches + plan.least;
  }
  return leanest;
}

// The largest go first. Returns whether the room is there.
bool MemoryPool::stop_epochs_for(std::uint64_t bytes, const Demand& plan, Evictions& evictions) {
  const auto size = [](const auto& lease) {
    const bool can_stop = lease->elastic && (lease->state == Lease::kParked ||
                                             lease->caller != CallContext::current().caller);
    return std::tuple(can_stop, lease->wanted, lease->bytes.load());
  };
  while (bytes + unpinned_bytes(plan.caches) > spare()) {
    const auto largest = std::ranges::max_element(leases_, {}, size);
    if (largest == leases_.end() || !std::get<0>(size(*largest))) return false;
    (*largest)->wanted = true;
    if ((*largest)->state != Lease::kParked) return false;
    end(*evictions.leases.emplace_back(*largest));
  }
  return true;
}

Reservation MemoryPool::reserve(std::string_view work, std::span<const Demand> plans, Terms terms) {
  constexpr std::chrono::seconds kPatienceForAWish{1};
  const auto start = std::chrono::steady_clock::now();
  std::shared_ptr<void> in_line;  // ends after the lock does
  Evictions evictions(mutex_);
  for (auto place = waiters_.end();;) {
    const Usage now = usage(std::chrono::steady_clock::now() - start < kPatienceForAWish);
    const auto least = std::ranges::min_element(plans, {}, &Demand::least_alone)->least_alone();
    if (least > now.most + (is_compacting() && !now.holds_some ? charged_->load() : 0)) {
      evictions.flush();
      refuse(work, least);
    }
    const auto [number, bytes] = choose(plans, now, terms.ceiling);
    const bool is_near = least <= now.most && bytes + unpinned_bytes(plans[number].caches) <=
                                                  spare() + usage(true).reclaimable;
    // An epoch that was stopped must not take the room back from those who stopped it.
    const bool its_turn = !terms.elastic || now.holds_some ||
                          std::none_of(waiters_.begin(), place, std::mem_fn(&Waiter::wants_epochs));
    // Where all holders wait for more, one goes ahead. The others have not used theirs yet.
    const bool is_stuck =
        least <= now.most && !now.others_run && (now.holds_some || !now.others_wait);
    if (its_turn &&
        (((is_near || is_stuck) && stop_epochs_for(bytes, plans[number], evictions)) || is_stuck)) {
      Reservation granted;
      granted.pool_ = this;
      Lease& lease = *(granted.lease_ = leases_.emplace_back(std::make_shared<Lease>()));
      reserved_ += lease.bytes = bytes;
      lease.plan = number;
      lease.was_short = (now.peers != 0 || terms.ceiling != UINT64_MAX) &&
                        (number != 0 || bytes < plans[number].wish);
      lease.elastic = terms.elastic;
      for (const Cache& cache : plans[number].caches)
        pin(*lease.pins.emplace_back(&enter(cache, cache.bytes)), 1);
      evict_idle(evictions);
      return granted;
    }
    if (!in_line) {
      place = waiters_.insert(waiters_.end(), {CallContext::current().caller});
      in_line.reset(this, [place](MemoryPool* pool) {
        const std::scoped_lock lock(pool->mutex_);
        pool->waiters_.erase(place);
        pool->changed_.notify_all();
      });
    }
    place->wants_epochs = is_near;
    if (evictions.leases.empty()) changed_.wait_for(evictions.lock, kWaitSlice);
    evictions.flush();
    check_cancelled();
    evictions.lock.lock();
  }
}

Reservation MemoryPool::reserve(std::string_view work, std::span<const Demand> plans) {
  return reserve(work, plans, {});
}

Reservation MemoryPool::reserve(std::string_view work, const Demand& plan) {
  return reserve(work, {&plan, 1});
}

void MemoryPool::require(std::string_view work, std::uint64_t bytes) const {
  if (bytes > limit_) {
    fail(ErrorCode::kOutOfMemory, "{} needs at least {} of memory, but the budget is {}", work,
         format_bytes(bytes), format_bytes(limit_));
  }
}

void MemoryPool::refuse(std::string_view work, std::uint64_t bytes, std::string_view advice) {
  std::unique_lock lock(mutex_);
  const Usage now = usage();
  lock.unlock();
  const std::uint64_t pending = *charged_;
  const std::uint64_t held = std::max(limit_ - now.most, pending);
  std::string holders;
  if (pending > limit_ / 16)
    holders =
        fmt::format("; pending edits take {} of it until a compaction", format_bytes(pending));
  if (now.settled > limit_ / 16)
    holders += fmt::format("; seeds and row loaders hold {}", format_bytes(now.settled));
  fail(ErrorCode::kOutOfMemory, "{} needs at least {} of memory, but the budget is {}{}{}", work,
       format_bytes(bytes + held), format_bytes(limit_), holders, advice);
}

bool MemoryPool::admit(std::span<const Cache> caches) {
  Evictions evictions(mutex_);
  const bool are_resident = std::ranges::all_of(caches, [&](const Cache& cache) {
    const auto found = entries_.find(cache.key);
    return found != entries_.end() && found->second.cache.bytes >= cache.bytes;
  });
  if (!are_resident && unpinned_bytes(caches) > spare() / 2) return false;
  for (const Cache& cache : caches) enter(cache, cache.bytes);
  evict_idle(evictions);
  return true;
}

void MemoryPool::touch(const Cache& cache, std::uint64_t bytes) {
  Evictions evictions(mutex_);
  Entry& entry = enter(cache, bytes);
  // Work ahead of a reader has no caller. It could stop its own epoch, and then wait for itself.
  if (spare() == 0 && entry.pins != 0 && CallContext::current().caller != std::thread::id())
    stop_epochs_for(1, {}, evictions);
  evict_idle(evictions, &entry);
  if (entry.pins != 0 || idle_ <= spare() || entry.cache.bytes <= bytes) return;
  evictions.caches.push_back(cache);
  idle_ -= std::exchange(entry.cache.bytes, bytes) - bytes;
}

// The least recently used go first.
void MemoryPool::evict_idle(Evictions& evictions, const Entry* spared) {
  const auto is_kept = [&](const Entry& entry) { return entry.pins != 0 || &entry == spared; };
  while (idle_ > spare()) {
    const auto oldest = std::ranges::min_element(entries_, {}, [&](const auto& one) {
      return std::tuple(is_kept(one.second), !one.second.cache.owner.expired(),
                        one.second.last_use);
    });
    if (is_kept(oldest->second)) return;
    idle_ -= evictions.caches.emplace_back(oldest->second.cache).bytes;
    entries_.erase(oldest);
  }
}

// Adds to what is resident, up to the cache's size.
MemoryPool::Entry& MemoryPool::enter(const Cache& cache, std::uint64_t bytes) {
  auto found = entries_.find(cache.key);
  if (found == entries_.end()) {
    std::erase_if(entries_, [&](const auto& one) {
      const bool is_gone = one.second.pins == 0 && one.second.cache.owner.expired();
      idle_ -= is_gone ? one.second.cache.bytes : 0;
      return is_gone;
    });
    found = entries_.emplace(cache.key, Entry{.cache = cache}).first;
    found->second.cache.bytes = 0;
  }
  Entry& entry = found->second;
  const std::uint64_t before = entry.cache.bytes;
  if (entry.cache.owner.expired()) entry.cache = cache;  // its address is another's now
  entry.cache.bytes = std::min(before + bytes, cache.bytes);
  (entry.pins != 0 ? pinned_ : idle_) += entry.cache.bytes - before;
  entry.last_use = ++clock_;
  return entry;
}

void MemoryPool::pin(Entry& entry, int change) {
  (entry.pins != 0 ? pinned_ : idle_) -= entry.cache.bytes;
  entry.pins += change;
  (entry.pins != 0 ? pinned_ : idle_) += entry.cache.bytes;
  entry.last_use = ++clock_;
}

void MemoryPool::end(Lease& lease) {
  if (std::exchange(lease.state, Lease::kEnded) == Lease::kEnded) return;
  reserved_ -= lease.bytes;
  for (Entry* entry : lease.pins) pin(*entry, -1);
  std::erase_if(leases_, [&](const auto& one) { return one.get() == &lease; });
  changed_.notify_all();
}

Reservation& Reservation::operator=(Reservation&& other) noexcept {
  Reservation old(std::move(*this));
  pool_ = other.pool_;
  lease_ = std::move(other.lease_);
  return *this;
}

Reservation::~Reservation() {
  if (!lease_) return;
  if (lease_->stop) std::call_once(lease_->stopped, lease_->stop);
  const std::scoped_lock lock(pool_->mutex_);
  pool_->end(*lease_);
}

std::size_t Reservation::plan() const { return lease_->plan; }
bool Reservation::was_short() const { return lease_->was_short; }
std::uint64_t Reservation::bytes() const { return lease_->bytes; }

std::uint64_t Reservation::bytes_with_caches() const {
  const std::scoped_lock lock(pool_->mutex_);
  std::uint64_t all = bytes();
  for (const MemoryPool::Entry* entry : lease_->pins)
    all += entry->pins == 1 ? entry->cache.bytes : 0;
  return all;
}

bool Reservation::try_grow(std::uint64_t bytes) {
  MemoryPool::Evictions evictions(pool_->mutex_);
  const std::uint64_t more = less(bytes, lease_->bytes);
  if (lease_->state == MemoryPool::Lease::kEnded || more > pool_->spare()) return false;
  lease_->bytes += more;
  pool_->reserved_ += more;
  pool_->evict_idle(evictions);
  return true;
}

void Reservation::grow(std::string_view work, std::uint64_t bytes) {
  const std::uint64_t missing = less(bytes, lease_->bytes);
  if (missing == 0) return;
  const Reservation more = pool_->reserve(work, {.least = missing});
  const std::scoped_lock lock(pool_->mutex_);
  lease_->bytes += more.lease_->bytes.exchange(0);
}

void Reservation::give_to(const Cache& cache, std::uint64_t bytes) {
  const std::scoped_lock lock(pool_->mutex_);
  lease_->bytes -= bytes;
  pool_->reserved_ -= bytes;
  MemoryPool::Entry& entry = pool_->enter(cache, cache.bytes);
  if (std::ranges::count(lease_->pins, &entry) == 0)
    pool_->pin(*lease_->pins.emplace_back(&entry), 1);
}

void Reservation::settle() {
  const std::scoped_lock lock(pool_->mutex_);
  lease_->state = MemoryPool::Lease::kSettled;
}

void Reservation::park(std::function<void()> stop) {
  if (!lease_) return;
  const std::scoped_lock lock(pool_->mutex_);
  if (lease_->state != MemoryPool::Lease::kRunning) return;
  lease_->stop = std::move(stop);
  lease_->state = MemoryPool::Lease::kParked;
  if (!pool_->waiters_.empty()) pool_->changed_.notify_all();
}

bool Reservation::resume() {
  if (!lease_) return false;
  std::unique_lock lock(pool_->mutex_);
  if (lease_->state == MemoryPool::Lease::kRunning) return true;
  if (lease_->state == MemoryPool::Lease::kParked &&
      (!lease_->wanted ||
       std::ranges::none_of(pool_->waiters_, &MemoryPool::Waiter::wants_epochs))) {
    lease_->state = MemoryPool::Lease::kRunning;
    lease_->wanted = false;
    lease_->caller = CallContext::current().caller;
    lease_->stop = nullptr;
    return true;
  }
  lock.unlock();
  std::call_once(lease_->stopped, lease_->stop);
  *this = {};
  return false;
}

}  // namespace edgeloam
