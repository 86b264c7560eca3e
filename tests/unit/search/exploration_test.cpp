#include "search/exploration.h"

#include "fixtures/checks.h"
#include "fixtures/toy_target.h"
#include "searching.h"
#include "support/interrupt.h"

namespace baton {
namespace {

std::string doubt_of(const Exploration& exploration) {
    EXPECT_EQ(exploration.verdict(), Verdict::Inconclusive);
    return exploration.findings.reason_for_doubt().value_or("");
}

/// Makes each execution whose number, from 1, is listed fail with the title beside it.
void fail_executions(ToyTarget& target, const std::map<uint64_t, std::string>& titles) {
    target.tamper = [&target, titles](const Plan&, Run& run) {
        if (titles.contains(target.executions)) {
            run.failure = {.kind = "assert", .title = titles.at(target.executions)};
        }
    };
}

TEST(Exploration, GroupsRunsByOutputAndKeepsTheSimplestOfEach) {
    ToyTarget target(two_increments());

    const Exploration result = search_with(target);
    const std::vector<Outcome>& outcomes = result.findings.outcomes;

    EXPECT_EQ(result.verdict(), Verdict::Pass);
    EXPECT_EQ(result.findings.runs, target.executions);
    ASSERT_EQ(outcomes.size(), 2);
    EXPECT_EQ(outcomes[0].runs + outcomes[1].runs, result.findings.runs);
    EXPECT_EQ(count_preemptions(outcomes[0].example.value_or(Example()).run), 0);
    EXPECT_EQ(count_preemptions(outcomes[1].example.value_or(Example()).run), 1);
}

TEST(Exploration, StopsAtAFailureOnceAFreshStartConfirmsIt) {
    ToyTarget target(double_read());

    const Exploration result = search_with(target);

    EXPECT_EQ(result.verdict(), Verdict::Fail);
    ASSERT_EQ(result.findings.failures.size(), 1);
    EXPECT_EQ(result.findings.failures[0].failure.title, "torn");
    EXPECT_EQ(result.findings.failures[0].first_run, result.findings.runs);
    EXPECT_EQ(target.fresh_starts, 1);
    EXPECT_EQ(target.executions,
              result.findings.runs + result.confirmations + result.minimisation_runs);
    EXPECT_FALSE(result.coverage.complete);
}

TEST(Exploration, KeepsGoingIfAskedAndMergesEqualFailures) {
    ToyTarget target(two_increments());
    target.tamper = [](const Plan&, baton::Run& run) {
        if (run.output == "x=1;") {
            run.failure = {.kind = "assert", .title = "lost update"};
        }
    };

    const Exploration result =
        search_with(target, {.strategy = {.preemptions = 1}, .keep_going = true});

    ASSERT_EQ(result.findings.failures.size(), 1);
    EXPECT_EQ(result.findings.failures[0].runs, 2);
    EXPECT_EQ(result.findings.failed_runs, 2);
    EXPECT_EQ(result.findings.outcomes.size(), 1);
    EXPECT_EQ(result.confirmations, 1);
    EXPECT_TRUE(result.coverage.complete);
}

TEST(Exploration, AFailureThatDoesNotRecurIsNeitherAFailureNorAPass) {
    ToyTarget target(two_increments());
    fail_executions(target, {{1, "fluke"}});

    const Exploration result = search_with(target);

    EXPECT_CONTAINS(doubt_of(result), "did not fail again");
    EXPECT_GT(result.findings.runs, 1);
    EXPECT_EQ(target.fresh_starts, result.confirmations);
}

TEST(Exploration, AFlukeDoesNotHideALaterScheduleThatAlwaysFailsAlike) {
    ToyTarget target(double_read());
    fail_executions(target, {{1, "torn"}});

    const Exploration result = search_with(target);

    EXPECT_EQ(result.verdict(), Verdict::Fail);
    ASSERT_EQ(result.findings.failures.size(), 1);
    EXPECT_EQ(result.findings.failures[0].runs, 2);
    EXPECT_TRUE(target.execute(result.findings.failures[0].example.plan).failure);
}

TEST(Exploration, AFailureIsReportedAsItShowsFromAFreshStart) {
    ToyTarget target(two_increments());
    fail_executions(target, {{1, "real"}, {2, "real"}, {3, "late effect"}, {4, "real"}});

    const Exploration result = search_with(target, {.keep_going = true});

    ASSERT_EQ(result.findings.failures.size(), 1);
    EXPECT_EQ(result.findings.failures[0].failure.title, "real");
    EXPECT_EQ(result.findings.failures[0].first_run, 1);
    EXPECT_EQ(result.findings.failures[0].runs, 2);
}

TEST(Exploration, ASpentBudgetIsNotComplete) {
    ToyTarget target(two_increments());
    const StrategyOptions bounded = {.preemptions = 1};
    const uint64_t needed = search_with(target, {.strategy = bounded}).findings.runs;

    const Exploration cut = search_with(target, {.strategy = bounded, .max_runs = needed - 1});
    const Exploration out_of_time = search_with(target, {.time_out = 0});

    EXPECT_EQ(cut.findings.runs, needed - 1);
    EXPECT_FALSE(cut.coverage.complete);
    EXPECT_EQ(out_of_time.findings.runs, 1);
    EXPECT_FALSE(out_of_time.coverage.complete);
    EXPECT_TRUE(search_with(target, {.strategy = bounded, .max_runs = needed}).coverage.complete);
}

TEST(Exploration, StartsOverUntilItHasMadeTheLeastRuns) {
    ToyTarget target(two_increments());

    const Exploration result = search_with(target, {.min_runs = 20});

    EXPECT_EQ(result.findings.runs, 20);
    EXPECT_TRUE(result.coverage.complete);
    EXPECT_EQ(search_with(target, {.max_runs = 10, .min_runs = 20}).findings.runs, 10);
}

TEST(Exploration, ALossThatMayHidePointsMakesItIncomplete) {
    const auto is_complete_despite = [](uint64_t Losses::* loss) {
        ToyTarget target(two_increments());
        target.tamper = [&](const Plan&, baton::Run& run) {
            run.losses.*loss = target.executions == 2 ? 1 : 0;
        };
        return search_with(target).coverage.complete;
    };

    EXPECT_FALSE(is_complete_despite(&Losses::records));
    EXPECT_FALSE(is_complete_despite(&Losses::damaged_records));
    EXPECT_FALSE(is_complete_despite(&Losses::names));
    EXPECT_FALSE(is_complete_despite(&Losses::time_outs));
    EXPECT_FALSE(is_complete_despite(&Losses::uncontrolled_tasks));
    EXPECT_TRUE(is_complete_despite(&Losses::console_bytes));
}

TEST(Exploration, ThatTestedNothingIsNoPass) {
    const ToyThread worker = [](Toy& toy) {
        toy.write("x", 1);
    };
    const ToyThread idler = [](Toy& toy) {
        toy.call("housekeeping_tick", [&] { toy.read("x"); });
    };
    ToyTarget lonely({.threads = {worker, idler}});

    ToyTarget wild(two_increments());
    wild.tamper = [](const Plan&, baton::Run& run) {
        run.losses.time_outs = 1;
    };

    EXPECT_CONTAINS(doubt_of(search_with(lonely)), "nothing was tested");
    EXPECT_CONTAINS(doubt_of(search_with(wild)), "control was lost");
    EXPECT_CONTAINS(doubt_of(search_with(wild, {.max_runs = 0})), "no run");
}

TEST(Exploration, EndsWhenTheTestAsksToBeSkipped) {
    ToyTarget target(two_increments());
    target.tamper = [](const Plan&, baton::Run& run) {
        run.skipped = true;
        run.output = "probing\nno io_uring\n";
    };

    const Exploration result = search_with(target);

    EXPECT_CONTAINS(doubt_of(result), "skipped: no io_uring");
    EXPECT_EQ(result.findings.runs, 1);
}

TEST(Exploration, KeepsWhatItHasWhenInterrupted) {
    ToyTarget target(two_increments());
    target.tamper = [&](const Plan&, baton::Run&) {
        if (target.executions == 3) {
            throw Interrupted();
        }
    };

    const Exploration result = search_with(target);

    EXPECT_EQ(result.verdict(), Verdict::Inconclusive);
    EXPECT_EQ(result.findings.runs, 2);
    EXPECT_FALSE(result.coverage.complete);
}

TEST(Exploration, OutputThatAlwaysDiffersIsCountedAndNotKept) {
    ToyTarget target(two_increments());
    target.tamper = [&](const Plan&, baton::Run& run) {
        run.output = std::to_string(target.executions);
    };

    const Findings findings =
        search_with(target, {.min_runs = Findings::most_outcomes + 5}).findings;

    ASSERT_EQ(findings.outcomes.size(), Findings::most_outcomes);
    EXPECT_EQ(findings.unlisted_outcome_runs, 5);
    EXPECT_FALSE(findings.outcomes[Findings::most_examples].example);
}

TEST(Exploration, EachVerdictHasItsOwnExitStatus) {
    EXPECT_EQ(static_cast<int>(exit_status_of(Verdict::Pass)), 0);
    EXPECT_EQ(static_cast<int>(exit_status_of(Verdict::Fail)), 1);
    EXPECT_EQ(static_cast<int>(exit_status_of(Verdict::Inconclusive)), 4);
}

TEST(Strategies, AnUnknownOneIsRefusedWithTheChoices) {
    EXPECT_CONTAINS(bad_input_of([] { strategy_kind({.name = "abba"}); }), "aba, ");
}

TEST(Strategies, StressRepeatsItselfForOneSeedAndIsNeverComplete) {
    const auto plans_for = [](uint64_t seed) {
        std::vector<Plan> plans;
        ToyTarget target(two_increments());
        target.tamper = [&](const Plan& plan, baton::Run& run) {
            EXPECT_EQ(plan.policy, BATON_POLICY_UNCONTROLLED);
            plans.push_back(plan);
            run.durations_ns = {1000, 2000};
        };

        const Exploration result =
            search_with(target, {.strategy = {.name = "stress", .seed = seed}, .max_runs = 10});
        EXPECT_FALSE(result.coverage.complete);
        return plans;
    };

    EXPECT_EQ(plans_for(1), plans_for(1));
    EXPECT_NE(plans_for(1), plans_for(2));
}

} // namespace
} // namespace baton
