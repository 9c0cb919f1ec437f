#pragma once

#include <memory>

#include "query/smartssd/card_loader.h"
#include "query/smartssd/card_team.h"
#include "storage/base/budget.h"

namespace edgeloam::query {

/// Opens the cards that the job's device names, or those that `auto` picks. Null means the CPU.
/// `notify` must not be empty, and hears of what will slow the cards down.
std::unique_ptr<CardTeam> cards_for(const SampleJob& job, const CardOptions& options,
                                    const Budget& budget, const NoticeHandler& notify);

}  // namespace edgeloam::query
