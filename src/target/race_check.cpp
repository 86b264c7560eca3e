#include "target/race_check.h"

#include "model/race_report.h"
#include "target/failure_label.h"
#include "target/wrapped_target.h"

namespace baton {
namespace {

class RaceCheck final : public WrappedTarget {
public:
    RaceCheck(std::unique_ptr<Target> target, RaceFilter filter, Settings settings)
        : WrappedTarget(std::move(target)), filter_(std::move(filter)),
          settings_(std::move(settings)) {}

    const RaceFilter& race_filter() const override { return filter_; }

    void set_fails_on_races(bool fails) override { filter_.fails_runs = fails; }

    Run execute(const Plan& plan) override {
        Run run = inner().execute(plan);
        if (filter_.fails_runs && !run.failure && !run.skipped) {
            run.failure = first_race_in(Trace(run, code()));
            if (run.semantics.sees_every_wait) {
                label_failure(run, settings_);
            }
        }
        return run;
    }

private:
    std::optional<Failure> first_race_in(const Trace& trace) const {
        for (const DataRace& race : find_data_races(trace).races) {
            if (filter_.admits(trace, race)) {
                return describe_race(trace.calls(), race);
            }
        }
        return std::nullopt;
    }

    RaceFilter filter_;
    Settings settings_;
};

} // namespace

RaceFilter race_filter_for(const Settings& settings) {
    RaceFilter filter = {.ignores_all = settings.races == RacePolicy::Ignore,
                         .fails_runs = settings.races == RacePolicy::Fail,
                         .is_default = settings.races == RacePolicy::Default,
                         .only_title = settings.only_race};
    if (const std::string& path = settings.suppressions; !path.empty()) {
        filter.suppressions = Suppressions(read_input_file(path, "suppressions file"), path);
    }
    return filter;
}

std::unique_ptr<Target> check_races(std::unique_ptr<Target> target, RaceFilter filter,
                                    const Settings& settings) {
    return std::make_unique<RaceCheck>(std::move(target), std::move(filter), settings);
}

} // namespace baton
