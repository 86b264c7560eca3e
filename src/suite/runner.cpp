#include "suite/runner.h"

#include "support/interrupt.h"
#include "support/text.h"
#include "target/unusable_kernel.h"

#include <algorithm>
#include <fmt/core.h>

namespace baton {
namespace {

class Suite {
public:
    Suite(const std::vector<Entry>& entries, const SuiteOptions& options, const TargetOpener& open,
          Progress& progress)
        : entries_(entries), options_(options), open_(open), progress_(progress) {}

    Judgement judge(const Entry& entry) {
        const Stopwatch watch;
        Judgement result = {.entry = entry};

        try {
            check_interrupt();
            if (entry.error) {
                throw Error(*entry.error);
            }
            if (entry.skip_reason.empty()) {
                judge_entry(result, open_test(entry), options_, progress_);
            } else {
                result.is_skipped = true;
                result.reasons.push_back(entry.skip_reason);
            }
        } catch (const Interrupted&) {
            result.status = ExitStatus::Inconclusive;
            result.reasons.emplace_back("Inconclusive: it was interrupted.");
        } catch (const UnusableKernel& error) {
            result.has_unusable_kernel = true;
            give_up(result, error);
        } catch (const Error& error) {
            give_up(result, error);
        }

        result.seconds = watch.seconds();
        return result;
    }

private:
    void give_up(Judgement& result, const Error& error) {
        test_.reset();
        result.status = error.status();
        result.reasons.push_back(
            std::string(trim(fmt::format("{}\n{}", trim(error.what()), error.remedy()))));
    }

    OpenTest& open_test(const Entry& entry) {
        const Settings& settings = entry.settings;
        if (test_ && test_->path == entry.test && test_->settings == settings &&
            test_->surroundings == entry.surroundings) {
            return *test_;
        }

        // One VM at a time.
        test_.reset();
        test_ = OpenTest{entry.test, settings, entry.surroundings, open_(entry)};
        for (const Entry& other : entries_) {
            const Schedule* schedule = other.schedule ? &*other.schedule : nullptr;
            if (other.test == entry.test && schedule != nullptr && other.settings == settings &&
                schedule->expect == Expectation::Failure) {
                test_->known_bugs.push_back(schedule);
            }
        }
        return *test_;
    }

    const std::vector<Entry>& entries_;
    const SuiteOptions& options_;
    const TargetOpener& open_;
    Progress& progress_;
    std::optional<OpenTest> test_;
};

} // namespace

std::vector<Judgement> run_suite(const std::vector<Entry>& entries, const SuiteOptions& options,
                                 const TargetOpener& open, Progress& progress,
                                 const std::function<void(const Judgement&)>& on_judged) {
    Suite suite(entries, options, open, progress);
    std::vector<Judgement> judgements;
    for (const Entry& entry : entries) {
        judgements.push_back(suite.judge(entry));
        progress.clear();
        on_judged(judgements.back());
    }
    return judgements;
}

ExitStatus status_of(const std::vector<Judgement>& judgements) {
    for (const ExitStatus status : {ExitStatus::Failure, ExitStatus::Broken, ExitStatus::BadInput,
                                    ExitStatus::Inconclusive}) {
        if (std::ranges::find(judgements, status, &Judgement::status) != judgements.end()) {
            return status;
        }
    }
    return ExitStatus::Pass;
}

} // namespace baton
