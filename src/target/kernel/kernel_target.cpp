#include "support/digest.h"
#include "support/error.h"
#include "support/text.h"
#include "symbols/kernel_symbols.h"
#include "target/kernel/rules.h"
#include "target/kernel/session.h"
#include "target/kernel/target_parts.h"
#include "target/kernel/uninstrumented.h"
#include "target/unusable_kernel.h"

#include <algorithm>
#include <fmt/core.h>
#include <utility>

namespace baton {
namespace {

/// What each task of a program gets whose loops start no task. Every call is a thousand records.
constexpr uint32_t usual_syscall_bound = 100;

/// A run may wait for long timers for so many times its time-out. By default that is two minutes,
/// after which the kernel itself calls a task hung.
constexpr double timer_allowance_factor = 12;

/// Thrown past all that would learn from a run during which the machine stood still.
struct Paused {};

std::string identify(const Kernel& kernel, const std::optional<Preparation>& preparation) {
    std::string parts = kernel.id;
    if (preparation) {
        for (const BuiltModule& module : preparation->modules) {
            parts += digest(module.image);
        }
    }
    return digest(parts);
}

class KernelTarget final : public Target {
public:
    KernelTarget(TargetParts parts, Progress& progress)
        : test_(std::move(parts.test)), options_(std::move(parts.options)),
          needs_(std::move(parts.needs)),
          keys_(needs_.work_keys ? needs_.work_keys : std::make_shared<WorkKeys>()),
          kernel_(std::move(parts.kernel)), snapshot_(kernel_, std::move(parts.machine), progress),
          identity_(identify(kernel_, parts.preparation)),
          uninstrumented_(kernel_.objects, parts.preparation ? parts.preparation->modules
                                                             : std::span<const BuiltModule>()),
          code_(prepared_symbols(std::move(parts.preparation)), linux_rules()),
          is_on_trial_(test_.is_program) {
        if (options_.settings.fail_on_output) {
            pattern_ = std::make_unique<OutputPattern>(*options_.settings.fail_on_output);
        }
    }

    Run execute(const Plan& plan) override {
        for (pauses_ = 0;; ++pauses_) {
            try {
                return prepare_and_run(plan);
            } catch (const Paused&) {
                ++warm_ups_;
            }
        }
    }

    void prefetch(const Plan& plan) override {
        if (session_) {
            session_->begin(plan, next_request(), *keys_);
        }
    }

    void start_afresh() override { session_.reset(); }

    void set_input(const std::string& bytes, InputChange change) override {
        if (session_ && session_->has_begun()) {
            session_.reset();
        }

        input_ = bytes;
        warm_up_failure_.clear();
        if (test_.makes_calls) {
            fork_reason_.clear();
        }
        if (change == InputChange::Whole) {
            keys_->forget();
        }
    }

    const CodeMap& code() const override { return code_; }

    TargetInfo info() const override {
        TargetInfo info = {.semantics = semantics(),
                           .can_prefetch = true,
                           .build_identity = identity_,
                           .warm_ups = warm_ups_,
                           .isolation = forks() ? "fork" : "reset",
                           .isolation_reason = fork_reason_,
                           .warm_up_failure = warm_up_failure_,
                           .kernel = version(),
                           .executor = options_.settings.executor};
        if (restores_every_run()) {
            info.isolation = "snapshot";
            info.isolation_reason =
                needs_snapshot_ ? "its set-up fails in a kernel that has run it before" : "";
        }
        if (test_.is_program) {
            info.program = options_.settings.bounds;
        }
        return info;
    }

private:
    Run prepare_and_run(const Plan& plan) {
        if (is_on_trial_) {
            fit_to_program();
        }
        if (session_ && session_->has_begun_another(plan)) {
            session_.reset();
        }
        if (!session_ && warms_up()) {
            if (std::optional<Run> run = warm_up(plan)) {
                return std::move(*run);
            }
        }

        const bool fresh = !session_;
        is_warming_up_ = false;
        Attempt attempt = run_in_guest(plan);

        // Earlier runs may have used up something that outlives a process, such as a queue's name.
        if (attempt.failed_in_setup() && !fresh) {
            needs_snapshot_ |= session_ && session_->requests() <= requests_after_warm_up_ + 1;
            session_.reset();
            attempt = run_in_guest(plan);
        }
        if (may_have_been_disturbed(attempt)) {
            attempt = run_again(plan);
        }
        return conclude(std::move(attempt));
    }

    /// Only a VM that has loaded the modules can tell where they are.
    std::unique_ptr<Symbols> prepared_symbols(std::optional<Preparation> preparation) {
        auto symbols = open_kernel_symbols(kernel_.vmlinux, kernel_.objects, kernel_.source);
        if (preparation) {
            prepare(snapshot_, std::move(*preparation), *symbols);
        }
        return symbols;
    }

    Semantics semantics() const {
        if (options_.settings.executor != Executor::SchedExt) {
            return {};
        }

        const Grain grain = options_.settings.grain.value_or(Grain::AllPoints);
        if (grain == Grain::AllPoints) {
            return {.stops = StopPoints::WhereTasksYield};
        }
        return {.stops = grain == Grain::SyscallsAndLocks ? StopPoints::SystemCallsAndLocks
                                                          : StopPoints::SystemCalls};
    }

    KernelVersion version() const {
        return {kernel_.name,           kernel_.release,     kernel_.checkout.commit,
                kernel_.checkout.dirty, kernel_.patch_count, kernel_.source_gone};
    }

    bool forks() const {
        return test_.is_program || options_.isolation != Isolation::Auto || !fork_reason_.empty();
    }
    bool restores_every_run() const {
        return options_.isolation == Isolation::Snapshot || needs_snapshot_;
    }
    bool warms_up() const { return !restores_every_run() && warm_up_failure_.empty(); }

    baton_policy plain_policy() const {
        return options_.settings.executor == Executor::None ? BATON_POLICY_UNCONTROLLED
                                                            : BATON_POLICY_DIRECTED;
    }

    /// Returns whether there was something to change.
    bool learn_from(const Attempt& trial) {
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

    /// Finds out whether a program starts tasks, and whether it ends by itself.
    void fit_to_program() {
        do {
            session_.reset();
            ++warm_ups_;
        } while (learn_from(run_in_guest({.policy = plain_policy()})));

        is_on_trial_ = false;
        if (restores_every_run()) {
            session_.reset();
        }
    }

    /// A VM's first run takes page faults and fills caches that no later one does, so its points
    /// would not recur. One run without actions comes first. Returns it only if it failed and was
    /// what the plan asks for anyway.
    std::optional<Run> warm_up(const Plan& plan) {
        const Plan plain = {.policy = plain_policy(), .first = plan.first, .order = plan.order};
        is_warming_up_ = true;
        Attempt attempt = run_in_guest(plain);

        if (!attempt.run.failure && !attempt.run.skipped && !attempt.timed_out) {
            ++warm_ups_;
            requests_after_warm_up_ = session_ ? session_->requests() : 0;
            return std::nullopt;
        }
        if (plain == plan || attempt.failed_in_setup()) {
            return conclude(std::move(attempt));
        }

        ++warm_ups_;
        warm_up_failure_ = attempt.run.failure   ? attempt.run.failure->title
                           : attempt.run.skipped ? "exit status 4"
                                                 : "it did not end";
        session_.reset();
        return std::nullopt;
    }

    /// The holder's CPU also serves timers and callbacks that earlier runs have left. One that
    /// spins on a stopped context's lock silences the holder, which says nothing about the plan.
    /// A VM lists each branch only once, so a run with branches cannot be dropped.
    bool may_have_been_disturbed(const Attempt& attempt) const {
        return attempt.run.losses.time_outs > 0 && !attempt.run.failure && !time_outs_recur_ &&
               !attempt.run.branches && session_;
    }

    Attempt run_again(const Plan& plan) {
        if (restores_every_run()) {
            session_.reset();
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

    Run conclude(Attempt attempt) {
        if (restores_every_run()) {
            session_.reset();
        }
        if (!attempt.failed_in_setup() || !attempt.run.failure) {
            if (!attempt.run.failure && !attempt.run.skipped) {
                attempt.run.failure = std::move(attempt.output_match);
            }
            attempt.run.semantics = semantics();
            uninstrumented_.report(attempt.run, code_);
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

    /// Asks again where the guest did not get to the test.
    Attempt run_in_guest(const Plan& plan) {
        for (bool first_try = true;; first_try = false) {
            const bool fresh = !session_;
            const bool forked = forks();
            Attempt attempt = request(plan);
            if (attempt.phase == BATON_PHASE_ABANDONED && !forked && forks()) {
                // The set-up may have run, and the kernel should not show it. Among generated
                // programs, one more makes no difference.
                if (!test_.makes_calls) {
                    session_.reset();
                }
            } else if (attempt.phase != BATON_PHASE_IDLE || (attempt.kernel_failed && !fresh)) {
                return attempt;
            } else if (first_try) {
                session_.reset();
                if (fresh) {
                    snapshot_.make_anew(attempt.run.failure ? attempt.run.failure->title : "");
                }
            } else {
                throw UnusableKernel(
                    "the VM does not start the test" +
                    (attempt.run.failure ? ": " + attempt.run.failure->title : ""));
            }
        }
    }

    Request next_request() const {
        // The fuzzer has better things to do than to wait for a generated call.
        const double time_out = options_.run_time_out / (is_on_trial_ ? 2 : 1);
        return {.settings = options_.settings,
                .must_fork = forks(),
                .time_out = time_out,
                .timer_allowance = test_.makes_calls ? 0 : time_out * timer_allowance_factor,
                .pattern = pattern_.get(),
                .record_limit = options_.record_limit,
                .program = {.is_one = test_.is_program,
                            .follows_from_start = follows_from_start_,
                            .laps = options_.settings.bounds.laps,
                            .syscalls = options_.settings.bounds.syscalls,
                            .far_ms = static_cast<uint32_t>(
                                std::min(options_.run_time_out * 1000 / 2, double{UINT32_MAX}))},
                .is_trial = is_on_trial_,
                .input = input_,
                .covers = needs_.covers && !is_warming_up_,
                .logs_calls = needs_.logs_calls};
    }

    Attempt request(const Plan& plan) {
        // An error leaves the VM in no known state.
        std::unique_ptr<Session> session = std::move(session_);
        if (!session) {
            session = std::make_unique<Session>(snapshot_, test_, code_);
        }

        Attempt attempt = session->run(plan, next_request(), *keys_);
        if (attempt.was_paused && pauses_ < RunningTime::most_repeats) {
            throw Paused();
        }
        if (!forks()) {
            fork_reason_ = attempt.fork_reason;
        }
        if (attempt.reusable) {
            session_ = std::move(session);
        }
        return attempt;
    }

    GuestTest test_;
    RunOptions options_;
    KernelTargetOptions needs_;
    std::shared_ptr<WorkKeys> keys_;
    Kernel kernel_;
    Snapshot snapshot_;
    std::string identity_;
    UninstrumentedCode uninstrumented_;
    CodeMap code_;

    std::unique_ptr<OutputPattern> pattern_;
    std::unique_ptr<Session> session_;
    std::string input_;
    bool is_on_trial_;
    bool is_warming_up_ = false;
    bool follows_from_start_ = false;
    std::string fork_reason_;
    bool needs_snapshot_ = false;
    bool time_outs_recur_ = false;
    std::string warm_up_failure_;
    uint32_t requests_after_warm_up_ = 0;
    /// How often the current plan has been started over after a pause.
    unsigned pauses_ = 0;
    uint64_t warm_ups_ = 0;
};

} // namespace

std::unique_ptr<Target> start_kernel_target(TargetParts parts, Progress& progress) {
    return std::make_unique<KernelTarget>(std::move(parts), progress);
}

} // namespace baton
