#include "cli/syz_search.h"

#include "cli/syz_test.h"
#include "fuzz/calls/arrangement.h"
#include "fuzz/calls/test_writer.h"
#include "fuzz/campaign/triage.h"
#include "fuzz/syzkaller/reducer.h"
#include "support/text.h"

#include <cstring>
#include <fmt/format.h>

namespace baton {
namespace {

/// For all the races of a program that has several, and the least that one gets.
constexpr double usual_seconds = 120;
constexpr double least_seconds = 5;

constexpr size_t most_named_errors = 8;

/// Its input is the source of a test case, which it builds and runs.
class SourceTarget final : public Target {
public:
    explicit SourceTarget(SyzTest& test) : test_(test) {}

    void set_input(const std::string& source, InputChange /*change*/) override {
        if (std::exchange(source_, source) != source) {
            target_ = test_.open_source(source);
        }
    }

    Run execute(const Plan& plan) override { return target_->execute(plan); }
    void start_afresh() override { target_->start_afresh(); }
    const CodeMap& code() const override { return target_->code(); }
    TargetInfo info() const override { return target_->info(); }

private:
    SyzTest& test_;
    std::string source_;
    std::unique_ptr<Target> target_;
};

/// A call that fails may never have got to the code that races. Empty if none does.
std::string describe_errors(const fuzz::Program& calls, const std::vector<int>& errors) {
    if (errors.back() < 0) {
        return "It is not known which calls fail, as the program ended early or closed all of its "
               "descriptors.";
    }

    std::vector<std::string> named;
    size_t count = 0;

    for (size_t index = 0; index < calls.size(); ++index) {
        if (errors[index] > 0 && errors[index] != EINTR && ++count <= most_named_errors) {
            named.push_back(fmt::format("\n  call {}, {}: {}", index + 1, calls[index].type->name,
                                        std::strerror(errors[index])));
        }
    }
    return count == 0 ? ""
                      : fmt::format("With its calls made one after another, the program had {}:{}",
                                    counted(count, "failed call"), fmt::join(named, ""));
}

/// Empty unless the errors show that the search cannot have reached what the program is about.
std::string shortfall_of(const fuzz::Program& calls, const std::vector<int>& errors) {
    if (const auto unknown = std::ranges::find(errors, ENOSYS); unknown != errors.end()) {
        return printable("the kernel lacks the call " + calls[unknown - errors.begin()].type->name);
    }
    return std::ranges::all_of(errors, [](int error) { return error > 0 && error != EINTR; })
               ? "every call of the program failed"
               : "";
}

/// Makes `latest` also stand for the earlier searches, none of which has failed.
void add_earlier(Exploration& latest, const Exploration& earlier) {
    Findings& findings = latest.findings;
    findings.runs += earlier.findings.runs;
    findings.losses += earlier.findings.losses;
    findings.assumptions += earlier.findings.assumptions;
    for (FoundFailure& failure : findings.failures) {
        failure.first_run += earlier.findings.runs;
    }
    std::ranges::copy(earlier.findings.failures, std::back_inserter(findings.failures));
    if (!findings.outcomes.empty()) {
        findings.outcomes.front().runs += earlier.findings.runs;
    }
    for (const std::string& note : earlier.findings.notes) {
        if (std::ranges::count(findings.notes, note) == 0) {
            findings.notes.push_back(note);
        }
    }

    Coverage& coverage = latest.coverage;
    const std::optional<unsigned> covered = earlier.coverage.bound.preemptions;
    coverage.complete = coverage.complete && earlier.coverage.complete;
    coverage.covered_preemptions.reset();
    coverage.unreached += earlier.coverage.unreached;
    coverage.communicated = std::max(coverage.communicated, earlier.coverage.communicated);
    coverage.bound.assumptions += earlier.coverage.bound.assumptions;
    if (covered && covered < coverage.bound.preemptions.value_or(UINT32_MAX)) {
        coverage.bound.preemptions = covered;
    }
    latest.search_seconds += earlier.search_seconds;
}

/// Searches the races in turn, each with a share of what is left of the budget.
class RaceSearch {
public:
    RaceSearch(SyzTest& test, ExplorationOptions options, Progress& progress)
        : test_(test), options_(std::move(options)), progress_(progress) {}

    /// Returns the last race that it has searched.
    fuzz::AsyncCalls run(std::span<const fuzz::AsyncCalls> races, Search& search) {
        size_t done = 0;
        do {
            const fuzz::AsyncCalls& async = races[done];
            progress_.say(describe(async, races.size() > 1));
            search.target = test_.open_race(async);

            ExplorationOptions share = races.size() > 1 ? share_of(races.size() - done) : options_;
            share.open_another = [&] {
                return test_.open_race(async);
            };
            Exploration latest = explore(*search.target, share, progress_);
            if (done++ > 0) {
                add_earlier(latest, search.exploration);
            }
            search.exploration = std::move(latest);
            runs_ = search.exploration.findings.runs;
        } while (done < races.size() && goes_on_after(search.exploration));

        if (done < races.size() && !search.exploration.findings.has_confirmed_failure()) {
            search.exploration.coverage.complete = false;
            search.exploration.findings.notes.push_back(
                fmt::format("The budget ended after {} of the {} ways to race the program's calls.",
                            done, races.size()));
        }
        return races[done - 1];
    }

private:
    std::string describe(const fuzz::AsyncCalls& async, bool is_one_of_many) const {
        const fuzz::Program race = fuzz::in_threads(test_.file(), async);
        return printable(
            fmt::format("Racing {}{}.", fuzz::describe_race(race),
                        is_one_of_many ? fmt::format(" (--async {})", fmt::join(async, ",")) : ""));
    }

    double seconds_left() const {
        return options_.time_out.value_or(usual_seconds) - watch_.seconds();
    }

    ExplorationOptions share_of(size_t races_left) const {
        ExplorationOptions share = options_;
        if (options_.max_runs) {
            share.max_runs = std::max<uint64_t>((*options_.max_runs - runs_) / races_left, 1);
        }
        if (options_.time_out || !options_.max_runs) {
            share.time_out = std::max(seconds_left() / double(races_left), least_seconds);
        }
        return share;
    }

    bool goes_on_after(const Exploration& so_far) const {
        const bool has_time = seconds_left() > 0 || (options_.max_runs && !options_.time_out);
        return has_time && runs_ < options_.max_runs.value_or(UINT64_MAX) && !so_far.interrupted &&
               !so_far.findings.has_confirmed_failure();
    }

    SyzTest& test_;
    ExplorationOptions options_;
    Progress& progress_;
    Stopwatch watch_;
    uint64_t runs_ = 0;
};

} // namespace

Search explore_syz_program(TestOptions& test, ExplorationOptions options, Progress& progress) {
    SyzTest program(test, progress);
    const fuzz::ProgramFile& file = program.file();
    const fuzz::AsyncCalls given = program.given_async_calls();

    Search search = {program.open_source(fuzz::write_trial(file.calls, *file.descriptions))};
    const Run trial = search.target->execute({});
    const std::vector<fuzz::AsyncCalls> races =
        given.empty() ? fuzz::find_races(file, Trace(trial, search.target->code()))
                      : std::vector<fuzz::AsyncCalls>(1, given);
    const fuzz::AsyncCalls last =
        RaceSearch(program, std::move(options), progress).run(races, search);

    Exploration& exploration = search.exploration;
    if (!exploration.findings.has_confirmed_failure()) {
        const std::vector<int> errors = fuzz::errors_of_trial(trial, file.calls.size());
        if (const std::string note = describe_errors(file.calls, errors); !note.empty()) {
            exploration.findings.notes.push_back(printable(note));
        }
        const std::string lack =
            program.lack().empty() ? shortfall_of(file.calls, errors) : program.lack();
        if (!lack.empty()) {
            exploration.shortfall = lack;
        }
    }

    test = program.options();
    test.settings.async_calls.clear();
    for (const size_t call : last) {
        test.settings.async_calls.push_back(std::to_string(call));
    }
    return search;
}

void write_test_cases(const TestOptions& test, const Findings& findings, const fs::path& folder,
                      Results& results, Progress& progress) {
    SyzTest program(test, progress);
    const fuzz::CallReducer reducer(fuzz::in_threads(program.file(), program.given_async_calls()),
                                    *program.file().descriptions);
    TestOptions plain = program.options();
    plain.settings.async_calls.clear();

    const fuzz::TriageOptions options = {
        .folder = folder,
        .settings = plain.settings,
        .open = [&](const fs::path& written, const Settings& /*the_same*/) {
            plain.test = written;
            return open_target(plain, progress);
        }};

    for (size_t index = 0; index < findings.failures.size(); ++index) {
        const FoundFailure& found = findings.failures[index];
        if (!found.confirmed) {
            continue;
        }

        SourceTarget target(program);
        fuzz::Triage triage(target, reducer, options, progress);
        fuzz::Finding finding = {.failure = found.failure, .input = reducer.whole()};
        if (triage.confirm(finding, found.example.plan, {})) {
            triage.shrink(finding);
            triage.publish(finding);
        }

        if (finding.state == fuzz::Finding::State::Reproduced) {
            results.failures[index].test_case = folder / (finding.files + ".c");
        } else {
            results.warnings.push_back(printable(
                fmt::format("No test case was written for \"{}\", as it did not fail each time.",
                            found.failure.title)));
        }
    }
    progress.clear();
}

} // namespace baton
