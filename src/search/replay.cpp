#include "search/replay.h"

#include "support/interrupt.h"
#include "support/text.h"

#include <fmt/core.h>

namespace baton {

Resolution resolve(Target& target, const Schedule& schedule) {
    Resolver resolver(schedule);
    while (const std::optional<Plan> plan = resolver.next()) {
        const Run run = target.execute(*plan);
        resolver.observe({*plan, Trace(run, target.code())});
    }
    return resolver.resolution();
}

std::optional<std::string> Replay::reason_for_doubt() const {
    if (interrupted) {
        return "it was interrupted";
    }
    if (order.ordering == Ordering::Stale && !findings.skipped) {
        return "the schedule is stale";
    }
    return findings.reason_for_doubt();
}

Verdict Replay::verdict() const {
    return findings.verdict_given(reason_for_doubt().has_value());
}

Replay replay(Target& target, const Schedule& schedule, uint64_t repeat, Progress& progress) {
    return replay(target, resolve(target, schedule), repeat, progress);
}

Replay replay(Target& target, const Resolution& resolution, uint64_t repeat, Progress& progress) {
    Replay result = {.order = {.inexact = resolution.inexact}};
    Findings& findings = result.findings;
    findings.side_failure = resolution.failure;

    try {
        while (findings.runs < repeat && !findings.skipped) {
            const Run run = target.execute(resolution.plan);
            const Trace trace(run, target.code());
            findings.add(resolution.plan, trace);

            OrderingResult order = verify_order(resolution, trace);
            result.forced_runs += order.ordering == Ordering::Forced ? 1 : 0;
            if (order.ordering > result.order.ordering) {
                result.order = std::move(order);
            }

            progress.status(fmt::format("{} of {}, {} failed", findings.runs,
                                        counted(repeat, "run"), findings.failed_runs));
        }
    } catch (const Interrupted&) {
        result.interrupted = true;
    }

    progress.clear();
    return result;
}

} // namespace baton
