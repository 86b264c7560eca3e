// The strategies that leave every choice to a policy of the runtime: see runtime/core/policies.c.
// Their papers decide before each operation that another thread can see. Which those are is learnt
// from the runs, starting with one that has no switch, and so is PCT's number of steps. Half of the
// runs that could have a reordering are made again with one.

#include "search/strategies/steps.h"
#include "search/strategy.h"

#include <random>
#include <utility>

namespace baton {
namespace {

class Random final : public Strategy {
public:
    Random(baton_policy policy, const StrategyOptions& options)
        : policy_(policy), depth_(options.depth.value_or(usual_pct_depth)), seed_(options.seed),
          random_(options.seed), focus_(options.focus) {}

    std::optional<Plan> next() override {
        if (!has_learnt_) {
            return std::exchange(has_begun_, true) ? std::nullopt : std::optional(Plan{});
        }

        if (reordered_) {
            return std::exchange(reordered_, std::nullopt);
        }

        Plan plan = steps_.plan(policy_, random_());
        plan.depth = depth_;
        return plan;
    }

    void observe(const Observation& seen) override {
        steps_.learn(seen, focus_);
        has_learnt_ = true;
        communicated_ = communicated_ || seen.has_communication();

        const std::vector<Reordering>& possible = seen.reorderings().all;
        if (!possible.empty() && random_() % 2 == 0) {
            const Branch branch = seen.backtracks().reorder(possible[random_() % possible.size()]);
            reordered_ = branch.switches() <= BATON_MAX_ACTIONS ? std::optional(branch.plan())
                                                                : std::nullopt;
        }
    }

    Coverage coverage() const override {
        const auto depth = policy_ == BATON_POLICY_PCT ? std::optional(depth_) : std::nullopt;
        Coverage coverage = {.bound = {.kind = Bound::Kind::Random, .seed = seed_, .depth = depth},
                             .communicated = communicated_};
        coverage.add_focus(focus_);
        return coverage;
    }

private:
    baton_policy policy_;
    unsigned depth_;
    uint64_t seed_;
    std::mt19937_64 random_;
    Focus focus_;
    Steps steps_;
    std::optional<Plan> reordered_;
    bool has_begun_ = false;
    bool has_learnt_ = false;
    bool communicated_ = false;
};

} // namespace

std::unique_ptr<Strategy> make_random(baton_policy policy, const StrategyOptions& options) {
    return std::make_unique<Random>(policy, options);
}

} // namespace baton
