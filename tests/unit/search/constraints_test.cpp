// On generated programs, constraints are prevented only if brute force cannot meet them, and forced
// only if it can.

#include "replay/replay.h"
#include "scripts.h"
#include "searching.h"

#include <gtest/gtest.h>
#include <map>
#include <random>

namespace baton {
namespace {

std::vector<ScriptConstraint> draw_constraints(const Script& script, std::mt19937& random) {
    std::vector<ScriptConstraint> constraints;
    for (size_t count = 1 + random() % 3; count > 0; --count) {
        const size_t one = random() % script.size();
        const size_t other = (one + 1 + random() % (script.size() - 1)) % script.size();
        const ScriptPoint first = point_at(script, one, random() % script[one].size());
        constraints.emplace_back(first, point_at(script, other, random() % script[other].size()));
    }
    return constraints;
}

/// It has a failure, so that constraints that form a cycle are no bad input.
Schedule schedule_for(const std::vector<ScriptConstraint>& constraints) {
    Schedule schedule = {.failure = "broken"};
    for (const auto& [first, then] : constraints) {
        schedule.constraints.push_back(
            {.first = parse_name(name_of(first)), .then = parse_name(name_of(then))});
    }
    return schedule;
}

void compare_with_brute_force(unsigned seeds, unsigned threads) {
    constexpr unsigned draws_for_each_program = 4;
    std::map<Ordering, unsigned> counts;

    for (unsigned seed = 1; seed <= seed_count(seeds); ++seed) {
        const Script script = generate_script(seed, threads, 2);
        ToyTarget target(toy_for(script, seed % 2 == 0 ? BATON_SPINNING_LOCK : 0));
        std::mt19937 random(seed);

        for (unsigned draw = 0; draw < draws_for_each_program; ++draw) {
            const std::vector<ScriptConstraint> constraints = draw_constraints(script, random);
            std::string story = "seed " + std::to_string(seed) + "\n" + to_string(script);
            for (const auto& [first, then] : constraints) {
                story += name_of(first) + " before " + name_of(then) + "\n";
            }

            Progress progress;
            Resolution resolution = resolve(target, schedule_for(constraints));
            const OrderingResult order =
                replay(target, resolution, 1, progress, {.max_runs = 100000}).order;
            ++counts[order.ordering];

            // The search for points is short, and a stale result claims nothing.
            if (resolution.missing.empty()) {
                ASSERT_EQ(order.ordering == Ordering::Forced, can_meet(script, constraints))
                    << story << to_string(order.ordering) << ": " << order.reason;
            }
        }
    }

    EXPECT_GT(counts[Ordering::Forced], seeds);
    EXPECT_GT(counts[Ordering::Prevented], seeds / 50);
    EXPECT_EQ(counts[Ordering::Undecided], 0);
}

TEST(Constraints, AreForcedJustIfBruteForceMeetsThemWithTwoThreads) {
    compare_with_brute_force(300, 2);
}

TEST(Constraints, AreForcedJustIfBruteForceMeetsThemWithThreeThreads) {
    compare_with_brute_force(150, 3);
}

} // namespace
} // namespace baton
