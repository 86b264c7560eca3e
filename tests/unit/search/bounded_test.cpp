#include "scripts.h"
#include "searching.h"

#include <algorithm>
#include <gtest/gtest.h>
#include <iostream>

namespace baton {
namespace {

constexpr unsigned no_bound = 40;

/// A model with more outcomes than this is skipped, because the search would take too long.
constexpr size_t most_outcomes = 300;

Exploration search(const ToyProgram& program, unsigned preemptions, const char* name = "bounded") {
    ToyTarget target(program);
    return search_with(
        target, {.strategy = {.name = name, .preemptions = preemptions}, .max_runs = 1000000});
}

/// Compares a strategy with brute force on each model: a generated script with one of the bounds.
void compare(const char* name, unsigned seeds, unsigned threads, unsigned locks,
             const std::vector<unsigned>& bounds) {
    size_t skipped = 0;
    for (unsigned seed = 1; seed <= seed_count(seeds); ++seed) {
        const Script script = generate_script(seed, threads, locks);
        const ToyProgram program = toy_for(script, seed % 2 == 0 ? BATON_SPINNING_LOCK : 0);

        for (const unsigned bound : bounds) {
            const Outputs expected = enumerate_outputs(script, bound);
            if (expected.size() > most_outcomes) {
                ++skipped;
                continue;
            }

            const Exploration result = search(program, bound, name);
            Outputs differing;
            std::ranges::set_symmetric_difference(outputs_of(result.findings), expected,
                                                  std::inserter(differing, differing.end()));
            ASSERT_EQ(differing, Outputs()) << "seed " << seed << ", bound " << bound << "\n"
                                            << to_string(script);
            ASSERT_TRUE(result.coverage.complete) << "seed " << seed << ", bound " << bound;
        }
    }

    const size_t models = seed_count(seeds) * bounds.size();
    std::cout << "Skipped " << skipped << " of " << models << " models.\n";
    EXPECT_LE(skipped, models / 50) << "more than 2% of the models were skipped";
}

TEST(Bounded, ReachesWhatBruteForceDoesWithTwoThreads) {
    compare("bounded", 150, 2, 2, {0, 1, 2, 3, no_bound});
}

TEST(Bounded, ReachesWhatBruteForceDoesWithThreeThreads) {
    compare("bounded", 100, 3, 1, {0, 1, 2, 3});
}

TEST(Bounded, ReachesWhatBruteForceDoesWithFourThreads) {
    compare("bounded", 30, 4, 0, {0, 1, 2});
}

// Here a thread that is woken takes its lock before any point, so only the whole can be compared.
TEST(Bounded, ReachesWhatBruteForceDoesWithThreeThreadsAndNestedLocks) {
    compare("bounded", 30, 3, 2, {no_bound});
}

TEST(Auto, ReachesWhatBruteForceDoes) {
    compare("auto", 50, 2, 2, {1, 2});
    compare("auto", 50, 3, 1, {0, 1, 2});
}

ToyProgram threads_that(unsigned count, const std::function<void(Toy&, unsigned)>& body) {
    ToyProgram program = {.has_end_points = true};
    for (unsigned thread = 0; thread < count; ++thread) {
        program.threads.emplace_back([=](Toy& toy) { body(toy, thread); });
    }
    return program;
}

TEST(Bounded, RunsIndependentThreadsOnce) {
    const ToyProgram program = threads_that(8, [](Toy& toy, unsigned thread) {
        toy.write("own" + std::to_string(thread), toy.read("shared"));
    });

    EXPECT_EQ(search(program, 3).findings.runs, 1);
}

TEST(Bounded, SaysWhereAPointDidNotComeAgain) {
    uint64_t runs = 0;
    const ToyProgram program = threads_that(2, [&](Toy& toy, unsigned thread) {
        toy.call(thread == 0 ? "path_" + std::to_string(++runs) : "steady", [&] {
            toy.write("x", 1);
            toy.write("x", 2);
        });
    });

    const Exploration exploration = search(program, 1);

    EXPECT_FALSE(exploration.coverage.complete);
    EXPECT_TRUE(exploration.unreached_place.starts_with("path_")) << exploration.unreached_place;
}

TEST(Bounded, RunsEachOrderOfCriticalSectionsOnce) {
    const ToyProgram program = threads_that(4, [](Toy& toy, unsigned thread) {
        toy.write("own" + std::to_string(thread), 1);
        toy.lock("L");
        toy.write("order", toy.read("order") * 10 + thread + 1);
        toy.unlock("L");
    });

    EXPECT_EQ(search(program, 3).findings.runs, 4 * 3 * 2);
}

TEST(Bounded, TakesFewerPreemptionsFirst) {
    ToyTarget target(toy_for(generate_script(7, 2, 0), 0));
    std::vector<size_t> preemptions;
    target.tamper = [&](const Plan&, baton::Run& run) {
        preemptions.push_back(count_preemptions(run));
    };
    search_with(target, {.strategy = {.name = "bounded", .preemptions = 3}});

    EXPECT_TRUE(std::ranges::is_sorted(preemptions));
    EXPECT_GT(preemptions.back(), 1);
}

TEST(Bounded, SaysWhatASpentBudgetHasCovered) {
    const ToyProgram program = threads_that(2, [](Toy& toy, unsigned) {
        for (int count = 0; count < 4; ++count) {
            toy.write("x", toy.read("x") + 1);
        }
    });
    ToyTarget target(program);
    const uint64_t runs = search(program, 1).findings.runs;

    const Coverage coverage =
        search_with(target, {.strategy = {.name = "bounded"}, .max_runs = runs}).coverage;

    EXPECT_FALSE(coverage.complete);
    EXPECT_EQ(coverage.covered_preemptions, 1);
}

} // namespace
} // namespace baton
