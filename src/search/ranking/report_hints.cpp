#include "search/ranking/report_hints.h"

#include <algorithm>
#include <utility>

namespace baton {
namespace {

/// For a point elsewhere in the function at fault, in what that calls, and in one of its callers.
constexpr float in_the_function = 0.6F;
constexpr float below_the_function = 0.3F;
constexpr float in_a_caller = 0.2F;

bool is_of_the_race(const GivenReport::Stack& stack) {
    return stack.use == GivenReport::Use::Access || stack.use == GivenReport::Use::Free;
}

bool is_in(const Step& step, const GivenReport::Frame& frame) {
    return step.name == frame.function ||
           (step.frame != nullptr && step.frame->function == frame.function);
}

bool is_at(const Step& step, const GivenReport::Frame& frame) {
    return step.frame != nullptr && frame.line != 0 && std::cmp_equal(step.frame->line, frame.line);
}

float closeness_to(const std::vector<const Step*>& steps, const GivenReport::Stack& stack) {
    float closest = 0;
    bool is_innermost = true;

    for (const Step* step : steps) {
        const auto frame = std::ranges::find_if(
            stack.frames, [&](const GivenReport::Frame& one) { return is_in(*step, one); });
        const auto depth = float(frame - stack.frames.begin());

        if (frame != stack.frames.end() && is_innermost) {
            const float in_it = is_at(*step, *frame) ? 1 : in_the_function;
            closest = std::max(closest, depth == 0 ? in_it : in_a_caller + in_it / (2 + depth));
        } else if (frame != stack.frames.end()) {
            closest = std::max(closest, below_the_function / (1 + depth * depth));
        }
        is_innermost &= step->is(Role::Helper) || step->is(Role::Library) || step->is(Role::Hidden);
    }
    return closest;
}

} // namespace

ReportHints::ReportHints(GivenReport report) : report_(std::move(report)) {
    for (const GivenReport::Stack& stack : report_.stacks) {
        for (const GivenReport::Frame& frame : stack.frames) {
            if (is_of_the_race(stack) && std::ranges::count(unreached_, frame.function) == 0) {
                unreached_.push_back(frame.function);
            }
        }
    }
}

float ReportHints::closeness(const Trace& trace, RecordIndex point) {
    const auto [site, is_new] = sites_.try_emplace(trace.site_of(point), 0);
    if (is_new) {
        const std::vector<const Step*> steps = trace.stack_of(point);
        for (const GivenReport::Stack& stack : report_.stacks) {
            site->second =
                std::max(site->second, is_of_the_race(stack) ? closeness_to(steps, stack) : 0);
        }
    }
    return site->second;
}

void ReportHints::look_through(const Trace& trace) {
    const auto strike = [&](const Step& step) {
        std::erase_if(unreached_, [&](const std::string& name) { return is_in(step, {name}); });
    };

    for (RecordIndex index = 0; !unreached_.empty() && index < trace.size(); ++index) {
        const Record& record = trace[index];
        if (record.is(RecordKind::Enter) && addresses_seen_.insert(record.address()).second) {
            strike(trace.code().function(record.address()));
        }
        if (record.pc() != 0 && addresses_seen_.insert(record.pc()).second) {
            std::ranges::for_each(trace.code().call_site(record.pc()).steps, strike);
        }
    }
}

} // namespace baton
