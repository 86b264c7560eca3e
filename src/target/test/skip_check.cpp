#include "target/test/skip_check.h"

#include "failure/process_failure.h"
#include "model/trace.h"
#include "target/wrapped_target.h"

#include <algorithm>
#include <sys/wait.h>

namespace baton {
namespace {

constexpr size_t most_other_orders = 16;

/// The usual order, then each context before the others. Without control they differ by chance.
std::vector<Plan> other_orders(const Plan& plan, const Trace& trace) {
    if (plan.policy == BATON_POLICY_UNCONTROLLED) {
        return std::vector<Plan>(most_other_orders, {.policy = plan.policy});
    }

    std::vector<Plan> plans = {{}};
    for (size_t number = 1;
         !trace.semantics().has_main_thread && number < trace.run().thread_count(); ++number) {
        plans.push_back({.first = context_at(number)});
    }

    for (RecordIndex index = 0; index < trace.size(); ++index) {
        const std::optional<ContextId> child = trace.child_of(index);
        const ContextId parent = trace[index].context();
        const RecordIndex next = child ? trace.next_point(parent, index + 1) : no_record;
        if (child && next != no_record) {
            plans.push_back({.actions = {switch_at(trace[next], *child)}});
        }
    }
    plans.resize(std::min(plans.size(), most_other_orders));
    return plans;
}

class SkipCheck final : public WrappedTarget {
public:
    using WrappedTarget::WrappedTarget;

    Run execute(const Plan& plan) override {
        Run run = inner().execute(plan);
        has_ended_otherwise_ |= !run.skipped;

        if (run.skipped && depends_on_order(plan, run)) {
            run.skipped = false;
            run.failure = read_process_failure(W_EXITCODE(skip_status, 0), run.output);
        }
        return run;
    }

    void set_input(const std::string& bytes, InputChange change) override {
        has_ended_otherwise_ = false;
        inner().set_input(bytes, change);
    }

private:
    bool depends_on_order(const Plan& plan, const Run& run) {
        const bool has_threads_begun = run.context_count > 1 && !run.records.empty();
        if (!has_threads_begun && plan.policy != BATON_POLICY_UNCONTROLLED) {
            return false;
        }

        has_ended_otherwise_ =
            has_ended_otherwise_ ||
            std::ranges::any_of(other_orders(plan, Trace(run, code())),
                                [&](const Plan& other) { return !inner().execute(other).skipped; });
        return has_ended_otherwise_;
    }

    /// Whether some run with the present input has not exited with 4.
    bool has_ended_otherwise_ = false;
};

} // namespace

std::unique_ptr<Target> check_skips(std::unique_ptr<Target> target) {
    return std::make_unique<SkipCheck>(std::move(target));
}

} // namespace baton
