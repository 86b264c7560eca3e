#include "target/process/ending.h"

#include "failure/failed_check.h"
#include "failure/process_failure.h"
#include "support/error.h"
#include "support/text.h"
#include "target/hang.h"
#include "target/process/footprint.h"
#include "target/process/stacks.h"
#include "target/process/stuck_threads.h"

#include <csignal>
#include <fmt/core.h>

namespace baton {
namespace {

std::string stack_section(std::string_view what, const baton_stack& stack, const CodeMap& code) {
    if (stack.context >= BATON_MAX_CONTEXTS) {
        return "";
    }
    return fmt::format("\n{} {}:\n{}", what, thread_label(stack.context), stack_text(stack, code));
}

Failure describe_heap_fault(const baton_ending& ending, const CodeMap& code) {
    const bool is_use = ending.kind == BATON_ENDED_BY_USE_AFTER_FREE;
    const std::string opening =
        is_use ? fmt::format("Byte {} of a block was used after the block was freed.\n",
                             ending.address - ending.block)
               : "A block was freed a second time.\n";

    return {.kind = is_use ? "use-after-free" : "double-free",
            .title = (is_use ? "use-after-free" : "double free") + in_function(ending.use, code),
            .report = opening +
                      stack_section(is_use ? "Used by" : "Freed again by", ending.use, code) +
                      stack_section("Freed by", ending.free, code) +
                      stack_section("Allocated by", ending.allocation, code)};
}

Failure describe_overflow(const baton_ending& ending, const CodeMap& code) {
    return {.kind = "out-of-bounds",
            .title = "out-of-bounds" + in_function(ending.use, code),
            .report =
                fmt::format("Byte {} of a block of {} was used.\n", ending.address - ending.block,
                            counted(ending.block_size, "byte")) +
                stack_section("Used by", ending.use, code) +
                stack_section("Allocated by", ending.allocation, code)};
}

/// The titles of assertions and exceptions say enough by themselves.
void add_crash_site(Failure& failure, const baton_ending& ending, const CodeMap& code) {
    if (failure.kind == "signal" || failure.kind == "abort") {
        failure.title += in_function(ending.use, code);
    }

    const bool has_address = ending.signal == SIGSEGV || ending.signal == SIGBUS;
    failure.report += stack_section(
        has_address ? fmt::format("Address {:#x} was accessed by", ending.address) : "In",
        ending.use, code);
}

void lose_control(Run& run, const baton_ending* ending, const CodeMap& code, Stop stop) {
    std::string who = "A thread";
    if (ending != nullptr) {
        const SourceFrame* frame = innermost_frame(ending->use, code);
        who += frame == nullptr
                   ? ""
                   : fmt::format(" in {} ({}:{})", frame->function, frame->file, frame->line);
    }

    ++run.losses.time_outs;
    run.notes.push_back(printable(
        who + (stop == Stop::Asleep
                   ? " blocked in a call that Baton does not control, such as a wait for a "
                     "semaphore of System V, so the run was ended."
                   : " ran on without any access that Baton sees, so the run was ended. It may be "
                     "in a library that was not built with `baton cc`, or spin on a variable that "
                     "is neither atomic nor volatile.")));
}

void explain_stop(Run& run, Stop stop, const baton_ending* ending, const CodeMap& code,
                  double time_out) {
    const Trace trace(run, code);
    if (ending == nullptr) {
        if (stop == Stop::Asleep || stop == Stop::Silent) {
            lose_control(run, ending, code, stop);
        } else {
            run.failure = describe_hang(trace, time_out);
        }
        return;
    }

    const CallTree& calls = trace.calls();
    const StuckThreads threads(*ending, calls);
    if (stop == Stop::Asleep ||
        (stop == Stop::Silent && threads.could_others_run(ending->use.context))) {
        lose_control(run, ending, code, stop);
    } else if (stop == Stop::Livelock) {
        run.failure = {
            "livelock", "livelock" + threads.where_running(),
            "The threads keep running, and do nothing that they have not done before. If "
            "that is a long loop that does end, raise --run-timeout.\n" +
                threads.report()};
    } else {
        run.failure = {"hang", "hang",
                       fmt::format("The run had not ended after {:g} s. If it only needs longer, "
                                   "raise --run-timeout.\n{}",
                                   time_out, threads.report())};
    }
}

Failure describe_excess(Stop stop) {
    const Footprint most = largest_footprint();
    if (stop == Stop::Memory) {
        return {"out-of-memory", "out of memory",
                fmt::format("The run was ended, as a process of it had more than {} MiB. If it "
                            "needs that, raise the limit with `ulimit -m KIB`.\n",
                            most.bytes >> 20)};
    }
    return {"out-of-memory", "too many processes",
            fmt::format("The run was ended, as it had more than {} processes at once.\n",
                        most.processes)};
}

Failure describe_deadlock(const Run& run, const baton_ending& ending, const CodeMap& code) {
    const Trace trace(run, code);
    const CallTree& calls = trace.calls();
    const StuckThreads threads(ending, calls);

    const std::string opening =
        ending.kind == BATON_ENDED_BY_IDLING
            ? fmt::format("Other threads ticked {}, and nothing woke the thread that the "
                          "program needs in order to end.\n",
                          counted(BATON_MAX_IDLE_TICKS, "time"))
            : "These threads will wait for ever.\n";
    return {"deadlock", threads.deadlock_title(),
            opening + threads.report(ending.kind == BATON_ENDED_BY_IDLING)};
}

} // namespace

void explain_ending(Run& run, const Execution& execution, const baton_ending* ending,
                    const CodeMap& code, double time_out) {
    const uint32_t kind = ending == nullptr ? uint32_t{BATON_ENDED_BY_ITSELF} : ending->kind;

    if (kind == BATON_ENDED_BY_THREAD_LIMIT) {
        throw bad_input(
            fmt::format("the program has more than {} threads at once", BATON_MAX_CONTEXTS),
            "That is the most that Baton controls, the main thread and those that have "
            "ended without being joined included. A race seldom needs more than three.");
    }

    if (kind == BATON_ENDED_BY_USE_AFTER_FREE || kind == BATON_ENDED_BY_DOUBLE_FREE) {
        run.failure = describe_heap_fault(*ending, code);
    } else if (kind == BATON_ENDED_BY_OVERFLOW) {
        run.failure = describe_overflow(*ending, code);
    } else if (execution.stop == Stop::Memory || execution.stop == Stop::Processes) {
        run.failure = describe_excess(execution.stop);
    } else if (kind == BATON_ENDED_BY_DEADLOCK || kind == BATON_ENDED_BY_IDLING) {
        run.failure = describe_deadlock(run, *ending, code);
    } else if (kind == BATON_ENDED_BY_REQUEST || execution.was_killed()) {
        explain_stop(run, execution.stop, ending, code, time_out);
        discount_hang_during_hold(run);
    } else if (is_skip(execution.wait_status) && !title_of_failed_check(run.output)) {
        run.skipped = true;
    } else {
        run.failure = read_process_failure(execution.wait_status, run.output);
        if (run.failure && kind == BATON_ENDED_BY_SIGNAL) {
            add_crash_site(*run.failure, *ending, code);
        }
    }

    if (run.failure) {
        run.failure->title = printable(run.failure->title);
        run.failure->report = printable(run.failure->report);
    }
}

} // namespace baton
