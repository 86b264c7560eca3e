#include "search/shortlist.h"

#include "runtime/core/hash.h"

#include <cmath>

namespace baton {
namespace {

constexpr size_t most_entries = 50000;

/// What is left of a score for each preemption after the first, and each earlier run on the same
/// subject. The second keeps one busy location from taking all runs.
constexpr float per_preemption = 0.6F;
constexpr float per_repeat = 0.8F;

/// A sign that has been tried is worth this much again together with each other one, for so many of
/// each run's suspects.
constexpr float in_combination = 0.25F;
constexpr size_t most_combinations = 24;

} // namespace

/// Each further sign counts half, so that a long critical section does not win by its length.
float Shortlist::score_of(const Suspect& suspect) const {
    float score = 0;
    float share = 1;
    for (const Sign& sign : suspect.signs) {
        if (!tried_.contains(sign.identity)) {
            score += share * sign.weight;
            share /= 2;
        }
    }

    const auto repeats = runs_by_subject_.find(suspect.subject);
    const int further = std::max(suspect.branch.preemptions - 1, 0);
    return score * std::pow(per_preemption, float(further)) *
           std::pow(per_repeat,
                    repeats == runs_by_subject_.end() ? 0 : std::log2(1 + float(repeats->second)));
}

bool Shortlist::offers_anything(const Suspect& suspect) {
    bool offers = false;
    for (const Sign& sign : suspect.signs) {
        const auto [least, is_new] =
            offered_.try_emplace(sign.identity, suspect.branch.preemptions);
        if ((is_new || suspect.branch.preemptions < least->second) &&
            !tried_.contains(sign.identity)) {
            least->second = suspect.branch.preemptions;
            offers = true;
        }
    }
    return offers;
}

void Shortlist::enter(Suspect suspect, bool is_systematic) {
    if (entries_.size() < most_entries && offers_anything(suspect)) {
        places_.push({score_of(suspect), entry_count_});
        entries_[entry_count_++] = {std::move(suspect), is_systematic};
    }
}

void Shortlist::add(Suspicion suspicion, std::optional<Sign> parent, bool is_systematic) {
    tried_.insert(suspicion.met.begin(), suspicion.met.end());

    std::vector<Suspect> combinations;
    for (const Suspect& suspect : suspicion.suspects) {
        enter(suspect, is_systematic);
        if (parent && suspect.branch.kept > 0) {
            const Sign own = suspect.signs.front();
            combinations.push_back(suspect);
            combinations.back().signs = {{baton_mix(parent->identity, own.identity),
                                          in_combination * std::sqrt(parent->weight * own.weight)}};
        }
    }

    std::ranges::stable_sort(combinations, std::greater(),
                             [](const Suspect& one) { return one.signs.front().weight; });
    combinations.resize(std::min(combinations.size(), most_combinations));
    for (Suspect& suspect : combinations) {
        enter(std::move(suspect), is_systematic);
    }
}

std::optional<Shortlist::Entry> Shortlist::take() {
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
            for (const Sign& sign : entry.suspect.signs) {
                tried_.insert(sign.identity);
            }
            ++runs_by_subject_[entry.suspect.subject];
            return entry;
        }
    }
    return std::nullopt;
}

} // namespace baton
