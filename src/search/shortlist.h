#pragma once

#include "search/suspicion.h"

#include <queue>
#include <unordered_set>

namespace baton {

/// The suspects of all runs, by the weight of the signs that no run has been after yet.
class Shortlist {
public:
    /// `parent` is the heaviest sign of the suspect whose run this was, if it was one's.
    /// `is_systematic` says whether that run has its place in the systematic search.
    void add(Suspicion suspicion, std::optional<Sign> parent, bool is_systematic);

    struct Entry {
        Suspect suspect;
        bool is_systematic = false;
    };

    /// The most suspicious one. Its signs then count as tried.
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
    /// The fewest preemptions with which each sign has been entered.
    std::unordered_map<uint64_t, uint16_t> offered_;
    std::unordered_map<SiteHash, unsigned> runs_by_subject_;
};

} // namespace baton
