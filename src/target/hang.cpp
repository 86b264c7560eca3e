#include "target/hang.h"

#include "model/hand_overs.h"
#include "model/turns.h"

#include <fmt/format.h>

namespace baton {

Failure describe_hang(const Trace& trace, double seconds) {
    const CallTree& calls = trace.calls();
    std::vector<std::string> stuck;
    std::string details;

    for (size_t index = 0; index < trace.run().context_count; ++index) {
        const Turn* turn = trace.turns().latest_of(context_at(index), trace.size());
        if (turn == nullptr || turn->reason == Reason::Finish ||
            trace[turn->last()].is(RecordKind::Finish)) {
            continue;
        }

        const RecordIndex last = turn->last();
        const std::string label = trace.label(turn->context);
        const std::vector<CallTree::NodeIndex> path = calls.path_of(last);
        const bool handed_over = turn->reason != Reason::None;
        const bool asleep = turn->reason == Reason::Sleep;

        // Where one that keeps running was stopped is chance, and has no place in a title.
        stuck.push_back(asleep && !path.empty()
                            ? fmt::format("{} ({})", label, calls.node(path.front()).step->name)
                            : label);

        const std::string doing = handed_over    ? describe_hand_over(calls, last)
                                  : path.empty() ? "runs the test's own code"
                                                 : "keeps running";
        details += fmt::format("\n{} {}\n{}", label, doing, calls.stack_of(last));
    }

    const std::string who = fmt::format("{}", fmt::join(stuck, ", "));
    return {.kind = "hang",
            .title = stuck.empty() ? "hang" : "hang in " + who,
            .report = fmt::format("The run had not ended after {:g} s. If it only needs longer, "
                                  "raise --run-timeout.\n{}",
                                  seconds, details)};
}

void discount_hang_during_hold(Run& run) {
    const Turns turns(run);
    for (size_t index = 0; run.failure && index < run.context_count; ++index) {
        if (turns.is_held_back(context_at(index), no_record)) {
            run.failure.reset();
            run.losses.unfinished_runs = 1;
        }
    }
}

} // namespace baton
