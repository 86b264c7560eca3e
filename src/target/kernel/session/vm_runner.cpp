#include "target/kernel/session/vm_runner.h"

#include "support/text.h"
#include "target/kernel/session/exit_status.h"
#include "target/running_time.h"
#include "target/unusable_kernel.h"

#include <algorithm>
#include <fmt/core.h>
#include <utility>

namespace baton {
namespace {

/// What each task of a program gets whose loops start no task. Every call is a thousand records.
constexpr uint32_t usual_syscall_bound = 100;
/// For a second trial, if it has not been seen to repeat itself within those.
constexpr uint32_t largest_syscall_bound = 1000;

/// A run may wait for long timers for so many times its time-out. By default that is two minutes,
/// after which the kernel itself calls a task hung.
constexpr double timer_allowance_factor = 12;

/// A set-up of more system calls takes longer than a VM needs to be restored and get up to speed.
constexpr uint64_t longest_repeated_set_up = 1000;

baton_framework mailbox_framework(std::optional<Framework> framework) {
    if (framework == Framework::Syzkaller) {
        return BATON_SYZKALLER;
    }
    return framework == Framework::Ltp ? BATON_LTP : BATON_NO_FRAMEWORK;
}

/// Thrown past all that would learn from a run during which the machine stood still.
struct Paused {};

} // namespace

VmRunner::VmRunner(VmSource& source, const GuestTest& test, RunOptions options,
                   KernelTargetOptions needs)
    : source_(source), test_(test), options_(std::move(options)), needs_(std::move(needs)),
      is_on_trial_(test.is_program) {
    if (options_.settings.fail_on_output) {
        pattern_ = std::make_unique<OutputPattern>(*options_.settings.fail_on_output);
    }
}

Run VmRunner::execute(const Plan& plan) {
    for (pauses_ = 0;; ++pauses_) {
        try {
            return prepare_and_run(plan);
        } catch (const Paused&) {
            ++warm_ups_;
        }
    }
}

Run VmRunner::execute_aside(const Plan& plan) {
    ++warm_ups_;
    return execute(plan);
}

void VmRunner::prefetch(const Plan& plan) {
    if (vm_ && !begun_) {
        vm_->begin(plan, next_request());
        begun_ = plan;
    }
}

void VmRunner::start_afresh() {
    vm_.reset();
}

void VmRunner::set_input(const std::string& bytes) {
    if (vm_ && begun_) {
        vm_.reset();
    }

    input_ = bytes;
    warm_up_failure_.clear();
    if (test_.makes_calls) {
        fork_reason_.clear();
    }
}

TargetInfo VmRunner::info() const {
    TargetInfo info = {.warm_ups = warm_ups_,
                       .isolation = forks() ? "fork" : "reset",
                       .isolation_reason = fork_reason_,
                       .warm_up_failure = warm_up_failure_,
                       .executor = options_.settings.executor};
    if (restores_every_run()) {
        info.isolation = "snapshot";
        info.isolation_reason = snapshot_reason_;
    }
    if (test_.is_program) {
        info.program = options_.settings.bounds;
    }
    return info;
}

Run VmRunner::prepare_and_run(const Plan& plan) {
    if (is_on_trial_) {
        fit_to_program();
    }
    if (vm_ && begun_ && *begun_ != plan) {
        vm_.reset();
    }
    if (!vm_ && warms_up()) {
        if (std::optional<Run> run = warm_up(plan)) {
            return std::move(*run);
        }
    }

    const bool fresh = !vm_;
    is_warming_up_ = false;
    Attempt attempt = run_in_guest(plan);

    // Earlier runs may have used up something that outlives a process, such as a queue's name.
    if (attempt.failed_in_setup() && !fresh) {
        if (vm_ && requests_ <= requests_after_warm_up_ + 1) {
            restore_every_run("its set-up fails in a kernel that has run it before");
        }
        vm_.reset();
        attempt = run_in_guest(plan);
    }
    if (may_have_been_disturbed(attempt)) {
        attempt = run_again(plan);
    }
    return conclude(std::move(attempt));
}

bool VmRunner::forks() const {
    return test_.is_program || options_.isolation != Isolation::Auto || !fork_reason_.empty();
}

bool VmRunner::restores_every_run() const {
    return options_.isolation == Isolation::Snapshot || !snapshot_reason_.empty();
}

void VmRunner::restore_every_run(std::string reason) {
    snapshot_reason_ = std::move(reason);
    vm_.reset();
}

bool VmRunner::warms_up() const {
    return !restores_every_run() && warm_up_failure_.empty() && !cannot_run_;
}

baton_policy VmRunner::plain_policy() const {
    return options_.settings.executor == Executor::None ? BATON_POLICY_UNCONTROLLED
                                                        : BATON_POLICY_DIRECTED;
}

bool VmRunner::learn_from(const Attempt& trial) {
    ProgramBounds& bounds = options_.settings.bounds;
    if (trial.tasks == 0 && !std::exchange(follows_from_start_, true)) {
        return true;
    }

    // The search is to come as far as a failure did, and no further.
    if (trial.laps > 0 && bounds.laps == 0 && trial.run.failure) {
        bounds.laps = trial.timed_out ? 1 : static_cast<uint32_t>(trial.laps + 1);
        return trial.timed_out;
    }
    if (trial.timed_out && bounds.syscalls == 0) {
        bounds.syscalls = usual_syscall_bound;
        return true;
    }
    return false;
}

uint64_t VmRunner::choose_start() {
    std::optional<ProgramStart>& start = options_.settings.bounds.start;
    const bool is_supervised = mailbox_framework(test_.framework) != BATON_NO_FRAMEWORK;
    const bool tries_thread =
        start ? start == ProgramStart::FirstThread : is_supervised && test_.may_start_threads;
    const ProgramSetUp set_up =
        tries_thread ? source_.set_up_program(next_request()) : ProgramSetUp();

    start = set_up.has_reached_thread ? std::optional(ProgramStart::FirstThread) : std::nullopt;
    return set_up.system_calls;
}

void VmRunner::bound_to_two_rounds(const Attempt& trial) {
    uint32_t& bound = options_.settings.bounds.syscalls;
    uint64_t needed = trial.calls_for_two_rounds;

    if (needed == 0) {
        bound = largest_syscall_bound;
        ++warm_ups_;
        const Attempt longer = run_in_guest({.policy = plain_policy()});
        const bool has_ended = !longer.timed_out && longer.run.losses.cut_runs == 0;
        needed = has_ended ? largest_syscall_bound : longer.calls_for_two_rounds;
    }

    bound = needed == 0 ? usual_syscall_bound : static_cast<uint32_t>(needed);
}

void VmRunner::fit_to_program() {
    if (!set_up_calls_) {
        set_up_calls_ = choose_start();
    }

    ProgramBounds& bounds = options_.settings.bounds;
    const bool has_given_bound = bounds.syscalls != 0;
    Attempt trial;
    do {
        vm_.reset();
        ++warm_ups_;
        trial = run_in_guest({.policy = plain_policy()});
    } while (learn_from(trial));

    if (bounds.start && !has_given_bound && bounds.syscalls != 0 && !trial.run.failure &&
        plain_policy() != BATON_POLICY_UNCONTROLLED) {
        bound_to_two_rounds(trial);
    }

    cannot_run_ = trial.gave_up;
    if (bounds.start && vm_ && !trial.awaits_run && set_up_calls_ > longest_repeated_set_up) {
        restore_every_run("its set-up is long, and serves only one run");
    }

    is_on_trial_ = false;
    if (restores_every_run()) {
        vm_.reset();
    }
}

std::optional<Run> VmRunner::warm_up(const Plan& plan) {
    const Plan plain = {.policy = plain_policy(), .first = plan.first, .order = plan.order};
    is_warming_up_ = true;
    Attempt attempt = run_in_guest(plain);

    if (!attempt.run.failure && !attempt.run.skipped && !attempt.timed_out) {
        ++warm_ups_;
        requests_after_warm_up_ = vm_ ? requests_ : 0;
        latest_warm_up_ = std::move(attempt.run);
        return std::nullopt;
    }
    if (plain == plan || attempt.failed_in_setup()) {
        return conclude(std::move(attempt));
    }

    ++warm_ups_;
    warm_up_failure_ = attempt.run.failure   ? attempt.run.failure->title
                       : attempt.run.skipped ? "exit status 4"
                                             : "it did not end";
    vm_.reset();
    return std::nullopt;
}

bool VmRunner::may_have_been_disturbed(const Attempt& attempt) const {
    return attempt.run.losses.time_outs > 0 && !attempt.run.failure && !time_outs_recur_ &&
           !attempt.run.branches && vm_;
}

Attempt VmRunner::run_again(const Plan& plan) {
    if (restores_every_run()) {
        vm_.reset();
    }

    ++warm_ups_;
    Attempt attempt = run_in_guest(plan);
    time_outs_recur_ = attempt.run.losses.time_outs > 0;
    if (!time_outs_recur_) {
        attempt.run.notes.emplace_back("A run lost control by a time-out, and was replaced by "
                                       "one under the same plan that did not.");
    }
    return attempt;
}

Run VmRunner::conclude(Attempt attempt) {
    if (restores_every_run()) {
        vm_.reset();
    }
    excuse_giving_up(test_, cannot_run_, attempt);
    if (!attempt.failed_in_setup() || !attempt.run.failure) {
        if (!attempt.run.failure && !attempt.run.skipped) {
            attempt.run.failure = std::move(attempt.output_match);
        }
        return std::move(attempt.run);
    }

    const Failure& failure = *attempt.run.failure;
    const bool loading = attempt.phase < BATON_PHASE_SETUP;
    const std::string output = indent(last_lines(attempt.run.output, 10), "  ");
    throw bad_input(
        fmt::format("{} failed {}, before any thread ran: {}{}", test_.path.string(),
                    loading ? "while it was loaded" : "in test_setup", failure.title,
                    output.empty() ? "" : "\n" + output),
        failure.kind == "hang"
            ? "Make it return; if it only needs longer, raise --run-timeout."
            : "Mend the test. It runs as root in the VM, in an empty /tmp, with no network.");
}

Attempt VmRunner::run_in_guest(const Plan& plan) {
    for (bool first_try = true;; first_try = false) {
        const bool fresh = !vm_;
        const bool forked = forks();
        Attempt attempt = request(plan);
        if (attempt.phase == BATON_PHASE_ABANDONED && !forked && forks()) {
            // The set-up may have run, and the kernel should not show it. Among generated
            // programs, one more makes no difference.
            if (!test_.makes_calls) {
                vm_.reset();
            }
        } else if (attempt.phase != BATON_PHASE_IDLE || (attempt.kernel_failed && !fresh)) {
            return attempt;
        } else if (first_try) {
            vm_.reset();
            if (fresh) {
                source_.rebuild(attempt.run.failure ? attempt.run.failure->title : "");
            }
        } else {
            throw UnusableKernel("the VM does not start the test" +
                                 (attempt.run.failure ? ": " + attempt.run.failure->title : ""));
        }
    }
}

Request VmRunner::next_request() const {
    // The fuzzer has better things to do than to wait for a generated call.
    const double time_out = options_.run_time_out / (is_on_trial_ ? 2 : 1);
    return {
        .settings = options_.settings,
        .must_fork = forks(),
        .time_out = time_out,
        .timer_allowance = test_.makes_calls ? 0 : time_out * timer_allowance_factor,
        .set_up_time_out = options_.setup_time_out,
        .pattern = pattern_.get(),
        .record_limit = options_.record_limit,
        .program = {.is_one = test_.is_program,
                    .framework = mailbox_framework(test_.framework),
                    .starts_at_thread = options_.settings.bounds.start == ProgramStart::FirstThread,
                    .follows_from_start = follows_from_start_,
                    .looks_for_rounds = is_on_trial_,
                    .laps = options_.settings.bounds.laps,
                    .syscalls = options_.settings.bounds.syscalls,
                    .far_ms = static_cast<uint32_t>(
                        std::min(options_.run_time_out * 1000 / 2, double{UINT32_MAX}))},
        .is_trial = is_on_trial_,
        .input = input_,
        .covers = needs_.covers && !is_warming_up_,
        .logs_calls = needs_.logs_calls};
}

Attempt VmRunner::request(const Plan& plan) {
    // An error leaves the VM in no known state.
    std::unique_ptr<Vm> vm = std::move(vm_);
    if (!vm) {
        vm = source_.start();
        requests_ = 0;
    }

    ++requests_;
    begun_.reset();
    Attempt attempt = vm->run(plan, next_request());
    if (attempt.was_paused && pauses_ < RunningTime::most_repeats) {
        throw Paused();
    }
    if (!forks()) {
        fork_reason_ = attempt.fork_reason;
    }
    if (attempt.reusable) {
        vm_ = std::move(vm);
    }
    return attempt;
}

} // namespace baton
