// What an exploration or a replay prints and saves.

#include "fixtures/checks.h"
#include "fixtures/toy_target.h"
#include "model/run_file.h"
#include "report/json.h"
#include "report/text.h"
#include "schedule/schedule_file.h"

#include <nlohmann/json.hpp>

namespace baton {
namespace {

using nlohmann::json;

constexpr const char* first_increment = "thread 1: main > increment: write x";

class Reporting : public testing::Test {
protected:
    void search(Target& target, const ExplorationOptions& options = {.keep_going = true}) {
        exploration_ = explore(target, options, progress_);
        results_ = prepare_results(exploration_.findings, target,
                                   {.test = "some/where/toy.c", .folder = folder_.path()});
    }

    json as_json() const { return json::parse(exploration_json(exploration_, results_)); }
    std::string as_text() const { return exploration_text(exploration_, results_, "REPLAY"); }

    Progress progress_;
    TemporaryDirectory folder_;
    Exploration exploration_;
    Results results_;
};

TEST_F(Reporting, AnExplorationHasTheKeysThatScriptsRelyOn) {
    ToyTarget target(double_read());
    search(target);

    const json result = as_json();
    const json& failure = result.at("failures").at(0);
    const json& outcome = result.at("outcomes").at(0);

    EXPECT_EQ(result.at("format"), 1);
    EXPECT_EQ(result.at("verdict"), "fail");
    EXPECT_EQ(result.at("runs"), exploration_.findings.runs);
    EXPECT_EQ(result.at("complete"), true);
    EXPECT_TRUE(result.at("seconds").at("total").is_number());
    EXPECT_TRUE(result.at("seconds").at("search").is_number());

    EXPECT_EQ(failure.at("kind"), "assert");
    EXPECT_EQ(failure.at("title"), "torn");
    EXPECT_EQ(failure.at("report"), "torn\n");
    EXPECT_EQ(failure.at("first_run"), exploration_.findings.failures[0].first_run);
    EXPECT_EQ(failure.at("preemptions"), 1);
    EXPECT_CONTAINS(failure.at("diagram").get<std::string>(), "*** assert ***");
    EXPECT_EQ(read_schedule(failure.at("schedule")).failure, "torn");
    EXPECT_EQ(read_run(failure.at("run")).test, "toy.c");

    EXPECT_GE(outcome.at("runs"), result.at("outcomes").at(1).at("runs"));
    EXPECT_EQ(read_schedule(outcome.at("schedule")).output,
              outcome.at("output").get<std::string>());
}

TEST_F(Reporting, AReplayHasTheKeysThatScriptsRelyOn) {
    ToyTarget target(two_increments(0));
    const Schedule schedule = {
        .switches = {{.before = parse_name(first_increment), .to = thread_2}}};
    Replay replayed = replay(target, schedule, 3, progress_);
    const Results results = prepare_results(replayed.findings, target, {});

    const json result = json::parse(replay_json(replayed, results));

    EXPECT_EQ(result.at("format"), 1);
    EXPECT_EQ(result.at("verdict"), "pass");
    EXPECT_EQ(result.at("runs"), 3);
    EXPECT_EQ(result.at("failed_runs"), 0);
    EXPECT_EQ(result.at("ordering"), "prevented");
    EXPECT_EQ(result.at("failures"), json::array());
    EXPECT_EQ(result.at("outcomes").at(0).at("output"), "x=2;");
    EXPECT_CONTAINS(replay_text(replayed, results), "prevented: thread 2 sleeps on L");
}

TEST_F(Reporting, AnUnconfirmedFailureIsNotAmongTheFailures) {
    ToyTarget target(two_increments());
    target.tamper = [&](const Plan&, baton::Run& run) {
        if (target.executions == 1) {
            run.failure = {.kind = "warning", .title = "fluke"};
        }
    };
    search(target);

    EXPECT_EQ(as_json().at("verdict"), "inconclusive");
    EXPECT_EQ(as_json().at("failures"), json::array());
    EXPECT_CONTAINS(as_text(), "Unconfirmed failure: fluke");
}

TEST_F(Reporting, OutputCanBreakNeitherJsonNorTheTerminal) {
    ToyTarget target(two_increments());
    target.tamper = [](const Plan&, baton::Run& run) {
        run.output += "\x1b[2J\xff";
    };
    search(target);

    EXPECT_CONTAINS(as_json().at("outcomes").at(0).at("output").get<std::string>(),
                    ";\x1b[2J\uFFFD");
    EXPECT_LACKS(as_text(), "\x1b");
}

TEST_F(Reporting, AFailureEndsWithHowToReplayIt) {
    ToyTarget target(double_read());
    search(target);

    EXPECT_CONTAINS(as_text(), "Failure: torn");
    EXPECT_TRUE(
        as_text().ends_with("REPLAY " + shell_word(results_.failures[0].schedule.string()) + "\n"));
}

TEST_F(Reporting, ASpentBudgetAndLossesAreTold) {
    ToyTarget target(two_increments());
    target.tamper = [](const Plan&, baton::Run& run) {
        run.losses.records = 600;
    };
    search(target, {.max_runs = 2});

    EXPECT_CONTAINS(as_text(), "short of every schedule");
    EXPECT_CONTAINS(as_text(), "Warning: 1,200 records did not fit");
    EXPECT_EQ(as_json().at("complete"), false);
}

TEST_F(Reporting, FilesThatAreThereAreNeverReplaced) {
    write_file(folder_.path() / "failure-1.toml", "mine");
    write_file(folder_.path() / "failure-2.run", "mine too");
    ToyTarget target(double_read());

    search(target);

    EXPECT_EQ(results_.failures[0].schedule, folder_.path() / "failure-3.toml");
    EXPECT_EQ(read_file(folder_.path() / "failure-1.toml"), "mine");
    EXPECT_EQ(read_file(folder_.path() / "failure-2.run"), "mine too");
}

TEST_F(Reporting, TheSameSearchAgainAddsNoFiles) {
    ToyTarget target(double_read());

    search(target);
    search(target);

    EXPECT_EQ(results_.failures[0].schedule, folder_.path() / "failure-1.toml");
    EXPECT_FALSE(fs::exists(folder_.path() / "outcome-3.toml"));
}

TEST_F(Reporting, EachOutcomeOfOneScheduleKeepsItsOwnRun) {
    const fs::path schedule = folder_.path() / "given.toml";
    write_file(schedule, format_schedule({}));
    ToyTarget target(two_increments());
    target.tamper = [&](const Plan&, baton::Run& run) {
        run.output = std::to_string(target.executions);
    };
    Replay replayed = replay(target, Schedule(), 2, progress_);

    const Results results = prepare_results(replayed.findings, target,
                                            {.folder = folder_.path(), .schedule = schedule});

    ASSERT_EQ(results.outcomes.size(), 2);
    EXPECT_EQ(read_run(results.outcomes[0].run).run.output, "1");
    EXPECT_EQ(read_run(results.outcomes[1].run).run.output, "2");
}

} // namespace
} // namespace baton
