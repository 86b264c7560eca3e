#include "scripts.h"
#include "search/strategies/steps.h"
#include "searching.h"

#include <algorithm>
#include <cmath>
#include <gtest/gtest.h>

extern "C" {
#include "runtime/core/core.h"
}

namespace baton {
namespace {

constexpr std::array policies = {BATON_POLICY_RANDOM_WALK, BATON_POLICY_RANDOM_PRIORITY,
                                 BATON_POLICY_PCT, BATON_POLICY_POS};

Plan random_plan(ToyTarget& target, baton_policy policy, unsigned depth = 3) {
    Focus everything({});
    Steps steps;
    steps.learn(Observation(target, {}), everything);

    Plan plan = steps.plan(policy, 0);
    plan.depth = depth;
    return plan;
}

double rate_of(ToyTarget& target, Plan plan, const std::string& output, unsigned runs) {
    unsigned hits = 0;
    for (plan.seed = 1; plan.seed <= runs; ++plan.seed) {
        hits += target.execute(plan).output == output ? 1 : 0;
    }
    return double(hits) / runs;
}

/// Thread 1 counts up in `a`, and thread 2 in `b`. Each also reads the other's word before the
/// given steps, and prints what it saw.
ToyProgram counters(unsigned length, const std::set<unsigned>& first,
                    const std::set<unsigned>& second) {
    const auto thread = [length](const char* own, const char* other,
                                 const std::set<unsigned>& looks) {
        return [=](Toy& toy) {
            for (unsigned step = 0; step <= length; ++step) {
                if (looks.contains(step)) {
                    toy.print(other + std::to_string(toy.read(other)) + " ");
                }
                if (step < length) {
                    toy.write(own, step + 1);
                }
            }
        };
    };
    return {.threads = {thread("a", "b", first), thread("b", "a", second)}, .has_end_points = true};
}

/// PCT finds a bug of depth d in n threads and k steps with a probability of 1 / (n k^(d-1)).
void expect_pct_bound(const ToyProgram& program, unsigned depth, const std::string& output) {
    constexpr unsigned runs = 6000;
    ToyTarget target(program);
    const Plan plan = random_plan(target, BATON_POLICY_PCT, depth);
    const double bound = 1 / (double(program.threads.size()) * std::pow(plan.steps, depth - 1));

    // These bugs meet the bound with little to spare, so the sample may lie three deviations short.
    EXPECT_GE(rate_of(target, plan, output, runs), bound - 3 * std::sqrt(bound / runs));
    EXPECT_GT(bound, 5 * std::sqrt(bound / runs));

    if (depth > 1) {
        EXPECT_EQ(rate_of(target, random_plan(target, BATON_POLICY_PCT, depth - 1), output, 500),
                  0);
    }
}

TEST(RandomPolicies, LeaveOutAHolderThatIsStillSilent) {
    const ToyThread stuck = [](Toy& toy) {
        toy.write("x", 1);
        toy.stall(5 * BATON_TIME_OUT_NS / 2);
        toy.write("x", 2);
    };
    const ToyThread reader = [](Toy& toy) {
        toy.read("x");
    };
    ToyTarget target({.threads = {stuck, reader}});

    for (const baton_policy policy : policies) {
        Plan plan = random_plan(target, policy);
        uint64_t most = 0;
        for (plan.seed = 1; plan.seed <= 20; ++plan.seed) {
            most = std::max(most, target.execute(plan).losses.time_outs);
        }
        EXPECT_EQ(most, 1) << policy;
    }
}

TEST(Pct, MeetsItsBoundAtDepth1) {
    expect_pct_bound(counters(20, {0}, {0}), 1, "b20 a0 ");
}

TEST(Pct, MeetsItsBoundAtDepth2) {
    expect_pct_bound(counters(10, {}, {0}), 2, "a7 ");
}

TEST(Pct, MeetsItsBoundAtDepth3) {
    expect_pct_bound(counters(3, {3}, {0}), 3, "b2 a1 ");
}

/// Thread 1's one read has to wait for all of thread 2's writes.
TEST(RandomPolicies, DelayAStepWithTheChancesOfTheirPapers) {
    const ToyThread writer = [](Toy& toy) {
        for (uint64_t step = 1; step <= 4; ++step) {
            toy.write("x", step);
        }
    };
    const ToyThread reader = [](Toy& toy) {
        toy.print(std::to_string(toy.read("x")));
    };
    ToyTarget target({.threads = {reader, writer}});
    const auto rate = [&](baton_policy policy) {
        return rate_of(target, random_plan(target, policy), "4", 3000);
    };

    EXPECT_NEAR(rate(BATON_POLICY_RANDOM_WALK), 1.0 / 16, 0.015);
    EXPECT_NEAR(rate(BATON_POLICY_RANDOM_PRIORITY), 1.0 / 5, 0.025);
    // Each write conflicts with the read, which draws anew.
    EXPECT_NEAR(rate(BATON_POLICY_POS), 1.0 / 16, 0.015);
}

TEST(RandomPolicies, PosKeepsThePriorityOfAStepThatDoesNotConflict) {
    const ToyThread writer = [](Toy& toy) {
        for (uint64_t step = 1; step <= 3; ++step) {
            toy.write("y", step);
        }
        toy.write("x", 1);
    };
    const ToyThread reader = [](Toy& toy) {
        toy.print(std::to_string(toy.read("x")));
        toy.read("y");
    };
    ToyTarget target({.threads = {reader, writer}});

    EXPECT_NEAR(rate_of(target, random_plan(target, BATON_POLICY_POS), "1", 3000), 1.0 / 5, 0.025);
}

std::string bytes_of(const std::vector<Record>& records) {
    return {reinterpret_cast<const char*>(records.data()), records.size() * sizeof(Record)};
}

TEST(RandomPolicies, ARunIsRepeatedByItsSeedAndByItsDirectedPlan) {
    for (unsigned seed = 1; seed <= 200; ++seed) {
        const Script script = generate_script(seed, 2 + seed % 3, 2);
        ToyTarget target(toy_for(script, seed % 5 < 2 ? BATON_SPINNING_LOCK : 0));
        Plan plan = random_plan(target, policies.at(seed % policies.size()));
        plan.seed = seed;

        baton::Run run = target.execute(plan);
        ASSERT_EQ(bytes_of(target.execute(plan).records), bytes_of(run.records)) << seed;

        const Plan directed = make_directed(plan, run);
        ASSERT_TRUE(was_obeyed(directed, run));
        ASSERT_EQ(bytes_of(target.execute(directed).records), bytes_of(run.records)) << seed;
    }
}

TEST(RandomPolicies, ASpinningThreadDoesNotStarveTheOneThatItWaitsFor) {
    const ToyThread spinner = [](Toy& toy) {
        while (toy.read("flag") == 0) {
        }
    };
    const ToyThread setter = [](Toy& toy) {
        toy.write("flag", 0);
        toy.write("flag", 1);
    };
    ToyTarget target({.threads = {spinner, spinner, setter}, .shown = {"flag"}});

    for (const baton_policy policy : policies) {
        EXPECT_EQ(rate_of(target, random_plan(target, policy), "flag=1;", 30), 1);
    }
}

TEST(RandomStrategies, GiveMinimisedSchedulesAndNeverClaimToBeComplete) {
    ToyProgram program = counters(10, {10}, {0});
    program.threads.push_back(double_read().threads[0]);
    program.threads.push_back(double_read().threads[1]);

    for (const char* name : {"random-walk", "random-priority", "pct", "pos"}) {
        ToyTarget target(program);
        const Exploration result = search_with(target, {.strategy = {.name = name}});

        ASSERT_EQ(result.findings.failures.size(), 1) << name;
        const Example& example = result.findings.failures[0].example;
        EXPECT_EQ(count_preemptions(example.run), 1) << name;
        EXPECT_TRUE(target.execute(example.plan).failure) << name;
        EXPECT_FALSE(example.plan.is_random());
        EXPECT_FALSE(result.coverage.complete);
    }
}

} // namespace
} // namespace baton
