// When the kernel target warms up, tries again and restores, with VMs that answer from a script.

#include "target/kernel/session/vm_runner.h"

#include "fixtures/checks.h"
#include "target/unusable_kernel.h"

#include <deque>

namespace baton {
namespace {

Attempt clean_run() {
    return {.phase = BATON_PHASE_CLEAN_UP, .reusable = true};
}

Attempt failed_run(baton_phase phase, bool is_the_kernels) {
    return {.run = {.failure = Failure{"assert", "broken"}},
            .phase = phase,
            .kernel_failed = is_the_kernels};
}

Attempt clean_run_but(const std::function<void(Attempt&)>& change) {
    Attempt attempt = clean_run();
    change(attempt);
    return attempt;
}

/// Its VMs give the scripted attempts, and clean runs after those. The log has a word for all that
/// they are asked to do.
class FakeVms final : public VmSource {
public:
    std::unique_ptr<Vm> start() override {
        log += "start ";
        return std::make_unique<FakeVm>(*this);
    }

    void rebuild(std::string_view /*cause*/) override { log += "rebuild "; }

    ProgramSetUp set_up_program(const Request& /*request*/) override {
        log += "set-up ";
        return set_up;
    }

    ProgramSetUp set_up;
    std::deque<Attempt> script;
    std::string log;

private:
    class FakeVm final : public Vm {
    public:
        explicit FakeVm(FakeVms& source) : source_(source) {}

        void begin(const Plan& /*plan*/, const Request& /*request*/) override {
            source_.log += "begin ";
        }

        Attempt run(const Plan& plan, const Request& request) override {
            source_.log += plan.actions.empty() ? "plain" : "plan";
            source_.log += request.must_fork ? "+fork " : " ";
            if (source_.script.empty()) {
                return clean_run();
            }

            Attempt attempt = std::move(source_.script.front());
            source_.script.pop_front();
            return attempt;
        }

    private:
        FakeVms& source_;
    };
};

class VmRunnerTest : public testing::Test {
protected:
    VmRunner make_runner(std::deque<Attempt> script = {}, Isolation isolation = Isolation::Auto) {
        vms_.script = std::move(script);
        RunOptions options;
        options.settings.executor = Executor::Spin;
        options.isolation = isolation;
        return {vms_, test_, options, {}};
    }

    FakeVms vms_;
    const GuestTest test_ = {.path = "race.c"};
    const Plan plan_ = {.actions = {PlanAction()}};
};

TEST_F(VmRunnerTest, WarmsUpEachNewVmOnce) {
    VmRunner runner = make_runner();
    runner.execute(plan_);
    runner.execute(plan_);
    runner.start_afresh();
    runner.execute(plan_);

    EXPECT_EQ(vms_.log, "start plain plan plan start plain plan ");
    EXPECT_EQ(runner.info().warm_ups, 2);
}

TEST_F(VmRunnerTest, SnapshotIsolationRestoresForEveryRunAndNeverWarmsUp) {
    VmRunner runner = make_runner({}, Isolation::Snapshot);
    runner.execute(plan_);
    runner.execute(plan_);

    EXPECT_EQ(vms_.log, "start plan+fork start plan+fork ");
}

TEST_F(VmRunnerTest, AFailedWarmUpIsNotThePlansFailure) {
    VmRunner runner = make_runner({failed_run(BATON_PHASE_THREADS, true)});

    EXPECT_FALSE(runner.execute(plan_).failure);
    EXPECT_EQ(vms_.log, "start plain start plan ");
    EXPECT_EQ(runner.info().warm_up_failure, "broken");
}

TEST_F(VmRunnerTest, ASetUpThatFailsInAUsedKernelIsTriedInAFreshOne) {
    VmRunner runner = make_runner({clean_run(), failed_run(BATON_PHASE_SETUP, false)});

    EXPECT_FALSE(runner.execute(plan_).failure);
    EXPECT_EQ(vms_.log, "start plain plan start plan ");
}

TEST_F(VmRunnerTest, ASetUpThatFailsInAFreshKernelIsBadInput) {
    VmRunner runner = make_runner({failed_run(BATON_PHASE_SETUP, false)});

    EXPECT_CONTAINS(bad_input_of([&] { runner.execute(plan_); }), "race.c failed in test_setup");
}

TEST_F(VmRunnerTest, ATestThatCannotBeResetGetsAProcessForEachRun) {
    VmRunner runner = make_runner({{.phase = BATON_PHASE_ABANDONED, .fork_reason = "unshare"}});
    runner.execute(plan_);

    EXPECT_EQ(vms_.log, "start plain start plain+fork plan+fork ");
    EXPECT_EQ(runner.info().isolation_reason, "unshare");
}

TEST_F(VmRunnerTest, ATimeOutIsTriedAgainUntilItRecurs) {
    const Attempt late = clean_run_but([](Attempt& attempt) { attempt.run.losses.time_outs = 1; });
    VmRunner runner = make_runner({clean_run(), late, clean_run(), late, late, late});

    EXPECT_EQ(runner.execute(plan_).losses.time_outs, 0);
    EXPECT_EQ(runner.execute(plan_).losses.time_outs, 1);
    EXPECT_EQ(runner.execute(plan_).losses.time_outs, 1);
    EXPECT_EQ(vms_.log, "start plain plan plan plan plan plan ");
}

TEST_F(VmRunnerTest, ARunWithAPauseIsMadeAgainInANewVm) {
    Attempt paused = failed_run(BATON_PHASE_THREADS, true);
    paused.was_paused = true;
    VmRunner runner = make_runner({clean_run(), paused});

    EXPECT_FALSE(runner.execute(plan_).failure);
    EXPECT_EQ(vms_.log, "start plain plan start plain plan ");
}

TEST_F(VmRunnerTest, ASnapshotThatDoesNotStartTheTestIsRebuiltOnce) {
    make_runner({Attempt()}).execute(plan_);
    EXPECT_EQ(vms_.log, "start plain rebuild start plain plan ");

    EXPECT_THROW(make_runner({Attempt(), Attempt()}).execute(plan_), UnusableKernel);
}

TEST_F(VmRunnerTest, ARunThatWasBegunForAnotherPlanCostsItsVm) {
    VmRunner runner = make_runner();
    runner.execute(plan_);
    runner.prefetch(plan_);
    runner.execute(plan_);
    runner.prefetch({});
    runner.execute(plan_);

    EXPECT_EQ(vms_.log, "start plain plan begin plan begin start plain plan ");
}

} // namespace
} // namespace baton
