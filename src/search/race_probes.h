#pragma once

#include "search/focus.h"
#include "search/hazards.h"
#include "search/observation.h"

#include <deque>
#include <functional>

namespace baton {

/// Extra plans for runs in which a data race has to be witnessed: see model/watchpoints.h.
///
/// A search skips equivalent orders, so it need not put every racing pair side by side. A *probe*
/// does: it follows a run up to the earlier access of a conflict that may be a race, and
/// there lets the later one's context run. The probe's own run has the pair the other way round,
/// and so yields the probe for the other order, if that is still needed.
class RaceProbes {
public:
    /// Says of a pair of accesses whether its probe is to go before the others.
    using IsUrgent = std::function<bool(const Trace&, const DataRace&)>;

    /// A search makes no more probes than this.
    static constexpr size_t most_probes = 500;

    /// The probes keep to the preemptions and the focus, as the search does.
    RaceProbes(std::optional<unsigned> most_preemptions, std::vector<std::string> focus,
               IsUrgent is_urgent)
        : most_preemptions_(most_preemptions), focus_(std::move(focus)),
          is_urgent_(std::move(is_urgent)) {}

    /// Adds the probes that a run suggests, and the source files that were missing to `hazards`.
    void add(const Observation& seen, const RaceFilter& filter, Hazards& hazards);

    /// The next probe of a race that `hazards` does not have yet.
    std::optional<Plan> take(const Hazards& hazards);

    bool has_urgent() const { return !waiting_.empty() && waiting_.front().is_urgent; }

    /// How many pairs of instructions still wait for a probe.
    size_t count_left(const Hazards& hazards) const;

private:
    struct Probe {
        Branch branch;
        InstructionPair instructions;
        bool is_urgent = false;
    };

    void add_for_kernel(const Observation& seen, const RaceFilter& filter, Hazards& hazards);
    void add_for_program(const Observation& seen, const RaceFilter& filter);
    void enqueue(const Trace& trace, const DataRace& pair, const Branch& branch);
    std::optional<Branch> branch_for(const Observation& seen, const DataRace& pair);

    std::optional<unsigned> most_preemptions_;
    Focus focus_;
    IsUrgent is_urgent_;

    std::deque<Probe> waiting_;
    size_t taken_ = 0;
    /// For the sites of an earlier and a later access: the fewest preemptions of a probe so far.
    /// It is 0 if they need none.
    std::map<std::pair<SiteHash, SiteHash>, unsigned> cheapest_;
    /// How many probes an earlier and a later instruction have had, by their preemptions.
    std::map<std::tuple<uint64_t, uint64_t, unsigned>, unsigned> tries_;
};

/// The plan that follows a run up to the first access of the pair, and there lets the context of
/// the second run. Nothing if that context could not run there.
std::optional<Branch> branch_before(const Observation& seen, const DataRace& pair);

} // namespace baton
