// Iterative context bounding, after Musuvathi and Qadeer (PLDI 2007): every schedule up to a number
// of preemptions, the fewest first. There is no bound on who takes over from a context that blocks,
// or on which waiter a notify wakes. Of equivalent schedules it runs few: see systematic.cpp.

#include "search/dpor/systematic.h"

namespace baton {
namespace {

constexpr unsigned usual_bound = 2;

class Bounded final : public Strategy {
public:
    explicit Bounded(const StrategyOptions& options)
        : search_({.required = options.preemptions.value_or(usual_bound),
                   .by_switches = options.fewest_switches_first,
                   .shard = options.shard},
                  options.focus) {}

    std::optional<Plan> next() override {
        std::optional<Branch> branch = search_.frontier().take();
        return branch ? std::optional(running_.emplace_back(std::move(*branch)).plan())
                      : std::nullopt;
    }

    void observe(const Observation& seen) override {
        search_.observe(running_.front(), seen);
        running_.pop_front();
    }

    Coverage coverage() const override { return search_.coverage(); }

private:
    Systematic search_;
    std::deque<Branch> running_;
};

} // namespace

std::unique_ptr<Strategy> make_bounded(const StrategyOptions& options) {
    return std::make_unique<Bounded>(options);
}

} // namespace baton
