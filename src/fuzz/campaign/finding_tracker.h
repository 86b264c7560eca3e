#pragma once

#include "fuzz/campaign/campaign.h"

namespace baton::fuzz {

/// A run that failed.
struct FailedRun {
    Failure failure;
    std::string input;
    Plan plan;
    /// Inputs that ran before it in the same VM.
    std::vector<std::string> earlier;
    uint64_t run = 0;
    double seconds = 0;
};

/// A campaign's findings: merges each failure with its duplicates, and sends a new one to triage.
class FindingTracker {
public:
    /// Every change goes into `news`, and `save` stores that. All must outlive it.
    FindingTracker(Target& target, const Inputs& inputs, const CampaignOptions& options,
                   Ledger& news, std::function<void()> save, Progress& progress);

    void take_in(const Ledger& news);

    /// Returns whether the failure is settled, so that more of it are of no use.
    bool add(const FailedRun& failed);

    /// Takes up the findings whose triage was cut off.
    void settle_pending();

    /// Of those that are reproduced, by any shard. Without control, of all.
    size_t count() const;

private:
    using Key = std::pair<Ledger::Shard, std::string>;

    const Finding* reproduced(const std::function<bool(const Finding&)>& fits) const;
    /// Returns the finding that it turns out to be a duplicate of, if any.
    const Finding* investigate(Finding& finding, const std::optional<Plan>& plan,
                               std::span<const std::string> earlier);
    void settle(Finding finding, const std::optional<Plan>& plan,
                std::span<const std::string> earlier);
    void note(const Finding& finding);

    Target& target_;
    const CampaignOptions& options_;
    Ledger& news_;
    std::function<void()> save_;
    Progress& progress_;
    Triage triage_;
    bool is_controlled_;
    std::map<Key, Finding> findings_;
};

} // namespace baton::fuzz
