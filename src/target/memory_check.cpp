#include "target/memory_check.h"

#include "model/weak_memory/reorderings.h"
#include "target/wrapped_target.h"

#include <algorithm>

namespace baton {
namespace {

bool asks_for_reordering(const PlanAction& action) {
    return action.kind == BATON_MISS && action.argument != 0;
}

class MemoryCheck final : public WrappedTarget {
public:
    MemoryCheck(std::unique_ptr<Target> target, Memory memory)
        : WrappedTarget(std::move(target)), is_weak_(memory != Memory::Sequential) {}

    Run execute(const Plan& plan) override {
        if (std::ranges::none_of(plan.actions, asks_for_reordering)) {
            return execute_as_it_is(plan);
        }

        Plan allowed = plan;
        return execute_allowed(allowed);
    }

    void debug(const Plan& plan) override {
        Plan allowed = plan;
        if (std::ranges::any_of(plan.actions, asks_for_reordering)) {
            execute_allowed(allowed);
        }
        inner().debug(allowed);
    }

private:
    Run execute_as_it_is(const Plan& plan) {
        Run run = inner().execute(plan);
        run.has_weak_memory = is_weak_;
        return run;
    }

    Run execute_allowed(Plan& plan) {
        return execute_within_model(plan, code(),
                                    [&](const Plan& next) { return execute_as_it_is(next); });
    }

    bool is_weak_;
};

} // namespace

Run execute_within_model(Plan& plan, const CodeMap& code,
                         const std::function<Run(const Plan&)>& execute) {
    for (;;) {
        Run run = execute(plan);
        const std::optional<Reordering> forbidden = find_forbidden_reordering(Trace(run, code));
        if (!forbidden) {
            return run;
        }

        const Record& access = run.records[forbidden->access];
        const auto action =
            std::ranges::find(plan.actions, miss_at(access.context(), access.hash(),
                                                    run.records[forbidden->store].hash()));
        if (action == plan.actions.end() || !asks_for_reordering(*action)) {
            throw broken("the program has overwritten its trace");
        }
        action->argument = 0;
    }
}

std::unique_ptr<Target> check_memory_model(std::unique_ptr<Target> target, Memory memory) {
    return std::make_unique<MemoryCheck>(std::move(target), memory);
}

} // namespace baton
