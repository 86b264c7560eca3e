#pragma once

#include "model/trace.h"

#include <bitset>

namespace baton {

using ContextSet = std::bitset<BATON_MAX_CONTEXTS>;

/// Which contexts could take the baton at each place in a run. Deferred work counts from its
/// queueing, since the trace does not show all that it may have to wait for.
class Readiness {
public:
    struct State {
        ContextSet ready;
        /// Blocked in a wait that a switch to them would end.
        ContextSet rousable;

        bool admits(size_t context) const { return ready[context] || rousable[context]; }
        bool operator==(const State&) const = default;
    };

    explicit Readiness(const Trace& trace);

    const State& before(RecordIndex record) const;

private:
    /// Each state holds after its record. The first has none.
    std::vector<RecordIndex> changes_;
    std::vector<State> states_;
};

} // namespace baton
