#include "search/findings.h"

#include "failure/process_failure.h"
#include "model/communication.h"
#include "model/turns.h"
#include "support/text.h"

#include <algorithm>

namespace baton {
namespace {

/// Whether at least two contexts did something that could be ordered. Every process leaves some RCU
/// callbacks behind, so those count only if anything communicates.
bool has_two_actors(const Trace& trace) {
    std::optional<ContextId> first;
    bool has_callbacks = false;
    for (RecordIndex index = 0; index < trace.size(); ++index) {
        const Record& record = trace[index];
        if (!record.is_point() || record.is(RecordKind::End) || record.context() == first ||
            trace.is_housekeeping(index)) {
            continue;
        }
        if (trace.kind_of(record.context()) == ContextKind::RcuCallback) {
            has_callbacks = true;
            continue;
        }
        if (first) {
            return true;
        }
        first = record.context();
    }
    return has_callbacks && !trace.communication().empty();
}

/// A run that went as planned is a better example than one that did not, then one with fewer
/// preemptions.
std::pair<bool, size_t> rank(const Plan& plan, const Run& run) {
    return {!was_obeyed(plan, run), count_preemptions(run)};
}

} // namespace

std::string_view to_string(Verdict verdict) {
    return verdict == Verdict::Pass ? "pass" : verdict == Verdict::Fail ? "fail" : "inconclusive";
}

ExitStatus exit_status_of(Verdict verdict) {
    if (verdict == Verdict::Inconclusive) {
        return ExitStatus::Inconclusive;
    }
    return verdict == Verdict::Pass ? ExitStatus::Pass : ExitStatus::Failure;
}

FoundFailure* Findings::add(const Plan& plan, const Trace& trace) {
    const Run& run = trace.run();
    ++runs;
    losses += run.losses;
    assumptions += run.assumptions;
    add_notes(run);
    most_contexts_ = std::max(most_contexts_, run.context_count);
    runs_out_of_control_ += run.losses.kept_control() ? 0 : 1;
    tested_something_ = tested_something_ || plan.policy == BATON_POLICY_UNCONTROLLED ||
                        run.losses.records > 0 || has_two_actors(trace) ||
                        (run.semantics.traces_test_code && run.context_count > 1 &&
                         run.losses.uncontrolled_tasks > 0);

    for (const Turn& turn : trace.turns().all()) {
        ++hand_overs.at(static_cast<size_t>(turn.reason));
    }

    if (run.skipped) {
        skipped = run.output;
        return nullptr;
    }
    if (!run.failure) {
        if (run.losses.lost_control == 0 && run.losses.unfinished_runs == 0) {
            add_outcome(plan, run);
        }
        return nullptr;
    }

    ++failed_runs;
    for (FoundFailure& known : failures) {
        // One that did not come again under another plan may well do so under this one.
        const bool settled = known.confirmed || known.example.plan == plan;
        if (known.failure.title == run.failure->title && settled) {
            ++known.runs;
            return nullptr;
        }
    }
    return &failures.emplace_back(FoundFailure{*run.failure, runs, 1, true, {plan, run}});
}

void Findings::add_notes(const Run& run) {
    constexpr size_t most_notes = 20;
    for (const std::string& note : run.notes) {
        if (notes.size() < most_notes && std::ranges::find(notes, note) == notes.end()) {
            notes.push_back(note);
        }
    }
}

void Findings::add_outcome(const Plan& plan, const Run& run) {
    auto place = outcome_places_.find(run.output);
    if (place == outcome_places_.end()) {
        if (outcomes.size() == most_outcomes) {
            ++unlisted_outcome_runs;
            return;
        }
        place = outcome_places_.emplace(run.output, outcomes.size()).first;
        outcomes.push_back({.output = run.output});
    }

    Outcome& outcome = outcomes[place->second];
    ++outcome.runs;

    const bool has_room = place->second < most_examples && example_records_ < most_example_records;
    if (outcome.example ? rank(plan, run) < rank(outcome.example->plan, outcome.example->run)
                        : has_room) {
        example_records_ += outcome.example ? 0 : run.records.size();
        outcome.example = {plan, run};
    }
}

bool Findings::has_no_threads() const {
    return runs > 0 && runs_out_of_control_ == 0 && (most_contexts_ == 1 || !tested_something_);
}

bool Findings::has_confirmed_failure() const {
    return std::ranges::any_of(failures, &FoundFailure::confirmed);
}

Verdict Findings::verdict_given(bool doubt) const {
    if (has_confirmed_failure()) {
        return Verdict::Fail;
    }
    return doubt ? Verdict::Inconclusive : Verdict::Pass;
}

std::optional<std::string> Findings::reason_for_doubt() const {
    if (skipped) {
        const std::string_view said = reason_for_exit(*skipped);
        return "the test asked to be skipped" + (said.empty() ? "" : ": " + std::string(said));
    }
    if (losses.divergences > 0) {
        return "the test behaves differently under the same plan";
    }
    if (!failures.empty() && !has_confirmed_failure()) {
        return "a run failed, and did not fail again from a fresh start";
    }
    if (losses.unfinished_runs > 0) {
        return "a run had not ended, as it waited for a long timer or for a thread that was held "
               "back";
    }
    if (losses.stuck_in_set_up > 0) {
        return "the program did not get past its set-up";
    }
    if (runs == 0) {
        return "there was no run";
    }
    if (runs_out_of_control_ == runs) {
        return "control was lost in every run";
    }
    if (losses.early_exits == runs) {
        return "the test exited before its end in every run";
    }
    if (losses.missed_failures == runs) {
        return "no run came to the allocation that was to fail; it has to be a thread's, and "
               "`baton trace --all` lists those";
    }
    if (!tested_something_ && losses.uncontrolled_tasks > 0) {
        return "the test's child processes ran uncontrolled, so nothing was tested";
    }
    if (!tested_something_ && most_contexts_ == 1) {
        return "the program never started a second thread, so nothing was tested";
    }
    if (!tested_something_) {
        return "fewer than two threads did anything that Baton traces, so nothing was tested";
    }
    return std::nullopt;
}

} // namespace baton
