#include "fuzz/store/ledger.h"

#include <algorithm>

namespace baton::fuzz {
namespace {

std::string start_of(const Ledger& ledger) {
    const auto fact = ledger.facts.find("started");
    return fact == ledger.facts.end() ? "" : fact->second;
}

} // namespace

const std::map<std::string, Finding::State>& state_names() {
    static const std::map<std::string, Finding::State> names = {
        {"pending", Finding::State::Pending},
        {"reproduced", Finding::State::Reproduced},
        {"unconfirmed", Finding::State::Unconfirmed},
        {"duplicate", Finding::State::Duplicate}};
    return names;
}

size_t Knowledge::race_only_count() const {
    return std::ranges::count_if(raced_branches,
                                 [&](uint32_t branch) { return !branches.contains(branch); });
}

void Ledger::add(const Ledger& other) {
    corpus.insert(other.corpus.begin(), other.corpus.end());
    if (!other.facts.empty() && start_of(other) >= start_of(*this)) {
        facts = other.facts;
    }

    for (const auto& [build, theirs] : other.builds) {
        Knowledge& ours = builds[build];
        ours.branches.insert(theirs.branches.begin(), theirs.branches.end());
        ours.raced_branches.insert(theirs.raced_branches.begin(), theirs.raced_branches.end());
        ours.pairs.insert(theirs.pairs.begin(), theirs.pairs.end());
        for (const auto& [kind, count] : theirs.tries) {
            ours.tries[kind] = std::max(ours.tries[kind], count);
        }
    }

    for (const auto& [key, finding] : other.findings) {
        findings[key] = finding;
    }
    for (const auto& [key, sample] : other.samples) {
        samples[key] = sample;
    }
}

Sample Ledger::last_sample(Shard shard) const {
    const auto after = samples.upper_bound({shard, UINT32_MAX});
    return after == samples.begin() || std::prev(after)->first.first != shard
               ? Sample()
               : std::prev(after)->second;
}

} // namespace baton::fuzz
