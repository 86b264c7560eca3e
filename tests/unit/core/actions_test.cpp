// What the core does with a plan: its order, its switches and its constraints.

#include "fixtures/toy_target.h"

#include <gtest/gtest.h>

namespace baton {
namespace {

constexpr const char* first_write = "thread 1: main > increment: write x";
constexpr const char* second_read = "thread 2: main > increment: read x";

void write_a_and_b(Toy& toy) {
    toy.write("a", 1);
    toy.write("b", 1);
}

void write_c(Toy& toy) {
    toy.write("c", 1);
}

Plan constraint(const ToyTarget& target, std::string_view first, std::string_view then) {
    return {.actions = {target.action(BATON_WAKE_AFTER, first, 0),
                        target.action(BATON_WAIT_BEFORE, then, 0)}};
}

TEST(CoreOrder, WithoutActionsEachThreadRunsToItsEnd) {
    ToyTarget target({.threads = {write_a_and_b, write_c, write_c}});

    EXPECT_EQ(target.points(target.execute({})), "1 write a, 1 write b, 2 write c, 3 write c");
    EXPECT_EQ(target.hand_overs(target.execute({.first = thread_2})),
              "2 finish, 1 finish, 3 finish");
    EXPECT_EQ(target.hand_overs(target.execute({.first = thread_2, .order = {thread_3}})),
              "2 finish, 3 finish, 1 finish");
}

TEST(CoreSwitch, HappensBeforeItsPoint) {
    ToyTarget target(two_increments());
    const Plan plan = {.actions = {target.switch_before(first_write, thread_2)}};

    const auto run = target.execute(plan);

    EXPECT_EQ(target.points(run), "1 read x, 2 read x, 2 write x, 1 write x");
    EXPECT_EQ(target.hand_overs(run), "1 switch, 2 finish, 1 finish");
    EXPECT_EQ(run.output, "x=1;");
    EXPECT_TRUE(was_obeyed(plan, run));
    EXPECT_EQ(count_preemptions(run), 1);
}

TEST(CoreSwitch, AtAnInadmissiblePointIsPutOffToTheNextThatIsNot) {
    const ToyThread guarded = [](Toy& toy) {
        toy.without_stopping([&] { write_a_and_b(toy); });
        toy.write("d", 1);
    };
    ToyTarget target({.threads = {guarded, write_c}, .puts_off = true});

    const auto run =
        target.execute({.actions = {target.switch_before("thread 1: main: write a", thread_2)}});

    EXPECT_EQ(target.points(run), "1 write a, 1 write b, 2 write c, 1 write d");
    EXPECT_EQ(run.losses.put_off_switches, 1);
}

TEST(CoreSwitch, CanGoBackAndForth) {
    ToyTarget target(two_increments());
    const Plan plan = {
        .actions = {target.switch_before(first_write, thread_2),
                    target.switch_before("thread 2: main > increment: write x", thread_1)}};

    EXPECT_EQ(target.points(target.execute(plan)), "1 read x, 2 read x, 1 write x, 2 write x");
}

TEST(CoreSwitch, HappensAtOneOccurrenceInOneThread) {
    const ToyThread count = [](Toy& toy) {
        for (uint64_t turn = 0; turn < 3; ++turn) {
            toy.write("x", turn);
        }
    };
    ToyTarget target({.threads = {count, count}});
    const Plan plan = {.actions = {target.switch_before("thread 1: main: write x #3", thread_2)}};

    EXPECT_EQ(target.points(target.execute(plan)),
              "1 write x, 1 write x, 2 write x, 2 write x, 2 write x, 1 write x");
}

TEST(CoreSwitch, ToAThreadThatIsGoneIsAbandoned) {
    ToyTarget target(two_increments());
    const Plan plan = {.actions = {target.switch_before(first_write, thread_3),
                                   target.switch_before(second_read, thread_1)}};

    const auto run = target.execute(plan);

    EXPECT_EQ(target.results(plan, run), "abandoned, abandoned");
    EXPECT_FALSE(was_obeyed(plan, run));
    EXPECT_EQ(count_preemptions(run), 0);
}

TEST(CoreSwitch, AtAPointThatNeverComesIsNotReported) {
    ToyTarget target(two_increments());
    Plan plan = {.actions = {target.switch_before(first_write, thread_2)}};

    // The low byte stays, so that the core's filter lets it through.
    plan.actions[0].point = PointHash{static_cast<uint64_t>(plan.actions[0].point) ^ 0x100};
    const auto run = target.execute(plan);

    EXPECT_EQ(target.results(plan, run), "unreached");
    EXPECT_FALSE(was_obeyed(plan, run));
}

TEST(CoreSwitch, ToAThreadThatWaitsForALockIsPreventedByThatLock) {
    for (const unsigned flags : {0U, unsigned{BATON_SPINNING_LOCK}}) {
        ToyTarget target(two_increments(flags));
        const Plan plan = {.actions = {target.switch_before(first_write, thread_2),
                                       target.switch_before("thread 1: main: unlock L", thread_2)}};

        const auto run = target.execute(plan);

        EXPECT_EQ(target.results(plan, run), "done, prevented L");
        EXPECT_EQ(run.output, "x=2;");
    }
}

TEST(CoreSwitch, IsPreventedWhereTheExecutorCannotStop) {
    const ToyThread unstoppable = [](Toy& toy) {
        toy.without_stopping([&] { write_a_and_b(toy); });
    };
    ToyTarget target({.threads = {unstoppable, write_c}});
    const Plan plan = {.actions = {target.switch_before("thread 1: main: write b", thread_2)}};

    const auto run = target.execute(plan);

    EXPECT_EQ(target.results(plan, run), "prevented");
    EXPECT_EQ(target.points(run), "1 write a, 1 write b, 2 write c");
}

TEST(CoreConstraint, HoldsAThreadBackUntilTheOtherPointIsOver) {
    ToyTarget target({.threads = {write_a_and_b, write_c}});
    const Plan plan = constraint(target, "thread 2: main: write c", "thread 1: main: write b");

    const auto run = target.execute(plan);

    EXPECT_EQ(target.points(run), "1 write a, 2 write c, 1 write b");
    EXPECT_EQ(target.results(plan, run), "done, done");
}

TEST(CoreConstraint, ThatIsMetAlreadyStopsNobody) {
    ToyTarget target({.threads = {write_a_and_b, write_c}});
    const Plan plan = constraint(target, "thread 1: main: write b", "thread 2: main: write c");

    const auto run = target.execute(plan);

    EXPECT_EQ(target.hand_overs(run), "1 finish, 2 finish");
    EXPECT_EQ(target.results(plan, run), "done, done");
}

TEST(CoreConstraint, WakeBeforeCountsOnArrivalAndWakeAfterOnlyLater) {
    ToyTarget target({.threads = {write_a_and_b, write_c}});
    const auto results_with = [&](baton_action_kind wake) {
        const Plan plan = {
            .actions = {target.action(wake, "thread 1: main: write b", 0),
                        target.switch_before("thread 1: main: write b", thread_2),
                        target.action(BATON_WAIT_BEFORE, "thread 2: main: write c", 0)}};
        return target.points(target.execute(plan));
    };

    EXPECT_EQ(results_with(BATON_WAKE_BEFORE), "1 write a, 2 write c, 1 write b");
    EXPECT_EQ(results_with(BATON_WAKE_AFTER), "1 write a, 1 write b, 2 write c");
}

TEST(CoreConstraint, ALockCallIsOverOnlyOnceItHasTheLock) {
    ToyTarget target(two_increments(0));
    const Plan plan = constraint(target, "thread 2: main: lock L", first_write);

    EXPECT_EQ(target.results(plan, target.execute(plan)), "done, prevented L");
}

TEST(CoreConstraint, GivesWayAtOnceToTheLockThatRefusesIt) {
    for (const unsigned flags : {0U, unsigned{BATON_SPINNING_LOCK}}) {
        const ToyTarget target(two_increments(flags));
        const Plan plan = constraint(target, second_read, first_write);

        const ToyRun result = target.measure(plan);

        EXPECT_EQ(target.results(plan, result.run), "done, prevented L");
        EXPECT_EQ(result.run.output, "x=2;");
        EXPECT_LT(result.elapsed_ns, 100 * millisecond);
    }
}

TEST(CoreConstraint, IsAbandonedWhenTheOtherThreadEndsWithoutItsPoint) {
    const ToyThread careful = [](Toy& toy) {
        if (toy.read("a") == 0) {
            write_c(toy);
        }
    };
    ToyTarget target({.threads = {write_a_and_b, careful}});
    const Plan plan = constraint(target, "thread 2: main: write c", "thread 1: main: write b");

    EXPECT_EQ(target.results(plan, target.execute(plan)), "unreached, abandoned");
}

TEST(CoreConstraint, WaitsForASleeperButNotForEver) {
    const auto results_after = [](uint64_t sleep_ns) {
        const ToyThread sleeper = [&](Toy& toy) {
            toy.sleep_for(sleep_ns);
            write_c(toy);
        };
        ToyTarget target({.threads = {write_a_and_b, sleeper}});
        const Plan plan = constraint(target, "thread 2: main: write c", "thread 1: main: write b");
        return target.results(plan, target.execute(plan));
    };

    EXPECT_EQ(results_after(500 * millisecond), "done, done");
    EXPECT_EQ(results_after(2000 * millisecond), "done, prevented");
}

TEST(CoreConstraint, IsNotBrokenByAYield) {
    const ToyThread polite = [](Toy& toy) {
        toy.yield();
        write_c(toy);
    };
    ToyTarget target({.threads = {write_a_and_b, polite}});
    const Plan plan = constraint(target, "thread 2: main: write c", "thread 1: main: write b");

    EXPECT_EQ(target.results(plan, target.execute(plan)), "done, done");
}

TEST(CoreConstraint, GivesWayToALoopThatWaitsForTheHeldBackThread) {
    const ToyThread publisher = [](Toy& toy) {
        toy.write("busy", 1);
        toy.write("busy", 0);
    };
    const ToyThread poller = [](Toy& toy) {
        while (toy.read("busy") != 0) {
            toy.yield();
        }
        write_c(toy);
    };
    ToyTarget target({.threads = {publisher, poller}});
    const Plan plan =
        constraint(target, "thread 2: main: write c", "thread 1: main: write busy #2");

    const auto run = target.execute(plan);

    EXPECT_TRUE(target.results(plan, run).starts_with("done, prevented"));
    EXPECT_FALSE(run.failure);
}

} // namespace
} // namespace baton
