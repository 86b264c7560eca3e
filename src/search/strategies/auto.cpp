// The default: three searches that share their runs. The suspects have the first runs to
// themselves.
// After those, the systematic search has most, since only it can end, and the sampler gets more or
// fewer by whether its runs still show anything new. Reorderings come after the sequentially
// consistent orders, but get a share of the runs meanwhile, as a budget may never cover those.

#include "search/dpor/systematic.h"
#include "search/ranking/suspect_queue.h"
#include "search/strategies/sampler.h"

namespace baton {
namespace {

constexpr uint64_t opening_runs = 64;

/// After the opening, one run in so many is a suspect's, and one in so many a sample.
constexpr uint64_t suspect_interval = 3;
constexpr uint64_t least_sample_interval = 3;
constexpr uint64_t most_sample_interval = 8;

/// Most bugs that need no reordering are found in the first runs. After those, every other run is a
/// reordering of new instructions while there are any. Much later, one run in four is any other.
constexpr uint64_t runs_before_new_reorderings = 12;
constexpr uint64_t runs_before_any_reordering = 1000;
constexpr uint64_t reordering_interval = 4;

class Auto final : public Strategy {
public:
    explicit Auto(const StrategyOptions& options)
        : search_(
              {.required = options.preemptions.value_or(usual_preemptions(options.sees_every_wait)),
               .deepens = !options.preemptions,
               .by_switches = true,
               .shard = options.shard},
              options.focus),
          sampler_(options.seed), hints_(options.hints) {}

    std::optional<Plan> next() override {
        if (search_.frontier().is_exhausted()) {
            return std::nullopt;
        }

        std::optional<Plan> plan;
        if (issued_ >= runs_before_new_reorderings && issued_ % 2 == 0) {
            const bool takes_any =
                issued_ >= runs_before_any_reordering && issued_ % reordering_interval == 0;
            plan = start(search_.frontier().take_reordering(!takes_any));
        }
        if (!plan && issued_ >= next_sample_) {
            plan = next_sample();
        }
        if (!plan && (issued_ < opening_runs || issued_ % suspect_interval == 0)) {
            plan = next_suspect();
        }
        plan = plan ? plan : start(search_.frontier().take());
        plan = plan ? plan : next_suspect();

        // With runs outstanding, the frontier is only waiting for them.
        plan = plan || !running_.empty() ? plan : next_sample();
        issued_ += plan ? 1 : 0;
        return plan;
    }

    void observe(const Observation& seen) override {
        const Job job = std::move(running_.front());
        running_.pop_front();
        if (job.branch && !search_.observe(*job.branch, seen)) {
            return;
        }

        if (!job.branch && !search_.focus().is_set() && search_.frontier().bounds().deepens &&
            seen.run().losses.kept_control()) {
            search_.add_new_reorderings(seen);
        }

        const bool is_new = sampler_.learn(seen, search_.focus());
        if (job.is_sample) {
            sample_interval_ = is_new ? least_sample_interval
                                      : std::min(sample_interval_ + 1, most_sample_interval);
        }
        if ((is_new || job.pattern || issued_ <= opening_runs) &&
            seen.run().losses.kept_control()) {
            suspects_.add(find_suspects(seen, search_.focus(), hints_), job.pattern,
                          job.branch.has_value());
        }
    }

    Coverage coverage() const override { return search_.coverage(); }

private:
    struct Job {
        /// Only for a run that has its place in the systematic search.
        std::optional<Branch> branch;
        std::optional<BugPattern> pattern;
        bool is_sample = false;
    };

    std::optional<Plan> start(const std::optional<Branch>& branch) {
        if (!branch) {
            return std::nullopt;
        }

        running_.push_back({branch});
        return branch->plan();
    }

    std::optional<Plan> next_suspect() {
        Frontier& frontier = search_.frontier();
        while (const std::optional<SuspectQueue::Entry> entry = suspects_.take()) {
            const Suspect& suspect = entry->suspect;
            if (!frontier.is_within_bounds(suspect.branch) ||
                (entry->is_systematic && !frontier.claim(suspect.branch))) {
                continue;
            }

            running_.push_back({entry->is_systematic ? std::optional(suspect.branch) : std::nullopt,
                                suspect.patterns.front()});
            Plan plan = suspect.branch.plan();
            if (plan.actions.size() + suspect.hops.size() <= BATON_MAX_ACTIONS) {
                std::ranges::copy(suspect.hops, std::back_inserter(plan.actions));
            }
            return plan;
        }
        return std::nullopt;
    }

    /// A sample may have any number of preemptions.
    std::optional<Plan> next_sample() {
        std::optional<Plan> plan =
            search_.frontier().bounds().deepens ? sampler_.next() : std::nullopt;
        if (plan) {
            running_.push_back({.is_sample = true});
        }
        next_sample_ = issued_ + sample_interval_;
        return plan;
    }

    Systematic search_;
    SuspectQueue suspects_;
    Sampler sampler_;
    ReportHints* hints_;

    std::deque<Job> running_;
    uint64_t issued_ = 0;
    uint64_t next_sample_ = opening_runs;
    uint64_t sample_interval_ = least_sample_interval;
};

} // namespace

std::unique_ptr<Strategy> make_auto(const StrategyOptions& options) {
    return std::make_unique<Auto>(options);
}

} // namespace baton
