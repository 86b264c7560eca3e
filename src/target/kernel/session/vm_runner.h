// One run that the search asks for may take several in a VM. A new VM is warmed up first. A run is
// made again if it was spoilt by something other than its plan: by what earlier runs left in the
// kernel, by a stray timer, or by a pause of the machine. A VM is restored whenever a run leaves it
// unfit. This file has those rules, and knows VMs only through vm.h.

#pragma once

#include "target/kernel/guest_test.h"
#include "target/kernel/kernel_target.h"
#include "target/kernel/session/vm.h"

namespace baton {

class VmRunner {
public:
    /// The source and the test have to outlive it.
    VmRunner(VmSource& source, const GuestTest& test, RunOptions options,
             KernelTargetOptions needs);

    /// These are as Target has them, but info() fills in only how the runs were made.
    Run execute(const Plan& plan);
    void prefetch(const Plan& plan);
    void start_afresh();
    void set_input(const std::string& bytes);
    TargetInfo info() const;

    /// Makes a run that is not one of the search's.
    Run execute_aside(const Plan& plan);

    /// The first run of the latest VM that had a warm-up.
    const Run& latest_warm_up() const { return latest_warm_up_; }

    bool restores_every_run() const;
    /// From now on. The reason ends a sentence about the test.
    void restore_every_run(std::string reason);

private:
    Run prepare_and_run(const Plan& plan);
    bool forks() const;
    bool warms_up() const;
    baton_policy plain_policy() const;

    /// Returns whether there was something to change.
    bool learn_from(const Attempt& trial);

    /// Settles where a program's runs begin. Returns the system calls that it makes before that.
    uint64_t choose_start();

    /// `trial` was cut at the usual bound on system calls.
    void bound_to_two_rounds(const Attempt& trial);

    /// Finds out whether a program starts tasks, and whether it ends by itself.
    void fit_to_program();

    /// A VM's first run takes page faults and fills caches that no later one does, so its points
    /// would not recur. One run without actions comes first. Returns it only if it failed and was
    /// what the plan asks for anyway.
    std::optional<Run> warm_up(const Plan& plan);

    /// The holder's CPU also serves timers and callbacks that earlier runs have left. One that
    /// spins on a stopped context's lock silences the holder, which says nothing about the plan.
    /// A VM lists each branch only once, so a run with branches cannot be dropped.
    bool may_have_been_disturbed(const Attempt& attempt) const;
    Attempt run_again(const Plan& plan);
    Run conclude(Attempt attempt);

    /// Asks again where the guest did not get to the test.
    Attempt run_in_guest(const Plan& plan);
    Request next_request() const;
    Attempt request(const Plan& plan);

    VmSource& source_;
    const GuestTest& test_;
    RunOptions options_;
    KernelTargetOptions needs_;
    std::unique_ptr<OutputPattern> pattern_;
    std::string input_;

    /// The current VM, if any, how many runs it has been asked for, and one that it has begun.
    std::unique_ptr<Vm> vm_;
    uint32_t requests_ = 0;
    std::optional<Plan> begun_;

    bool is_on_trial_;
    bool is_warming_up_ = false;
    bool follows_from_start_ = false;
    std::optional<uint64_t> set_up_calls_;
    /// The program gives up even in the plainest order, so no order is to blame for that.
    bool cannot_run_ = false;
    std::string fork_reason_;
    std::string snapshot_reason_;
    bool time_outs_recur_ = false;
    Run latest_warm_up_;
    std::string warm_up_failure_;
    uint32_t requests_after_warm_up_ = 0;
    /// How often the current plan has been started over after a pause.
    unsigned pauses_ = 0;
    uint64_t warm_ups_ = 0;
};

} // namespace baton
