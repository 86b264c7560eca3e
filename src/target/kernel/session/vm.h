#pragma once

#include "config/settings.h"
#include "runtime/linux/mailbox.h"
#include "schedule/plan.h"
#include "target/output_pattern.h"

#include <memory>

namespace baton {

/// What came of one request to the guest.
struct Attempt {
    Run run;
    /// How far the guest got.
    baton_phase phase = BATON_PHASE_IDLE;
    /// The kernel reported the failure, and not the test's process.
    bool kernel_failed = false;
    /// Why the test's process cannot be reset, if the guest found that.
    std::string fork_reason;
    /// Whether the VM is fit for another run.
    bool reusable = false;
    bool timed_out = false;
    /// The machine stood still during the run, so the guest's clock has jumped.
    bool was_paused = false;
    /// The failure that the output makes of the run, if it has no other.
    std::optional<Failure> output_match;
    /// The tasks that the test started, and the laps that they began after their first.
    uint64_t tasks = 0;
    uint64_t laps = 0;
    /// A bound on each task's system calls that allows two rounds, or 0 if they do not repeat.
    uint64_t calls_for_two_rounds = 0;
    /// A program has said that it cannot do what it is for. The run has that as its failure.
    bool gave_up = false;
    /// A program waits at its first thread, so the next run needs no set-up.
    bool awaits_run = false;

    bool failed_in_setup() const {
        return run.failure && !kernel_failed && phase < BATON_PHASE_THREADS;
    }
};

struct Request {
    const Settings& settings;
    bool must_fork = false;
    double time_out = 0;
    /// How long the run may wait for long timers, on top of the time-out.
    double timer_allowance = 0;
    /// For a program that is launched anew, on its way to its first thread.
    double set_up_time_out = 0;
    /// May be null.
    const OutputPattern* pattern = nullptr;
    uint64_t record_limit = 0;
    baton_program program = {};
    /// Time out as soon as a program's laps have started more tasks than can be followed.
    bool is_trial = false;
    std::string_view input;
    bool covers = false;
    bool logs_calls = false;
};

/// How a program has come to its first thread.
struct ProgramSetUp {
    bool has_reached_thread = false;
    uint64_t system_calls = 0;
};

/// A running VM with one test in it. It serves requests until a run spoils it.
class Vm {
public:
    virtual ~Vm() = default;

    /// Starts a run without waiting for it. It is optional, and run() has to follow with that plan.
    virtual void begin(const Plan& plan, const Request& request) = 0;

    virtual Attempt run(const Plan& plan, const Request& request) = 0;
};

/// Where VMs come from: a snapshot, or a fake in a test.
class VmSource {
public:
    virtual ~VmSource() = default;

    /// Each starts in the same state.
    virtual std::unique_ptr<Vm> start() = 0;

    /// Runs a program up to its first thread. If it gets there, all VMs start there from now on.
    virtual ProgramSetUp set_up_program(const Request& request) = 0;

    /// For when a VM starts but does not take up the test, as from a damaged snapshot.
    virtual void rebuild(std::string_view cause) = 0;
};

} // namespace baton
