// Carries letters between the ranks, on an exchange in which all must take part.
//
// A thread goes through rounds for as long as the job lasts. In each, every pair of ranks swaps a
// header, and then the letters that waited. So any rank may write to any other at any time,
// whatever that one's own threads are doing, and a rank that is gone is missed in the next round.
#pragma once

#include <edgeloam/exchange.h>

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>

#include "storage/runtime/block_pool.h"
#include "storage/runtime/message.h"

namespace edgeloam::query {

struct Letter {
  /// The courier does not read it.
  struct Label {
    std::uint32_t kind;
    std::uint32_t service;
    std::uint64_t number;
  };

  Label label;
  Message body{};
};

class Courier {
 public:
  /// These are called on its thread.
  class Recipient {
   public:
    virtual void deliver(int from, Letter letter) = 0;
    /// That rank will begin nothing more. It still answers.
    virtual void on_leaving(int rank) = 0;
    /// No letter travels after this.
    virtual void on_end(const Error& cause) = 0;

   protected:
    ~Recipient() = default;
  };

  /// Both must outlive it.
  Courier(const Exchange& exchange, Recipient& recipient);

  /// Letters to one rank arrive in order. Requires another rank.
  void send(int rank, Letter letter);
  /// Returns once all ranks are leaving, or one is lost.
  void leave();
  /// Ends the rounds on all ranks, which get that cause.
  void abort(std::string cause);

  /// For large messages, whose fresh pages would cost more than their transfer.
  std::shared_ptr<BlockPool> memory() const;
  /// From now on, that is about the most that it keeps while no message needs it.
  void keep_memory(std::size_t bytes);
  Traffic traffic() const;

 private:
  using Clock = std::chrono::steady_clock;
  enum class State : std::uint32_t { kRunning, kLeaving, kAborting };
  struct Header;
  struct Delivery;

  void run();
  void wait_for_turn(std::vector<Delivery>& outgoing);
  std::optional<Error> go_round();
  void transfer(std::span<const Transfer> sends, std::span<const Transfer> receives);
  void open(int from, const Delivery& delivery);

  const Exchange& exchange_;
  Recipient& recipient_;
  Clock::time_point last_letter_ = Clock::now();  // between any two ranks

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::shared_ptr<BlockPool> memory_;
  std::vector<std::deque<Letter>> waiting_;  // by rank
  std::size_t waiting_count_ = 0;
  State state_ = State::kRunning;
  std::string cause_;
  bool has_ended_ = false;
  Traffic traffic_;
  std::jthread thread_;
};

}  // namespace edgeloam::query
