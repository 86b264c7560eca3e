// How the baton moves when its holder cannot go on, and what the core counts as lost.

#include "fixtures/checks.h"
#include "fixtures/toy_target.h"

#include <algorithm>

extern "C" {
#include "runtime/core/core.h"
#include "runtime/core/deferred.h"
}

namespace baton {
namespace {

void write_flag(Toy& toy) {
    toy.write("flag", 1);
}

void be_busy(Toy& toy) {
    toy.write("busy", 1);
    toy.write("busy", 0);
}

ToyThread critical_section(unsigned flags) {
    return [flags](Toy& toy) {
        if (toy.lock("L", flags)) {
            toy.read("x");
            toy.unlock("L");
        }
    };
}

/// Thread 2 comes to the lock while thread 1 is stopped inside it.
std::string contend(unsigned holder_flags, unsigned comer_flags) {
    ToyTarget target({.threads = {critical_section(holder_flags), critical_section(comer_flags)}});
    const Plan plan = {.actions = {target.switch_before("thread 1: main: read x", thread_2)}};
    return target.hand_overs(target.execute(plan));
}

/// Thread 2 runs while thread 1 is stopped with `busy` set.
std::string interrupt_busy_thread(const ToyThread& second) {
    ToyTarget target({.threads = {be_busy, second}});
    const Plan plan = {
        .actions = {target.switch_before("thread 1: main: write busy #2", thread_2)}};
    return target.hand_overs(target.execute(plan));
}

TEST(CoreLocks, AWaiterHandsOverAtOnce) {
    EXPECT_EQ(contend(BATON_SPINNING_LOCK, BATON_SPINNING_LOCK),
              "1 switch, 2 lock L, 1 finish, 2 finish");
    EXPECT_EQ(contend(0, 0), "1 switch, 2 sleep L, 1 finish, 2 finish");
}

TEST(CoreLocks, ReadersExcludeOnlyWriters) {
    constexpr unsigned writer = BATON_SPINNING_LOCK;
    constexpr unsigned reader = BATON_SPINNING_LOCK | BATON_SHARED;

    EXPECT_EQ(contend(reader, reader), "1 switch, 2 finish, 1 finish");
    EXPECT_EQ(contend(reader, writer), "1 switch, 2 lock L, 1 finish, 2 finish");
    EXPECT_EQ(contend(writer, reader), "1 switch, 2 lock L, 1 finish, 2 finish");
}

TEST(CoreLocks, AFailedAttemptNeitherWaitsNorHolds) {
    EXPECT_EQ(contend(BATON_SPINNING_LOCK, BATON_SPINNING_LOCK | BATON_TRY),
              "1 switch, 2 finish, 1 finish");
}

TEST(CoreLocks, OneThatAnotherThreadReleasedIsFree) {
    const ToyThread taker = [](Toy& toy) {
        toy.lock("L", BATON_SPINNING_LOCK);
    };
    const ToyThread releaser = [](Toy& toy) {
        toy.unlock("L");
        toy.lock("L", BATON_SPINNING_LOCK);
    };
    ToyTarget target({.threads = {taker, releaser, write_flag}});

    EXPECT_EQ(target.hand_overs(target.execute({})), "1 finish, 2 finish, 3 finish");
}

TEST(CoreSleep, AWokenThreadWaitsForTheBaton) {
    const ToyThread sleeper = [](Toy& toy) {
        toy.sleep_on("queue");
        toy.read("flag");
    };
    const ToyThread waker = [](Toy& toy) {
        toy.wake("queue");
        toy.stall(100 * millisecond);
        write_flag(toy);
    };
    ToyTarget target({.threads = {sleeper, waker}});

    const auto run = target.execute({});

    EXPECT_EQ(target.hand_overs(run), "1 sleep, 2 finish, 1 finish");
    EXPECT_EQ(target.points(run), "2 write flag, 1 read flag");
}

TEST(CoreSleep, AFreeBatonGoesToWhoeverWakesAndIsNoTimeOut) {
    const ToyThread slow = [](Toy& toy) {
        toy.sleep_for(3 * BATON_TIME_OUT_NS);
    };
    const ToyThread quick = [](Toy& toy) {
        toy.sleep_for(2 * BATON_TIME_OUT_NS);
    };
    ToyTarget target({.threads = {slow, quick}});

    EXPECT_EQ(target.hand_overs(target.execute({})), "1 sleep, 2 sleep, 2 finish, 1 finish");
}

TEST(CoreSleep, AYieldLetsAnotherRunOnlyIfThereIsOne) {
    const ToyThread polite = [](Toy& toy) {
        toy.yield();
        toy.yield();
    };
    ToyTarget target({.threads = {polite, write_flag}});

    EXPECT_EQ(target.hand_overs(target.execute({})), "1 yield, 2 finish, 1 finish");
}

TEST(CoreSpin, ALoopOnSeveralWordsIsFoundWithTheWordThatMatters) {
    const ToyThread spinner = [](Toy& toy) {
        while (toy.read("busy") != 0) {
            toy.read("owner");
            toy.call("relax", [&] { toy.read("need_resched"); });
        }
    };

    EXPECT_EQ(interrupt_busy_thread(spinner), "1 switch, 2 spin busy, 1 finish, 2 finish");
}

TEST(CoreSpin, StoresToItsOwnStackDoNotHideALoop) {
    const ToyThread spinner = [](Toy& toy) {
        for (uint64_t turn = 0; toy.read("busy") != 0; ++turn) {
            toy.write_own_stack(turn);
        }
    };

    EXPECT_EQ(interrupt_busy_thread(spinner), "1 switch, 2 spin busy, 1 finish, 2 finish");
}

TEST(CoreSpin, ALoopThatPollsUnderALockIsFound) {
    const ToyThread poller = [](Toy& toy) {
        for (bool busy = true; busy;) {
            toy.lock("L", BATON_SPINNING_LOCK);
            busy = toy.read("busy") != 0;
            toy.unlock("L");
        }
    };

    EXPECT_EQ(interrupt_busy_thread(poller), "1 switch, 2 spin busy, 1 finish, 2 finish");
}

TEST(CoreSpin, ALoopThatPollsUnderALockLetsInTheThreadThatNeedsIt) {
    // The reads shift the point of the lap at which the loop is found.
    for (int reads = 0; reads < 8; ++reads) {
        const ToyThread poller = [reads](Toy& toy) {
            for (bool done = false; !done;) {
                toy.lock("L", BATON_SPINNING_LOCK);
                for (int count = 0; count < reads; ++count) {
                    toy.read("other" + std::to_string(count));
                }
                done = toy.read("done") != 0;
                toy.unlock("L");
            }
        };
        const ToyThread finisher = [](Toy& toy) {
            toy.lock("L", BATON_SPINNING_LOCK);
            toy.write("done", 1);
            toy.unlock("L");
        };
        ToyTarget target({.threads = {poller, finisher}});

        EXPECT_TRUE(target.hand_overs(target.execute({})).ends_with("2 finish, 1 finish")) << reads;
    }
}

TEST(CoreSpin, ACountingLoopIsNone) {
    const ToyThread counter = [](Toy& toy) {
        while (toy.read("count") < 500) {
            toy.read("busy");
            toy.write("count", toy.read("count") + 1);
        }
    };

    EXPECT_EQ(interrupt_busy_thread(counter), "1 switch, 2 finish, 1 finish");
}

TEST(CoreSpin, AFewEqualReadsAreNone) {
    const ToyThread reader = [](Toy& toy) {
        for (int turn = 0; turn < BATON_SPIN_ACCESSES / 2; ++turn) {
            toy.read("busy");
        }
    };

    EXPECT_EQ(interrupt_busy_thread(reader), "1 switch, 2 finish, 1 finish");
}

TEST(CoreSpin, ALoopOnAWordThatNobodyHasWrittenIsFoldedAndGivesWayInTheEnd) {
    const ToyThread spinner = [](Toy& toy) {
        while (toy.read("flag") == 0) {
            toy.call("relax", [&] { toy.read("other"); });
        }
    };
    const ToyTarget target({.threads = {spinner, write_flag}});

    const ToyRun result = target.measure({});
    const std::vector<Record>& records = result.run.records;

    EXPECT_EQ(target.hand_overs(result.run), "1 spin, 2 finish, 1 finish");
    EXPECT_GT(result.folded_spins, 1000);
    EXPECT_LT(records.size(), 500);
    EXPECT_FALSE(result.run.losses.spoil_completeness());
    EXPECT_EQ(std::ranges::count(records, RecordKind::Enter, &Record::kind),
              std::ranges::count(records, RecordKind::Exit, &Record::kind));
}

TEST(CoreSpin, TwoSpinnersLetAThirdThreadRun) {
    const ToyThread spinner = [](Toy& toy) {
        while (toy.read("busy") != 0) {
        }
    };
    ToyTarget target({.threads = {spinner, spinner, be_busy}});
    const Plan plan = {
        .first = thread_3,
        .actions = {target.switch_before("thread 3: main: write busy #2", thread_1)}};

    EXPECT_EQ(target.hand_overs(target.execute(plan)),
              "3 switch, 1 spin busy, 2 spin busy, 3 finish, 1 finish, 2 finish");
}

TEST(CoreFairness, APollingLoopThatIsNoSpinStillEnds) {
    const ToyThread poller = [](Toy& toy) {
        for (uint64_t turn = 0; toy.read("flag") == 0; ++turn) {
            toy.write("turns", turn);
        }
    };
    ToyTarget target({.threads = {poller, write_flag}, .trace_capacity = BATON_FAIR_TURN + 100});

    EXPECT_EQ(target.hand_overs(target.execute({})), "1 fairness, 2 finish, 1 finish");
}

TEST(CoreTimeOut, TakesTheBatonFromASilentHolderAndSaysSo) {
    const ToyThread stuck = [](Toy& toy) {
        toy.stall(2 * BATON_TIME_OUT_NS);
        toy.read("flag");
    };
    ToyTarget target({.threads = {stuck, write_flag}});

    const auto run = target.execute({});

    EXPECT_EQ(target.hand_overs(run), "1 time-out, 2 finish, 1 finish");
    EXPECT_EQ(run.losses.time_outs, 1);
    EXPECT_FALSE(was_obeyed({}, run));
}

TEST(CoreTimeOut, MakesNoSwitchBackToAHolderThatIsStillSilent) {
    const ToyThread stuck = [](Toy& toy) {
        toy.stall(5 * BATON_TIME_OUT_NS / 2);
        toy.read("flag");
    };
    ToyTarget target({.threads = {stuck, write_flag}});
    const Plan plan = {.actions = {target.switch_before("thread 2: main: write flag", thread_1)}};

    EXPECT_EQ(target.hand_overs(target.execute(plan)), "1 time-out, 2 finish, 1 finish");
}

TEST(CoreTimeOut, SparesASlowHolderAndOneThatPrintsAReport) {
    const ToyThread slow = [](Toy& toy) {
        for (int step = 0; step < 4; ++step) {
            toy.stall(BATON_TIME_OUT_NS / 2);
            toy.read("flag");
        }
        toy.report();
        toy.stall(2 * BATON_TIME_OUT_NS);
    };
    ToyTarget target({.threads = {slow, write_flag}});

    EXPECT_EQ(target.hand_overs(target.execute({})), "1 finish, 2 finish");
}

TEST(CoreLosses, AFullTraceCountsEveryRecordThatItDrops) {
    constexpr size_t capacity = 5;
    ToyProgram program = two_increments();
    ToyTarget roomy(program);
    const Plan plan = {
        .actions = {roomy.switch_before("thread 1: main > increment: write x", thread_2)}};
    const auto whole = roomy.execute(plan);

    program.trace_capacity = capacity;
    const auto cut = ToyTarget(program).execute(plan);

    EXPECT_EQ(cut.records.size(), capacity);
    EXPECT_EQ(cut.losses.records, whole.records.size() - capacity);
    EXPECT_EQ(cut.output, "x=1;");
}

TEST(CoreLosses, LocksBeyondTheLimitAreCounted) {
    const ToyThread hoarder = [](Toy& toy) {
        for (int index = 0; index < BATON_MAX_HELD_LOCKS + 2; ++index) {
            toy.lock("L" + std::to_string(index));
        }
    };
    ToyTarget target({.threads = {hoarder, write_flag}});

    EXPECT_EQ(target.execute({}).losses.locks, 2);
}

TEST(CoreHandOvers, AFreeBatonGoesToNoContextThatSleepsOrHasFinished) {
    const auto run = std::make_unique<baton_run>();
    const auto context = std::make_unique<baton_context>();
    context->run = run.get();
    context->id = 1;

    for (const baton_state state : {BATON_FINISHED, BATON_ABSENT, BATON_BLOCKED, BATON_READY}) {
        run->holder = BATON_NO_CONTEXT;
        context->state = state;

        EXPECT_EQ(baton_hand_to(context.get()), state == BATON_READY);
        EXPECT_EQ(run->holder, state == BATON_READY ? 1 : BATON_NO_CONTEXT);
    }
}

} // namespace
} // namespace baton
