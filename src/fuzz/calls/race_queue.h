#pragma once

#include "fuzz/calls/meetings.h"
#include "fuzz/calls/program.h"
#include "fuzz/ledger.h"

namespace baton::fuzz {

/// The meetings that wait to be raced: first those with a kind of pair that has been tried least,
/// and of those the rarest. Its memory is bounded.
class RaceQueue {
public:
    struct Entry {
        std::shared_ptr<const Program> program;
        Meeting meeting;
        /// Its score is multiplied by this.
        float promise = 1;
        float score = 0;

        bool operator<(const Entry& other) const { return score < other.score; }
    };

    RaceQueue();

    /// Of meetings with the same kinds between the same calls, only the first few are kept.
    void offer(Entry entry);

    /// Its kinds then count as tried, and their counts are added to `tries`.
    std::optional<Entry> take(Ledger::Tries& tries);

    /// Takes note of what other shards or earlier commands have tried.
    void add_tries(const Ledger::Tries& tries);

    /// Counts an entry's kinds as tried often enough.
    void retire(const Meeting& meeting, Ledger::Tries& tries);

private:
    struct Count {
        uint8_t tried = 0;
        uint8_t seen = 0;
    };

    float score_of(const Entry& entry) const;
    void prune();

    std::vector<Count> counts_;
    std::vector<uint8_t> offers_;
    size_t offer_count_ = 0;
    /// Scores only fall, so one is worked out again when it comes to the top.
    std::vector<Entry> heap_;
};

} // namespace baton::fuzz
