#pragma once

#include "search/ranking/suspects.h"

#include <queue>
#include <unordered_set>

namespace baton {

/// A priority queue of the suspected preemptions of all runs, ranked by the bug patterns that each
/// would try for the first time.
class SuspectQueue {
public:
    /// If the run tried a suspect, `parent` is that suspect's heaviest pattern.
    /// `is_systematic` says whether that run has its place in the systematic search.
    void add(RunSuspects found, std::optional<BugPattern> parent, bool is_systematic);

    struct Entry {
        Suspect suspect;
        bool is_systematic = false;
    };

    /// Removes the suspect with the highest score. Its patterns then count as tried.
    std::optional<Entry> take();

private:
    struct Place {
        float score;
        /// Of equals, the one that was added first goes first.
        uint32_t entry;

        bool operator<(const Place& other) const {
            return std::tie(score, other.entry) < std::tie(other.score, entry);
        }
    };

    float score_of(const Suspect& suspect) const;
    bool offers_anything(const Suspect& suspect);
    void enter(Suspect suspect, bool is_systematic);

    std::unordered_map<uint32_t, Entry> entries_;
    uint32_t entry_count_ = 0;
    /// Scores only fall, so one is worked out again when it comes to the top.
    std::priority_queue<Place> places_;

    std::unordered_set<uint64_t> tried_;
    /// The fewest preemptions with which each pattern has been entered.
    std::unordered_map<uint64_t, uint16_t> offered_;
    std::unordered_map<SiteHash, unsigned> runs_by_subject_;
};

} // namespace baton
