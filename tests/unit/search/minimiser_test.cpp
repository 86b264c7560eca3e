#include "search/minimiser.h"

#include "fixtures/checks.h"
#include "fixtures/toy_target.h"
#include "search/exploration.h"
#include "search/planned_turns.h"

#include <random>
#include <set>

namespace baton {
namespace {

constexpr size_t many_switches = 51;
constexpr int laps = 60;

/// Adds switches, each a few points after the last, for as long as there are points.
Example random_walk(ToyTarget& target, std::mt19937& random) {
    Plan plan;
    for (;;) {
        const Run run = target.execute(plan);
        const std::vector<RecordIndex> reached = action_records(plan, run);
        size_t to_skip = 1 + random() % 4;

        RecordIndex index = reached.empty() ? 0 : reached.back();
        while (index < run.records.size() && !(run.records[index].is_point() && to_skip-- == 0)) {
            ++index;
        }
        if (index >= run.records.size()) {
            return {plan, run};
        }

        const Record& point = run.records[index];
        const size_t next = (index_of(point.context()) + 1 + random() % (run.context_count - 1)) %
                            run.context_count;
        plan.actions.push_back(
            {BATON_SWITCH, point.context(), point.hash(), static_cast<uint32_t>(next)});
    }
}

Example long_failure(ToyTarget& target, unsigned seed, const std::string& title) {
    std::mt19937 random(seed);
    for (;;) {
        Example example = random_walk(target, random);
        if (example.run.failure && example.run.failure->title == title &&
            count_preemptions(example.run) >= many_switches) {
            return example;
        }
    }
}

void count_up(Toy& toy) {
    for (int lap = 0; lap < laps; ++lap) {
        toy.write("x", toy.read("x") + 1);
    }
}

/// Fails, once all have counted, if an update was lost.
ToyProgram counters(size_t threads) {
    const ToyThread thread = [threads](Toy& toy) {
        count_up(toy);
        toy.lock("L");
        toy.write("done", toy.read("done") + 1);
        if (toy.read("done") == threads && toy.read("x") != threads * laps) {
            toy.fail("lost");
        }
        toy.unlock("L");
    };
    return {.threads = std::vector(threads, thread)};
}

/// Thread 1 fails if it sees `wanted` different values, none of them thread 2's first or last. Each
/// takes a switch to it and one away from it, except that thread 2 may be the first to run.
ToyProgram watcher(size_t wanted) {
    const ToyThread watch = [wanted](Toy& toy) {
        std::set<uint64_t> seen;
        for (int lap = 0; lap < 2 * laps; ++lap) {
            seen.insert(toy.read("x"));
            toy.write("lap", lap);
        }

        seen.erase(0);
        seen.erase(2 * static_cast<uint64_t>(laps));
        if (seen.size() >= wanted) {
            toy.fail("seen");
        }
    };
    const ToyThread count = [](Toy& toy) {
        count_up(toy);
        count_up(toy);
    };
    return {.threads = {watch, count}};
}

class Minimising : public testing::Test {
protected:
    void expect_minimum(const ToyProgram& program, const std::string& title, size_t minimum) {
        for (unsigned seed = 1; seed <= 5; ++seed) {
            ToyTarget target(program);
            Example example = long_failure(target, seed, title);
            const Minimisation done =
                minimise(target, example, {.max_runs = 600, .time_out = 600}, progress_);

            EXPECT_GE(done.switches_before, many_switches);
            EXPECT_EQ(done.switches, minimum) << "seed " << seed;
            EXPECT_EQ(choices_made(example.plan, example.run).size(), minimum);
            EXPECT_EQ(target.execute(example.plan).failure.value_or(Failure{}).title, title);
            EXPECT_TRUE(minimum > 1 || !done.cut_short);
        }
    }

    Progress progress_;
};

TEST_F(Minimising, ALostUpdateTakesOneSwitch) {
    expect_minimum(counters(2), "lost", 1);
}

TEST_F(Minimising, ALostUpdateAmongThreeThreadsTakesOneSwitch) {
    expect_minimum(counters(3), "lost", 1);
}

TEST_F(Minimising, KeepsAllTheSwitchesThatAreNeeded) {
    expect_minimum(watcher(2), "seen", 3);
    expect_minimum(watcher(4), "seen", 7);
}

TEST_F(Minimising, AnotherFailureDoesNotCount) {
    ToyTarget target(counters(2));
    Example example = long_failure(target, 1, "lost");
    target.tamper = [](const Plan&, baton::Run& run) {
        if (count_preemptions(run) == 0) {
            run.failure = {"assert", "another", ""};
        }
    };

    EXPECT_EQ(minimise(target, example, {}, progress_).switches, 1);
    EXPECT_EQ(failure_of(example.run).title, "lost");
}

TEST_F(Minimising, SaysWhenItsBudgetEnded) {
    ToyTarget target(watcher(4));
    Example example = long_failure(target, 1, "seen");
    const Minimisation done = minimise(target, example, {.max_runs = 3}, progress_);

    EXPECT_TRUE(done.cut_short);
    EXPECT_LE(done.runs, 4);
    EXPECT_TRUE(target.execute(example.plan).failure);
}

TEST_F(Minimising, KeepsTheOriginalIfTheSmallerDoesNotFailAfresh) {
    ToyTarget target(counters(2));
    Example example = long_failure(target, 1, "lost");
    const Plan original = example.plan;
    target.tamper = [&](const Plan&, baton::Run& run) {
        if (target.fresh_starts > 0) {
            run.failure.reset();
        }
    };

    EXPECT_TRUE(minimise(target, example, {}, progress_).cut_short);
    EXPECT_EQ(example.plan, original);
}

TEST_F(Minimising, TurnsConstraintsIntoSwitches) {
    ToyTarget target(double_read());
    const Plan plan = {
        .actions = {target.action(BATON_WAKE_AFTER, "thread 2: main: write x", 0),
                    target.action(BATON_WAIT_BEFORE, "thread 1: main: read x #2", 0)}};
    Example example = {plan, target.execute(plan)};

    EXPECT_TRUE(minimise(target, example, {}, progress_).changed);
    EXPECT_EQ(example.plan.actions,
              std::vector{target.switch_before("thread 1: main: read x #2", thread_2)});
}

TEST_F(Minimising, CostsAnOrderlySearchNoRunForOneSwitch) {
    ToyTarget target(double_read());
    const Exploration exploration = explore(target, {.strategy = {.name = "aba"}}, progress_);

    EXPECT_EQ(exploration.verdict(), Verdict::Fail);
    EXPECT_EQ(exploration.minimisation_runs, 0);
}

} // namespace
} // namespace baton
