#include "fuzz/calls/call_pair_counts.h"

namespace baton::fuzz {
namespace {

constexpr unsigned draws = 3;

} // namespace

void CallPairCounts::note(const Program& program) {
    for (size_t later = 0; later < program.size(); ++later) {
        ++counts_[{nullptr, program[later].type}];
        for (size_t earlier = 0; earlier < later; ++earlier) {
            ++counts_[{program[earlier].type, program[later].type}];
        }
    }
}

double CallPairCounts::novelty_of(const CallType* call, const Program& program) const {
    const auto after = [&](const CallType* earlier) {
        const auto count = counts_.find({earlier, call});
        return 1.0 / (1 + (count == counts_.end() ? 0 : count->second));
    };

    double novelty = after(nullptr);
    for (const Call& earlier : program) {
        novelty += after(earlier.type);
    }
    return novelty;
}

const CallType& CallPairCounts::choose(const std::function<const CallType&()>& draw,
                                       const Program& program) const {
    const CallType* best = &draw();
    for (unsigned count = 1; count < draws; ++count) {
        const CallType* other = &draw();
        best = novelty_of(other, program) > novelty_of(best, program) ? other : best;
    }
    return *best;
}

} // namespace baton::fuzz
