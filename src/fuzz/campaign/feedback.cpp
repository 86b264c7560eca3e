#include "fuzz/campaign/feedback.h"

#include "runtime/core/hash.h"

#include <utility>

namespace baton::fuzz {
namespace {

/// A program has no hook at its branches. The steps from each hook to the next stand in for them.
std::vector<uint32_t> steps_between_hooks(const Run& run) {
    std::vector<uint64_t> last(BATON_MAX_CONTEXTS);
    std::vector<uint32_t> steps;

    for (const Record& record : run.records) {
        if (record.is(RecordKind::Enter) || (record.is_point() && !record.ends_turn())) {
            const uint64_t place = record.is(RecordKind::Enter) ? record.address() : record.pc();
            steps.push_back(static_cast<uint32_t>(baton_mix(
                baton_mix(0, std::exchange(last[index_of(record.context())], place)), place)));
        }
    }
    return steps;
}

} // namespace

void Feedback::add(const Knowledge& known) {
    for (const uint32_t branch : known.branches) {
        branches_[branch] = true;
    }
    for (const uint32_t branch : known.raced_branches) {
        branches_.try_emplace(branch, false);
    }
    pairs_.insert(known.pairs.begin(), known.pairs.end());
}

Feedback::Gain Feedback::add_branches(const Plan& plan, const Run& run, Knowledge& news) {
    const bool is_serial = plan.is_serial();
    Gain gain;

    for (const uint32_t branch : run.branches ? *run.branches : steps_between_hooks(run)) {
        const auto [entry, is_new] = branches_.try_emplace(branch, is_serial);
        if (is_new || (is_serial && !std::exchange(entry->second, true))) {
            ++(is_new ? gain.branches : gain.without_a_race);
            (is_serial ? news.branches : news.raced_branches).insert(branch);
        }
    }
    return gain;
}

size_t Feedback::add_pairs(const Observation& seen, Knowledge& news) {
    const size_t known = pairs_.size();
    for (const Reversible& race : seen.reversible()) {
        if (race.kind != Reversible::Kind::Conflict) {
            continue;
        }

        // JSON's readers keep only 53 bits.
        const uint64_t pair = baton_mix(baton_mix(0, seen.trace()[race.earlier].pc()),
                                        seen.trace()[race.later].pc()) >>
                              11;
        if (pairs_.insert(pair).second) {
            news.pairs.insert(pair);
        }
    }
    return pairs_.size() - known;
}

} // namespace baton::fuzz
