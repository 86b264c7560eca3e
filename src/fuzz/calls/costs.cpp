#include "fuzz/calls/costs.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace baton::fuzz {
namespace {

/// Deferred work has no duration of its own, and a trace has to be analysed.
constexpr double seconds_of_a_record = 1e-6;
constexpr double seconds_of_a_run = 1e-3;

constexpr unsigned memory = 32;
/// Up to this many times the usual cost counts as usual.
constexpr double tolerance = 1.5;

} // namespace

void Costs::Average::add(double logarithm) {
    count = std::min(count + 1, memory);
    value += (logarithm - value) / count;
}

void Costs::learn(const Program& program, const Run& run) {
    const double in_thread = run.durations_ns.empty() ? 0 : double(run.durations_ns.front()) / 1e9;
    const double logarithm =
        std::log(seconds_of_a_run + in_thread + seconds_of_a_record * double(run.records.size()));

    std::set<const CallType*> seen;
    for (const Call& call : program) {
        if (seen.insert(call.type).second) {
            by_call_[call.type].add(logarithm);
        }
    }
    all_.add(logarithm);
}

double Costs::cheapness_of(const Program& program) const {
    double most = all_.value;
    for (const Call& call : program) {
        // A first run also pays for translating the code.
        if (const auto known = by_call_.find(call.type);
            known != by_call_.end() && known->second.count > 2) {
            most = std::max(most, known->second.value);
        }
    }
    return std::min(1.0, tolerance * std::exp(all_.value - most));
}

} // namespace baton::fuzz
