#include "replay/replay.h"

#include "fixtures/checks.h"
#include "fixtures/toy_target.h"

namespace baton {
namespace {

constexpr const char* read_1 = "thread 1: main > increment: read x";
constexpr const char* write_1 = "thread 1: main > increment: write x";
constexpr const char* read_2 = "thread 2: main > increment: read x";
constexpr const char* write_2 = "thread 2: main > increment: write x";

Switch switch_before(std::string_view name, ContextId to) {
    return {.before = parse_name(name), .to = to};
}

Constraint constraint(std::string_view first, std::string_view then) {
    return {.first = parse_name(first), .then = parse_name(then)};
}

Schedule lost_update() {
    return {.switches = {switch_before(write_1, thread_2)}};
}

Replay run_schedule(Target& target, const Schedule& schedule, uint64_t repeat = 1) {
    Progress progress;
    return replay(target, schedule, repeat, progress);
}

/// "VERDICT, ORDERING: the reason, or else the output".
std::string summary(const ToyProgram& program, const Schedule& schedule) {
    ToyTarget target(program);
    const Replay result = run_schedule(target, schedule);

    std::string detail = result.order.reason;
    if (detail.empty() && !result.findings.outcomes.empty()) {
        detail = result.findings.outcomes.front().output;
    }
    return std::string(to_string(result.verdict())) + ", " +
           std::string(to_string(result.order.ordering)) + ": " + detail;
}

TEST(Replay, FailsEveryTimeUnderTheScheduleOfAFailure) {
    ToyTarget target(double_read());
    const Schedule schedule = {.switches = {switch_before("thread 1: main: read x #2", thread_2)}};

    const Replay result = run_schedule(target, schedule, 5);

    EXPECT_EQ(result.verdict(), Verdict::Fail);
    EXPECT_EQ(result.findings.runs, 5);
    EXPECT_EQ(result.findings.failed_runs, 5);
    EXPECT_EQ(result.forced_runs, 5);
}

TEST(Replay, ForcesSwitchesAndConstraints) {
    EXPECT_EQ(summary(two_increments(), lost_update()), "pass, forced: x=1;");
    EXPECT_EQ(summary(two_increments(),
                      {.constraints = {constraint(read_2, write_1), constraint(read_1, write_2)}}),
              "pass, forced: x=1;");
    EXPECT_EQ(summary(two_increments(), {.constraints = {constraint(write_2, read_1)}}),
              "pass, forced: x=2;");
}

TEST(Replay, SurvivesNewCodeAroundItsPoints) {
    ToyProgram program = two_increments();
    program.threads[0] = [old = program.threads[0]](Toy& toy) {
        toy.write("x", toy.read("x"));
        toy.call("log", [&] { toy.call("increment", [&] { toy.write("x", 0); }); });
        old(toy);
    };

    EXPECT_EQ(summary(program, lost_update()), "pass, forced: x=1;");
}

TEST(Replay, AFixPreventsTheOrderAndItsLockIsNamed) {
    const Schedule constrained = {
        .constraints = {constraint(read_2, write_1), constraint(read_1, write_2)}};

    EXPECT_EQ(summary(two_increments(BATON_SPINNING_LOCK), lost_update()),
              "pass, prevented: thread 2 waits for L");
    EXPECT_EQ(summary(two_increments(0), lost_update()), "pass, prevented: thread 2 sleeps on L");
    EXPECT_EQ(summary(two_increments(0), constrained), "pass, prevented: thread 2 waits for L");
}

TEST(Replay, AThreadIsHeldOutsideTheLockThatTheOtherNeeds) {
    const Schedule schedule = {.constraints = {constraint(read_2, write_1)}};

    EXPECT_EQ(summary(two_increments(0), schedule), "pass, forced: x=2;");
    EXPECT_EQ(summary(two_increments(BATON_SPINNING_LOCK), schedule), "pass, forced: x=2;");
}

TEST(Replay, PreventedStatesItsBoundAndASpentBudgetIsUndecided) {
    const Schedule schedule = {
        .constraints = {constraint(read_2, write_1), constraint(read_1, write_2)}};
    ToyTarget target(two_increments(0));
    Progress progress;

    EXPECT_EQ(replay(target, schedule, 1, progress).order.bound, Bound());
    EXPECT_EQ(replay(target, schedule, 1, progress, {.preemptions = 0}).order.bound,
              Bound{.preemptions = 0});

    const Replay spent = replay(target, schedule, 1, progress, {.max_runs = 1});
    EXPECT_EQ(spent.order.ordering, Ordering::Undecided);
    EXPECT_EQ(spent.verdict(), Verdict::Inconclusive);
}

TEST(Replay, ALossLeavesAnUnmetConstraintUndecided) {
    ToyTarget target(two_increments(0));
    target.tamper = [](const Plan&, baton::Run& run) {
        run.losses.uncontrolled_work = 1;
    };

    const Replay result = run_schedule(
        target, {.constraints = {constraint(read_2, write_1), constraint(read_1, write_2)}});
    EXPECT_EQ(result.order.ordering, Ordering::Undecided);
}

TEST(Replay, AWaitForAThirdThreadThatCouldRunPreventsNothing) {
    ToyProgram program = two_increments();
    program.threads[1] = [increment = program.threads[1]](Toy& toy) {
        toy.sleep_on("answer");
        increment(toy);
    };
    program.threads.emplace_back([](Toy& toy) { toy.wake("answer"); });
    const Schedule back_again = {
        .switches = {switch_before(write_1, thread_2), switch_before(write_2, thread_1)}};

    EXPECT_EQ(summary(program, lost_update()), "pass, forced: x=1;");
    EXPECT_EQ(summary(program, back_again), "pass, forced: x=1;");
}

TEST(Replay, ALockIsTheCauseThoughLaterSwitchesThenGoWrong) {
    const Schedule schedule = {
        .switches = {switch_before(write_1, thread_2), switch_before(write_2, thread_1)}};

    EXPECT_EQ(summary(two_increments(0), schedule), "pass, prevented: thread 2 sleeps on L");
}

TEST(Replay, AWaitThatTheScheduleExpectsPreventsNothing) {
    Schedule schedule = lost_update();
    schedule.switches[0].blocks = true;

    EXPECT_EQ(summary(two_increments(0), schedule), "pass, forced: x=2;");
}

TEST(Replay, APointThatIsGoneMakesItStaleAndNoPass) {
    constexpr const char* gone = "thread 1: main > add_one: write x";
    const std::string expected =
        "inconclusive, stale: there is no \"" + std::string(gone) +
        "\": main did not call add_one; it called: increment; nearest: \"" + write_1 +
        "\" at toy.c";

    EXPECT_CONTAINS(summary(two_increments(), {.switches = {switch_before(gone, thread_2)}}),
                    expected);
    EXPECT_CONTAINS(summary(two_increments(), {.constraints = {constraint(gone, read_2)}}),
                    expected);
    EXPECT_CONTAINS(summary(two_increments(), {.constraints = {constraint(read_2, gone)}}),
                    expected);
}

TEST(Replay, SwitchesThatCannotHappenAsWrittenAreStale) {
    const Schedule too_late = {.first = thread_2, .switches = lost_update().switches};
    const Schedule backwards = {
        .switches = {switch_before(write_1, thread_2), switch_before(read_1, thread_2)}};

    EXPECT_CONTAINS(summary(two_increments(), too_late),
                    "inconclusive, stale: thread 2 had finished");
    EXPECT_CONTAINS(summary(two_increments(), backwards), "inconclusive, stale: ");
}

TEST(Replay, ConstraintsThatContradictEachOtherAreNoPass) {
    Schedule schedule = {.constraints = {constraint(write_2, read_1), constraint(write_1, read_2)}};
    EXPECT_CONTAINS(bad_input_of([&] { summary(two_increments(), schedule); }), "form a cycle");

    // One that has worked before was contradicted by a change to the code.
    schedule.failure = "broken";
    EXPECT_CONTAINS(summary(two_increments(), schedule), "inconclusive, stale: ");
}

TEST(Replay, AFailureCountsEvenUnderAStaleSchedule) {
    ToyProgram program = two_increments();
    program.threads[0] = [](Toy& toy) {
        toy.fail("broken");
    };

    EXPECT_CONTAINS(summary(program, lost_update()), "fail, stale: ");
}

TEST(Replay, OneRunOutOfControlMakesItStale) {
    ToyTarget target(two_increments());
    target.tamper = [&](const Plan&, baton::Run& run) {
        run.losses.time_outs = target.executions == 3 ? 1 : 0;
    };

    const Replay result = run_schedule(target, lost_update(), 5);

    EXPECT_EQ(result.order.ordering, Ordering::Stale);
    EXPECT_EQ(result.forced_runs, 4);
    EXPECT_EQ(result.verdict(), Verdict::Inconclusive);
}

/// Thread 2 calls `react` only if it finds thread 1 between its writes, or, with `value` 0, not yet
/// started.
ToyProgram reaction_to(uint64_t value) {
    const ToyThread stepper = [](Toy& toy) {
        toy.write("step", 1);
        toy.write("step", 2);
    };
    const ToyThread watcher = [value](Toy& toy) {
        if (toy.read("step") == value) {
            toy.call("react", [&] { toy.print(std::to_string(toy.read("step"))); });
        }
    };
    return {.threads = {stepper, watcher}};
}

TEST(Resolver, FindsAPointThatOnlyAnEarlierSwitchLeadsTo) {
    const Schedule schedule = {
        .switches = {switch_before("thread 1: main: write step #2", thread_2),
                     switch_before("thread 2: main > react: read step", thread_1)}};

    EXPECT_EQ(summary(reaction_to(1), schedule), "pass, forced: 2");
}

TEST(Resolver, TriesOtherOrdersForThePointsOfAConstraint) {
    const Schedule schedule = {.constraints = {constraint("thread 2: main > react: read step",
                                                          "thread 1: main: write step")}};

    EXPECT_EQ(summary(reaction_to(0), schedule), "pass, forced: 0");
}

TEST(Resolver, SearchesForAPointThatNeedsAPreemption) {
    const Schedule schedule = {.constraints = {constraint("thread 2: main > react: read step",
                                                          "thread 1: main: write step #2")}};

    EXPECT_EQ(summary(reaction_to(1), schedule), "pass, forced: 1");
}

TEST(Resolver, AConstraintWhosePointIsNotReachedIsStale) {
    const Schedule schedule = {
        .constraints = {
            constraint("thread 1: main: write step", "thread 2: main: read step"),
            constraint("thread 1: main: write step #2", "thread 2: main > react: read step")}};

    EXPECT_EQ(summary(reaction_to(0), schedule),
              "inconclusive, stale: \"thread 2: main > react: read step\" was not reached");
}

TEST(Resolver, TakesOneRunForEachSwitch) {
    ToyTarget target(two_increments());

    EXPECT_TRUE(resolve(target, {}).plan.actions.empty());
    EXPECT_EQ(target.executions, 0);
    EXPECT_EQ(resolve(target, lost_update()).plan.actions.size(), 1);
    EXPECT_EQ(target.executions, 1);
}

} // namespace
} // namespace baton
