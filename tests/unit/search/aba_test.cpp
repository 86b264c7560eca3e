#include "replay/replay.h"
#include "schedule/schedule_file.h"
#include "searching.h"

#include <gtest/gtest.h>
#include <random>
#include <set>

namespace baton {
namespace {

Exploration search(Target& target, unsigned preemptions = 1) {
    Progress progress;
    return explore(target, {.strategy = {.name = "aba", .preemptions = preemptions}}, progress);
}

uint64_t read_and_print(Toy& toy, const std::string& word) {
    const uint64_t value = toy.read(word);
    toy.print(word + std::to_string(value) + " ");
    return value;
}

TEST(Aba, FindsALostUpdateUnlessALockPreventsIt) {
    ToyTarget racy(two_increments());
    ToyTarget locked(two_increments(0));

    EXPECT_EQ(outputs_of(search(racy).findings), (Outputs{"x=1;", "x=2;"}));
    EXPECT_EQ(outputs_of(search(locked).findings), (Outputs{"x=2;"}));
}

TEST(Aba, RunsNoPlanTwice) {
    ToyTarget target(two_increments(0));
    std::set<Plan> plans;
    target.tamper = [&](const Plan& plan, baton::Run&) {
        plans.insert(plan);
    };

    EXPECT_TRUE(search(target).coverage.complete);
    EXPECT_EQ(plans.size(), target.executions);
}

TEST(Aba, ThreadsThatShareNothingTakeOneRunForEachOrder) {
    const ToyThread first = [](Toy& toy) {
        toy.write("a", toy.read("shared"));
    };
    const ToyThread second = [](Toy& toy) {
        toy.write("b", toy.read("shared"));
    };
    ToyTarget target({.threads = {first, second}});

    const Exploration result = search(target);

    EXPECT_EQ(result.findings.runs, 2);
    EXPECT_EQ(result.coverage.communicated, false);
    EXPECT_TRUE(result.coverage.complete);
}

TEST(Aba, ClaimsNoMoreThanItsBound) {
    ToyTarget target(two_increments());

    EXPECT_EQ(outputs_of(search(target, 0).findings), (Outputs{"x=2;"}));
    EXPECT_FALSE(search(target, 2).coverage.complete);
}

TEST(Aba, FollowsAPathThatOnlyAPreemptionOpens) {
    const ToyThread owner = [](Toy& toy) {
        toy.write("open", 1);
        toy.write("data", 1);
        toy.write("data", 2);
        toy.write("open", 0);
    };
    const ToyThread visitor = [](Toy& toy) {
        if (toy.read("open") != 0) {
            read_and_print(toy, "data");
        }
    };
    ToyTarget target({.threads = {visitor, owner}});

    EXPECT_EQ(outputs_of(search(target).findings), (Outputs{"", "data0 ", "data1 ", "data2 "}));
}

TEST(Aba, PreemptsBeforeAnUnlockThatWouldStopTheOtherThreadHalfway) {
    const ToyThread outer = [](Toy& toy) {
        toy.lock("L");
        toy.write("x", 1);
        toy.unlock("L");
        read_and_print(toy, "y");
    };
    const ToyThread inner = [](Toy& toy) {
        toy.write("y", read_and_print(toy, "x") + 1);
        toy.lock("L");
        toy.write("y", 9);
        toy.unlock("L");
    };
    ToyTarget target({.threads = {outer, inner}});

    EXPECT_TRUE(outputs_of(search(target).findings).contains("y2 x1 "));
}

TEST(Aba, PutsSeveralThreadsInsideOneWindow) {
    const ToyThread watcher = [](Toy& toy) {
        const uint64_t before = toy.read("x");
        toy.print(std::to_string(toy.read("x") - before));
    };
    const ToyThread adder = two_increments().threads.front();
    ToyTarget target({.threads = {adder, adder, watcher}});

    EXPECT_EQ(outputs_of(search(target).findings), (Outputs{"0", "1", "2"}));
}

TEST(Aba, APointThatDoesNotComeAgainLeavesTheSearchIncomplete) {
    uint64_t runs = 0;
    const ToyThread drifting = [&](Toy& toy) {
        toy.call("path_" + std::to_string(++runs), [&] { toy.write("x", 1); });
    };
    const ToyThread steady = [](Toy& toy) {
        toy.read("x");
    };
    ToyTarget target({.threads = {drifting, steady}});

    const Coverage coverage = search(target).coverage;

    EXPECT_EQ(coverage.unreached, 1);
    EXPECT_FALSE(coverage.complete);
}

/// A few reads, writes, branches, calls and critical sections.
ToyThread random_block(std::mt19937& random, int depth, bool in_lock) {
    constexpr std::array<unsigned, 4> lock_flags = {0, BATON_SPINNING_LOCK, BATON_SHARED,
                                                    BATON_TRY};
    std::vector<ToyThread> steps;

    for (uint64_t left = (depth == 0 ? 3 : 1) + random() % 2; left > 0; --left) {
        const uint64_t choice = random() % (depth == 2 ? 4 : in_lock ? 6 : 8);
        const std::string word(1, static_cast<char>('a' + random() % 3));
        const uint64_t value = 1 + random() % 9;

        if (choice < 2) {
            steps.emplace_back([=](Toy& toy) { read_and_print(toy, word); });
        } else if (choice < 4) {
            steps.emplace_back([=](Toy& toy) { toy.write(word, value); });
        } else if (const ToyThread body = random_block(random, depth + 1, in_lock || choice > 5);
                   choice == 4) {
            steps.emplace_back([=](Toy& toy) { toy.call("f", [&] { body(toy); }); });
        } else if (choice == 5) {
            steps.emplace_back([=](Toy& toy) {
                if (toy.read(word) != 0) {
                    body(toy);
                }
            });
        } else {
            steps.emplace_back([=](Toy& toy) {
                if (toy.lock("L", lock_flags.at(value % lock_flags.size()))) {
                    body(toy);
                    toy.unlock("L");
                }
            });
        }
    }

    return [steps](Toy& toy) {
        for (const ToyThread& step : steps) {
            step(toy);
        }
    };
}

ToyProgram random_program(unsigned seed) {
    std::mt19937 random(seed);
    return {.threads = {random_block(random, 0, false), random_block(random, 0, false)},
            .shown = {"a", "b", "c"}};
}

Outputs preempt_everywhere(Target& target) {
    Outputs outputs;
    for (const ContextId first : {thread_1, thread_2}) {
        const baton::Run serial = target.execute({.first = first});
        outputs.insert(serial.output);

        for (const Record& record : serial.records) {
            if (!record.is_point()) {
                continue;
            }

            const PlanAction action = {.kind = BATON_SWITCH,
                                       .context = record.context(),
                                       .point = record.hash(),
                                       .argument = record.context() == thread_1 ? 1U : 0U};
            outputs.insert(target.execute({.first = first, .actions = {action}}).output);
        }
    }
    return outputs;
}

TEST(Aba, ReachesEveryOutcomeOfOnePreemptionAnywhere) {
    for (unsigned seed = 0; seed < 150; ++seed) {
        ToyTarget target(random_program(seed));

        const Exploration result = search(target);

        ASSERT_TRUE(result.coverage.complete) << "seed " << seed;
        ASSERT_EQ(outputs_of(result.findings), preempt_everywhere(target)) << "seed " << seed;
    }
}

TEST(Aba, TheScheduleOfEveryOutcomeGivesItOnAnotherBuild) {
    Progress progress;

    for (unsigned seed = 0; seed < 40; ++seed) {
        ToyTarget target(random_program(seed));
        ToyTarget rebuilt(random_program(seed), 0x800000);

        for (const Outcome& outcome : search(target).findings.outcomes) {
            const Example example = outcome.example.value_or(Example());
            const Trace trace(example.run, target.code());
            const std::string file = format_schedule(describe_order(example.plan, trace.calls()));

            const Replay result = replay(rebuilt, parse_schedule(file, "s.toml"), 1, progress);

            ASSERT_EQ(result.order.ordering, Ordering::Forced) << "seed " << seed << "\n" << file;
            ASSERT_EQ(outputs_of(result.findings), Outputs{outcome.output}) << "seed " << seed;
        }
    }
}

} // namespace
} // namespace baton
