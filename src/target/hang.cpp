#include "target/hang.h"

#include "model/hand_overs.h"

#include <fmt/format.h>

namespace baton {
namespace {

struct LastSigns {
    RecordIndex record = no_record;
    bool finished = false;
};

std::vector<LastSigns> last_signs(const Trace& trace) {
    std::vector<LastSigns> signs(trace.run().context_count);
    for (RecordIndex index = 0; index < trace.size(); ++index) {
        signs[trace[index].context].record = index;
        signs[trace[index].context].finished |= trace[index].kind == BATON_FINISH;
    }
    return signs;
}

} // namespace

Failure describe_hang(const Trace& trace, double seconds) {
    const CallTree calls(trace);
    const std::vector<LastSigns> signs = last_signs(trace);
    std::vector<std::string> stuck;
    std::string details;

    for (size_t index = 0; index < signs.size(); ++index) {
        const RecordIndex last = signs[index].record;
        if (signs[index].finished || last == no_record) {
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

} // namespace baton
