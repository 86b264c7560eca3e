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

/// Makes `kept` also stand for another search, which has no confirmed failure.
void add_search(Exploration& kept, const Exploration& other) {
    Findings& findings = kept.findings;
    findings.runs += other.findings.runs;
    findings.losses += other.findings.losses;
    findings.assumptions += other.findings.assumptions;
    std::ranges::copy(other.findings.failures, std::back_inserter(findings.failures));
    if (!findings.outcomes.empty()) {
        findings.outcomes.front().runs += other.findings.runs;
    }
    findings.add_notes({.notes = other.findings.notes});

    Coverage& coverage = kept.coverage;
    const std::optional<unsigned> covered = other.coverage.bound.preemptions;
    coverage.complete = coverage.complete && other.coverage.complete;
    coverage.covered_preemptions.reset();
    coverage.unreached += other.coverage.unreached;
    coverage.communicated = std::max(coverage.communicated, other.coverage.communicated);
    coverage.bound.assumptions += other.coverage.bound.assumptions;
    if (covered && covered < coverage.bound.preemptions.value_or(UINT32_MAX)) {
        coverage.bound.preemptions = covered;
    }
    kept.search_seconds += other.search_seconds;
    kept.interrupted = kept.interrupted || other.interrupted;
}

/// Searches the races in turn, each with a share of what is left of the budget. Only one search's
/// runs can be saved, as each has a test case of its own.
class RaceSearch {
public:
    RaceSearch(SyzTest& test, ExplorationOptions options, Progress& progress)
        : test_(test), options_(std::move(options)), progress_(progress) {}

    /// Returns the race whose runs `kept` has.
    fuzz::AsyncCalls run(std::span<const fuzz::AsyncCalls> races, Search& kept) {
        fuzz::AsyncCalls kept_race = races.front();
        kept = search(kept_race, races.size(), races.size() > 1);

        size_t done = 1;
        for (; done < races.size() && goes_on_after(kept.exploration); ++done) {
            kept.target->start_afresh();
            fuzz::AsyncCalls other_race = races[done];
            Search other = search(other_race, races.size() - done, true);
            if (says_more(other.exploration.findings, kept.exploration.findings)) {
                std::swap(kept, other);
                std::swap(kept_race, other_race);
            }
            add_search(kept.exploration, other.exploration);
            name_data_races(kept.exploration.findings, other.exploration.findings, other_race);
        }

        if (done < races.size() && !kept.exploration.findings.has_confirmed_failure()) {
            kept.exploration.coverage.complete = false;
            kept.exploration.findings.notes.push_back(
                fmt::format("The budget ended after {} of the {} ways to race the program's calls.",
                            done, races.size()));
        }
        return kept_race;
    }

private:
    Search search(const fuzz::AsyncCalls& async, size_t races_left, bool is_one_of_many) {
        progress_.say(describe(async, is_one_of_many));
        ExplorationOptions share = is_one_of_many ? share_of(races_left) : options_;
        share.open_another = [&] {
            return test_.open_race(async);
        };

        Search made = {test_.open_race(async)};
        made.exploration = explore(*made.target, share, progress_);
        for (FoundFailure& failure : made.exploration.findings.failures) {
            failure.first_run += runs_;
        }
        runs_ += made.exploration.findings.runs;
        return made;
    }

    static bool says_more(const Findings& one, const Findings& other) {
        return one.has_confirmed_failure() ||
               (!one.hazards.races().empty() && other.hazards.races().empty());
    }

    static void name_data_races(Findings& kept, const Findings& other,
                                const fuzz::AsyncCalls& async) {
        for (const Hazards::Race& race : other.hazards.races()) {
            if (std::ranges::count(kept.hazards.races(), race.title, &Hazards::Race::title) == 0) {
                kept.notes.push_back(
                    printable(fmt::format("The search with --async {} also saw a {}.",
                                          fmt::join(fuzz::words_for(async), ","), race.title)));
            }
        }
    }

    std::string describe(const fuzz::AsyncCalls& async, bool is_one_of_many) const {
        const fuzz::Program race = fuzz::in_threads(test_.file(), async);
        return printable(fmt::format(
            "Racing {}{}.", fuzz::describe_race(race),
            is_one_of_many ? fmt::format(" (--async {})", fmt::join(fuzz::words_for(async), ","))
                           : ""));
    }

    double seconds_left() const {
        return options_.time_out.value_or(usual_seconds) - watch_.seconds();
    }

    ExplorationOptions share_of(size_t races_left) const {
        ExplorationOptions share = options_;
        if (options_.max_runs) {
            share.max_runs = std::max<uint64_t>((*options_.max_runs - runs_) / races_left, 1);
        }
        (options_.time_out ? share.time_out : share.default_seconds) =
            std::max(seconds_left() / double(races_left), least_seconds);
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
    search.target->start_afresh();
    const fuzz::AsyncCalls reported =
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
    test.settings.async_calls = fuzz::words_for(reported);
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
