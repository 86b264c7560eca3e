// A loss is something that a test did and Baton did not see or control. Every target counts its
// losses here, and all reports, saved runs and verdicts read them through the table below. So a new
// kind takes a member and a row in this file, and the code that counts it.

#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace baton {

/// The losses of one run, or their sums over many.
struct Losses {
    uint64_t records = 0;
    uint64_t damaged_records = 0;
    uint64_t names = 0;
    uint64_t locks = 0;
    uint64_t output_bytes = 0;
    uint64_t console_bytes = 0;
    uint64_t time_outs = 0;
    uint64_t uncontrolled_tasks = 0;
    uint64_t early_exits = 0;
    uint64_t divergences = 0;
    uint64_t uncontrolled_work = 0;
    uint64_t left_running = 0;
    uint64_t pending_timers = 0;
    uint64_t device_interrupts = 0;
    uint64_t missed_failures = 0;
    uint64_t uninstrumented_calls = 0;
    uint64_t lost_control = 0;
    uint64_t put_off_switches = 0;
    uint64_t cut_runs = 0;
    uint64_t unfinished_runs = 0;
    uint64_t missing_hooks = 0;
    uint64_t carried_state = 0;
    uint64_t unmodelled_calls = 0;
    uint64_t outside_events = 0;
    uint64_t unhooked_instructions = 0;
    uint64_t stuck_in_set_up = 0;
    uint64_t cut_early = 0;
    uint64_t blocked_runs = 0;

    Losses& operator+=(const Losses& other);

    bool kept_control() const { return time_outs == 0 && lost_control == 0; }

    /// Whether one of them could hide an order, so that a search with it is not complete.
    bool spoil_completeness() const;
};

enum class Completeness : uint8_t {
    Kept,
    Spoilt,
};

/// One member of Losses. Its warning is the count, the noun and the consequence.
struct LossKind {
    uint64_t Losses::* count;
    /// In JSON and in saved runs.
    std::string_view key;
    Completeness completeness;
    std::string_view noun;
    std::string_view consequence;
};

inline constexpr LossKind loss_kinds[] = {
    {&Losses::records, "records", Completeness::Spoilt, "record",
     "did not fit in the trace, so orders among them were not tried"},
    {&Losses::damaged_records, "damaged_records", Completeness::Spoilt, "record",
     "had been overwritten, so the trace is not to be trusted"},
    {&Losses::names, "names", Completeness::Spoilt, "point",
     "could not be named apart, as the stack was too deep"},
    {&Losses::locks, "locks", Completeness::Kept, "lock",
     "could not be tracked, as too many were held at once"},
    {&Losses::output_bytes, "output_bytes", Completeness::Kept, "byte",
     "from the middle of the output got dropped"},
    {&Losses::console_bytes, "console_bytes", Completeness::Kept, "byte",
     "of console text did not fit and got dropped"},
    {&Losses::time_outs, "time_outs", Completeness::Spoilt, "wait",
     "ended by time-out: control was lost, and the order was not the planned one"},
    {&Losses::uncontrolled_tasks, "uncontrolled_tasks", Completeness::Spoilt, "task",
     "that the test's threads started ran untraced and uncontrolled"},
    {&Losses::early_exits, "early_exits", Completeness::Spoilt, "run",
     "ended when the test's process did, before its threads and test_end were done"},
    {&Losses::divergences, "divergences", Completeness::Spoilt, "run",
     "went another way than an earlier one under the same plan"},
    {&Losses::uncontrolled_work, "uncontrolled_work", Completeness::Spoilt, "deferred call",
     "ran untraced and uncontrolled, being of a kind that is not ordered or beyond a limit"},
    {&Losses::left_running, "left_running", Completeness::Spoilt, "context",
     "of deferred work had not finished when test_end began"},
    {&Losses::pending_timers, "pending_timers", Completeness::Spoilt, "timer",
     "of the test's fired outside the order, or before its time; raise --max-delay if it is long"},
    {&Losses::device_interrupts, "device_interrupts", Completeness::Spoilt, "interrupt",
     "from devices ran untraced and uncontrolled"},
    {&Losses::missed_failures, "missed_failures", Completeness::Kept, "run",
     "did not come to an allocation that was to fail"},
    {&Losses::uninstrumented_calls, "uninstrumented_calls", Completeness::Spoilt, "call",
     "went into code without hooks, whose accesses are not in the trace"},
    {&Losses::lost_control, "lost_control", Completeness::Spoilt, "run",
     "had to be given up when control was lost, and explored nothing"},
    {&Losses::put_off_switches, "put_off_switches", Completeness::Kept, "stop",
     "fell where a task cannot yield, and came at its next point where it can"},
    {&Losses::cut_runs, "cut_runs", Completeness::Kept, "run",
     "would have gone on, and had to be ended at the program's bounds"},
    {&Losses::unfinished_runs, "unfinished_runs", Completeness::Spoilt, "run",
     "had to be ended while waiting for a long timer or for a thread that the schedule held back; "
     "raise --run-timeout to see the rest"},
    {&Losses::missing_hooks, "missing_hooks", Completeness::Spoilt, "run",
     "had a kernel in which some of Baton's hooks do not work"},
    {&Losses::carried_state, "carried_state", Completeness::Spoilt, "check",
     "found that runs had not all started alike; add --isolation snapshot"},
    {&Losses::unmodelled_calls, "unmodelled_calls", Completeness::Spoilt, "system call",
     "had no model, or could not be seen, so what it conflicts with is not known"},
    {&Losses::outside_events, "outside_events", Completeness::Spoilt, "run",
     "had a signal, a timer or a thread from outside the order"},
    {&Losses::unhooked_instructions, "unhooked_instructions", Completeness::Spoilt, "instruction",
     "had no hook and could not be followed, so orders among its accesses were not tried"},
    {&Losses::stuck_in_set_up, "stuck_in_set_up", Completeness::Spoilt, "run",
     "did not get past the program's set-up, and so never came to the calls that race"},
    {&Losses::cut_early, "cut_early", Completeness::Spoilt, "run",
     "had a task stopped at a bound, so its later calls were not searched"},
    {&Losses::blocked_runs, "blocked_runs", Completeness::Spoilt, "run",
     "blocked for ever and had to be killed; a reproducer may do that, but a lost wake-up looks "
     "the same"},
};

static_assert(sizeof(Losses) == std::size(loss_kinds) * sizeof(uint64_t), "each member has a row");

inline Losses& Losses::operator+=(const Losses& other) {
    for (const LossKind& kind : loss_kinds) {
        this->*kind.count += other.*kind.count;
    }
    return *this;
}

inline bool Losses::spoil_completeness() const {
    return std::ranges::any_of(loss_kinds, [&](const LossKind& kind) {
        return kind.completeness == Completeness::Spoilt && this->*kind.count > 0;
    });
}

} // namespace baton
