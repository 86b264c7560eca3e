#include "fuzz/calls/costs.h"

#include <algorithm>

namespace baton::fuzz {
namespace {

constexpr double seconds_of_a_run = 1e-3;
constexpr double seconds_of_a_record = 1e-6;
constexpr double seconds_of_a_new_call = 1e-3;
constexpr double least_seconds_of_a_call = 1e-4;

/// A run may also have paid for translating code or restoring the VM, so it counts for no more than
/// this many times what was expected.
constexpr double most_surprise = 4;

/// An estimate moves by a share of each error that falls from the first to the second.
constexpr double first_step = 0.5;
constexpr double last_step = 0.05;

} // namespace

Costs::Cost Costs::cost_of(const Call& call) const {
    const auto known = by_call_.find(call.type);
    return known == by_call_.end() ? Cost{seconds_of_a_new_call} : known->second;
}

void Costs::learn(const Program& program, double seconds) {
    const double expected = seconds_of(program);
    const double error = std::min(seconds / expected, most_surprise) - 1;

    // The calls that are thought dear take most of the blame, and of the credit.
    for (const Call& call : program) {
        Cost cost = cost_of(call);
        const double step = std::max(last_step, first_step / ++cost.count);
        cost.seconds = std::max(least_seconds_of_a_call, cost.seconds * (1 + step * error));
        by_call_[call.type] = cost;
    }
}

void Costs::learn(const Program& program, const Run& run) {
    std::vector<double> counts;
    for (const Record& record : run.records) {
        if (record.is(RecordKind::Mark)) {
            counts.push_back(0);
        } else if (!counts.empty()) {
            ++counts.back();
        }
    }

    for (size_t index = 0; index < std::min(program.size(), counts.size()); ++index) {
        Cost cost = cost_of(program[index]);
        cost.records += (counts[index] - cost.records) * (cost.records == 0 ? 1 : last_step);
        cost.seconds = std::max(cost.seconds, cost.records * seconds_of_a_record);
        by_call_[program[index].type] = cost;
    }
}

double Costs::seconds_of(const Program& program) const {
    double seconds = seconds_of_a_run;
    for (const Call& call : program) {
        seconds += cost_of(call).seconds;
    }
    return seconds;
}

} // namespace baton::fuzz
