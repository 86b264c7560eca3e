#pragma once

#include "fuzz/campaign/triage.h"
#include "fuzz/store/store.h"
#include "search/strategy.h"

namespace baton::fuzz {

struct CampaignOptions {
    TriageOptions triage;
    Ledger::Shard shard = 0;
    /// For the second phase.
    StrategyOptions strategy;
    /// Of this command. A shard that was cut off has only what was left of its time.
    std::optional<double> time_out;
    std::optional<uint64_t> max_runs;
    std::optional<uint64_t> max_findings;
    /// What a summary needs to know of the command.
    std::map<std::string, std::string> facts;
    /// Inputs to run before any other.
    std::vector<std::string> seeds;
};

/// Fuzzes until its budget is spent, or until Ctrl-C. All that it finds is in the store. `news` is
/// what that had at the start.
void run_campaign(Target& target, Inputs& inputs, Dice& dice, Store& store, const Ledger& news,
                  const CampaignOptions& options, Progress& progress);

} // namespace baton::fuzz
