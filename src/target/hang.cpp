#include "target/hang.h"

#include "model/hand_overs.h"

#include <algorithm>
#include <fmt/format.h>

namespace baton {
namespace {

struct LastRecord {
    RecordIndex record = no_record;
    bool finished = false;
};

std::vector<LastRecord> last_records(const Run& run) {
    std::vector<LastRecord> lasts(run.context_count);
    for (RecordIndex index = 0; index < run.records.size(); ++index) {
        const Record& record = run.records[index];
        lasts[record.context].record = index;
        lasts[record.context].finished |= record.kind == BATON_FINISH;
    }
    return lasts;
}

} // namespace

Failure describe_hang(const Trace& trace, double seconds) {
    const CallTree calls(trace);
    const std::vector<LastRecord> lasts = last_records(trace.run());
    std::vector<std::string> stuck;
    std::string details;

    for (size_t index = 0; index < lasts.size(); ++index) {
        const RecordIndex last = lasts[index].record;
        if (lasts[index].finished || last == no_record) {
            continue;
        }

        const std::string label = trace.label(ContextId{static_cast<uint16_t>(index)});
        const std::vector<CallTree::NodeIndex> path = calls.path_of(last);
        const bool handed_over = trace[last].kind == BATON_HAND_OVER;
        const bool asleep = handed_over && trace[last].size == BATON_REASON_SLEEP;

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
    const auto is_held = [&](const LastRecord& last) {
        return last.record != no_record && run.records[last.record].kind == BATON_HAND_OVER &&
               run.records[last.record].size == BATON_REASON_WAIT;
    };
    if (run.failure && std::ranges::any_of(last_records(run), is_held)) {
        run.failure.reset();
        run.losses.unfinished_runs = 1;
    }
}

} // namespace baton
