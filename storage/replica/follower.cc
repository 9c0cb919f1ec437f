#include "storage/replica/follower.h"

#include <condition_variable>
#include <utility>

#include "storage/base/fail.h"

namespace edgeloam::storage {

Follower::Follower(Writer& writer, Maintenance& maintenance, std::unique_ptr<Primary> primary,
                   NoticeHandler on_notice)
    : writer_(writer),
      maintenance_(maintenance),
      primary_(std::move(primary)),
      on_notice_(std::move(on_notice)) {
  std::optional<std::string> first;
  try {
    first = primary_->ship(writer_.position());
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnreachable || writer_.settings().follows.empty()) throw;
  }
  writer_.change_settings(
      [&](records::Settings& settings) { settings.follows = primary_->address(); });
  if (first) apply(*first);
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

void Follower::apply(const std::string& shipped) {
  const auto arrived = std::chrono::steady_clock::now();
  Shipment shipment = decode_shipment(shipped, Path(primary_->address()));
  const bool is_current = shipment.is_current;
  apply(std::move(shipment));
  if (const std::scoped_lock lock(mutex_); is_current) last_current_ = arrived;
}

void Follower::apply(Shipment shipment) {
  if (shipment.catalog) {
    // The primary's segments are sealed too, so then most are the same.
    writer_.compact({});
    const auto copy = [&](Draft& draft) {
      draft.catalog = Mirror{draft.store, draft.catalog}.run(
          *shipment.catalog, fetch_from(*primary_, *shipment.catalog), Workers(), {});
    };
    return writer_.replace(copy, std::move(shipment.receipts), shipment.entries);
  }
  maintenance_.seal_up_to(shipment.sealed_commit);
  if (shipment.entries.empty()) return;
  std::uint64_t edits = 0;
  for (const auto& commit : commits_of(shipment.entries)) edits += commit->edit_count();
  maintenance_.before_commit(edits);
  writer_.replicate(std::move(shipment.entries));
  maintenance_.after_commit();
}

std::string Follower::error() const {
  const std::scoped_lock lock(mutex_);
  return error_;
}

double Follower::seconds_behind() const {
  const std::scoped_lock lock(mutex_);
  if (!last_current_) return std::numeric_limits<double>::infinity();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - *last_current_).count();
}

void Follower::set_error(const std::string& cause) {
  if (const std::scoped_lock lock(mutex_); std::exchange(error_, cause) == cause) return;
  if (!on_notice_) return;
  on_notice_(cause.empty()
                 ? fmt::format("following {} again, at commit {}", primary_->address(),
                               writer_.last_commit())
                 : fmt::format("following {} has stopped at commit {}, and will be tried again: {}",
                               primary_->address(), writer_.last_commit(), cause));
}

void Follower::run(const std::stop_token& stop) {
  const CancelScope until_stopped(stop);
  while (!stop.stop_requested()) {
    try {
      apply(primary_->ship(writer_.position()));
      set_error("");
    } catch (const std::exception& error) {
      if (stop.stop_requested()) return;
      set_error(error.what());
      std::unique_lock lock(mutex_);
      std::condition_variable_any().wait_for(lock, stop, std::chrono::milliseconds(200),
                                             [] { return false; });
    }
  }
}

}  // namespace edgeloam::storage
