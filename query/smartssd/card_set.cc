#include "query/smartssd/card_set.h"

#include <algorithm>
#include <atomic>
#include <set>
#include <utility>

namespace edgeloam::query {

std::optional<storage::Path> file_without_direct_reads(const storage::Graph& graph) {
  std::set<unsigned> tried;
  for (const storage::EdgeSet& edges : graph.edge_sets()) {
    for (const auto& partition : edges.in->partitions()) {
      if (tried.insert(partition->drive()).second &&
          !partition->segment().open().bypass_page_cache())
        return partition->segment().path();
    }
  }
  return std::nullopt;
}

CardSet::CardSet(Device device, std::vector<std::unique_ptr<Card>> cards)
    : device_(std::move(device)), cards_(std::move(cards)), buffers_(cards_[0]->buffers()) {
  for (const auto& card : cards_) {
    buffers_.chunk_bytes = std::min(buffers_.chunk_bytes, card->buffers().chunk_bytes);
    buffers_.result_bytes = std::min(buffers_.result_bytes, card->buffers().result_bytes);
  }
}

bool CardSet::peer_to_peer() const { return std::ranges::all_of(cards_, &Card::peer_to_peer); }

void CardSet::sweep(std::span<const unsigned> drives, Scheduler& scheduler,
                    const std::function<void(std::size_t task, SlotPass& slot)>& serve) {
  struct CardQueue {
    std::vector<std::size_t> tasks;
    std::atomic<std::size_t> taken = 0;
  };
  std::vector<CardQueue> queues(size());
  for (std::size_t task = 0; task < drives.size(); ++task)
    queues[drives[task] % size()].tasks.push_back(task);
  std::vector<unsigned> slots;
  for (unsigned slot = 0; slot < kCardSlots * size(); ++slot) {
    if (slot / size() < queues[slot % size()].tasks.size()) slots.push_back(slot);
  }
  if (slots.empty()) return;

  std::unique_lock lock(mutex_);
  while (is_busy_) wait_until(freed_, lock, [&] { return !is_busy_; });
  is_busy_ = true;
  lock.unlock();
  const std::shared_ptr<void> turn(nullptr, [&](void*) {
    const std::scoped_lock ending(mutex_);
    is_busy_ = false;
    freed_.notify_all();
  });
  Workers{&scheduler, static_cast<unsigned>(slots.size())}.for_each(
      slots.size(), [&](std::size_t i, unsigned /*worker*/) {
        CardQueue& queue = queues[slots[i] % size()];
        SlotPass pass(*cards_[slots[i] % size()], slots[i] / size(), slots[i]);
        for (std::size_t next = 0; (next = queue.taken++) < queue.tasks.size();) {
          serve(queue.tasks[next], pass);
          count(std::exchange(pass.stats(), {}));
        }
      });
}

void CardSet::count(const CardStats& more) {
  const std::scoped_lock lock(mutex_);
  detail::for_each_field<CardStats>(
      [&](auto field) { stats_.*field.kMember += more.*field.kMember; });
}

CardStats CardSet::stats() const {
  const std::scoped_lock lock(mutex_);
  return stats_;
}

}  // namespace edgeloam::query
