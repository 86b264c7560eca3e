#include "replay/replay.h"

#include "search/strategy.h"
#include "support/interrupt.h"
#include "support/text.h"

#include <fmt/core.h>

namespace baton {
namespace {

/// The budget for finding a constraint's point that only some interleavings reach. It is small,
/// since every schedule with a stale constraint uses it up.
constexpr unsigned most_runs_for_points = 200;
constexpr double most_seconds_for_points = 5;

void follow(Resolver& resolver, Target& target) {
    while (const std::optional<Plan> plan = resolver.next()) {
        resolver.observe(Observation(target, *plan).trace());
    }
}

bool lacks_constrained_point(const Resolution& resolution) {
    return !resolution.ambiguous && resolution.schedule.switches.empty() &&
           !std::ranges::all_of(resolution.constraints,
                                &std::optional<PlannedConstraint>::has_value);
}

} // namespace

Resolution resolve(Target& target, const Schedule& schedule) {
    Resolver resolver(schedule);
    follow(resolver, target);

    const std::unique_ptr<Strategy> search = make_bounded({});
    const Stopwatch watch;
    for (unsigned runs = 0;
         runs < most_runs_for_points && watch.seconds() < most_seconds_for_points &&
         lacks_constrained_point(resolver.resolution());
         ++runs) {
        std::optional<Plan> plan = search->next();
        if (!plan) {
            break;
        }

        plan->ends_sleeps = true;
        plan->may_be_spurious = false;
        const Observation seen(target, *plan);
        search->observe(seen);
        resolver.observe(seen.trace());
        follow(resolver, target);
    }
    return resolver.resolution();
}

Run run_in_order(Target& target, Resolution& resolution, const OrderSearchOptions& options,
                 Progress& progress) {
    Run attempt = target.execute(resolution.plan);
    std::optional<Run> better =
        search_for_order(target, resolution, Trace(attempt, target.code()), options, progress);
    return better ? std::move(*better) : std::move(attempt);
}

std::optional<std::string> Replay::reason_for_doubt() const {
    if (interrupted) {
        return "it was interrupted";
    }
    if (order.ordering == Ordering::Stale && !findings.skipped) {
        return "the schedule is stale";
    }
    if (order.ordering == Ordering::Undecided && !findings.skipped) {
        return "the order was neither forced nor ruled out";
    }
    return findings.reason_for_doubt();
}

Verdict Replay::verdict() const {
    return findings.verdict_given(reason_for_doubt().has_value());
}

Replay replay(Target& target, const Schedule& schedule, uint64_t repeat, Progress& progress,
              const OrderSearchOptions& options) {
    Resolution resolution = resolve(target, schedule);
    return replay(target, resolution, repeat, progress, options);
}

Replay replay(Target& target, Resolution& resolution, uint64_t repeat, Progress& progress,
              const OrderSearchOptions& options) {
    Replay result = {.order = {.inexact = resolution.inexact}};
    Findings& findings = result.findings;

    try {
        while (findings.runs < repeat && !findings.skipped) {
            const Run run = run_in_order(target, resolution, options, progress);
            const Trace trace(run, target.code());
            findings.add(resolution.plan, trace);
            findings.hazards.add(resolution.plan, trace, target.race_filter());

            // Even a failure that the kernel does not notice may have damaged it.
            if (run.failure) {
                target.start_afresh();
            }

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
    findings.side_failure = resolution.failure;
    return result;
}

} // namespace baton
