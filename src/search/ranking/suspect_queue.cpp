#include "search/ranking/suspect_queue.h"

#include "runtime/core/hash.h"

#include <cmath>

namespace baton {
namespace {

constexpr size_t most_entries = 50000;

/// What is left of a score for each preemption after the first, and each earlier run on the same
/// subject. The second keeps one busy location from taking all runs.
constexpr float per_preemption = 0.6F;
constexpr float per_repeat = 0.8F;

/// Some bugs need two patterns at once. A run that tried one pattern offers it again in combination
/// with others, at this share of the weight, for at most this many of the run's suspects.
constexpr float in_combination = 0.25F;
constexpr size_t most_combinations = 24;

} // namespace

/// Each further pattern counts half, so that a long critical section does not win by its length.
float SuspectQueue::score_of(const Suspect& suspect) const {
    float score = 0;
    float share = 1;
    for (const BugPattern& pattern : suspect.patterns) {
        if (!tried_.contains(pattern.identity)) {
            score += share * pattern.weight;
            share /= 2;
        }
    }

    const auto repeats = runs_by_subject_.find(suspect.subject);
    const int further = std::max(suspect.branch.preemptions - 1, 0);
    return score * std::pow(per_preemption, float(further)) *
           std::pow(per_repeat,
                    repeats == runs_by_subject_.end() ? 0 : std::log2(1 + float(repeats->second)));
}

bool SuspectQueue::offers_anything(const Suspect& suspect) {
    bool offers = false;
    for (const BugPattern& pattern : suspect.patterns) {
        const auto [least, is_new] =
            offered_.try_emplace(pattern.identity, suspect.branch.preemptions);
        if ((is_new || suspect.branch.preemptions < least->second) &&
            !tried_.contains(pattern.identity)) {
            least->second = suspect.branch.preemptions;
            offers = true;
        }
    }
    return offers;
}

void SuspectQueue::enter(Suspect suspect, bool is_systematic) {
    if (entries_.size() < most_entries && offers_anything(suspect)) {
        places_.push({score_of(suspect), entry_count_});
        entries_[entry_count_++] = {std::move(suspect), is_systematic};
    }
}

void SuspectQueue::add(RunSuspects found, std::optional<BugPattern> parent, bool is_systematic) {
    tried_.insert(found.met.begin(), found.met.end());

    std::vector<Suspect> combinations;
    for (const Suspect& suspect : found.suspects) {
        enter(suspect, is_systematic);
        if (parent && suspect.branch.kept > 0) {
            const BugPattern own = suspect.patterns.front();
            combinations.push_back(suspect);
            combinations.back().patterns = {
                {baton_mix(parent->identity, own.identity),
                 in_combination * std::sqrt(parent->weight * own.weight)}};
        }
    }

    std::ranges::stable_sort(combinations, std::greater(),
                             [](const Suspect& one) { return one.patterns.front().weight; });
    combinations.resize(std::min(combinations.size(), most_combinations));
    for (Suspect& suspect : combinations) {
        enter(std::move(suspect), is_systematic);
    }
}

std::optional<SuspectQueue::Entry> SuspectQueue::take() {
    while (!places_.empty()) {
        const Place place = places_.top();
        places_.pop();

        const float score = score_of(entries_[place.entry].suspect);
        if (score > 0 && score < place.score) {
            places_.push({score, place.entry});
            continue;
        }

        Entry entry = std::move(entries_[place.entry]);
        entries_.erase(place.entry);
        if (score > 0) {
            for (const BugPattern& pattern : entry.suspect.patterns) {
                tried_.insert(pattern.identity);
            }
            ++runs_by_subject_[entry.suspect.subject];
            return entry;
        }
    }
    return std::nullopt;
}

} // namespace baton
