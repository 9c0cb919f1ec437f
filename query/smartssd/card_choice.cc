#include "query/smartssd/card_choice.h"

#include <numeric>
#include <utility>
#include <vector>

#include "query/common/device_units.h"
#include "query/smartssd/projection.h"
#include "storage/base/fail.h"

namespace edgeloam::query {
namespace {

std::unique_ptr<CardTeam> open_cards(const SampleJob& job, Device device,
                                     const CardOptions& options, const Budget& budget,
                                     const NoticeHandler& notify) {
  const unsigned drives = job.graph().drive_count();
  if (device.units.empty() && drives > 1) {
    device.units.resize(drives);
    std::iota(device.units.begin(), device.units.end(), 0);
  }
  const std::vector<int> units = units_of(device);
  const CardBuffers buffers = CardBuffers::within(budget.memory_bytes, units.size());
  std::vector<std::unique_ptr<Card>> cards;
  for (const int unit : units) {
    const Card& card = *cards.emplace_back(open_card(device.kind, unit, options, buffers));
    if (!card.peer_to_peer()) {
      notify(
          fmt::format("{} has no P2P, so chunks pass through host memory; "
                      "`xbutil configure --p2p enable` turns it on",
                      card.name()));
    }
    if (card.buffers().chunk_bytes < buffers.chunk_bytes) {
      notify(
          fmt::format("{} has little free memory, so it reads only {} at a time; "
                      "another program may be using it",
                      card.name(), format_bytes(card.buffers().chunk_bytes)));
    }
  }
  if (drives != 0 && units.size() != drives) {
    notify(fmt::format(
        "the store's folders number {} and the cards {}, so {}", drives, units.size(),
        units.size() < drives ? "a card reads other cards' drives, across the host's link"
                              : "the last cards stay idle"));
  }
  const auto path = job.seeds().empty() ? std::nullopt : file_without_direct_reads(job.graph());
  if (path) {
    notify(fmt::format(
        "{} is on a file system with no direct reads, so chunks pass through host memory",
        path->string()));
  }
  return std::make_unique<CardTeam>(std::move(device), std::move(cards));
}

// Only a store in folders is known to lie on the cards' own drives.
std::unique_ptr<CardTeam> cards_if_sooner(const SampleJob& job, const CardOptions& options,
                                          const Budget& budget, const NoticeHandler& notify) {
  if (!cards_sample_sooner(job, budget) ||
      std::cmp_less(usable_real_cards(options), job.graph().drive_count()))
    return nullptr;
  try {
    std::unique_ptr<CardTeam> cards =
        open_cards(job, DeviceKind::kSmartSsd, options, budget, notify);
    return cards->peer_to_peer() && !file_without_direct_reads(job.graph()) ? std::move(cards)
                                                                            : nullptr;
  } catch (const Error& error) {
    notify(fmt::format("sampling on the CPU, since {}", error.what()));
    return nullptr;
  }
}

}  // namespace

std::unique_ptr<CardTeam> cards_for(const SampleJob& job, const CardOptions& options,
                                    const Budget& budget, const NoticeHandler& notify) {
  const Device& device = job.options().device;
  if (device.kind == DeviceKind::kCpu) return nullptr;
  if (device.kind == DeviceKind::kAuto) return cards_if_sooner(job, options, budget, notify);
  return open_cards(job, device, options, budget, notify);
}

}  // namespace edgeloam::query
