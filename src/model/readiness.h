#pragma once

#include "model/trace.h"

namespace baton {

/// Which contexts could take the baton at each place in a run. Deferred work counts from its
/// queueing, since the trace does not show all that it may have to wait for.
class Readiness {
public:
    struct State {
        ContextSet ready;
        /// Blocked in a wait that a switch to them would end.
        ContextSet rousable;

        bool admits(ContextId context) const {
            return ready[index_of(context)] || rousable[index_of(context)];
        }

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
