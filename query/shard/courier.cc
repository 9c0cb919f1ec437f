#include "query/shard/courier.h"

#include <algorithm>
#include <array>

#include "storage/base/fail.h"
#include "storage/runtime/scheduler.h"

namespace edgeloam::query {
namespace {

using std::chrono::milliseconds;

// It changes with any message between ranks.
constexpr std::uint64_t kProtocol = 0xED6E'10A3'0000'0001;
// A smaller letter is copied into the parcel, which costs less than a transfer of its own.
constexpr std::size_t kLargeLetterBytes = 256 << 10;
// For one rank. Nothing of a round is delivered before its end, so a long one idles the cores.
constexpr std::size_t kRoundBytes = 8 << 20;
constexpr std::size_t kMostTransferBytes = 1 << 30;
constexpr std::size_t kLeastPoolBytes = 1 << 20;

// A round waits for the last rank to come, so one with nothing to send must come soon. That costs
// processor time, so it comes more seldom once all have been silent.
constexpr std::chrono::microseconds kBusyPause{500};
constexpr milliseconds kIdlePause{25};

void add_transfers(int rank, std::span<const std::byte> bytes, std::vector<Transfer>& transfers) {
  for (std::size_t first = 0; first < bytes.size(); first += kMostTransferBytes) {
    transfers.push_back({rank,
                         {const_cast<std::byte*>(bytes.data()) + first,
                          std::min(kMostTransferBytes, bytes.size() - first)}});
  }
}

}  // namespace

struct Courier::Header {
  std::uint64_t protocol = kProtocol;
  State state = State::kRunning;
  std::uint32_t has_letters = 0;  // for any rank
  std::array<std::uint64_t, 30> part_bytes{};
};

// What one rank gives another in a round: a parcel with all labels and the small letters, and then
// the large ones.
struct Courier::Delivery {
  Header header;
  std::vector<Message> parts;
};

Courier::Courier(const Exchange& exchange, Recipient& recipient)
    : exchange_(exchange),
      recipient_(recipient),
      memory_(std::make_shared<BlockPool>(kLeastPoolBytes)),
      waiting_(exchange.ranks),
      thread_([this] { run(); }) {}

void Courier::send(int rank, Letter letter) {
  const std::scoped_lock lock(mutex_);
  if (has_ended_) return;
  waiting_[rank].push_back(std::move(letter));
  if (waiting_count_++ == 0) changed_.notify_all();
}

void Courier::leave() {
  std::unique_lock lock(mutex_);
  if (state_ == State::kRunning) state_ = State::kLeaving;
  changed_.notify_all();
  wait_until(changed_, lock, [&] { return has_ended_; });
}

void Courier::abort(std::string cause) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(state_, State::kAborting) != State::kAborting) cause_ = std::move(cause);
  changed_.notify_all();
}

void Courier::keep_memory(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  memory_ = std::make_shared<BlockPool>(std::max(bytes, kLeastPoolBytes));
}

std::shared_ptr<BlockPool> Courier::memory() const {
  const std::scoped_lock lock(mutex_);
  return memory_;
}

Traffic Courier::traffic() const {
  const std::scoped_lock lock(mutex_);
  return traffic_;
}

void Courier::run() {
  std::optional<Error> cause;
  try {
    while (!cause) cause = go_round();
  } catch (const std::exception& error) {
    cause.emplace(ErrorCode::kUnreachable, fmt::format("rank {} has lost the other ranks: {}",
                                                       exchange_.rank, error.what()));
  }
  recipient_.on_end(*cause);
  const std::scoped_lock lock(mutex_);
  waiting_.clear();
  has_ended_ = true;
  changed_.notify_all();
}

void Courier::wait_for_turn(std::vector<Delivery>& outgoing) {
  const Clock::duration pause =
      std::clamp<Clock::duration>((Clock::now() - last_letter_) / 16, kBusyPause, kIdlePause);
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, pause, [&] { return waiting_count_ != 0 || state_ == State::kAborting; });

  const bool has_letters = waiting_count_ != 0;
  for (int rank = 0; rank < exchange_.ranks; ++rank) {
    auto& [header, parts] = outgoing[rank];
    header.state = state_;
    header.has_letters = has_letters ? 1 : 0;
    parts.emplace_back();
    Packer parcel;
    if (state_ == State::kAborting) parcel.put_all(cause_);
    std::size_t large_bytes = 0;
    for (std::deque<Letter>& letters = waiting_[rank];
         !letters.empty() && parts.size() < header.part_bytes.size() &&
         (large_bytes < kRoundBytes || letters.front().body.bytes.size() < kLargeLetterBytes);
         letters.pop_front(), --waiting_count_, ++traffic_.messages_sent) {
      const auto& [label, body] = letters.front();
      const bool is_large = body.bytes.size() >= kLargeLetterBytes;
      parcel.put(label).put(is_large).put_all(is_large ? std::span<std::byte>() : body.bytes);
      if (is_large) parts.push_back(body);
      large_bytes += is_large ? body.bytes.size() : 0;
    }
    parts[0] = parcel.message();
    for (std::size_t i = 0; i < parts.size(); ++i) header.part_bytes[i] = parts[i].bytes.size();
  }
  // That it leaves must not be known before its last letters.
  for (Delivery& one : outgoing) {
    if (state_ == State::kLeaving && waiting_count_ != 0) one.header.state = State::kRunning;
  }
  ++traffic_.rounds;
}

void Courier::transfer(std::span<const Transfer> sends, std::span<const Transfer> receives) {
  if (sends.empty() && receives.empty()) return;
  exchange_.transfer(sends, receives);
  const std::scoped_lock lock(mutex_);
  for (const Transfer& one : sends) traffic_.bytes_sent += one.bytes.size();
  for (const Transfer& one : receives) traffic_.bytes_received += one.bytes.size();
}

// Returns why there is no next round, if there is none.
std::optional<Error> Courier::go_round() {
  std::vector<Delivery> outgoing(exchange_.ranks);
  std::vector<Delivery> incoming(exchange_.ranks);
  wait_for_turn(outgoing);
  incoming[exchange_.rank] = outgoing[exchange_.rank];
  std::vector<Transfer> sends;
  std::vector<Transfer> receives;
  for (int rank = 0; rank < exchange_.ranks; ++rank) {
    if (rank == exchange_.rank) continue;
    add_transfers(rank, std::as_bytes(std::span(&outgoing[rank].header, 1)), sends);
    add_transfers(rank, std::as_bytes(std::span(&incoming[rank].header, 1)), receives);
  }
  transfer(std::exchange(sends, {}), std::exchange(receives, {}));

  for (int rank = 0; rank < exchange_.ranks; ++rank) {
    auto& [header, parts] = incoming[rank];
    if (header.protocol != kProtocol)
      fail(ErrorCode::kUnreachable, "rank {} runs another version of Edgeloam", rank);
    if (header.has_letters != 0) last_letter_ = Clock::now();
    if (rank == exchange_.rank) continue;
    for (const Message& part : outgoing[rank].parts) add_transfers(rank, part.bytes, sends);
    for (const std::uint64_t bytes : header.part_bytes) {
      if (bytes == 0) break;
      Packer room(memory(), bytes + sizeof bytes);
      const std::span<const std::byte> part = room.room<std::byte>(bytes);
      parts.push_back({room.message().owner, part});
      add_transfers(rank, part, receives);
    }
  }
  transfer(sends, receives);

  std::optional<Error> end;
  bool all_leave = true;
  for (int rank = 0; rank < exchange_.ranks; ++rank) {
    const Delivery& delivery = incoming[rank];
    const State state = delivery.header.state;
    if (!delivery.parts.empty() && rank != exchange_.rank) open(rank, delivery);
    if (state == State::kAborting && !end)
      end.emplace(ErrorCode::kUnreachable, Unpacker(delivery.parts[0]).text());
    state == State::kLeaving ? recipient_.on_leaving(rank) : (void)(all_leave = false);
  }
  if (all_leave) end.emplace(ErrorCode::kUnreachable, "the ranks have left each other");
  return end;
}

void Courier::open(int from, const Delivery& delivery) {
  auto large = delivery.parts.begin();
  Unpacker parcel(*large);
  if (delivery.header.state == State::kAborting) parcel.text();
  while (!parcel.ended()) {
    const auto label = parcel.get<Letter::Label>();
    const bool is_large = parcel.get<bool>();
    const Message small{delivery.parts[0].owner, parcel.all<std::byte>()};
    recipient_.deliver(from, {label, is_large ? *++large : small});
  }
}

}  // namespace edgeloam::query
