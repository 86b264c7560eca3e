// The baseline: no baton and no trace. The threads are released together, each on its own CPU, with
// delays that sweep one across the other, in the manner of LTP's fuzzy sync.

#include "search/strategy.h"

#include <algorithm>
#include <random>

namespace baton {
namespace {

/// A thread that sleeps takes long, but what is worth hitting lies near its start and its end.
constexpr double longest_delay_ns = 5e6;

/// The weight of the newest run in the average of a thread's durations.
constexpr double smoothing = 0.25;

class Stress final : public Strategy {
public:
    explicit Stress(uint64_t seed) : random_(seed) {}

    /// One thread starts at once, and each of the others at some moment while that one runs.
    std::optional<Plan> next() override {
        Plan plan = {.policy = BATON_POLICY_UNCONTROLLED};
        if (durations_.empty()) {
            return plan;
        }

        const size_t leader = random_() % durations_.size();
        const auto span = static_cast<uint64_t>(std::min(durations_[leader], longest_delay_ns));
        for (size_t index = 0; index < durations_.size(); ++index) {
            const uint64_t delay = index == leader ? 0 : random_() % (span + 1);
            plan.delays_ns.push_back(static_cast<uint32_t>(delay));
        }
        return plan;
    }

    void observe(const Observation& seen) override {
        const std::vector<uint64_t>& measured = seen.run().durations_ns;
        if (durations_.empty()) {
            durations_.assign(measured.begin(), measured.end());
        }
        for (size_t index = 0; index < std::min(measured.size(), durations_.size()); ++index) {
            durations_[index] += smoothing * (double(measured[index]) - durations_[index]);
        }
    }

    Coverage coverage() const override { return {.bound = {.kind = Bound::Kind::Uncontrolled}}; }

private:
    std::mt19937_64 random_;
    std::vector<double> durations_;
};

} // namespace

std::unique_ptr<Strategy> make_stress(const StrategyOptions& options) {
    return std::make_unique<Stress>(options.seed);
}

} // namespace baton
